// Keeps a scene's first control a few Tab presses away.

/**
 * Move the focus to the start of a new scene. It stays on Back, Play or Next, which precede the scene and may be
 * pressed again, and outside an embedded player. It is not set again on `main`, because that would force a layout.
 * @param {HTMLElement} main
 */
// biome-ignore lint/correctness/noUnusedVariables: stage.js calls it, in the same bundle.
function focusScene(main) {
  const { activeElement } = document;
  if (activeElement === main || activeElement?.closest(".steps, dialog[open]")) return;
  if (window === window.top || document.hasFocus()) main.focus({ preventScroll: true });
}
