// Brings a panel up to date in place, so that its controls keep their focus, their drag and their typing.

const GLIDE = { duration: 380, easing: "ease-in-out" };
const pathAnimations = new WeakMap();
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

function morphChildren(old, fresh, isBusy) {
  const mine = [...old.childNodes];
  const wanted = [...fresh.childNodes];
  wanted.forEach((node, at) => (mine[at] ? morphNode(mine[at], node, isBusy) : old.append(node)));
  for (const node of mine.slice(wanted.length)) node.remove();
}

function morphNode(old, fresh, isBusy) {
  if (old.nodeName !== fresh.nodeName || old.name !== fresh.name) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data !== fresh.data && (old.data = fresh.data));
  // The viewer's own doing stays: a slider in mid-drag, typing that is not yet sent, an unfolded <details>.
  if (old.matches("input") && isBusy(old)) return;
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const { value, checked } = fresh;
  if (old.matches("svg, math, table")) old.replaceChildren(...fresh.childNodes);
  else morphChildren(old, fresh, isBusy);
  if (old.matches("input, select") && old.value !== value) old.value = value;
  if (old.matches("input")) old.checked = checked;
}

// Marks whose group's id starts with "move-" glide from where they were. The new frame is already in place.
function glide(root, change) {
  const marks = () => [...root.querySelectorAll("g[id^=move-] > path")].map((path) => [path.parentNode.id, path]);
  if (stillness.matches) return change();
  // Reading a computed style forces a style recalculation, so it is read only for a path that is animating.
  const isAnimating = (path) => pathAnimations.get(path)?.playState === "running";
  const readShape = (path) => (isAnimating(path) ? getComputedStyle(path).d : `path("${path.getAttribute("d")}")`);
  const before = new Map(marks().map(([id, path]) => [id, [path, readShape(path)]]));
  change();
  const readCommands = (path) => path.getAttribute("d").replaceAll(/[-+.\de]+/g, "0");
  for (const [id, path] of marks()) {
    const [old, from] = before.get(id) ?? [];
    if (!old || old === path) continue;
    const to = readShape(path);
    if (from !== to && readCommands(old) === readCommands(path)) pathAnimations.set(path, path.animate([{ d: from }, { d: to }], GLIDE));
  }
}
