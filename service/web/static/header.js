// The top of the panel: which gauges are mapped, and the ways to choose others.

import { byId } from "./dom.js";
import { Example, StoredDay } from "./sources.js";

let current = null;

export function showSource(source, hasStoredDays) {
  document.title = `${source.title} · nordrain`;
  byId("source-title").textContent = source.title;
  byId("source-note").textContent = source.note;
  byId("open-stored").hidden = !hasStoredDays || source instanceof StoredDay;
  byId("open-example").hidden = source instanceof Example;
}

export function setDayControls(source) {
  current = source;
  const { date, days } = source;
  byId("days").hidden = !days;
  if (!days) return;
  Object.assign(byId("day"), { min: days[0], max: days.at(-1), value: date });
  // Not `disabled`, which would take the keyboard's focus away at the last day.
  byId("earlier").ariaDisabled = date <= days[0];
  byId("later").ariaDisabled = date >= days.at(-1);
}

/** `listener` gets the same source on another day. The buttons skip days that are not there. */
export function onDayChosen(listener) {
  const choose = (date) => date && listener(current.on(date));
  const input = byId("day");
  byId("earlier").onclick = () => choose(current.days.findLast((date) => date < current.date));
  byId("later").onclick = () => choose(current.days.find((date) => date > current.date));
  // A date that is being typed passes through years such as 0020.
  input.onchange = () => input.validity.valid && choose(input.value);
  input.onblur = () => (input.value = current.date);
}
