// Drawing a catchment, a corner at a time, by mouse, touch or keyboard.

import { byId } from "./dom.js";
import { map, pixelsBetween, toLeaflet } from "./map.js";
import { STYLE } from "./style.js";
import { counted } from "./words.js";

const SAME_CORNER_PX = 10;
const FEWEST_CORNERS = 3;

export const OUTLINE = { color: STYLE.ink, weight: 2, fillOpacity: 0.08, interactive: false };
export const DOT = { ...OUTLINE, radius: 5, fillColor: "white", fillOpacity: 1 };

export class Sketch {
  /** Null while nothing is being drawn. */
  corners = null;
  #shapes = L.layerGroup().addTo(map);

  /** `onFinish` gets the corners. */
  constructor(onFinish) {
    this.onFinish = onFinish;
    byId("undo").onclick = () => this.#undo();
    byId("cancel").onclick = () => this.#stop();
    byId("finish").onclick = () => this.#finish();
    document.addEventListener("keydown", ({ key, target }) => {
      if (!this.corners || target.matches("input")) return;
      if (key === "Escape") this.#stop();
      if (key === "Backspace") this.#undo();
    });
  }

  start() {
    this.#draw([]);
    map.getContainer().focus({ preventScroll: true });
    map.getContainer().scrollIntoView({ block: "nearest" });
  }

  /** The first corner again closes the outline. So does the last, as in a double click. */
  add(place) {
    const ends = [this.corners[0], this.corners.at(-1)].filter(Boolean);
    if (ends.some((corner) => pixelsBetween(corner, place) < SAME_CORNER_PX)) this.#finish();
    else this.#draw([...this.corners, place]);
  }

  #undo() {
    this.#draw(this.corners.slice(0, -1));
  }

  #finish() {
    const { corners } = this;
    if (corners.length < FEWEST_CORNERS) return;
    this.#stop();
    this.onFinish(corners);
  }

  #stop() {
    this.#draw(null);
    map.getContainer().focus({ preventScroll: true });
  }

  #draw(corners) {
    this.corners = corners;
    this.#shapes.clearLayers();
    byId("sketching").hidden = !corners;
    if (!corners) return;
    const places = corners.map(toLeaflet);
    this.#shapes.addLayer(L.polygon(places, { ...OUTLINE, dashArray: "5 5" }));
    for (const place of places) this.#shapes.addLayer(L.circleMarker(place, DOT));
    byId("finish").disabled = corners.length < FEWEST_CORNERS;
    byId("undo").disabled = !corners.length;
    byId("sketch-hint").textContent = corners.length
      ? counted(corners.length, "corner")
      : "Mark each corner";
  }
}
