// Saves what is shown: the view as a picture or a grid, and the card's numbers as a table.

import { Problem } from "./api.js";
import { byId, html } from "./dom.js";
import { visibleFrame } from "./map.js";
import { picture } from "./picture.js";
import { showProblem } from "./problems.js";
import { holds, overlap } from "./projection.js";
import { selection } from "./result.js";
import { bboxOf } from "./sources.js";

const KEPT_MS = 60_000;

/** `getShown` returns the `source`, `view`, `overview` and `legend` that are on the screen. */
export function offerDownloads(getShown) {
  const ofView = ({ view: { name, level } }) => (level === undefined ? name : `${name}-${level}`);
  const offer = (id, name, make) => {
    const button = byId(id);
    button.onclick = async () => {
      const shown = getShown();
      if (!shown || button.ariaDisabled === "true") return;
      const fileName = `nordrain-${shown.source.stem}-${name(shown)}`;
      button.ariaDisabled = true;
      try {
        save(await make(shown), fileName);
      } catch (error) {
        showProblem("Nothing was downloaded", error);
      }
      button.ariaDisabled = false;
    };
  };
  offer("save-picture", (shown) => `${ofView(shown)}.png`, ({ legend }) => picture(legend));
  offer("save-geotiff", (shown) => `${ofView(shown)}.tif`, (shown) => grid(shown, "geotiff"));
  offer("save-netcdf", (shown) => `${ofView(shown)}.nc`, (shown) => grid(shown, "netcdf"));
  offer("save-result", () => `${selection.stem}.csv`, table);
}

/** The part that is in view, in the finest cells that there are. */
async function grid({ source, view, overview }, f) {
  const { box } = visibleFrame();
  const part = overlap(box, overview.box);
  if (!part) throw new Problem("No mapped place is in view. Move the map back to the gauges.");
  const bbox = holds(box, overview.box) ? undefined : bboxOf(part);
  return (await source.ask("grid", { ...view.query, bbox, f })).blob();
}

const table = async ({ source }) => (await selection.ask(source, { f: "csv" })).blob();

function save(blob, download) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}
