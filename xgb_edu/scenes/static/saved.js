// The stage in a file, fed from the frames that are packed into it.

const { page, start, frames } = await unpack(document.getElementById("frames").textContent);

// A file holds each step, with its feature, its level or both changed. Where it lacks both together, the feature wins.
async function frame(request) {
  const place = new Place(...request.split("?"));
  const step = frames[`position=${place.get("position")}`] ?? frames[`step=${place.get("step")}`] ?? frames[`step=${start}`];
  const changed = (name) => frames[`step=${step.address}&${name}=${place.get(name)}`];
  const shown = frames[`step=${step.address}&feature=${place.get("feature")}&level=${place.get("level")}`] ?? changed("feature") ?? changed("level") ?? step;
  return { ...step, ...shown, fix: `?step=${step.address}&position=`, panels: { ...shown.panels, ...changed("more")?.panels } };
}
for (const [name, alias] of Object.entries(frames)) if (typeof alias === "string") frames[name] = frames[alias];

function address(place) {
  const rest = `${place.without(["step"])}`;
  writeHash(`#${place.get("step")}${rest && "&"}${rest}`);
}

const linked = () => new Place(page, `step=${location.hash.slice(1)}`);
const stage = new WalkingStage(document.querySelector(".stage"), { frame, address: location.protocol === "about:" ? undefined : address }, linked());
followHash(stage, linked);
offerDownloads();
offerGlossary();
