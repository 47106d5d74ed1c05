// What is on the screen. The map, its legend and its title change together, or not at all.

import { Newest } from "./api.js";
import { loadOutlines, paintOutlines } from "./basemap.js";
import { byId } from "./dom.js";
import { paintFields } from "./field.js";
import { paintGauges, paintSuspects, setGauges } from "./gauges.js";
import { detailFor, fetchDetail } from "./grids.js";
import { legendOf, showLegend } from "./legend.js";
import { addLayer, fit, map, toLeaflet, visibleFrame } from "./map.js";
import { showProblem } from "./problems.js";
import { followTo, select } from "./result.js";
import { Place } from "./selections.js";
import { paintTowns } from "./towns.js";

const SETTLE_MS = 250;

const underWay = new Set();

/** Newest-only work, during which the map shows that it is busy. */
export function mapWork() {
  const work = new Newest((busy) => {
    underWay[busy ? "add" : "delete"](work);
    document.querySelector("main").ariaBusy = underWay.size > 0;
  });
  return work;
}

export class Scene {
  /** The `source`, `view`, `overview` and `legend`, and a finer `detail` where zoomed in. */
  shown = null;
  #sharpening = mapWork();
  #checking = mapWork();

  constructor() {
    this.repaintRain = addLayer((context, frame) => {
      const { overview, detail, view } = this.shown ?? {};
      if (view) paintFields(context, frame, [overview, detail].filter(Boolean), view.scale);
    });
    let outlines = null;
    const repaint = addLayer((context, frame) => {
      if (outlines) paintOutlines(context, frame, outlines);
    });
    loadOutlines().then(
      (loaded) => {
        outlines = loaded;
        repaint();
      },
      (error) => showProblem("The coastlines are missing", error),
    );
    this.repaintMarks = addLayer((context, frame) => {
      paintGauges(context, frame, this.shown?.view.scale);
      paintTowns(context, frame);
      paintSuspects(context, frame);
    });
    byId("show-gauges").onchange = this.repaintMarks;
    map.on("moveend", () => this.#sharpen(SETTLE_MS));
  }

  show(source, view, overview) {
    const before = this.shown?.source;
    const legend = legendOf({ source, view, overview });
    this.shown = { source, view, overview, legend };
    showLegend(legend);
    if (source !== before) this.#check(source);
    // Another day of the same gauges keeps the frame and the selection.
    if (!before || source.files !== before.files) {
      select(null);
      fit(overview.box);
    } else if (source !== before) followTo(source);
    this.repaintRain();
    this.repaintMarks();
    this.#sharpen(0);
  }

  #check(source) {
    const show = (check) => {
      setGauges(check, (gauge) => {
        map.panInside(toLeaflet(gauge.place), { padding: [80, 80] });
        select(new Place(gauge.place, gauge), source);
      });
      this.repaintMarks();
    };
    show({ status: "Checking the gauges…" });
    this.#checking.run(
      async (signal) => (await source.ask("check", {}, { signal })).json(),
      show,
      ({ message }) => show({ status: `The gauges could not be checked. ${message}` }),
    );
  }

  #sharpen(afterMs) {
    const { shown } = this;
    const where = shown && detailFor(shown, visibleFrame());
    if (!where) return this.#sharpening.cancel();
    this.#sharpening.run(
      async (signal) => {
        await new Promise((resolve) => setTimeout(resolve, afterMs));
        return fetchDetail(shown, where, signal);
      },
      (detail) => {
        shown.detail = detail;
        this.repaintRain();
      },
      (error) => showProblem("The map stays coarse here", error),
    );
  }
}
