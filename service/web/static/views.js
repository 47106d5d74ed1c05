// The five things that the map can show, and the controls that choose among them.

import { byId, html } from "./dom.js";
import { STYLE } from "./style.js";

const { probability, mm } = STYLE.scales;
const fraction = (percent) => +(percent / 100).toPrecision(10);

const KINDS = {
  probability: {
    field: "wet_probability",
    scale: probability,
    title: () => "Probability of precipitation (%)",
  },
  mean: { field: "mean_mm", scale: mm, title: () => "Expected amount (mm)" },
  quantile: {
    field: "quantiles_mm",
    scale: mm,
    title: (level) => `${level}% quantile of the amount (mm)`,
    query: (level) => ({ quantiles: fraction(level) }),
    control: { name: "Level, %", min: 0.1, max: 99.9, step: "any" },
    stops: [1, 5, 10, 25, 50, 75, 90, 95, 99],
  },
  exceedance: {
    field: "exceedance",
    scale: probability,
    title: (level) => `Probability of more than ${level} mm (%)`,
    query: (level) => ({ thresholds_mm: level }),
    control: { name: "More than, mm", min: 0, max: 1000, step: "any" },
    stops: mm.boundaries,
  },
  members: {
    field: "members_mm",
    scale: mm,
    title: (level) => `One plausible rain field: member ${level} (mm)`,
    // The first member of each seed, so that the fiftieth costs no more than the first.
    query: (level) => ({ members: 1, seed: level - 1 }),
    control: { name: "Member", min: 1, max: 1000, step: 1 },
    stops: Array.from({ length: 1000 }, (_, index) => index + 1),
  },
};
const levels = { quantile: 90, exceedance: 10, members: 1 };

/** What is not a view's name, or not a level of it, gives the default. */
export function viewOf(asked, askedLevel) {
  const name = Object.hasOwn(KINDS, asked) ? asked : "mean";
  const { field, scale, title, query, control } = KINDS[name];
  const fits = control && askedLevel >= control.min && askedLevel <= control.max;
  const level = fits && (control.step !== 1 || askedLevel % 1 === 0) ? askedLevel : levels[name];
  const fields = [field, "nearest_gauge_km"];
  return { name, level, field, scale, title: title(level), query: { fields, ...query?.(level) } };
}

export function setViewControls({ name, level }) {
  byId(`view-${name}`).checked = true;
  const { control } = KINDS[name];
  byId("level-box").hidden = !control;
  if (!control) return;
  const { name: label, ...range } = control;
  levels[name] = level;
  byId("level-name").textContent = label;
  Object.assign(byId("level"), range, { value: level });
}

export function onViewChosen(listener) {
  for (const name of Object.keys(KINDS)) {
    const onchange = () => listener(viewOf(name));
    const radio = { type: "radio", name: "view", id: `view-${name}`, value: name, onchange };
    const label = name[0].toUpperCase() + name.slice(1);
    byId("views").append(html("label", {}, html("input", radio), label));
  }
  const [input, chosen] = [byId("level"), () => byId("views").querySelector(":checked").value];
  const choose = (level) => level === undefined || listener(viewOf(chosen(), level));
  const stops = () => KINDS[chosen()].stops;
  input.onchange = () => input.reportValidity() && choose(input.valueAsNumber);
  byId("lower").onclick = () => choose(stops().findLast((stop) => stop < levels[chosen()]));
  byId("higher").onclick = () => choose(stops().find((stop) => stop > levels[chosen()]));
}
