// The Leaflet map. Its plane is EPSG:3035 in metres, so a grid needs no reprojection.

import { blankCanvas } from "./dom.js";
import { STYLE } from "./style.js";

const COARSEST_M_PER_PX = 8000;
// Fine steps let a map fill its frame, and whole ones keep the canvases sharp.
const ZOOMS_PER_DOUBLING = 6;
const TILE_PX = 512;
const EUROPE = [500e3, 500e3, 8000e3, 7000e3];
const NORDIC = [4000e3, 3410e3, 5550e3, 5430e3];

const metresPerPx = (zoom) => COARSEST_M_PER_PX / 2 ** (zoom / ZOOMS_PER_DOUBLING);
export const toLeaflet = ([x, y]) => L.latLng(y, x);
export const fromLeaflet = ({ lat, lng }) => [lng, lat];
const toBounds = (box) => L.latLngBounds(toLeaflet(box), toLeaflet(box.slice(2)));

export const map = L.map("map", {
  crs: L.extend({}, L.CRS.Simple, {
    scale: (zoom) => 1 / metresPerPx(zoom),
    zoom: (scale) => ZOOMS_PER_DOUBLING * Math.log2(scale * COARSEST_M_PER_PX),
  }),
  minZoom: 0,
  maxZoom: 7 * ZOOMS_PER_DOUBLING,
  zoomDelta: ZOOMS_PER_DOUBLING / 2,
  zoomAnimationThreshold: ZOOMS_PER_DOUBLING,
  wheelPxPerZoomLevel: 12,
  keyboardPanDelta: 40,
  maxBounds: toBounds(EUROPE),
  fadeAnimation: false,
  doubleClickZoom: false,
  attributionControl: false,
  zoomControl: false,
});
map.getContainer().style.background = STYLE.land;
map.addControl(L.control.zoom({ position: "topright" }));
map.addControl(L.control.scale({ imperial: false }));
fit(NORDIC);
// The legend's height changes with its words.
new ResizeObserver(() => map.invalidateSize()).observe(map.getContainer());

// Leaflet focuses the map on a click, which :focus-visible would take for the keyboard's doing.
addEventListener("keydown", () => document.body.classList.add("by-keyboard"), true);
addEventListener("pointerdown", () => document.body.classList.remove("by-keyboard"), true);

export function fit(box) {
  map.invalidateSize().fitBounds(toBounds(box), { animate: false });
}

/** A rectangle of pixels, and where it lies. `leftPx` and `topPx` count from the plane's origin. */
function frameAt({ x: leftPx, y: topPx }, { x: widthPx, y: heightPx }, zoom) {
  const mPerPx = metresPerPx(zoom);
  const box = [leftPx, -topPx - heightPx, leftPx + widthPx, -topPx].map((px) => px * mPerPx);
  const toPx = ([x, y]) => [x / mPerPx - leftPx, -y / mPerPx - topPx];
  return { leftPx, topPx, widthPx, heightPx, mPerPx, box, toPx };
}

export const visibleFrame = () => frameAt(map.getPixelBounds().min, map.getSize(), map.getZoom());

const painters = [];

/** Adds a layer above the earlier ones, drawn by `paint(context, frame)`. Returns its repainter. */
export function addLayer(paint) {
  const Painted = L.GridLayer.extend({
    createTile(tile) {
      const [context, size] = [blankCanvas(TILE_PX, TILE_PX), this.getTileSize()];
      paint(context, frameAt(tile.scaleBy(size), size, tile.z));
      return context.canvas;
    },
  });
  const options = { tileSize: TILE_PX, updateWhenZooming: false, updateWhenIdle: false };
  const layer = new Painted({ ...options, zIndex: painters.push(paint) }).addTo(map);
  return () => layer.redraw();
}

/** Draws every layer of what is in view on one canvas. */
export function paintVisible(context) {
  const frame = visibleFrame();
  context.fillStyle = STYLE.land;
  context.fillRect(0, 0, frame.widthPx, frame.heightPx);
  for (const paint of painters) paint(context, frame);
}

/** Hears of a click or a tap, and of Enter, which picks the centre. */
export function onPick(listener) {
  map.on("click", ({ latlng }) => listener(fromLeaflet(latlng)));
  map.on("keydown", ({ originalEvent: event }) => {
    if (event.key === "Enter" && event.target === map.getContainer()) {
      listener(fromLeaflet(map.getCenter()));
    }
  });
}

export const pixelsBetween = (a, b) =>
  Math.hypot(a[0] - b[0], a[1] - b[1]) / metresPerPx(map.getZoom());
