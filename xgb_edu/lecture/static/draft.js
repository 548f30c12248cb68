// The unsaved lecture. It is read afresh for each change, so that several tabs can add to it.

const DRAFT = "xgb_edu lecture";
const emptyDraft = () => ({ title: "My lecture", slides: [], tables: {}, unread: "" });
const loadDraft = () => JSON.parse(localStorage.getItem(DRAFT)) ?? emptyDraft();

function changeDraft(change) {
  const draft = { ...loadDraft(), unsaved: true };
  change(draft);
  for (const id in draft.tables) if (!draft.slides.some(({ address }) => address?.includes(id))) delete draft.tables[id];
  try {
    localStorage.setItem(DRAFT, JSON.stringify(draft));
  } catch {
    throw new Error("This browser has no room to keep that change. Remove a slide that uses a table of your own.");
  }
}

const post = (route, body) => ask(`lecture/${route}`, "?", { notation: getLectureNotation() }, { method: "POST", body });

async function addScene({ place, frame }) {
  const id = place.get("table");
  const fetched = () => post("table", id).then((answer) => answer.text(), ({ message }) => {
    throw new Error(`No slide was added. ${message}`);
  });
  const table = place.get("dataset") === "upload" && (loadDraft().tables[id] ?? (await fetched()));
  const title = frame.title.split(" · ")[0];
  changeDraft(({ slides, tables }) => {
    slides.push({ title, address: `${place.page}?${place.without(["view", "sidebar"])}` });
    if (table) tables[id] = table;
  });
  return `Added as slide ${loadDraft().slides.length} of My lecture, which is in the ☰ menu.`;
}

async function extendSlide(stage) {
  const { place, frame } = stage;
  const first = new Place(...(loadDraft().slides.at(-1)?.address || "?").split("?"));
  if (runOf(first) !== runOf(place) || +(await stage.fetch(first)).step >= +frame.step) {
    throw new Error("First add an earlier step of this run to your lecture. Then extend that slide to here.");
  }
  changeDraft(({ slides }) => (slides.at(-1).until = frame.address));
  return `Slide ${loadDraft().slides.length} now runs to this step.`;
}

function offerAdding(stage) {
  stage.root.classList.add("adding");
  stage.root.addEventListener("click", ({ target }) => {
    const add = { scene: addScene, stretch: extendSlide }[target.dataset.add];
    if (!add) return;
    target.closest("[popover]").hidePopover();
    stage.act(async () => stage.notify([await add(stage)]));
  });
}
