// A place is a page and a query: all that says what is on screen. See url_state.py for moves.

class Place {
  constructor(page, query) {
    this.page = page;
    this.query = new URLSearchParams(query);
  }

  get(name) {
    return this.query.get(name) ?? "";
  }

  // `resets` names the parts that go when another is set, such as the picked feature with the step.
  with(changes, resets = {}) {
    const { query } = new Place(this.page, this.query);
    const parts = [...new URLSearchParams(changes)];
    for (const [name] of parts) for (const other of resets[name] ?? []) query.delete(other);
    for (const [name, value] of parts) value ? query.set(name, value) : query.delete(name);
    return new Place(this.page, query);
  }

  without(names) {
    return this.with(names.map((name) => [name, ""]));
  }

  only(names) {
    return new Place(this.page, [...this.query].filter(([name]) => names.includes(name)));
  }

  toString() {
    return `${this.query}`.replaceAll("%2C", ",").replaceAll("%3A", ":");
  }

  // What Python is asked for.
  get request() {
    const { query } = this.without(LOOKS);
    query.sort();
    return `${this.page}?${query}`;
  }
}

const dataOf = (carried) => ["dataset", "table", "sample"].map((name) => [name, carried[name] ?? ""]);

// Where the viewer last was in each chapter, and the table and settings that go along between chapters.
class Memory {
  constructor(storage) {
    this.storage = storage;
    Object.assign(this, { chapters: {}, carried: {} }, JSON.parse(storage?.getItem("xgb_edu") ?? "{}"));
  }

  note(place, carried) {
    if (!carried) return;
    this.carried = carried;
    this.chapters[place.page] = `${place.without(["view", "threshold", "missing", ...Object.keys(carried)]).with(dataOf(carried))}`;
    this.storage?.setItem("xgb_edu", JSON.stringify({ chapters: this.chapters, carried }));
  }

  enter(page, changes) {
    if (new URLSearchParams(changes).has("dataset")) return new Place(page, this.chapters[page]).only(["level", "sidebar"]).with(changes);
    const last = new Place(page, this.chapters[page]);
    const same = dataOf(this.carried).every(([name, value]) => last.get(name) === value);
    const kept = same ? last : last.only(["at", "level", "sidebar"]);
    const wanted = new URLSearchParams(changes).get("at");
    // Another scene may open on other data, for which the old settings and step were not made.
    const fresh = wanted && wanted !== kept.get("at") && !this.carried.dataset;
    return (fresh ? kept.without([...SETTINGS, "step", "row", "more"]) : kept).with(this.carried).with(changes);
  }

  // Going Back to the same table keeps the settings that were made since.
  restore(place, from) {
    const sameTable = ["dataset", "table"].every((name) => place.get(name) === from.get(name));
    const chosen = place.get("dataset") && !place.get("only") && !from.get("only");
    return sameTable && chosen ? place.without(SETTINGS).with(from.only(SETTINGS).query) : place;
  }
}
