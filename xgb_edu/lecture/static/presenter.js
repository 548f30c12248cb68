// A stage whose Next and Back follow a lecture. The move `#3` leads to a slide as it was left.
// `#3 end` opens a stretch that has not been shown yet at its last step, and `#3 detour` where a link from the slide led.

const NOTES = "xgb_edu_notes";
const NO_NOTES = "<p>Keep this window on your own screen. Your notes appear here once you press Present.</p>";
let notesWindow, notesHtml = NO_NOTES;

function openNotes() {
  notesWindow = window.open("", NOTES, "popup,width=640,height=480");
  if (!notesWindow) throw new Error("The browser blocked the window for your notes. Allow pop-ups for this page.");
  showNotes();
}

function showNotes(html = notesHtml) {
  notesHtml = html;
  if (notesWindow?.closed !== false) return;
  const { document: notes } = notesWindow;
  notes.documentElement.lang = "en";
  notes.title = "Speaker's notes";
  notes.body.style.cssText = "font: 22px/1.4 system-ui, sans-serif; margin: 1em; color-scheme: light dark";
  notes.body.innerHTML = html;
  // The clicker works whichever window has the focus.
  notes.onkeydown = ({ key }) => key in KEYS && document.body.dispatchEvent(new KeyboardEvent("keydown", { key }));
  // A reload makes this page forget that window, so it keeps calling, from a script of its own.
  const textContent = `setInterval(() => opener?.postMessage("${NOTES}", "/"), 250)`;
  if (!notes.scripts.length) notes.head.append(Object.assign(notes.createElement("script"), { textContent }));
}

addEventListener("message", ({ data, origin, source }) => {
  if (data !== NOTES || origin !== location.origin || source === notesWindow) return;
  notesWindow = source;
  showNotes();
});

// Where each slide was left. The tab keeps that through reloads, if the browser lets it.
class Bookmarks {
  static key = `xgb_edu slides ${location.pathname}`;
  places = {};

  constructor() {
    try {
      Object.assign(this.places, JSON.parse(sessionStorage.getItem(Bookmarks.key)));
    } catch {}
  }

  get(name) {
    return this.places[name] && new Place(...this.places[name]);
  }

  set(name, place) {
    this.places[name] = [place.page, `${place}`];
    try {
      sessionStorage.setItem(Bookmarks.key, JSON.stringify(this.places));
    } catch {}
  }
}

// The lecture's notation is stored in the page's URL: "paper", or "" for the default.
const getLectureNotation = () => (new URLSearchParams(location.search).get("notation") === "paper" ? "paper" : "");

function setLectureNotation(notation) {
  const url = new URL(location.href);
  url.search = new Place("", url.search).with({ notation });
  replaceState.call(history, null, "", url);
}

// Returns `place` in the lecture's notation or, if that is the default, in the notation of `slideAddress`.
const applyNotation = (place, slideAddress) =>
  place.with({ notation: getLectureNotation() || new Place(...slideAddress.split("?")).get("notation") });

// A slide that has been edited since is another slide.
const bookmarkOf = ({ address, until }, index, isDetour = false) => `${index} ${address} ${until} ${isDetour}`;
const placeOf = ({ address }, index) =>
  applyNotation(new Place(...(address || `slide?at=${index}`).split("?")).with("view=presenter"), address);
const linkedSlide = () => parseInt(new URLSearchParams(location.search).get("slide")) - 1;
const runOf = (place) => place.only(["dataset", "table", "sample", ...SETTINGS]).request;

const createPlainFrame = (step, plain) => ({
  layout: "slide", step, moves: {}, refused: {}, fix: "?", panels: { plain, sidebar: "", folds: "", more: "" },
});

const MAX_REVEAL_COUNT = 20;

// Draws a slide in its final state: a range at its last step, and a scene with its answer. It handles no input.
class HandoutStage extends WalkingStage {
  listen() {}
  act() {}

  async load(place) {
    this.frame = await this.fetch(place);
    this.place = place.with(this.frame.fix.slice(1));
  }

  async drawSlide(slide, index) {
    this.place = placeOf(slide, index);
    if (slide.address) await this.load(this.place);
    else this.frame = createPlainFrame(this.place.request, slide.plain);
    if (slide.until) await this.load(this.after(`?${new URLSearchParams({ step: slide.until })}`));
    for (let count = 0; count < MAX_REVEAL_COUNT && !this.frame.address; count++) {
      const move = this.moveFor("next");
      if (!move?.startsWith("?") || new URLSearchParams(move).has("at")) break;
      await this.load(this.after(move));
    }
    this.root.innerHTML = SKELETON;
    this.draw({ ...this.frame, panels: { ...this.frame.panels, bar: slide.bar } });
  }
}

// Converts rendered slides for handout.js. `frame` returns a request's frame at a projector's width.
const toHandoutSlides = (slides, frame) =>
  slides.map((slide, index) => ({
    notesHtml: slide.handoutNotes,
    draw: (root) => new HandoutStage(root, { frame }).drawSlide(slide, index),
  }));

