// Scrolls a document: one long page, such as the notes, which links address by the URL key `anchor`.

/** @typedef {{anchor: string, block: Element | undefined, top: number}} ReadingPosition */

// biome-ignore lint/correctness/noUnusedVariables: stage.js uses it, in the same bundle.
class DocumentScroller {
  /** @param {HTMLElement} root The scroll container. */
  constructor(root) {
    this.root = root;
    /** @type {Map<string, number>} */
    this.offsetsByAnchor = new Map();
  }

  /**
   * Record the scroll offset for the browser's Back button, and return the first block in the viewport.
   * @param {string} anchor
   * @returns {ReadingPosition}
   */
  savePosition(anchor) {
    this.offsetsByAnchor.set(anchor, this.root.scrollTop);
    const blocks = [...this.root.querySelectorAll("article > * > *")];
    const block = blocks.find((element) => element.getBoundingClientRect().top >= 0);
    return { anchor, block, top: block?.getBoundingClientRect().top ?? 0 };
  }

  /**
   * Scroll to `anchor` or, unless `isNew`, to where the reader left it.
   * @param {string} anchor
   * @param {ReadingPosition | undefined} previous
   * @param {boolean} isNew Whether the navigation adds a history entry.
   */
  scrollToAnchor(anchor, previous, isNew) {
    const { root } = this;
    const target = document.getElementById(anchor);
    const savedOffset = this.offsetsByAnchor.get(anchor);
    if (!isNew && previous?.anchor === anchor) {
      // The same text was redrawn, as in another notation.
      if (previous.block?.isConnected)
        root.scrollBy(0, previous.block.getBoundingClientRect().top - previous.top);
      if (root.contains(document.activeElement)) return;
    } else if (!isNew && savedOffset !== undefined) root.scrollTo(0, savedOffset);
    else if (target) {
      target.scrollIntoView();
      document.fonts.ready.then(() => target.scrollIntoView()); // The math font changes the layout above it.
    } else root.scrollTo(0, 0);
    // The keyboard scrolls the container of the focused element.
    const focusTarget = (isNew && target) || root.querySelector("article");
    if (focusTarget) Object.assign(focusTarget, { tabIndex: -1 }).focus({ preventScroll: true });
  }
}
