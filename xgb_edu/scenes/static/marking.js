// Answers on a static site. This only reads a number and looks it up in the ranges of chapters/practice/grade_lookup.py.

const DECIMAL = String.raw`\s*([-+]?\s*(?:\d+\.?\d*|\.\d+))\s*`;
const GROUPED_INTEGER = /(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])/g;

function readNumber(text) {
  const found = text.replaceAll(",", ".").replaceAll(/[−–]/g, "-").match(`^${DECIMAL}(?:/${DECIMAL}|(%)\\s*)?$`);
  const value = (digits) => +digits.replaceAll(/\s/g, "");
  return found ? value(found[1]) / (found[2] ? value(found[2]) : found[3] ? 100 : 1) : NaN;
}

function markOf({ texts, ranges, otherwise, magnitude }, text) {
  if (Object.hasOwn(texts, text)) return texts[text];
  // A comma is a decimal mark or a thousands separator, whichever gives a value nearer to the answer's magnitude.
  const readings = [text, text.replaceAll(GROUPED_INTEGER, (digits) => digits.replaceAll(",", ""))].map(readNumber);
  const computeDistance = (reading) => Math.abs(Math.abs(reading) - magnitude);
  const [value] = readings.filter(Number.isFinite).sort((first, second) => computeDistance(first) - computeDistance(second));
  return (Number.isFinite(value) && ranges.find(([top]) => top === null || value <= top)?.[1]) || otherwise;
}

const isSolved = ({ blanks }, place) => Object.entries(blanks).every(([name, blank]) => markOf(blank, place.get(name))[0] === "right");

// The panel of words, with the place's answers in their boxes and a line on each.
function withMarks(html, { blanks, check, signs }, place) {
  const panel = create("div", { innerHTML: html });
  const lines = [];
  for (const [name, blank] of Object.entries(blanks)) {
    const text = place.get(name);
    panel.querySelector(`input[name="${name}"]`)?.setAttribute("value", text);
    for (const button of panel.querySelectorAll(`[data-move^="?${name}="]`)) {
      button.setAttribute("aria-pressed", new URLSearchParams(button.dataset.move).get(name) === text);
    }
    if (!text && !place.get(check)) continue;
    const [verdict, words] = markOf(blank, text);
    const label = create("b", { textContent: `${blank.label}:` });
    lines.push(document.createElement("br"), `${signs[verdict]} `, label, ` ${words}`);
  }
  if (lines.length) panel.querySelector(".says").replaceChildren(...lines.slice(1));
  return panel.innerHTML;
}