class Presenter extends WalkingStage {
  // `getSlides` returns the rendered slides in the lecture's current notation.
  constructor(root, getSlides, index, onLeave) {
    const slides = getSlides();
    const plain = (request) => createPlainFrame(request, getSlides()[new Place(...request.split("?")).get("at")].plain);
    const frame = async (request, signal) => (request.startsWith("slide?") ? plain(request) : host.frame(request, signal));
    const bookmarks = new Bookmarks();
    const isDetour = () => new URLSearchParams(location.search).has("detour");
    const place = bookmarks.get(bookmarkOf(slides[index], index, isDetour())) ?? placeOf(slides[index], index);
    super(root, { ...host, frame, storage: undefined, address: undefined }, applyNotation(place, slides[index].address));
    Object.assign(this, { getSlides, index, onLeave, bookmarks, notation: getLectureNotation() });
    const resume = (at) => this.act(this.go.bind(this, `#${at} ${isDetour() ? "detour" : ""}`));
    addEventListener("popstate", (event) => {
      if (!root.isConnected) return;
      event.stopImmediatePropagation();
      setLectureNotation(this.notation); // An earlier history entry may predate a switch of notation.
      if (linkedSlide() in slides) resume(linkedSlide());
    }, true);
    resume(index);
  }

  get slides() {
    return this.getSlides();
  }

  moveFor(command, frame = this.frame) {
    if (frame !== this.frame) return undefined;
    const own = super.moveFor(command);
    if (own?.startsWith("?") && this.staysOnSlide(command, new URLSearchParams(own))) return own;
    if (this.isDetour) return command === "play" ? undefined : `#${this.index}`;
    if (command === "next" && this.index + 1 < this.slides.length) return `#${this.index + 1}`;
    if (command === "back" && this.index) return `#${this.index - 1} end`;
  }

  // A scene may have an answer to show first, and a stretch has its steps. From a detour, one Back returns.
  staysOnSlide(command, changes) {
    if (changes.has("at")) return false;
    if (this.isDetour) return command !== "back";
    if (!changes.has("step") || !this.frame.address) return true;
    if (!this.stretch) return command === "play";
    return command === "back" ? +this.frame.step > this.stretch.first : +this.frame.step < this.stretch.last;
  }

  async go(move, source) {
    if (move === "?view=") return this.onLeave();
    const { index, isDetour } = this;
    if (move.startsWith("#")) await this.enter(parseInt(move.slice(1)), move.split(" ")[1]);
    else await super.go(move, source);
    if (move.startsWith("?notation=")) {
      this.notation = this.place.get("notation");
      setLectureNotation(this.notation);
      this.draw(this.frame); // The toolbar's title may contain a symbol.
      showNotes(this.slides[this.index].notes);
    }
    this.bookmarks.set(bookmarkOf(this.slides[this.index], this.index, this.isDetour), this.place);
    const address = `?${new Place("").with({ slide: this.index + 1, detour: this.isDetour ? 1 : "", notation: getLectureNotation() })}`;
    // A detour has an entry of its own in the history, so that the browser's Back returns too.
    const write = this.isDetour && !isDetour && index === this.index ? pushState : replaceState;
    if (address !== location.search) write.call(history, null, "", address);
  }

  async enter(index, where) {
    const slide = this.slides[index];
    const start = placeOf(slide, index);
    const left = this.bookmarks.get(bookmarkOf(slide, index));
    const detour = where === "detour" && this.bookmarks.get(bookmarkOf(slide, index, true));
    const { title } = await this.whileBusy(this.fetch(start));
    const stretch = await this.stretchOf(index, left ?? start);
    Object.assign(this, { index, title, stretch, isDetour: Boolean(detour) });
    await this.show(applyNotation(detour || left || (where === "end" && stretch?.end) || start, slide.address));
    if (stretch && stretch.last <= stretch.first) this.notify([`This run has no later step called ${slide.until}, so the slide is one step.`]);
    showNotes(slide.notes);
  }

  // A link to a chapter, or to another scene of this one, starts a detour.
  async show(place, isNew, source) {
    const { title } = await this.whileBusy(this.fetch(place));
    if (this.frame) this.isDetour ||= isNew || title !== this.title;
    if (!this.isDetour && runOf(place) !== runOf(this.place)) this.stretch = await this.stretchOf(this.index, place);
    await super.show(place, isNew, source);
  }

  // Its steps are counted in the run on show, as a forced split can change their number.
  async stretchOf(index, place) {
    const slide = this.slides[index];
    if (!slide.until) return undefined;
    const start = placeOf(slide, index).without(SETTINGS).with(place.only(SETTINGS).query);
    const first = await this.whileBusy(this.fetch(start));
    const end = start.with({ step: slide.until }, first.resets);
    return { first: +first.step, last: +(await this.fetch(end)).step, end };
  }

  async lookAhead() {
    const { index, slides } = this;
    const next = this.moveFor("next");
    if (next?.startsWith("?")) await this.fetch(this.after(next));
    if (index + 1 < slides.length) await this.fetch(placeOf(slides[index + 1], index + 1));
  }

  draw(frame) {
    super.draw(frame);
    fitPlainSlide();
  }

  panelsOf(frame) {
    const { bar } = this.slides[this.index];
    return { ...super.panelsOf(frame), bar: this.isDetour ? `<small>Back returns to</small>${bar}` : bar };
  }

  onKey(event) {
    const isFree = !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, [type=text]"));
    if (isFree && event.key === "n") this.act(openNotes);
    else if (isFree && event.key === "f") fillScreen();
    else super.onKey(event);
  }
}

const fillScreen = () => document.documentElement.requestFullscreen?.().catch(() => {});
