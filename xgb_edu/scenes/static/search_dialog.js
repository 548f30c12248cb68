// The search dialog: a modal <dialog> with the ARIA combobox pattern.

const MAX_RESULT_COUNT = 12;
const MAX_QUERY_LENGTH = 200;
const TEXT_INPUT_SELECTOR =
  "textarea, select, [contenteditable], input:not([type=range], [type=checkbox], [type=radio])";

// biome-ignore lint/correctness/noUnusedVariables: course.js uses it.
class SearchDialog {
  #dialog;
  #input;
  #loadIndex;
  #isStatic;
  #persistentQuery = "";
  #selectedIndex = 0;
  #pendingUpdate = Promise.resolve();

  /**
   * @param {string} html
   * @param {() => Promise<SearchIndex>} loadIndex
   * @param {boolean} isStatic
   */
  constructor(html, loadIndex, isStatic) {
    const container = Object.assign(document.createElement("div"), { innerHTML: html });
    this.#dialog = /** @type {HTMLDialogElement} */ (container.firstElementChild);
    this.#input = /** @type {HTMLInputElement} */ (this.#select("input"));
    this.#input.maxLength = MAX_QUERY_LENGTH;
    this.#loadIndex = loadIndex;
    this.#isStatic = isStatic;
    this.#input.addEventListener("input", () => this.#requestUpdate());
    // The root element would otherwise handle the query as one of its own inputs.
    for (const type of ["input", "change"]) {
      this.#dialog.addEventListener(type, (event) => event.stopPropagation());
    }
    this.#dialog.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("a, button")) this.#dialog.close();
    });
    addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("[data-search]")) this.#open();
    });
    // Capturing on the window precedes the key handlers of the scene and of Streamlit.
    addEventListener(
      "keydown",
      (event) => (this.#dialog.open ? this.#handleKey(event) : this.#handleShortcut(event)),
      true,
    );
  }

  /** @param {string} selector */
  #select(selector) {
    return /** @type {HTMLElement} */ (this.#dialog.querySelector(selector));
  }

  get #options() {
    return [...this.#dialog.querySelectorAll("a")];
  }

  /** Returns false if the page has no search button, as during a lecture. */
  #open() {
    const button = selectElements("[data-search]").find((element) => element.checkVisibility());
    if (!button) return false;
    this.#persistentQuery = button.dataset.search ?? "";
    button.closest(".stage")?.append(this.#dialog); // The root element handles clicks on `data-move` links.
    this.#dialog.showModal();
    this.#input.select();
    this.#requestUpdate();
    return true;
  }

  /** @param {KeyboardEvent} event */
  #handleShortcut(event) {
    const isTyping = event.target instanceof Element && event.target.closest(TEXT_INPUT_SELECTOR);
    const isShortcut =
      event.ctrlKey || event.metaKey
        ? event.key?.toLowerCase() === "k" && !event.shiftKey
        : event.key === "/" && !isTyping;
    if (!isShortcut || event.altKey || !this.#open()) return;
    event.preventDefault();
    event.stopPropagation();
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    event.stopPropagation();
    if (event.isComposing) return;
    const { key } = event;
    const closeButton = this.#select("button");
    if (key === "Escape" || (key === "k" && (event.ctrlKey || event.metaKey))) this.#dialog.close();
    else if (key === "Tab") (event.target === this.#input ? closeButton : this.#input).focus();
    else if (key === "ArrowDown") this.#selectOption(this.#selectedIndex + 1);
    else if (key === "ArrowUp") this.#selectOption(this.#selectedIndex - 1);
    else if (key === "Enter" && event.target !== closeButton) {
      // The index may still be loading.
      this.#pendingUpdate.then(() => this.#dialog.open && this.#options[this.#selectedIndex]?.click());
    } else return;
    event.preventDefault();
  }

  /** @param {number} index Wraps around at both ends. */
  #selectOption(index) {
    const options = this.#options;
    this.#selectedIndex = options.length && (index + options.length) % options.length;
    const selectedOption = options[this.#selectedIndex];
    for (const option of options) option.ariaSelected = `${option === selectedOption}`;
    this.#input.ariaExpanded = `${options.length > 0}`;
    this.#input.setAttribute("aria-activedescendant", selectedOption?.id ?? "");
    selectedOption?.scrollIntoView({ block: "nearest" });
  }

  #requestUpdate() {
    const status = this.#select("[role=status]");
    status.textContent = "Loading the index…";
    this.#pendingUpdate = this.#loadIndex().then(
      (index) => {
        const query = this.#input.value.trim();
        const entries = index.findEntries(query).slice(0, MAX_RESULT_COUNT);
        this.#select("[role=listbox]").replaceChildren(
          ...entries.map((entry, entryIndex) => this.#createOption(entry, entryIndex)),
        );
        this.#selectOption(0);
        if (entries.length)
          status.textContent = entries.length === 1 ? "1 result" : `${entries.length} results`;
        else
          status.textContent = query
            ? `Nothing matches “${query}”.`
            : "Try “learning rate”, “gamma” or “NaN”.";
      },
      () => {
        status.textContent = "The search index could not be loaded. Type again to retry.";
      },
    );
  }

  /**
   * @param {SearchEntry} entry
   * @param {number} index
   */
  #createOption({ title, category, summary, url }, index) {
    const template = /** @type {HTMLTemplateElement} */ (this.#select("template"));
    const option = /** @type {HTMLAnchorElement} */ (template.content.children[0].cloneNode(true));
    for (const [childIndex, text] of [title, category, summary].entries())
      option.children[childIndex].textContent = text;
    Object.assign(option, { id: `search-result-${index}`, href: this.#buildHref(url) });
    option.dataset.move = url;
    return option;
  }

  /**
   * Returns the link for a new tab, or for a page that displays no frames, such as /data.
   * @param {string} url
   */
  #buildHref(url) {
    if (this.#isStatic) return `#${url}`;
    const [page, query] = url.split("?");
    const parameters = new URLSearchParams(`${this.#persistentQuery}&${query}`);
    const notation = new URLSearchParams(location.search).get("notation");
    if (notation) parameters.set("notation", notation);
    return `${page === "home" ? "./" : page}?${parameters}`;
  }
}
