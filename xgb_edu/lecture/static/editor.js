// The lecture's page. Python reads and writes the file, and sets the Markdown.

function openLecture() {
  const root = document.createElement("div");
  const editor = create("div", { className: "stage editor", innerHTML: EDITOR });
  const part = (selector) => editor.querySelector(selector);
  const indexOf = (element) => [...part("ol").children].indexOf(element.closest("li"));
  const say = (...messages) =>
    part(".messages").replaceChildren(...messages.map((textContent) => create("p", { textContent })));

  function fillIn(fields, values) {
    for (const field of fields) {
      field.value = values[field.name] ?? "";
      if (field.name === "unread") field.parentNode.hidden = !field.value;
    }
  }

  function draw() {
    const draft = loadDraft();
    const notation = getLectureNotation();
    for (const button of editor.querySelectorAll("[data-act=notation]")) button.ariaPressed = button.value === notation;
    for (const link of editor.querySelectorAll("#course a")) {
      link.href = urlOf(link.dataset.move.split("?")[0], new Place("").with({ notation }));
    }
    fillIn(editor.querySelectorAll("[name]:not(li *)"), draft);
    part("ol").replaceChildren(...draft.slides.map((slide) => {
      const item = part("template").content.cloneNode(true);
      fillIn(item.querySelectorAll("[name]"), slide);
      item.querySelector(slide.address ? "[name=text]" : "a").hidden = true;
      if (slide.address) {
        const textContent = slide.address + (slide.until ? `, until step ${slide.until}` : "");
        const place = applyNotation(new Place(...slide.address.split("?")), slide.address);
        Object.assign(item.querySelector("a"), { href: urlOf(place.page, place), textContent });
      }
      return item;
    }));
  }

  async function attempt(action) {
    try {
      await action();
    } catch (error) {
      say(error.message);
      part(".messages").scrollIntoView({ block: "nearest" });
    }
  }

  const asFile = async () => (await post("save", JSON.stringify(loadDraft()))).blob();
  const opened = async (file) => (await post("open", file)).json();
  const swap = (at) => changeDraft(({ slides }) => at >= 0 && slides.splice(at, 2, ...slides.slice(at, at + 2).reverse()));

  function replace({ draft, problems = [] }) {
    const { unsaved, slides } = loadDraft();
    if (unsaved && slides.length && !confirm("Your lecture has changes that are not saved in a file. Replace it?")) return;
    changeDraft((old) => Object.assign(old, draft, { unsaved: false }));
    say(...problems);
    draw();
  }

  function leave() {
    if (document.fullscreenElement) document.exitFullscreen();
    replaceState.call(history, null, "", urlOf("lecture", new Place("").with({ notation: getLectureNotation() })));
    draw();
    root.replaceChildren(editor);
    showNotes(NO_NOTES);
  }

  // Opening it afresh gives the server the lecture's tables, which it may never have had.
  async function present(index) {
    const { show, paperShow } = await opened(await asFile());
    if (!show.length) throw new Error("There is nothing to present yet. Add a slide, or take a ready-made lecture.");
    const stage = create("div", { className: "stage", innerHTML: SKELETON });
    root.replaceChildren(stage);
    new Presenter(stage, () => (getLectureNotation() ? paperShow : show), Math.min(Math.max(index, 0), show.length - 1), leave);
  }

  const handout = new Handout(async () => {
    const { show, paperShow } = await opened(await asFile());
    if (!show.length) throw new Error("There is nothing to print yet. Add a slide, or take a ready-made lecture.");
    const fetchWideFrame = async (request) => (await ask("frame", request, { _narrow: "" })).json();
    return toHandoutSlides(getLectureNotation() ? paperShow : show, fetchWideFrame);
  });

  const actions = {
    present(at) {
      sessionStorage.removeItem(Bookmarks.key);
      return present(at).then(fillScreen);
    },
    notes: openNotes,
    handout: () => handout.open(),
    notation: (at, { value }) => setLectureNotation(value),
    choose: () => part("[type=file]").click(),
    clear: () => replace({ draft: emptyDraft() }),
    shipped: async (at, { value }) => replace(await (await post("shipped", value)).json()),
    plain: () => changeDraft(({ slides }) => slides.push({ title: "A new slide" })),
    up: (at) => swap(at - 1),
    down: swap,
    remove(at) {
      const { title, text, notes, unread } = loadDraft().slides[at];
      if (!(text || notes || unread) || confirm(`Remove “${title}”, and what you wrote there?`)) changeDraft(({ slides }) => slides.splice(at, 1));
    },
    async site(at, { value }) {
      const tell = (share) => timer && say(`Drawing every scene: ${share}`);
      let timer = setInterval(() => post("site-progress").then((answer) => answer.text()).then(tell, () => {}), 1000);
      tell("0%");
      part(".messages").scrollIntoView({ block: "nearest" });
      try {
        offerFile(await (await post("site", value === "lecture" ? await asFile() : "")).blob(), `${value}.zip`);
      } finally {
        timer = clearInterval(timer);
      }
      say(`Unzip ${value}.zip, and open index.html or publish the folder. It contains the data that it shows, and no speaker's notes.`);
    },
    async save() {
      const { title, tables, unread } = loadDraft();
      const hasTable = Object.keys(tables).length || unread?.includes("```table");
      const download = `${title.trim() || "lecture"}.md`;
      offerFile(await asFile(), download);
      changeDraft((draft) => (draft.unsaved = false));
      say(`Saved as ${download}.${hasTable ? " The file contains your own table: whoever gets it can read every row." : ""}`);
    },
  };

  editor.addEventListener("click", ({ target }) => target.dataset.act && attempt(async () => {
    say();
    await actions[target.dataset.act](indexOf(target), target);
    draw();
  }));
  editor.addEventListener("input", ({ target }) => attempt(async () => {
    if (target.name) return changeDraft((draft) => ((draft.slides[indexOf(target)] ?? draft)[target.name] = target.value));
    const [file] = target.files;
    target.value = ""; // so that the same file can be opened again, once it is edited
    if (file) replace(await opened(file));
  }));
  for (const type of ["storage", "pageshow"]) addEventListener(type, draw);
  draw();
  root.append(editor);
  if (linkedSlide() >= 0) attempt(() => present(linkedSlide()));
  return root;
}
