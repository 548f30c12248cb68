// Connects search, progress and thumbnails to the page. course/assets.py calls `initializeCourse`.

/**
 * @typedef {{ resourceUrl: string, isStatic: boolean, pages: string[], dialogHtml: string }} CourseOptions
 * @typedef {{ page: string, scene: string, solved: string, title: string }} ShownFrame
 */

/**
 * Returns a function that loads a script of course/resources.py once, and retries after a failure.
 * @template Resource, Value
 * @param {string} src
 * @param {(resource: Resource) => Value} convertResource
 */
function createResourceLoader(src, convertResource) {
  /** @type {Promise<Value> | undefined} */
  let promise;
  return () => {
    promise ??= new Promise((resolve, reject) => {
      const script = Object.assign(document.createElement("script"), { src });
      script.onload = () => resolve(convertResource(Reflect.get(script, "resource")));
      script.onerror = () => {
        promise = undefined;
        reject(new Error(`Failed to load ${src}.`));
      };
      document.head.append(script);
    });
    return promise;
  };
}

/**
 * A shadow root scopes each thumbnail's element ids, and is unaffected when its panel is updated.
 * @param {Record<string, string>} thumbnails SVG by page.
 */
function insertThumbnails(thumbnails) {
  for (const element of selectElements("[data-thumbnail]")) {
    if (!element.shadowRoot)
      element.attachShadow({ mode: "open" }).innerHTML = thumbnails[element.dataset.thumbnail ?? ""] ?? "";
  }
}

/** @param {(frame: ShownFrame, query: string) => void} listener Not called for a prefetched frame. */
function addFrameListener(listener) {
  document.addEventListener("frameshown", (event) => {
    const { frame, query } = /** @type {CustomEvent} */ (event).detail;
    listener(frame, query);
  });
}

/** @param {string[]} pages */
function trackProgress(pages) {
  const store = new ProgressStore();
  let page = "";
  const refreshView = () => renderProgress(store.read(), page, pages);
  addFrameListener((frame, query) => {
    page = frame.page;
    if (page !== "home" && new URLSearchParams(query).get("view") !== "presenter") {
      const title = frame.title.replace(/ · xgb_edu$/, "");
      store.recordVisit(frame.scene, { url: `${page}?${query}`, title }, frame.solved);
    }
    refreshView();
  });
  for (const type of ["storage", "pageshow"]) addEventListener(type, refreshView);
  addEventListener("click", ({ target }) => {
    if (!(target instanceof Element && target.closest("[data-clear-progress]"))) return;
    if (confirm("Clear the visited scenes and solved problems saved in this browser?")) store.clear();
    refreshView();
  });
}

/** @param {CourseOptions} options */
// biome-ignore lint/correctness/noUnusedVariables: course/assets.py appends the call.
function initializeCourse({ resourceUrl, isStatic, pages, dialogHtml }) {
  // Streamlit evaluates a component's module again after a lost connection.
  if (Reflect.has(window, "xgbEduSearch")) return;
  const loadIndex = createResourceLoader(
    resourceUrl.replace("{name}", "search-index"),
    (/** @type {SearchEntry[]} */ entries) => new SearchIndex(entries),
  );
  Reflect.set(window, "xgbEduSearch", new SearchDialog(dialogHtml, loadIndex, isStatic));
  trackProgress(pages);
  const loadThumbnails = createResourceLoader(
    resourceUrl.replace("{name}", "thumbnails"),
    (/** @type {Record<string, string>} */ thumbnails) => thumbnails,
  );
  addFrameListener(({ page }) => page === "home" && loadThumbnails().then(insertThumbnails, console.warn));
}
