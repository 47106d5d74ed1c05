// Sea, coasts, lakes and borders. They lie above the rain, which gives it a clean shore.

import { call } from "./api.js";
import { overlap } from "./projection.js";
import { STYLE } from "./style.js";

// Closer than this, the shore's own error shows, so the sea lets the rain there through.
const CLOSE_M_PER_PX = 200;

export async function loadOutlines() {
  const { step_m, land, lakes, borders } = await (await call("web/outlines.json")).json();
  const decoded = (lines) => lines.map((steps) => decode(steps, step_m));
  return { land: decoded(land), lakes: decoded(lakes), borders: decoded(borders) };
}

function decode(steps, stepM) {
  const xy = new Float32Array(steps.length);
  const box = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at < xy.length; at++) {
    xy[at] = (at < 2 ? 0 : xy[at - 2]) + steps[at] * stepM;
    box[at % 2] = Math.min(box[at % 2], xy[at] - 1);
    box[2 + (at % 2)] = Math.max(box[2 + (at % 2)], xy[at] + 1);
  }
  return { xy, box };
}

export function paintOutlines(context, frame, { land, lakes, borders }) {
  const coast = trace(land, frame);
  const sea = new Path2D(coast);
  sea.rect(0, 0, frame.widthPx, frame.heightPx);
  const stroke = (path, lineWidth, globalAlpha) =>
    Object.assign(context, { lineWidth, globalAlpha }).stroke(path);

  context.save();
  Object.assign(context, { fillStyle: STYLE.sea, strokeStyle: STYLE.ink, lineJoin: "bevel" });
  context.globalAlpha = frame.mPerPx < CLOSE_M_PER_PX ? 0.7 : 1;
  context.fill(sea, "evenodd");
  stroke(trace(lakes, frame), 0.5, 0.3);
  stroke(coast, frame.mPerPx > 1500 ? 0.5 : 0.7, 0.55);
  stroke(trace(borders, frame), 1, 0.55);
  context.restore();
}

/** Leaves out the vertices that change nothing in the frame: Eurasia alone has 36,000. */
function trace(lines, { box, leftPx, topPx, mPerPx }) {
  const path = new Path2D();
  const near = box.map((edge, side) => edge + (side < 2 ? -2 : 2) * mPerPx);
  const [west, south, east, north] = near;
  for (const { xy } of lines.filter((line) => overlap(line.box, near))) {
    const sidesOutside = (at) =>
      (xy[at] < west) | ((xy[at] > east) << 1) | ((xy[at + 1] < south) << 2) |
      ((xy[at + 1] > north) << 3);
    path.moveTo(xy[0] / mPerPx - leftPx, -xy[1] / mPerPx - topPx);
    for (let at = 2, kept = 0; at < xy.length; at += 2) {
      const unseen = sidesOutside(kept) & sidesOutside(at) & sidesOutside(at + 2);
      const tiny = Math.abs(xy[at] - xy[kept]) + Math.abs(xy[at + 1] - xy[kept + 1]) < mPerPx;
      if ((unseen || tiny) && at + 2 < xy.length) continue;
      path.lineTo(xy[at] / mPerPx - leftPx, -xy[at + 1] / mPerPx - topPx);
      kept = at;
    }
  }
  return path;
}
