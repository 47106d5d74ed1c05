// The gauges' marks. Each kind has its own shape, so that none depends on colour.

import { blankCanvas } from "./dom.js";
import { classOf, STYLE } from "./style.js";

const SUSPECT = "#e8590c";
export const ICON_PX = 18;

export function paintWet(context, x, y, radiusPx, fill) {
  context.beginPath();
  context.arc(x, y, radiusPx, 0, 2 * Math.PI);
  Object.assign(context, { strokeStyle: "#ffffffd0", lineWidth: radiusPx * 0.7 }).stroke();
  Object.assign(context, { fillStyle: fill }).fill();
  Object.assign(context, { strokeStyle: STYLE.ink, lineWidth: radiusPx * 0.22 }).stroke();
}

export function paintDry(context, x, y, radiusPx) {
  const arm = radiusPx * 0.65;
  context.beginPath();
  for (const slope of [-1, 1]) {
    context.moveTo(x - arm, y - arm * slope);
    context.lineTo(x + arm, y + arm * slope);
  }
  Object.assign(context, { strokeStyle: "#ffffffd0", lineWidth: radiusPx * 0.8 }).stroke();
  Object.assign(context, { strokeStyle: STYLE.dry_gauge, lineWidth: radiusPx * 0.35 }).stroke();
}

export function paintSuspect(context, x, y) {
  const triangle = new Path2D(`M${x} ${y - 7.5}l8 14h-16z`);
  Object.assign(context, { strokeStyle: "white", lineWidth: 2.5, lineJoin: "round" });
  context.stroke(triangle);
  Object.assign(context, { fillStyle: SUSPECT }).fill(triangle);
  context.fillStyle = "white";
  context.fillRect(x - 0.8, y - 2.8, 1.6, 4.8);
  context.fillRect(x - 0.8, y + 3.2, 1.6, 1.6);
}

/** On a map of amounts, a wet gauge has its reading's colour. */
export function wetColour(scale, readingMm) {
  return scale === STYLE.scales.mm ? scale.colours[classOf(scale, readingMm)] : "white";
}

/** A small canvas with one mark, for a key or a list. */
export function icon(paint) {
  const context = blankCanvas(ICON_PX, ICON_PX, 2);
  paint(context, ICON_PX / 2, ICON_PX / 2);
  return context.canvas;
}
