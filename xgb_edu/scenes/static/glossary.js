// Underlines each term's first use in a scene and defines it on hover. It marks ranges and changes no
// element, so it cannot disturb the page's own rendering.

// Whether a word that was found is part of a name from the table. A long name is shown with "…" for its middle.
function isInName({ 0: word, index, input }, name) {
  const before = input.slice(0, index).split("…").at(-1);
  const [after] = input.slice(index + word.length).split("…");
  return [...name.matchAll(word)].some(({ index: at }) => {
    const [head, tail] = [name.slice(0, at), name.slice(at + word.length)];
    return (before.endsWith(head) || head.endsWith(before)) && (after.startsWith(tail) || tail.startsWith(after));
  });
}

function offerGlossary() {
  if (!CSS.highlights) return;
  const tip = create("div", { role: "tooltip", hidden: true });
  tip.style.cssText = `position: fixed; z-index: 999999; width: 20em; padding: 0.4em 0.7em; border-radius: 0.4em;
    font: 15px/1.35 system-ui, sans-serif; color: #fff; background: #30323c; border: 1px solid #888; pointer-events: none`;
  document.body.append(tip);

  const definitions = new Map(Object.entries(GLOSSARY).map(([term, words]) => [term.toLowerCase(), words]));
  const pattern = new RegExp(`\\b(${[...definitions.keys()].join("|")})s?\\b`, "gi");
  let marks = [];
  const mark = () => {
    marks = [];
    const seen = new Set();
    for (const paragraph of document.querySelectorAll(".stage main p")) {
      const names = JSON.parse(paragraph.closest(".stage").dataset.names ?? "[]");
      const walker = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const text = walker.currentNode;
        for (const found of text.parentElement.closest("math, a") ? [] : text.data.matchAll(pattern)) {
          const term = found[1].toLowerCase();
          if (seen.has(term) || names.some((name) => isInName(found, name))) continue;
          seen.add(term);
          const range = new Range();
          range.setStart(text, found.index);
          range.setEnd(text, found.index + found[0].length);
          marks.push({ range, term });
        }
      }
    }
    CSS.highlights.set("term", new Highlight(...marks.map(({ range }) => range)));
  };
  let timer;
  new MutationObserver(() => {
    clearTimeout(timer);
    timer = setTimeout(mark, 120);
  }).observe(document.body, { childList: true, characterData: true, subtree: true });
  mark();

  document.addEventListener("keydown", () => (tip.hidden = true));
  document.addEventListener("pointermove", ({ clientX: x, clientY: y }) => {
    const inside = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
    const under = marks.find(({ range }) => [...range.getClientRects()].some(inside));
    tip.hidden = !under;
    if (!under) return;
    tip.textContent = definitions.get(under.term);
    Object.assign(tip.style, { left: `${Math.max(0, Math.min(x, innerWidth - 330))}px`, top: `${y + 16}px` });
  });
}
