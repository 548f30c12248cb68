// A printable view of a lecture, with one slide on each page. Each slide is drawn in an iframe of a projector's size,
// so neither the paper's width nor the page's theme affects its layout or colors.

const HANDOUT_SLIDE_SIZE = { width: 1366, height: 700, maxHeight: 2800, heightStep: 100 };
const HANDOUT_PAGE_SIZE = { width: 960, height: 690 }; // In CSS pixels. It fits A4 and Letter in landscape.
const HANDOUT_TOOLBAR = `<div class="handout-toolbar"><span role="status"></span>
<label hidden><input type="checkbox"> Include speaker's notes</label>
<button name="print" disabled>Print or save as PDF</button><button name="close">Close</button></div>
<p class="handout-pending">The handout is not ready. Cancel, and print again once every slide has appeared.</p>`;

/**
 * @typedef {object} HandoutSlide
 * @property {string} notesHtml
 * @property {(root: HTMLElement) => Promise<void>} draw Draws the slide in `root`, an empty stage.
 */

/**
 * Append an iframe that has this page's styles and fonts to `parent`, and wait until it has loaded.
 * @param {HTMLElement} parent
 * @param {string} title
 */
async function appendSlideFrame(parent, title) {
  const { width, height } = HANDOUT_SLIDE_SIZE;
  const styles = [...document.querySelectorAll("style, link[rel=stylesheet]")].map((node) => node.outerHTML);
  const srcdoc = `<!doctype html><html class="handout-slide">${styles.join("")}<div class="stage"></div>`;
  const iframe = Object.assign(document.createElement("iframe"), { title, width, height, srcdoc });
  await new Promise((resolve) => parent.appendChild(iframe).addEventListener("load", resolve));
  const slideDocument = /** @type {Document} */ (iframe.contentDocument);
  const root = /** @type {HTMLElement} */ (slideDocument.querySelector(".stage"));
  root.inert = true;
  root.style.fontFamily = getComputedStyle(document.querySelector(".stage") ?? document.body).fontFamily;
  for (const fontFace of document.fonts) {
    try {
      slideDocument.fonts.add(fontFace);
    } catch {} // A face from a style sheet cannot be shared, and the copied styles already declare it.
  }
  return { iframe, root };
}

/**
 * Make `iframe` taller until no panel of `root` scrolls, and scale it to fit the page.
 * @param {HTMLIFrameElement} iframe
 * @param {HTMLElement} root
 */
function fitSlideFrame(iframe, root) {
  const { width, maxHeight, heightStep } = HANDOUT_SLIDE_SIZE;
  const panels = [root, ...root.querySelectorAll("main > [data-panel], [data-panel=pictures] > div")];
  const isClipped = (/** @type {Element} */ panel) =>
    panel.scrollHeight > panel.clientHeight + 3 && getComputedStyle(panel).overflowY !== "visible";
  let { height } = HANDOUT_SLIDE_SIZE;
  fitPlainSlideIn(root);
  while (height < maxHeight && panels.some(isClipped)) {
    height += heightStep;
    iframe.height = `${height}`;
    fitPlainSlideIn(root);
  }
  const scale = Math.min(HANDOUT_PAGE_SIZE.width / width, HANDOUT_PAGE_SIZE.height / height);
  iframe.style.scale = `${scale}`;
  iframe.parentElement?.setAttribute("style", `width: ${width * scale}px; height: ${height * scale}px`);
}

/**
 * @param {HTMLElement} handout
 * @param {HandoutSlide} slide
 * @param {string} title
 */
async function appendHandoutPage(handout, slide, title) {
  const page = handout.appendChild(document.createElement("section"));
  page.innerHTML = `<figure></figure><div class="handout-notes">${slide.notesHtml}</div>`;
  const { iframe, root } = await appendSlideFrame(/** @type {HTMLElement} */ (page.firstChild), title);
  await slide.draw(root);
  root.getBoundingClientRect(); // A layout starts the loading of the fonts in use.
  await root.ownerDocument.fonts.ready;
  fitSlideFrame(iframe, root);
}

// biome-ignore lint/correctness/noUnusedVariables: editor.js and site.js use it, in the same bundle.
class Handout {
  /** @type {HTMLElement | undefined} */
  element;
  /** Resolves to whether every slide was drawn. */
  completion = Promise.resolve(false);

  /**
   * Handle Ctrl+P and the browser's Print command from now on.
   * @param {() => Promise<HandoutSlide[]>} loadSlides
   */
  constructor(loadSlides) {
    this.loadSlides = loadSlides;
    addEventListener("keydown", (event) => this.handleKey(event), true);
    // The browser does not wait for this listener, so its own command works only once the handout is open.
    addEventListener("beforeprint", () => this.open());
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    if (this.element) event.stopPropagation(); // The presenter behind the handout must not advance.
    if (event.key === "Escape") this.close();
    if ((event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey && event.key === "p") {
      event.preventDefault();
      if (!event.repeat) this.print();
    }
  }

  async print() {
    this.open();
    if (await this.completion) window.print();
  }

  open() {
    if (this.element) return;
    const element = document.createElement("div");
    Object.assign(element, { className: "handout", role: "dialog", ariaLabel: "Handout", tabIndex: -1 });
    element.innerHTML = HANDOUT_TOOLBAR;
    element.querySelector("[name=print]")?.addEventListener("click", () => this.print());
    element.querySelector("[name=close]")?.addEventListener("click", () => this.close());
    this.previousFocus = /** @type {HTMLElement | null} */ (document.activeElement);
    for (const sibling of document.body.children) sibling.setAttribute("inert", "");
    this.element = document.body.appendChild(element);
    element.focus();
    this.completion = this.drawPages(element);
  }

  close() {
    if (!this.element) return;
    this.element.remove();
    this.element = undefined;
    for (const sibling of document.body.children) sibling.removeAttribute("inert");
    this.previousFocus?.focus();
  }

  /** @param {HTMLElement} element */
  async drawPages(element) {
    const status = /** @type {HTMLElement} */ (element.querySelector("[role=status]"));
    element.ariaBusy = "true";
    try {
      const slides = await this.loadSlides();
      const hasNotes = slides.some(({ notesHtml }) => notesHtml);
      element.querySelector("label")?.toggleAttribute("hidden", !hasNotes);
      for (const [index, slide] of slides.entries()) {
        if (!element.isConnected) return false;
        status.textContent = `Drawing slide ${index + 1} of ${slides.length}…`;
        await appendHandoutPage(element, slide, `Slide ${index + 1}`);
      }
    } catch (error) {
      status.textContent = /** @type {Error} */ (error).message;
      return false;
    }
    status.textContent = "Each slide prints on its own page.";
    element.ariaBusy = "false";
    element.querySelector("[name=print]")?.removeAttribute("disabled");
    return element.isConnected;
  }
}
