// Displays progress in the chapter navigation and on the home page.

/** @param {string} selector */
const selectElements = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/**
 * @param {Progress} progress
 * @param {string} page
 */
function markVisitedScenes({ visited }, page) {
  for (const link of selectElements('[data-panel=bar] [data-move^="?at="]')) {
    const sceneId = new URLSearchParams(link.dataset.move).get("at");
    link.toggleAttribute("data-visited", visited.includes(`${page}/${sceneId}`));
  }
}

/** @param {Progress} progress */
function renderChapterProgress({ visited, solved }) {
  for (const element of selectElements("[data-scene-keys]")) {
    const sceneKeys = element.dataset.sceneKeys?.split(" ") ?? [];
    const visitedCount = sceneKeys.filter((key) => visited.includes(key)).length;
    const isComplete = visitedCount === sceneKeys.length;
    const labels = [element.dataset.initialLabel];
    if (visitedCount) labels[0] = isComplete ? "✓ Visited" : `${visitedCount} of ${labels[0]}`;
    if ("countsSolved" in element.dataset && solved.length) labels.push(`${solved.length} solved`);
    element.textContent = labels.join(" · ");
    element.style.setProperty("--fraction", `${visitedCount / sceneKeys.length}`);
  }
}

/**
 * @param {Progress} progress
 * @param {string[]} pages A saved location on any other page is ignored.
 */
function renderContinueButton({ last, visited, solved }, pages) {
  const location = last && pages.includes(last.url.split("?")[0]) ? last : null;
  for (const element of selectElements("[data-if-started]")) {
    element.hidden = element.dataset.ifStarted !== `${Boolean(location)}`;
  }
  for (const button of selectElements("[data-continue]")) button.dataset.move = location?.url ?? "";
  for (const label of selectElements("[data-last-title]")) label.textContent = location?.title ?? "";
  for (const button of selectElements("[data-clear-progress]")) {
    button.hidden = !(last || visited.length || solved.length);
  }
}

/**
 * @param {Progress} progress
 * @param {string} page The displayed page.
 * @param {string[]} pages
 */
// biome-ignore lint/correctness/noUnusedVariables: course.js uses it.
function renderProgress(progress, page, pages) {
  markVisitedScenes(progress, page);
  if (page !== "home") return;
  renderChapterProgress(progress);
  renderContinueButton(progress, pages);
}
