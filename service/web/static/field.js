// A grid of one field, and how it is painted: in classes, faded and hatched far from the gauges.

import { blankCanvas } from "./dom.js";
import { overlap } from "./projection.js";
import { classOf, STYLE } from "./style.js";

const HATCH_SPACING_PX = 9;

export class Field {
  /** `answer` is a grid in JSON, with one level of the field `name`. It is cut to `within`. */
  constructor(answer, name, within) {
    const { x, y, [name]: values, nearest_gauge_km: distancesKm, ...about } = answer;
    const flat = (rows) => new Float32Array(rows.flat(2).map((value) => value ?? NaN));
    const half = answer.resolution_km * 500;
    const box = [x[0] - half, y.at(-1) - half, x.at(-1) + half, y[0] + half];
    this.about = about;
    this.box = (within && overlap(box, within)) ?? box;
    this.values = flat(values);
    this.distancesKm = flat(distancesKm);
    this.cells = { west: x[0], north: y[0], stepM: 2 * half, columns: x.length, rows: y.length };
  }

  hasValueIn([west, south, east, north]) {
    const { cells } = this;
    return this.values.some((value, at) => {
      const x = cells.west + (at % cells.columns) * cells.stepM;
      const y = cells.north - Math.floor(at / cells.columns) * cells.stepM;
      return !Number.isNaN(value) && x > west && x < east && y > south && y < north;
    });
  }

  /** Interpolates between the cells' centres, so that the classes have smooth edges. */
  paint(pixels, { leftPx, topPx, widthPx, heightPx, mPerPx }, scale) {
    const { values, distancesKm, box, cells } = this;
    const [fromKm, toKm] = STYLE.fade_km;
    const lastStep = scale.paints[0].length - 1;
    for (let row = 0; row < heightPx; row++) {
      const y = -(topPx + row + 0.5) * mPerPx;
      if (y < box[1] || y > box[3]) continue;
      const v = clamp((cells.north - y) / cells.stepM, cells.rows - 1);
      for (let column = 0; column < widthPx; column++) {
        const x = (leftPx + column + 0.5) * mPerPx;
        if (x < box[0] || x > box[2]) continue;
        const u = clamp((x - cells.west) / cells.stepM, cells.columns - 1);
        const value = sample(values, cells.columns, u, v);
        if (Number.isNaN(value)) continue;
        const fade = (sample(distancesKm, cells.columns, u, v) - fromKm) / (toKm - fromKm);
        const step = clamp(Math.round(fade * lastStep), lastStep) || 0;
        const hatched = (leftPx + column + topPx + row) % HATCH_SPACING_PX === 0;
        const paint = scale.paints[+hatched][step][classOf(scale, value)];
        const at = 4 * (row * widthPx + column);
        pixels[at] = paint[0];
        pixels[at + 1] = paint[1];
        pixels[at + 2] = paint[2];
        pixels[at + 3] = 255;
      }
    }
  }
}

/** Later fields cover earlier ones. */
export function paintFields(context, frame, fields, scale) {
  const inView = fields.filter((field) => overlap(field.box, frame.box));
  if (!inView.length) return;
  const image = new ImageData(frame.widthPx, frame.heightPx);
  for (const field of inView) field.paint(image.data, frame, scale);
  const unscaled = blankCanvas(frame.widthPx, frame.heightPx, 1);
  unscaled.putImageData(image, 0, 0);
  context.drawImage(unscaled.canvas, 0, 0);
}

const clamp = (value, highest) => Math.max(0, Math.min(value, highest));

/** Bilinear over the cells that are not masked, so that a coarse map still reaches the coast. */
function sample(values, columns, u, v) {
  const left = Math.floor(u);
  const top = Math.floor(v);
  let sum = 0;
  let weights = 0;
  for (let corner = 0; corner < 4; corner++) {
    const weight = (corner & 1 ? u - left : 1 - u + left) * (corner & 2 ? v - top : 1 - v + top);
    if (!weight) continue;
    const value = values[(top + (corner >> 1)) * columns + left + (corner & 1)];
    if (Number.isNaN(value)) continue;
    sum += weight * value;
    weights += weight;
  }
  return sum / weights;
}
