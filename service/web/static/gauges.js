// The day's gauges, on the map and in the panel.

import { byId, html } from "./dom.js";
import { fromLeaflet, map, pixelsBetween, toLeaflet } from "./map.js";
import { icon, paintDry, paintSuspect, paintWet, wetColour } from "./marks.js";
import { project } from "./projection.js";
import { amount, counted, position, whole } from "./words.js";

const REACH_PX = 8;
const MOST_LISTED = 200;

let gauges = [];
const tooltip = L.tooltip({ direction: "top", offset: [0, -6], opacity: 1 });

export const isSuspect = (gauge) => gauge.verdict === "suspect";
export const nameOf = (gauge) => String(gauge.id ?? position(gauge));
const drawn = () => (byId("show-gauges").checked ? gauges : []);

/** Takes a check's answer, or nothing but a line for the panel. `onChoose` gets a listed gauge. */
export function setGauges({ observations = [], warnings = [], status }, onChoose) {
  gauges = observations
    .filter((row) => row.precipitation_mm !== null && row.lat !== null && row.lon !== null)
    .map((row) => ({ ...row, place: project(row) }))
    .sort((a, b) => a.precipitation_mm - b.precipitation_mm);
  const suspects = gauges.filter(isSuspect).reverse();
  byId("gauge-count").textContent = status ?? summary(suspects.length);
  byId("suspects").replaceChildren(
    ...suspects.slice(0, MOST_LISTED).map((gauge) => listed(gauge, onChoose)),
  );
  byId("notes").hidden = !warnings.length;
  byId("note-count").textContent = `${counted(warnings.length, "note")} on the data`;
  byId("note-list").replaceChildren(...warnings.map((warning) => html("li", {}, warning)));
  map.closeTooltip(tooltip);
}

function summary(suspectCount) {
  const wet = gauges.filter((gauge) => gauge.precipitation_mm > 0).length;
  const untested = gauges.filter((gauge) => gauge.verdict === "untestable").length;
  const counts = [counted(gauges.length, "gauge"), `${whole(wet)} wet`];
  if (untested) counts.push(`${whole(untested)} not checked`);
  const verdict = suspectCount ? "Suspect, but still used:" : "None looks suspect.";
  return `${counts.join(", ")}. ${untested < gauges.length ? verdict : ""}`;
}

function listed(gauge, onChoose) {
  const reading = html("strong", {}, `${amount(gauge.precipitation_mm)} mm`);
  const about = { title: gauge.reason, onclick: () => onChoose(gauge) };
  return html("li", {}, html("button", about, icon(paintSuspect), nameOf(gauge), reading));
}

export function paintGauges(context, frame, scale) {
  const radiusPx = Math.max(1.5, Math.min(3 * Math.sqrt(1000 / frame.mPerPx), 5.5));
  for (const gauge of drawn()) {
    const [x, y] = frame.toPx(gauge.place);
    if (Math.max(-x, -y, x - frame.widthPx, y - frame.heightPx) > 2 * REACH_PX) continue;
    if (!gauge.precipitation_mm) paintDry(context, x, y, radiusPx);
    else paintWet(context, x, y, radiusPx, wetColour(scale, gauge.precipitation_mm));
  }
}

export function paintSuspects(context, frame) {
  for (const { place } of drawn().filter(isSuspect)) paintSuspect(context, ...frame.toPx(place));
}

export function gaugeAt(place) {
  const distancePx = (gauge) => pixelsBetween(gauge.place, place);
  const near = drawn().filter((gauge) => distancePx(gauge) < REACH_PX);
  return near.sort((a, b) => isSuspect(b) - isSuspect(a) || distancePx(a) - distancePx(b))[0];
}

export function nameGaugesOnHover() {
  map.on("mouseout", () => map.closeTooltip(tooltip));
  map.on("mousemove", ({ latlng }) => {
    const gauge = gaugeAt(fromLeaflet(latlng));
    if (!gauge) return map.closeTooltip(tooltip);
    // Leaflet would read a string as HTML.
    const words = html("span", {}, `${nameOf(gauge)}: ${amount(gauge.precipitation_mm)} mm`);
    tooltip.setLatLng(toLeaflet(gauge.place)).setContent(words).openOn(map);
  });
}
