// The course's menu, and three corrections to Streamlit's ways.

const SETTLE = 500; // the editor waits 150 ms before it sends a change

// A press straight after typing would overtake what was typed, so it is held until that has been sent.
function holdEarlyPresses() {
  let typed = false;
  for (const type of ["input", "keydown", "paste"]) addEventListener(type, ({ isTrusted }) => (typed ||= isTrusted), true);
  addEventListener("click", (event) => {
    const pressed = event.target.closest(".st-key-offer :is(button, a)");
    if (!pressed || !typed) return;
    event.preventDefault();
    event.stopPropagation();
    typed = false;
    document.querySelector(".gdg-input")?.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    document.activeElement.blur();
    setTimeout(() => pressed.isConnected && pressed.click(), SETTLE);
  }, true);
}

// Accepting one file resets the uploader, which removes its error for an oversized file of the same selection.
function flagOversizedUploads(maxBytes) {
  const updateFlag = ({ target, dataTransfer }) => {
    const files = [...(dataTransfer?.files ?? target.files ?? [])];
    if (files.length) document.body.classList.toggle("oversized-upload", files.some(({ size }) => size > maxBytes));
  };
  for (const type of ["change", "drop"]) addEventListener(type, updateFlag, true);
}

function open(maxBytes) {
  // Streamlit adds to the history at each change of the address, and Back should leave the page.
  history.pushState = history.replaceState;
  holdEarlyPresses();
  flagOversizedUploads(maxBytes);
  return Object.assign(document.createElement("div"), { className: "stage", innerHTML: '<header><div data-panel="bar">' });
}

export default function ({ parentElement, data }) {
  const root = (window.xgbEduMenu ??= open(data.maxBytes));
  if (root.shown !== data.bar) root.querySelector("[data-panel]").innerHTML = root.shown = data.bar;
  if (!root.isConnected) parentElement.append(root);
}
