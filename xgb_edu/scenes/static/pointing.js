// Pointing at a row or a node lights it in every panel. Pictures list their rows' places, and the frame each row's path.

const REACH = 12; // in a picture's pixels
const placesOf = new WeakMap();

function places(picture) {
  const { rows } = picture.dataset;
  if (placesOf.get(picture)?.rows !== rows) placesOf.set(picture, { rows, list: JSON.parse(rows) });
  return placesOf.get(picture).list;
}

function pointedAt(stage, event) {
  const { paths } = stage.frame;
  const node = event.target.closest("[data-go]")?.dataset.go.split(".")[1].replace("root", "");
  if (node !== undefined) return { node, rows: Object.keys(paths).filter((row) => paths[row].startsWith(node)) };
  let row = event.target.closest("[data-row]")?.dataset.row;
  const picture = event.target.closest("svg[data-rows]");
  if (picture) {
    const { x, y } = stage.pointIn(picture, event);
    const distances = places(picture).map((place) => Math.hypot(place[1] - x, place[2] - y));
    if (Math.min(...distances) < REACH) row = `${places(picture)[smallest(distances)][0]}`;
  }
  return { node: paths[row], rows: row ? [row] : [], trail: true };
}

function light(stage, { node, rows, trail }) {
  const lit = new Set(rows);
  const { root } = stage;
  for (const line of root.querySelectorAll("[data-row]")) line.classList.toggle("lit", lit.has(line.dataset.row));
  for (const box of root.querySelectorAll("[data-go]")) {
    const path = box.dataset.go.split(".")[1].replace("root", "");
    box.classList.toggle("lit", node !== undefined && (trail ? node.startsWith(path) : node === path));
  }
  for (const picture of root.querySelectorAll("svg[data-rows]")) {
    picture.querySelector(".lit")?.remove();
    const dots = lit.size ? places(picture).filter(([row]) => lit.has(`${row}`)) : [];
    const shape = dots.map(([, x, y]) => `M${x} ${y}h0`).join("");
    if (shape) picture.insertAdjacentHTML("beforeend", `<path class="lit" d="${shape}" stroke-width="${dots.length > 12 ? 10 : 22}"/>`);
  }
}

function offerPointing(stage) {
  let shown = "";
  stage.root.addEventListener("pointermove", (event) => {
    if (!stage.frame?.paths) return;
    const found = event.buttons ? { rows: [] } : pointedAt(stage, event);
    const wanted = `${stage.root.dataset.step} ${found.node} ${found.rows}`;
    if (wanted !== shown) light(stage, found);
    shown = wanted;
  });
}
