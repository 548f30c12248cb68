// For a stage with no server: it opens the frames that standalone.py has packed, and keeps its place after the #.

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const contents = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const { panels = {} } of Object.values(contents.frames)) for (const name in panels) panels[name] = contents.texts[panels[name]];
  return contents;
}

let hashTimer;

function writeHash(hash, isNew) {
  clearTimeout(hashTimer); // browsers limit how often the address may change
  if (isNew) history.pushState(null, "", hash);
  else hashTimer = setTimeout(() => history.replaceState(null, "", hash), 40);
}

function followHash(stage, linked) {
  addEventListener("hashchange", () => {
    const place = linked();
    clearTimeout(hashTimer);
    stage.act(() => stage.show(place));
  });
}
