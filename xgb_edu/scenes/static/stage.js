// The stage. Python works out every picture and number; this only swaps them and keeps the address.
//
// A `host` gives frame(request, signal), and may give file(request, name), progress(), leave(page, query) and
// address(place, isNew).

const FRAMES_KEPT = 200;
const MOST_CHOICES_AHEAD = 12;
const PLAY_DELAY = 350;
const ABORT_INTERVAL_MS = 600; // longer than the delay of the progress display, which a drag would otherwise never reach
const KEYS = { ArrowRight: "next", PageDown: "next", ArrowLeft: "back", PageUp: "back", " ": "play" };
const phone = matchMedia("(max-width: 700px), (max-width: 1000px) and (max-height: 500px)");
const GRIP = 22; // of a finger, in a picture's pixels
const { pushState, replaceState } = History.prototype; // served.js takes those of `history` away from Streamlit

class Stage {
  constructor(root, host, place) {
    Object.assign(this, { root, host, place, frames: new Map(), contents: {}, wishes: new Map(), waiting: 0 });
    this.memory = new Memory(host.storage);
    this.queue = Promise.resolve();
    this.abortControllers = new Map(); // of the requests in flight
    this.typing = new WeakSet();
    this.panelParser = new PanelParser();
    this.documentScroller = new DocumentScroller(root);
    this.listen();
    this.act(() => this.show(place));
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  // Actions run in the order of the presses, however long one takes, so no press is lost.
  act(action) {
    this.waiting++;
    this.queue = this.queue
      .then(action)
      .catch((error) => error.name === "AbortError" || this.fail(error))
      .then(() => --this.waiting || this.sketching || this.lookAhead().catch(() => {}));
  }

  // Of a control's many values during a drag, only the latest is asked for.
  wish(name, move, source) {
    const queued = this.wishes.has(name);
    this.wishes.set(name, move);
    if (queued) return;
    this.act(() => {
      const latest = this.wishes.get(name);
      this.wishes.delete(name);
      this.loadingControlName = name;
      return this.go(latest, source).finally(() => (this.loadingControlName = undefined));
    });
  }

  fetch(place) {
    const { frames } = this;
    const { request } = place;
    if (!frames.has(request)) {
      if (frames.size >= FRAMES_KEPT) frames.delete(frames.keys().next().value);
      const controller = new AbortController();
      const frame = this.host.frame(request, controller.signal);
      this.abortControllers.set(request, controller);
      Promise.allSettled([frame]).then(() => this.abortControllers.delete(request));
      frame.then(({ passing }) => passing && frames.delete(request), () => frames.delete(request));
      frames.set(request, frame);
    }
    return frames.get(request);
  }

  // Fetches the frame to display. While that is slow, prefetches are aborted, and so is the request itself once its
  // control has a newer value. Aborting without a delay would show no frame during a drag.
  async fetchForDisplay(place) {
    const timer = setInterval(() => {
      const isSuperseded = this.wishes.has(this.loadingControlName);
      for (const [request, controller] of this.abortControllers) if (isSuperseded || request !== place.request) controller.abort();
    }, ABORT_INTERVAL_MS);
    try {
      return await this.fetch(place);
    } finally {
      clearInterval(timer);
    }
  }

  after(move, place = this.place, frame = this.frame) {
    const [page, changes] = move.split("?");
    if (!page) return place.with(changes, frame?.resets);
    return this.memory.enter(page, changes).with({ view: place.get("view"), notation: new Place(page, changes).get("notation") || place.get("notation") });
  }

  async go(move, source) {
    const [page, query] = move.split("?");
    if (page && !PAGES.includes(page)) return this.host.leave(page, new Place(page, query).with({ notation: this.place.get("notation") }));
    await this.show(this.after(move), Boolean(page), source);
  }

  async show(place, isNew = false, source = undefined) {
    const frame = await this.whileBusy(this.fetchForDisplay(place));
    const refusal = frame.refused[source?.name];
    // What was typed stays in its box with the reason beside it, and the picture stays as it was.
    if (refusal) return this.complain(source, refusal);
    if (source) this.typing.delete(source);
    const readingPosition = this.isDocument ? this.documentScroller.savePosition(this.place.get("anchor")) : undefined;
    this.place = place.with(frame.fix.slice(1));
    this.frame = frame;
    if (!this.frames.has(this.place.request) && !frame.passing) {
      this.frames.set(this.place.request, Promise.resolve({ ...frame, refused: {} }));
    }
    this.draw(frame);
    if (this.isDocument) this.documentScroller.scrollToAnchor(this.place.get("anchor"), readingPosition, isNew);
    this.notify([...new Set(Object.values(frame.refused))].map((reason) => `Part of this link was ignored: ${reason}`));
    this.memory.note(this.place, frame.carried);
    this.host.address?.(this.place, isNew);
    document.dispatchEvent(new CustomEvent("frameshown", { detail: { frame, query: `${this.place}` } }));
  }

  // A document is one long page, which the keyboard scrolls and which links address by the URL key `anchor`.
  get isDocument() {
    return this.frame?.layout === "document";
  }

  async whileBusy(request) {
    const busy = this.part(".busy");
    let done = false;
    const timer = setInterval(async () => {
      const words = await this.host.progress?.().catch(() => "");
      if (!done) Object.assign(busy, { hidden: false, textContent: words || "Working…" });
    }, 500);
    try {
      return await request;
    } finally {
      clearInterval(timer);
      busy.hidden = done = true;
    }
  }

  // A phone has frames of its own.
  followWidth() {
    phone.addEventListener("change", () => this.act(() => (this.frames.clear(), this.show(this.place))));
  }

  // The move that a press makes, if any.
  moveFor(command, frame = this.frame) {
    return frame.moves[command];
  }

  async lookAhead() {
    const start = this.place;
    const near = [this.moveFor("back"), this.moveFor("play"), ...this.besideSlider(), ...this.inMenu()];
    let { place, frame } = this;
    for (let ahead = 0; ahead < (frame.ahead ?? 1); ahead++) {
      const move = this.moveFor("next", frame);
      if (!move || start !== this.place || this.waiting) break;
      frame = await this.fetch((place = this.after(move, place, frame)));
      if (!ahead) this.panelParser.prepare(Object.values(frame.panels ?? {}));
    }
    for (const move of near) if (move && start === this.place && !this.waiting) await this.fetch(this.after(move));
  }

  besideSlider() {
    const { slider } = this;
    if (!slider?.isConnected || !slider.dataset.stops) return [];
    const stops = JSON.parse(slider.dataset.stops);
    const moveTo = (stop) => stop && `?${new URLSearchParams({ [slider.name]: stop[0] })}`;
    return [1, -1].map((side) => moveTo(stops[slider.valueAsNumber + side]));
  }

  // While a short menu is open, its choices are drawn.
  inMenu() {
    const menu = this.part("[data-panel=words] select:focus");
    if (!menu || menu.length > MOST_CHOICES_AHEAD) return [];
    return [...menu.options].map(({ value }) => `?${new URLSearchParams({ [menu.name]: value })}`);
  }

  panelsOf(frame) {
    return frame.panels;
  }

  draw(frame) {
    const { root, place } = this;
    const main = this.part("main");
    const panels = this.panelsOf(frame);
    const unfolding = panels.more && root.dataset.more !== place.get("more") && root.dataset.step;
    const elsewhere = root.dataset.scene !== `${frame.page}/${place.get("at")}`;
    if (elsewhere) this.typing = new WeakSet();
    if (elsewhere && !unfolding) root.scrollTo(0, 0); // After the panels change, scrolling would force a layout.
    const isSameChapter = root.dataset.scene?.startsWith(`${frame.page}/`); // Chapters order their panels differently.
    glide(main, () => {
      for (const panel of [...main.children]) {
        if (isSameChapter && panel.dataset.panel in panels) continue;
        delete this.contents[panel.dataset.panel];
        panel.remove();
      }
      for (const [name, html] of Object.entries(panels)) this.put(name, html);
    });
    for (const name of [...LOOKS, "more"]) root.dataset[name] = place.get(name) || frame.looks?.[name] || "";
    root.dataset.level = frame.looks?.level ?? "";
    for (const { dataset, classList } of main.children) {
      classList.toggle("enlarged", dataset.panel === root.dataset.zoom || (dataset.panel === "region" && root.dataset.zoom === "model"));
    }
    for (const button of root.querySelectorAll("[data-look]")) {
      const [[name, value]] = new URLSearchParams(button.dataset.move);
      button.ariaPressed = root.dataset[name] === value;
    }
    for (const name of ["next", "back"]) this.part(`[data-do=${name}]`).ariaDisabled = !this.moveFor(name);
    this.part("[data-do=play]").hidden = !this.playing && !this.moveFor("play") && !this.moveFor("replay");
    const isSidebarOpen = Boolean(panels.sidebar) && root.dataset.sidebar === "open" && root.dataset.view !== "presenter";
    Object.assign(this.part("[data-do=sidebar]"), { hidden: !panels.sidebar, ariaExpanded: isSidebarOpen });
    Object.assign(root.dataset, {
      layout: frame.layout, address: frame.address ?? "", step: frame.step, scene: `${frame.page}/${place.get("at")}`,
      request: place.request, names: JSON.stringify(frame.names ?? []),
    });
    if (this.host.address) document.title = frame.title;
    if (elsewhere && !this.isDocument) focusScene(main);
    if (unfolding) this.part("footer").scrollIntoView({ behavior: stillness.matches ? "auto" : "smooth" });
  }

  put(name, html) {
    let panel = this.part(`[data-panel=${name}]`);
    if (!panel) (panel = this.part("main").appendChild(document.createElement("div"))).dataset.panel = name;
    if (this.contents[name] === html) return;
    this.contents[name] = html;
    morphChildren(panel, this.panelParser.take(html), (input) => this.typing.has(input) || this.wishes.has(input.name));
  }

  complain(input, reason) {
    const note = input.closest(".control").querySelector("small");
    Object.assign(note, { textContent: reason, role: "alert" }).scrollIntoView({ block: "nearest" });
    delete this.contents[input.closest("[data-panel]").dataset.panel];
  }

  notify(messages) {
    const notice = (textContent) => create("p", { textContent, role: "alert" });
    this.part(".notices").replaceChildren(...messages.map(notice));
  }

  fail(error) {
    this.play(false);
    this.notify([error.message]);
  }

  play(on) {
    clearTimeout(this.timer);
    const starting = on && !this.playing;
    this.playing = on;
    this.part("[data-do=play]").textContent = on ? "Pause" : "Play";
    if (!on) return;
    this.act(async () => {
      const move = this.moveFor("play") ?? (starting && this.moveFor("replay"));
      if (!move) return this.play(false);
      await this.go(move);
      if (this.playing) this.timer = setTimeout(() => this.play(true), this.playDelay());
    });
  }

  playDelay() {
    return this.frame.playDelay ?? PLAY_DELAY;
  }

  command(name) {
    if (name === "play") return this.play(!this.playing);
    if (name === "sidebar") return this.act(() => this.go(`?sidebar=${this.part("aside").offsetWidth ? "closed" : "open"}`));
    this.play(false);
    this.act(async () => {
      if (!this.frame) await this.show(this.place); // the first frame failed, and is worth another try
      if (this.moveFor(name)) await this.go(this.moveFor(name));
    });
  }

  onKey(event) {
    if (event.key === "Escape" && this.place.get("zoom")) this.act(() => this.go("?zoom="));
    const command = KEYS[event.key];
    if (!command || this.isDocument || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    // A control keeps the keys that it needs, but a presenter's clicker works wherever the focus is.
    const { target } = event;
    const usesArrows = target !== this.finished && target.matches("input:not([type=checkbox]), textarea, [data-pans]:has([data-whole]) *");
    const usesSpace = event.key === " " && (target.matches("button, summary, select, input") || !this.moveFor("play"));
    if ((usesArrows || usesSpace) && !event.key.startsWith("Page")) return;
    event.preventDefault();
    if (!(event.repeat && this.waiting)) this.command(command);
  }

  onClick(event) {
    const control = event.target.closest("[data-do], [data-move], [data-file], [data-go], [data-row], .notices");
    // A click on nothing in particular enlarges its panel, unless it belongs to a drag.
    const idle = !control && !event.target.closest("select, [data-panel=middle]:has(#cursor-dot)") && getSelection().isCollapsed;
    if (idle) event.target.closest("[data-panel]")?.querySelector(".enlarge")?.click();
    if (!control || event.ctrlKey || event.metaKey || control.matches("[data-slide]")) return;
    event.preventDefault();
    if (event.detail) control.blur(); // after a mouse click, space still means Play
    control.closest("[popover]")?.hidePopover();
    const { do: command, move, file, go, row } = control.dataset;
    if (command) return this.command(command);
    if (control.matches(".notices")) return this.notify([]);
    if (control.dataset.look === "toggle" && control.ariaPressed === "true") return this.act(() => this.go(`${move.split("=")[0]}=`));
    if (move && !control.matches("[data-look]")) this.play(false);
    // Typing that this press has just sent may rename the file, so its name is read afresh.
    if (file) return this.act(() => this.part(".control [role=alert]") || this.whileBusy(this.host.file(this.place.request, control.dataset.file)));
    if (move || this.frame?.address) this.act(() => this.go(move ?? (go ? `?step=${go}` : `?row=${row}`)));
  }

  onInput({ type, target: input }) {
    if (!input.name) return;
    const slides = input.type === "range";
    if (!slides && type === "input") return void (input.matches("[type=text], [type=number]") && this.typing.add(input));
    if (slides && type === "change") return;
    if (input.validity.badInput) return this.complain(input, "This must be a number.");
    let value = input.type === "checkbox" ? +input.checked : input.value.trim() || (input.dataset.empty ?? "");
    if (input.dataset.stops) [value, input.nextElementSibling.value] = JSON.parse(input.dataset.stops)[value];
    if (slides) this.slider = input;
    else this.finished = input; // it has made its change, so the arrows may step again
    delete this.contents[input.closest("[data-panel]").dataset.panel]; // so that the next frame sets it right
    this.play(false);
    this.wish(input.name, `?${new URLSearchParams({ [input.name]: value })}`, input);
  }

  // A point of the screen in a picture's own pixels.
  pointIn(picture, { clientX, clientY }) {
    return new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM().inverse());
  }

  dragIn(picture) {
    const { key, along, pixels } = JSON.parse(picture.dataset.drag ?? "{}");
    return { slider: key && this.part(`[type=range][name="${key}"]`), along, pixels };
  }

  // Whether a press lands on something that moves up and down.
  grasps(picture, event) {
    const { slider, along, pixels } = this.dragIn(picture);
    return Boolean(slider) && along === "y" && Math.abs(this.pointIn(picture, event).y - pixels[slider.valueAsNumber]) < GRIP;
  }

  onDrag(picture, event) {
    const { slider, along, pixels } = this.dragIn(picture);
    if (!slider) return;
    const at = this.pointIn(picture, event)[along];
    const nearest = smallest(pixels.map((pixel) => Math.abs(pixel - at)));
    if (nearest === slider.valueAsNumber) return;
    slider.value = nearest;
    this.onInput({ type: "input", target: slider });
  }

  listen() {
    const { root } = this;
    document.addEventListener("keydown", (event) => root.isConnected && this.onKey(event), true);
    for (const type of ["input", "pointerdown", "focusin"]) root.addEventListener(type, () => (this.finished = null), true);
    for (const type of ["input", "change"]) root.addEventListener(type, (event) => this.onInput(event));
    root.addEventListener("click", (event) => this.onClick(event));
    root.addEventListener("focusin", () => this.inMenu().length && this.act(() => {})); // an action ends by looking ahead
    // A finger drags only if it grasps something, goes sideways or lifts: one that scrolls is cancelled first.
    let drag;
    root.addEventListener("pointerdown", (event) => {
      const picture = event.target.closest("svg[data-picture]");
      drag = picture && event.button === 0 && { picture, x: event.clientX, on: event.pointerType !== "touch" || this.grasps(picture, event) };
      if (drag?.on) this.onDrag(picture, event);
    });
    root.addEventListener("touchstart", (event) => drag?.on && event.preventDefault(), { passive: false });
    root.addEventListener("pointermove", (event) => {
      if (drag && event.buttons && (drag.on ||= Math.abs(event.clientX - drag.x) > 16)) this.onDrag(drag.picture, event);
    });
    root.addEventListener("pointerup", (event) => {
      if (drag && !drag.on) this.onDrag(drag.picture, event);
      if (event.target.type === "range") setTimeout(() => event.target.blur()); // so that the arrows step again
      drag = null;
    });
    root.addEventListener("pointercancel", () => (drag = null));
    // The rows of a table can be a slider too. It is redrawn under the pointer, so the row is looked up afresh.
    for (const type of ["pointerdown", "pointermove", "pointerup"]) {
      root.addEventListener(type, (event) => {
        const pressed = event.pointerType === "touch" ? type === "pointerup" : event.buttons === 1;
        const move = pressed && event.target.closest("[data-slide]")?.dataset.slide;
        if (move) this.wish("slide", move);
      });
    }
    offerPointing(this);
    offerPanning(this);
    offerSketching(this);
  }
}

const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
const smallest = (values) => values.indexOf(Math.min(...values));
