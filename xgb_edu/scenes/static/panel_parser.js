/** Parses the next frame's panels while the page is idle, so that pressing Next only inserts them. */
// biome-ignore lint/correctness/noUnusedVariables: stage.js uses it, in the same bundle.
class PanelParser {
  /** @type {Map<string, DocumentFragment>} */
  #fragments = new Map();

  /** @param {string[]} panels The HTML of each panel of one frame. Those of any earlier frame are discarded. */
  prepare(panels) {
    this.#fragments = new Map(panels.map((html) => [html, this.take(html)]));
  }

  /**
   * Returns the parsed `html`, which the caller may consume.
   * @param {string} html
   */
  take(html) {
    const fragment = this.#fragments.get(html);
    this.#fragments.delete(html);
    return fragment ?? Object.assign(document.createElement("template"), { innerHTML: html }).content;
  }
}
