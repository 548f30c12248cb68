// The stage on a static site. Each scene's frames are in a script of their own, since a page on disk can fetch no other file.

const { files, slides, build, paperBundles, initialNotation } = JSON.parse(document.getElementById("contents").textContent);
const NEEDS_PYTHON = "That needs xgb_edu running in Python. This site holds only what was drawn in advance.";
const loaded = new Map();
let stage;

function load(file, isNarrow) {
  const src = `scenes/${file}${isNarrow ? "-phone" : ""}.js?${build}`;
  const fetched = (resolve, reject) => {
    const onerror = () => (loaded.delete(src), reject(new Error("This scene could not be loaded. Keep index.html beside its folder of scenes.")));
    document.head.append(create("script", { src, onerror, onload: ({ target }) => resolve(target.packed) }));
  };
  if (!loaded.has(src)) loaded.set(src, new Promise(fetched).then(unpack));
  return loaded.get(src);
}

// The first file whose parts the place all has. The list ends each page with its first scene.
const fileOf = (place) => files.find(([page, parts]) => page === place.page && Object.entries(parts).every(([name, text]) => place.get(name) === text))?.[2];

// Of the frames that show nothing but what is wanted, the one that shows most of it. What has just been changed counts most.
function nearest(frames, wanted, changed) {
  const weight = (name) => (name === "at" || (name === "step" && frames[0].address) ? 1000 : changed.includes(name) ? 100 : 1);
  const score = (frame) => [...wanted.query].reduce((sum, [name, text]) => sum - (shows(frame, name, text) ? weight(name) : 0), 0);
  const fitting = frames.filter(({ query }) => Object.entries(query).every(([name, text]) => wanted.get(name) === text));
  return fitting[smallest(fitting.map(score))] ?? frames[0];
}

const shows = ({ query, values }, name, text) => query[name] === text || values.includes(`${name}=${text}`);

// A slider's stops can depend on another control, which may have to go back to its start.
function toDrawnStop(frames, wanted, name) {
  const text = wanted.get(name);
  const stops = frames.map(({ query }) => query[name]).filter(Boolean);
  if (stage.slider?.name !== name || stage.frame.address || shows(nearest(frames, wanted, [name]), name, text)) return wanted;
  return wanted.with({ [name]: stops[smallest(stops.map((stop) => Math.abs(stop - text)))] ?? text });
}

async function frame(request, signal, isForHandout = false) {
  const place = new Place(...request.split("?"));
  const file = fileOf(place);
  if (!file) throw new Error("That is not part of this site. The whole course, in xgb_edu, has it.");
  const isPaper = place.get("notation") === "paper";
  const frames = Object.values((await load(isPaper && paperBundles.includes(file) ? `${file}-paper` : file, phone.matches && !isForHandout)).frames);
  const from = !isForHandout && stage.frame && fileOf(stage.place) === file ? stage.place : undefined;
  const step = place.get("position") && frames.find(({ step }) => step === place.get("position"))?.address;
  let wanted = place.without(["more", "position", "only", "slide", "notation"]).with(step ? { step } : {});
  const changed = [...wanted.query.keys()].filter((name) => from && from.get(name) !== wanted.get(name));
  for (const name of changed) wanted = toDrawnStop(frames, wanted, name);
  let found = nearest(frames, wanted, changed);
  const { marking } = found;
  if (marking) {
    wanted = wanted.without([...Object.keys(marking.blanks), marking.check]);
    if (isSolved(marking, place)) found = nearest(frames, (wanted = wanted.with(marking.solved)), changed);
  }
  const lost = [...wanted.query].filter(([name, text]) => !shows(found, name, text)).map(([name]) => name);
  if (lost.some((name) => changed.includes(name) && name !== "guess")) throw new Error(NEEDS_PYTHON);
  const otherRun = lost.some((name) => ["dataset", ...SETTINGS].includes(name));
  if (otherRun && found.address && stage.frame) throw new Error(NEEDS_PYTHON); // a link to one step of one run

  const panels = Object.fromEntries(Object.entries(found.panels).filter(([name]) => !name.startsWith("more=")));
  panels.more = found.panels[`more=${place.get("more")}`] ?? "";
  if (marking) panels.words = withMarks(panels.words, marking, place);
  let notice;
  if (otherRun) notice = "That table or setting needs Python, so this is the scene's own example.";
  else if (lost.some((name) => from && name in stage.frame.query)) notice = "Only some combinations were drawn in advance, so another control went back to its start.";
  const fix = new URLSearchParams({ dataset: "", only: "", ...Object.fromEntries(lost.map((name) => [name, ""])), ...found.query, position: "" });
  const solved = marking && isSolved(marking, place) ? marking.problem : "";
  return { ...found, panels, solved, fix: `?${fix}`, notice, passing: lost.length > 0 }; // which part is lost depends on the way here
}

function refuse() {
  throw new Error(NEEDS_PYTHON);
}

const onSite = (Base) => class extends Base {
  async show(...place) {
    try {
      await super.show(...place);
    } catch (error) {
      if (this.frame) this.draw(this.frame); // which puts the control back
      else if (!slides) await super.show(new Place("home"));
      throw error;
    }
    if (this.frame.notice) this.notify([this.frame.notice]);
  }

  // A frame without notation-dependent content serves both notations, so the switch's state comes from the URL.
  draw(frame) {
    super.draw(frame);
    for (const button of this.root.querySelectorAll(".notation button")) {
      button.ariaPressed = (button.dataset.move === "?notation=paper") === (this.place.get("notation") === "paper");
    }
  }
};

const address = (place, isNew) => writeHash(`#${place.page}?${place}`, isNew);
const host = { frame, address, file: refuse, leave: refuse }; // presenter.js uses it too
const root = document.querySelector(".stage");
if (slides) {
  const handout = new Handout(async () => toHandoutSlides(slides, (request, signal) => frame(request, signal, true)));
  root.querySelector(".leave").replaceWith(create("button", { textContent: "Handout", onclick: () => handout.open() }));
  stage = new (onSite(Presenter))(root, () => slides, linkedSlide() in slides ? linkedSlide() : 0);
} else {
  const initialHash = initialNotation === "paper" ? "home?notation=paper" : "home";
  const linked = () => new Place(...(location.hash.slice(1) || initialHash).split("?"));
  stage = new (onSite(WalkingStage))(root, host, linked());
  followHash(stage, linked);
}
stage.followWidth();
offerDownloads();
offerGlossary();
