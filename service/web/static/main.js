// Connects the controls to the scene, and opens the first map.

import { curesFor, daysHeld, isEmptyDay } from "./cures.js";
import { byId } from "./dom.js";
import { offerDownloads } from "./downloads.js";
import { copied, onFilesChosen, onFilesDropped } from "./files.js";
import { nameGaugesOnHover } from "./gauges.js";
import { fetchOverview } from "./grids.js";
import { onDayChosen, setDayControls, showSource } from "./header.js";
import { onPick } from "./map.js";
import { clearProblem, showProblem } from "./problems.js";
import { select } from "./result.js";
import { mapWork, Scene } from "./scene.js";
import { Catchment, Place } from "./selections.js";
import { Sketch } from "./sketch.js";
import { Example, GaugeFiles, StoredDay } from "./sources.js";
import { onViewChosen, setViewControls, viewOf } from "./views.js";

const MOST_EMPTY_DAYS = 14;

const scene = new Scene();
const loading = mapWork();
let storedDays = [];
// What was last asked for. The controls show this, and the map follows when its answer comes.
const wanted = { source: null, view: null };

function want({ source = wanted.source, view = wanted.view }) {
  Object.assign(wanted, { source, view });
  setViewControls(view);
  if (!source) return; // the first source, once found, is loaded with this view
  setDayControls(source);
  loading.run(
    async (signal) => {
      if (source !== scene.shown?.source) await source.prepare(signal);
      return fetchOverview(source, view, signal);
    },
    (overview) => {
      clearProblem();
      if (source.insteadOf && source !== scene.shown?.source) {
        const message = "It may have been deleted, or never made. This is the latest day.";
        showProblem(`${source.insteadOf} is not stored`, { message });
      }
      showSource(source, storedDays.length > 0);
      scene.show(source, view, overview);
      writeAddress(source, view);
    },
    (error) => refused(error, source, view),
  );
}

function refused(error, source, view) {
  const days = source.files && !source.date && daysHeld(error);
  if (days) return openLatest(source.with({ days }), days.slice(-MOST_EMPTY_DAYS));
  const { fallbacks = [] } = source;
  if (fallbacks.length && isEmptyDay(error)) return openLatest(source, fallbacks);
  const cures = curesFor(error, source, (cured) => want({ source: cured, view }));
  showProblem(`${source.title} could not be mapped`, error, cures);
  // The buttons must be able to step past a bad day, even the first that new files open on.
  const { shown } = scene;
  const canStep = source.days && (source.files || source.days === shown?.source.days);
  if (!shown || (canStep && source !== shown.source)) return;
  Object.assign(wanted, { source: shown.source, view: shown.view });
  setViewControls(wanted.view);
  setDayControls(wanted.source);
}

/** A download often ends in days that have no readings yet. */
function openLatest(files, dates) {
  want({ source: Object.assign(files.on(dates.at(-1)), { fallbacks: dates.slice(0, -1) }) });
}

/** Opens a source that takes a moment to find. */
function open(find) {
  wanted.source = null;
  loading.run(
    find,
    (source) => want({ source }),
    (error) => {
      wanted.source = scene.shown?.source;
      showProblem("Nothing could be opened", error, { "Try again": () => open(find) });
    },
  );
}

const openFiles = (files) => open(async () => new GaugeFiles({ files: await copied(files) }));

/** A date that is not stored gives the latest, and no stored day gives the example. */
function openDay(date) {
  open(async (signal) => {
    storedDays = await StoredDay.list(signal);
    if (!storedDays.length || date === "example") return new Example();
    if (storedDays.includes(date)) return new StoredDay(date, storedDays);
    const insteadOf = date?.match(/^\d{4}-\d\d-\d\d$/)?.[0];
    return Object.assign(new StoredDay(storedDays.at(-1), storedDays), { insteadOf });
  });
}

/** So that a view can be bookmarked. The latest day is left out, and stays the latest. */
function writeAddress(source, { name, level }) {
  const isPast = source instanceof StoredDay && source.date !== storedDays.at(-1);
  const day = isPast ? source.date : source instanceof Example && storedDays.length && "example";
  const parts = { ...(day && { day }), view: name, ...(level !== undefined && { level }) };
  history.replaceState(null, "", `#${new URLSearchParams(parts)}`);
}

function readAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  wanted.view = viewOf(parts.get("view"), parseFloat(parts.get("level")));
  setViewControls(wanted.view);
  openDay(parts.get("day"));
}

const sketch = new Sketch((corners) => select(new Catchment(corners), scene.shown.source));
onPick((place) => {
  if (sketch.corners) sketch.add(place);
  else if (scene.shown) select(Place.at(place), scene.shown.source);
});
onViewChosen((view) => want({ view }));
onDayChosen((source) => want({ source }));
onFilesChosen(byId("files"), openFiles);
onFilesDropped(openFiles);
byId("open").onclick = () => byId("files").click();
byId("open-stored").onclick = () => openDay();
byId("open-example").onclick = () => want({ source: new Example() });
byId("draw").onclick = () => scene.shown && sketch.start();
byId("clear").onclick = () => select(null);
offerDownloads(() => scene.shown);
nameGaugesOnHover();
addEventListener("hashchange", readAddress);
readAddress();
