// Any picture that is pointed at offers itself as SVG or PNG, exactly as it stands on screen.

function standalone(picture) {
  const copy = picture.cloneNode(true);
  const { width, height } = picture.viewBox.baseVal;
  const { color, colorScheme } = getComputedStyle(picture);
  const variable = (name) => getComputedStyle(picture).getPropertyValue(name).trim();
  const paper = colorScheme === "dark" || color.match(/\d+/)[0] > 127 ? "#121212" : "white";
  copy.setAttribute("width", width);
  copy.setAttribute("height", height);
  copy.setAttribute("style", `background: ${paper}; font-family: Arial, Helvetica, sans-serif`);
  // Slide programs know neither CSS variables nor the page's colours.
  const text = new XMLSerializer().serializeToString(copy)
    .replaceAll(/currentColor/gi, color)
    .replaceAll(/var\(--paper[^)]*\)/g, paper)
    .replaceAll(/var\((--[a-z]+)\)/g, (whole, name) => variable(name) || whole);
  return { url: URL.createObjectURL(new Blob([text], { type: "image/svg+xml" })), width, height };
}

async function savePicture(picture, format) {
  const { url, width, height } = standalone(picture);
  let href = url;
  if (format === "png") {
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const canvas = create("canvas", { width: 4 * width, height: 4 * height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL();
  }
  const name = picture.getAttribute("aria-label").slice(0, 50).replaceAll(/[^\p{L}\p{N}]+/gu, "-");
  create("a", { href, download: `${name}.${format}` }).click();
}

function offerDownloads() {
  const bar = create("div", { id: "xgb-save", hidden: true });
  bar.style.cssText = "position: fixed; z-index: 999; translate: -100% -100%; font-size: 12px; white-space: nowrap";
  let picture;
  for (const format of ["svg", "png"]) {
    const button = create("button", { textContent: format.toUpperCase(), title: "Save this picture (S or P)" });
    button.style.cssText = "font: inherit; padding: 1px 5px; color: #222; background: #eee; border: 1px solid #888; cursor: pointer";
    button.addEventListener("click", () => savePicture(picture, format));
    bar.append(button);
  }
  document.body.append(bar);
  const point = ({ target, type, pointerType }) => {
    if (bar.contains(target) || (type === "focusin" && !target.matches(":focus-visible"))) return;
    picture = pointerType !== "touch" && target.closest?.("svg[data-picture]"); // after a tap they would stay in the way
    bar.hidden = !picture;
    if (!picture) return;
    const { right, bottom } = picture.getBoundingClientRect();
    Object.assign(bar.style, { left: `${right}px`, top: `${bottom}px` });
  };
  for (const type of ["pointerover", "focusin"]) document.addEventListener(type, point);
  document.addEventListener("scroll", () => (bar.hidden = true), true);
  document.addEventListener("keydown", ({ target, key, ctrlKey, metaKey }) => {
    const format = { s: "svg", p: "png" }[key];
    if (format && !ctrlKey && !metaKey && target.matches("svg[data-picture]")) savePicture(target, format);
  });
}
