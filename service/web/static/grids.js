// Which grids to fetch: an overview of the whole map, and finer cells for the part in view.

import { Field } from "./field.js";
import { area, holds, overlap } from "./projection.js";
import { bboxOf } from "./sources.js";

const PX_PER_CELL = 2;
const MOST_CELLS = 200_000;

async function fetchField(source, view, where, within, signal) {
  const reply = await source.ask("grid", { ...view.query, ...where }, { signal });
  return new Field(await reply.json(), view.field, within);
}

/** The service picks cells coarse enough for a quick answer. */
export const fetchOverview = (source, view, signal) =>
  fetchField(source, view, {}, source.box, signal);

/** Returns the `bbox` and `resolution_km` that would sharpen the frame, if any would. */
export function detailFor({ source, overview, detail }, frame) {
  const box = overlap(frame.box, overview.box);
  if (!box) return null;
  const resolution_km = Math.max(
    source.finestKm,
    Math.round((frame.mPerPx * PX_PER_CELL) / 1000),
    Math.ceil(Math.sqrt(area(box) / MOST_CELLS) / 1000),
  );
  const suffices = (field) => field?.about.resolution_km <= resolution_km && holds(field.box, box);
  if (suffices(overview) || suffices(detail) || !overview.hasValueIn(box)) return null;
  return { bbox: bboxOf(box), resolution_km };
}

export const fetchDetail = ({ source, view, overview }, where, signal) =>
  fetchField(source, view, where, overview.box, signal);
