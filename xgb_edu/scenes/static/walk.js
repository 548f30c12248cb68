// Strides, and a cursor that walks a feature's candidates. Python has prepared each candidate's words and moves.

const STRIDE_DELAY = { candidate: 120, split: 1400, tree: 1000, round: 900 };
const FIRST_SLOT = 0xe000;

const fill = (template, texts) => template.replace(/[\ue000-\ue0ff]/g, (slot) => texts[slot.charCodeAt(0) - FIRST_SLOT]);

class WalkingStage extends Stage {
  // The position of the address's threshold among the frame's candidates, or of the nearest.
  get candidate() {
    const walk = this.frame?.walk;
    const wanted = this.place.get("threshold");
    if (!walk || !wanted) return undefined;
    const named = { first: 0, last: walk.points.length - 1, best: walk.start }[wanted];
    if (named !== undefined || Number.isNaN(+wanted)) return named;
    const gaps = walk.thresholds.map((threshold) => Math.abs(threshold - wanted));
    const nearest = gaps[smallest(gaps)];
    const left = this.place.get("missing") === "left";
    const exact = gaps.findIndex((gap, at) => gap === nearest && walk.missingLeft[at] === left);
    return exact < 0 ? smallest(gaps) : exact;
  }

  toCandidate(at) {
    const { thresholds, missingLeft } = this.frame.walk;
    if (at in thresholds) return `?${new URLSearchParams({ threshold: thresholds[at], missing: missingLeft[at] ? "left" : "right" })}`;
  }

  moveFor(command, frame = this.frame) {
    if (!frame?.strides) return frame?.moves[command];
    const { walk, strides } = frame;
    const candidate = frame === this.frame ? this.candidate : undefined;
    const name = command === "play" ? "next" : command;
    const by = this.place.get("by");
    let move = strides[by]?.[name] ?? frame.moves[name];
    if (candidate !== undefined && walk.reveal && name === "next") move = fill(walk.reveal, walk.texts[candidate]);
    else if (candidate !== undefined && by === "candidate" && name in walk.beyond) {
      move = this.toCandidate(candidate + (name === "next" ? 1 : -1)) ?? walk.beyond[name];
    }
    return command === "play" && !move?.startsWith("?") ? undefined : move; // Play stops at the chapter's end
  }

  playDelay() {
    return this.frame.strides ? STRIDE_DELAY[this.place.get("by") || "split"] : super.playDelay();
  }

  panelsOf({ panels, walk }) {
    const { candidate } = this;
    if (candidate === undefined) return panels;
    const filled = Object.entries(walk.panels).map(([name, template]) => [name, fill(template, walk.texts[candidate])]);
    return { ...panels, ...Object.fromEntries(filled) };
  }

  draw(frame) {
    super.draw(frame);
    const { candidate } = this;
    if (frame.walk) this.pointAt(frame.walk, candidate ?? frame.walk.start);
    if (candidate !== undefined) this.root.dataset.step += `:${frame.walk.feature}:${candidate}`;
  }

  pointAt(walk, candidate) {
    const part = (selector) => this.part(`[data-panel=middle] ${selector}`);
    const [x, y] = walk.points[candidate];
    const [startX, startY] = walk.points[walk.start];
    for (const id of ["#cursor-rows", "#cursor-gain"]) part(id)?.setAttribute("transform", `translate(${x - startX})`);
    part("#cursor-dot")?.setAttribute("transform", `translate(${x - startX} ${y - startY})`);
    const width = part("svg").viewBox.baseVal.width;
    const { band } = walk; // one category alone goes right
    for (const [side, from, to] of [["left", 0, band ? width : x], ["right", x - band, band ? x + band : width]]) {
      const clip = part(`#rows-${side} path`)?.getAttribute("clip-path");
      const box = clip && part(`${clip.slice(4, -1)} rect`);
      box?.setAttribute("x", from);
      box?.setAttribute("width", to - from);
    }
    part("#rows-missing path")?.style.setProperty("stroke", walk.missingLeft[candidate] ? "var(--left)" : "var(--right)");
  }

  onDrag(picture, event) {
    const { walk } = this.frame;
    if (!walk || !picture.closest("[data-panel=middle]")) return super.onDrag(picture, event);
    const pointer = this.pointIn(picture, event);
    // Height only decides between the two default directions of one threshold.
    const nearest = smallest(walk.points.map(([x, y]) => Math.abs(x - pointer.x) + Math.abs(y - pointer.y) / 1000));
    this.wish("threshold", this.toCandidate(nearest));
  }

  onKey(event) {
    const direction = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!direction || !this.frame?.walk || event.target.matches("select, input:not([type=checkbox])")) return super.onKey(event);
    event.preventDefault();
    this.act(() => {
      const { walk } = this.frame;
      const move = walk && this.toCandidate((this.candidate ?? (walk.reveal ? -direction : walk.start)) + direction);
      return move && this.go(move);
    });
  }
}
