// The stage inside a Streamlit page, fed by the server's routes.

// Relative to the page, as a proxy may serve the app under a prefix that the server never sees.
const base = new URL(".", location.href);

async function ask(route, request = "?", more = {}, options = {}) {
  const [page, query] = request.split("?");
  const extras = new URLSearchParams({ _page: page, _narrow: phone.matches ? 1 : "", ...more });
  const response = await fetch(new URL(`stage/${route}?${query}&${extras}`, base), options).catch(() => {
    options.signal?.throwIfAborted();
    throw new Error("The server does not answer. Start it again, and then carry on from here.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const urlOf = (page, query) => new URL((page === "home" ? "./" : page) + (`${query}` ? `?${query}` : ""), base);
let unwritten, timer;

function write() {
  if (unwritten) replaceState.call(history, null, "", unwritten);
  unwritten = null;
}

function offerFile(blob, download) {
  const href = URL.createObjectURL(blob);
  create("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function findSessionStorage() {
  try {
    return sessionStorage;
  } catch {} // The browser blocks storage.
}

const host = {
  storage: findSessionStorage(),
  frame: async (request, signal) => (await ask("frame", request, {}, { signal })).json(),
  progress: async () => (await ask("progress")).text(),
  file: async (request, name) => offerFile(await (await ask("file", request, { _file: name })).blob(), name),
  leave(page, query) {
    write();
    location.assign(urlOf(page, query));
  },
  address(place, isNew) {
    clearTimeout(timer);
    if (isNew) {
      write();
      return pushState.call(history, null, "", urlOf(place.page, place));
    }
    unwritten = urlOf(place.page, place);
    timer = setTimeout(write, 40); // browsers limit how often the address may change
  },
};

function openChapter(page) {
  const root = create("div", { className: "stage", innerHTML: SKELETON });
  const stage = new WalkingStage(root, host, new Place(page, location.search));
  const here = () => new Place(location.pathname.slice(base.pathname.length) || "home", location.search);
  addEventListener("popstate", (event) => {
    event.stopImmediatePropagation();
    unwritten = null;
    const place = here();
    stage.act(() => stage.show(stage.memory.restore(place, stage.place)));
  }, true);
  addEventListener("pagehide", write);
  stage.followWidth();
  offerAdding(stage);
  return root;
}

function open(page) {
  // The stage keeps the history from here on. Streamlit would put back the address that it first saw.
  history.pushState = history.replaceState = () => {};
  document.fonts.add(new FontFace("STIX Two Math", `url(${new URL("stage/math.woff2", base)})`));
  offerDownloads();
  offerGlossary();
  return page === "lecture" ? openLecture() : openChapter(page);
}

// Streamlit mounts a component again after a lost connection, and the stage must not notice.
export default function ({ parentElement, data }) {
  const root = (window.xgbEduStage ??= open(data.page));
  if (!root.isConnected) parentElement.append(root);
}
