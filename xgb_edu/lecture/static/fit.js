// Scales a plain slide's text to fit the window. Content that overflows at the minimum font size scrolls.

const MIN_SLIDE_FONT_PIXELS = 12;
const SCALE_SEARCH_STEPS = 7;

/**
 * Set the element's `--scale` to the largest value, up to 1, at which `overflows` returns false.
 * @param {HTMLElement} element
 * @param {() => boolean} overflows
 */
function shrinkUntilFits(element, overflows) {
  if (!overflows()) return;
  let low = Math.min(1, MIN_SLIDE_FONT_PIXELS / parseFloat(getComputedStyle(element).fontSize));
  let high = 1;
  for (let step = 0; step < SCALE_SEARCH_STEPS; step++) {
    const middle = (low + high) / 2;
    element.style.setProperty("--scale", `${middle}`);
    if (overflows()) high = middle;
    else low = middle;
  }
  element.style.setProperty("--scale", `${low}`);
}

/**
 * Shrink the plain slide in `root`, if any, to the available height, then each block to the available width.
 * @param {ParentNode} root
 */
function fitPlainSlideIn(root) {
  // `instanceof` would be false for the elements of a handout's iframe.
  const slide = /** @type {HTMLElement | null} */ (root.querySelector('.stage [data-panel="plain"]'));
  if (!slide) return;
  const blocks = /** @type {HTMLElement[]} */ ([...slide.children]);
  for (const element of [slide, ...blocks]) element.style.removeProperty("--scale");
  shrinkUntilFits(slide, () => slide.scrollHeight > slide.clientHeight);
  for (const block of blocks) shrinkUntilFits(block, () => block.scrollWidth > block.clientWidth + 1);
}

const fitPlainSlide = () => fitPlainSlideIn(document);

addEventListener("resize", fitPlainSlide);
document.fonts.addEventListener("loadingdone", fitPlainSlide);
