// The card of the picked place or catchment. It follows the map from day to day.

import { Newest } from "./api.js";
import { chart } from "./chart.js";
import { byId, html } from "./dom.js";
import { map } from "./map.js";

const asking = new Newest((busy) => (byId("result").ariaBusy = busy));

export let selection = null;

/** With no selection, the card is cleared. */
export async function select(chosen, source) {
  selection?.shape.remove();
  selection = chosen;
  if (!chosen) return clear();
  chosen.shape.addTo(map);
  await refresh(source);
  if (selection === chosen) byId("place").scrollIntoView({ block: "nearest" });
}

/** The old day's numbers go at once: they must never stand beside the new day's map. */
export function followTo(source) {
  if (!selection) return;
  selection.onAnotherDay();
  byId("result").style.visibility = "hidden";
  refresh(source);
}

function refresh(source) {
  const chosen = selection;
  return asking.run(
    async (signal) => card(chosen.card(await (await chosen.ask(source, {}, signal)).json())),
    (parts) => show(parts, { canSave: true }),
    ({ message }) => show([html("h2", {}, chosen.title), caution(message)], { canSave: false }),
  );
}

function clear() {
  asking.cancel();
  show([], { canSave: false });
}

function show(parts, { canSave }) {
  byId("result").replaceChildren(...parts);
  byId("result").style.visibility = "";
  byId("save-result").hidden = !canSave;
  byId("clear").hidden = !parts.length;
}

const caution = (words) => html("p", { className: "caution" }, words);

function card({ title, note, figures, quantilesMm, cautions }) {
  const figure = ([name, value, unit]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value, " ", html("small", {}, unit)));
  return [
    html("div", {}, html("h2", {}, title), html("p", { className: "small" }, note)),
    ...cautions.map(caution),
    html("dl", {}, ...figures.map(figure)),
    chart(quantilesMm),
  ];
}
