// Adding, dragging and erasing the points of a picture with `data-sketch`. This only rewrites their text in the
// address, which chapters/playground/points.py describes.

const GRASP = { mouse: 10, finger: 18 }; // how near to a point, in the screen's pixels
const SLIP = 4; // a press that moves less than this is a tap

class Sketch {
  // `text` is that of edits which the picture does not show yet.
  constructor(picture, text) {
    Object.assign(this, JSON.parse(picture.dataset.sketch), { picture });
    const { digits, places } = this;
    this.points = ((text ?? this.text).split("-")[1]?.match(/.../g) ?? []).map((letters) => {
      const code = [...letters].reduce((sum, letter) => sum * digits.length + digits.indexOf(letter), 0);
      return { x: code % places, y: Math.floor(code / places) % places, label: Math.floor(code / places ** 2) };
    });
  }

  toString() {
    const { digits, places, points } = this;
    const letters = points.flatMap(({ x, y, label }) => {
      const code = (label * places + y) * places + x;
      return [2, 1, 0].map((power) => digits[Math.floor(code / digits.length ** power) % digits.length]);
    });
    return points.length ? `${points.length}-${letters.join("")}` : "0";
  }

  // From the points' places to the screen.
  get matrix() {
    const [[left, bottom], [right, top]] = this.corners;
    const last = this.places - 1;
    return this.picture.getScreenCTM().translate(left, bottom).scaleNonUniform((right - left) / last, (top - bottom) / last);
  }

  // The nearest place on the canvas, and whether the pointer is on the canvas.
  placeOf({ clientX, clientY }) {
    const at = new DOMPoint(clientX, clientY).matrixTransform(this.matrix.inverse());
    const [x, y] = [at.x, at.y].map((value) => Math.max(0, Math.min(this.places - 1, Math.round(value))));
    return { x, y, inside: Math.hypot(x - at.x, y - at.y) < 2 };
  }

  // The points within reach, nearest first.
  near({ clientX, clientY, pointerType }) {
    const { a, d, e, f } = this.matrix;
    const distance = ({ x, y }) => Math.hypot(a * x + e - clientX, d * y + f - clientY);
    const reach = pointerType === "touch" ? GRASP.finger : GRASP.mouse;
    return this.points.filter((point) => distance(point) < reach).sort((one, other) => distance(one) - distance(other));
  }
}

function offerSketching(stage) {
  const { root } = stage;
  let sketch, press, held, moved, unshown;

  function send() {
    const text = (unshown = `${sketch}`);
    stage.wish(sketch.key, `?${new URLSearchParams({ [sketch.key]: text })}`);
    stage.queue.then(() => unshown === text && (unshown = undefined));
  }

  function add(event) {
    const point = { ...sketch.placeOf(event), label: +sketch.tool };
    if (!point.inside) return;
    if (sketch.points.length >= sketch.most) return stage.notify([sketch.full]);
    sketch.points.push((held = point));
    send();
  }

  function erase(points) {
    sketch.points = sketch.points.filter((point) => !points.includes(point));
    if (points.length) send();
  }

  function release() {
    sketch = held = stage.sketching = undefined;
  }

  const on = (type, act) => root.addEventListener(type, (event) => sketch && event.pointerId === press.pointerId && act(event));
  root.addEventListener("pointerdown", (event) => {
    const picture = event.target.closest("svg[data-sketch]");
    if (!picture || event.button || !event.isPrimary) return;
    [sketch, press, moved, stage.sketching] = [new Sketch(picture, unshown), event, false, true];
    [held] = sketch.near(event);
    picture.setPointerCapture(event.pointerId); // its marks are replaced under the pointer
    if (event.pointerType !== "touch" && sketch.tool !== "erase" && !held) add(event);
  });
  // A finger that lands on a point takes it. Anywhere else it scrolls the page, which cancels the press.
  root.addEventListener("touchstart", (event) => held && event.preventDefault(), { passive: false });
  on("pointermove", (event) => {
    moved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > SLIP;
    if (!moved || (event.pointerType === "touch" && !held)) return;
    if (sketch.tool === "erase") return erase([...sketch.near(press), ...sketch.near(event)]);
    if (held) Object.assign(held, sketch.placeOf(event)), send();
  });
  on("pointerup", (event) => {
    if (!moved && sketch.tool === "erase") erase(held ? [held] : []);
    else if (!moved && event.pointerType === "touch") add(event);
    release();
  });
  on("pointercancel", release);
}
