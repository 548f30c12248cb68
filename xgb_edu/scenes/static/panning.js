// A picture inside [data-pans] moves and zooms. Only its viewBox changes; while zoomed, data-whole holds the first.

const MOST_ZOOM = 3; // screen pixels to one of the picture's
const PAN_KEYS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const ZOOM_KEYS = { "+": 1.6, "=": 1.6, "-": 1 / 1.6, 0: 0 };

function offerPanning(stage) {
  const pictureAt = ({ target }) => target.closest("[data-pans]")?.querySelector("svg");
  const on = (type, act) => stage.root.addEventListener(type, (event) => pictureAt(event) && act(pictureAt(event), event), { capture: true, passive: false });

  // Zoom about a point of the screen, by default the middle, and shift by screen pixels.
  function shift(picture, factor, [dx, dy] = [0, 0], about = undefined) {
    const whole = (picture.dataset.whole ??= picture.getAttribute("viewBox"));
    const [, , across, down] = whole.split(" ").map(Number);
    const { x, y, width, height } = picture.viewBox.baseVal;
    const scale = picture.getScreenCTM().a;
    factor = Math.min(factor, Math.max(1, MOST_ZOOM / scale));
    if (width / factor >= across - 0.01) {
      delete picture.dataset.whole;
      return picture.setAttribute("viewBox", whole);
    }
    const middle = { x: x + width / 2, y: y + height / 2 };
    const fixed = about ? stage.pointIn(picture, about) : middle;
    const edge = (axis, by, size, most) =>
      Math.max(0, Math.min(most, fixed[axis] + (middle[axis] - fixed[axis] - by / scale) / factor)) - size / factor / 2;
    picture.setAttribute("viewBox", [edge("x", dx, width, across), edge("y", dy, height, down), width / factor, height / factor].join(" "));
  }

  const fingers = new Map();
  let travelled = 0;
  on("pointerdown", (_, event) => {
    if (event.isPrimary) fingers.clear(), (travelled = 0);
    fingers.set(event.pointerId, event);
  });
  on("pointermove", (picture, event) => {
    const last = event.buttons && fingers.get(event.pointerId);
    if (!last) return;
    const other = [...fingers.values()].find((finger) => finger !== last);
    const gap = (from, to) => Math.hypot(from.clientX - to.clientX, from.clientY - to.clientY);
    fingers.set(event.pointerId, event);
    if ((travelled += gap(last, event)) > 6) picture.setPointerCapture(event.pointerId);
    if (other) shift(picture, gap(event, other) / gap(last, other) || 1, [0, 0], other);
    else shift(picture, 1, [event.clientX - last.clientX, event.clientY - last.clientY]);
  });
  for (const type of ["pointerup", "pointercancel"]) on(type, (_, event) => fingers.delete(event.pointerId));
  on("click", (picture, event) => {
    const { key } = event.target.dataset;
    if (key) shift(picture, ZOOM_KEYS[key]);
    else if (travelled > 6) event.stopPropagation(); // a drag that ends on a node does not open it
  });
  on("wheel", (picture, event) => {
    event.preventDefault();
    shift(picture, Math.exp(-event.deltaY * (event.deltaMode ? 0.1 : event.ctrlKey ? 0.01 : 0.003)), [-event.deltaX, 0], event);
  });
  on("keydown", (picture, event) => {
    const pan = picture.dataset.whole && PAN_KEYS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(pan || event.key in ZOOM_KEYS)) return;
    event.preventDefault();
    shift(picture, ZOOM_KEYS[event.key] ?? 1, pan || undefined);
  });
}
