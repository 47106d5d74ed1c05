// Where the gauges come from: the user's files, or a stored day. Both answer the same questions.

import { call } from "./api.js";
import { bboxFor } from "./projection.js";
import { STYLE } from "./style.js";
import { counted, longDate } from "./words.js";

/** The `bbox` to ask for, for a box on the map. The service takes none beyond Europe. */
export function bboxOf(box) {
  const [west, south, east, north] = STYLE.europe;
  return bboxFor(box).map((degrees, side) =>
    side % 2 ? Math.min(Math.max(degrees, south), north) : Math.min(Math.max(degrees, west), east),
  );
}

export class GaugeFiles {
  /** `given` has `files`, and maybe `stations`, `date`, the `days` on offer and `onInvalid`. */
  constructor(given) {
    Object.assign(this, given, { given, finestKm: 1, stem: given.date ?? "rain" });
    const [{ name }, ...others] = given.files;
    this.title = others.length ? `${name} and ${counted(others.length, "other")}` : name;
    this.label = this.title;
    this.note = "Your files are mapped in memory, and not kept.";
  }

  with(changes) {
    return new GaugeFiles({ ...this.given, ...changes });
  }

  on(date) {
    return this.with({ date });
  }

  async prepare() {}

  /** `name` is grid, points, areas or check. */
  ask(name, query, { areas, signal } = {}) {
    const body = new FormData();
    for (const file of this.files) body.append("observations", file);
    if (this.stations) body.append("stations", this.stations);
    if (areas) body.append("areas", new Blob([JSON.stringify(areas)]));
    const { date, onInvalid: on_invalid } = this;
    return call(`v1/${name}`, { query: { ...query, date, on_invalid }, body, signal });
  }
}

export class Example extends GaugeFiles {
  label = "Simulated example, not measurements";
  title = "Simulated example";
  note = "Invented gauges and invented rain. Drop your own gauge files anywhere on this page.";
  stem = "simulated-example";

  constructor() {
    super({ files: [new File([], "example_simulated.csv")] });
  }

  async prepare(signal) {
    const [{ name }] = this.files;
    this.files = [new File([await (await call(`web/${name}`, { signal })).blob()], name)];
  }
}

export class StoredDay {
  constructor(date, days) {
    Object.assign(this, { date, days, title: longDate(date), stem: date });
  }

  /** The dates that are stored, oldest first. */
  static async list(signal) {
    const { days } = await (await call("v1/days", { signal })).json();
    return days.map(({ date }) => date);
  }

  on(date) {
    return new StoredDay(date, this.days);
  }

  async prepare(signal) {
    const day = await (await call(`v1/days/${this.date}`, { signal })).json();
    const provisional = day.status === "provisional";
    this.box = day.coverage.extent_m;
    this.finestKm = day.coverage.resolution_km;
    this.caveat = provisional ? "provisional" : undefined;
    this.note = "From the public gauges, for the 24 hours to 06 UTC.";
    if (provisional) this.note += " Provisional: late reports may change it.";
  }

  /** What is stored is read. Members and areas need the model, which runs on the day's gauges. */
  ask(name, query, { areas, signal } = {}) {
    const stored = !query.members && { grid: "grid", points: "point", check: "gauges" }[name];
    if (stored) return call(`v1/days/${this.date}/${stored}`, { query, signal });
    const bbox = name === "grid" ? (query.bbox ?? bboxOf(this.box)) : undefined;
    const body = JSON.stringify({ day: this.date, areas });
    return call(`v1/${name}`, { query: { ...query, bbox }, body, signal });
  }
}
