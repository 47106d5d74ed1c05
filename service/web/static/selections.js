// What can be picked on the map, a place or a catchment: what to ask about it, and what to say.

import { LEVELS } from "./chart.js";
import { gaugeAt, isSuspect, nameOf } from "./gauges.js";
import { toLeaflet } from "./map.js";
import { unproject } from "./projection.js";
import { DOT, OUTLINE } from "./sketch.js";
import { STYLE } from "./style.js";
import { amount, percent, position, rounded } from "./words.js";

const LONGEST_EDGE_M = 10_000;

/** The figures of a card are a name, a number and its unit. */
function figures({ mean_mm, quantiles_mm }) {
  const [low, high] = [0.05, 0.95].map((level) => amount(quantiles_mm[LEVELS.indexOf(level)]));
  return [
    ["Expected", amount(mean_mm), "mm"],
    ["90% range", low === high ? low : `${low}–${high}`, "mm"],
  ];
}

const isFar = (row) => row.nearest_gauge_km > STYLE.fade_km[0];
const FAR = "That is far from any gauge, so this is little more than a guess.";

export class Place {
  stem = "place";

  constructor(place, gauge) {
    this.gauge = gauge;
    this.position = gauge ? { lat: gauge.lat, lon: gauge.lon } : unproject(place);
    this.title = position(this.position);
    const ring = { ...OUTLINE, radius: 11, fill: false };
    this.shape = L.circleMarker(toLeaflet(gauge?.place ?? place), gauge ? ring : DOT);
  }

  static at(place) {
    return new Place(place, gaugeAt(place));
  }

  /** On another day, the gauge's reading and verdict no longer hold. */
  onAnotherDay() {
    this.gauge = undefined;
  }

  ask(source, query, signal) {
    return source.ask("points", { ...this.position, quantiles: LEVELS, ...query }, { signal });
  }

  card({ points: [row] }) {
    const { gauge } = this;
    const card = {
      title: this.title,
      note: `The nearest gauge is ${row.nearest_gauge_km.toFixed(1)} km away.`,
      figures: [...figures(row), ["Any rain", percent(row.wet_probability), "%"]],
      quantilesMm: row.quantiles_mm,
      cautions: isFar(row) ? [FAR] : [],
    };
    if (!gauge) return card;
    const reading = `read ${amount(gauge.precipitation_mm)} mm`;
    const verdict = isSuspect(gauge) ? "Suspect" : "Not checked";
    return {
      ...card,
      title: nameOf(gauge),
      note: `${this.title}. The gauge ${reading}, and this is the map there.`,
      cautions: gauge.verdict === "ok" ? [] : [`${verdict}. ${gauge.reason}`],
    };
  }
}

export class Catchment {
  stem = "catchment";
  title = "Catchment";

  constructor(corners) {
    this.shape = L.polygon(corners.map(toLeaflet), OUTLINE);
    const ring = corners.flatMap((from, index) => along(from, corners[index + 1] ?? corners[0]));
    const positions = [...ring, ring[0]].map(unproject).map(({ lat, lon }) => [lon, lat]);
    const geometry = { type: "Polygon", coordinates: [positions] };
    const feature = { type: "Feature", id: "catchment", properties: {}, geometry };
    this.areas = { type: "FeatureCollection", features: [feature] };
  }

  onAnotherDay() {}

  ask(source, query, signal) {
    return source.ask("areas", { quantiles: LEVELS, ...query }, { areas: this.areas, signal });
  }

  card({ areas: [row] }) {
    const volumeM3 = row.mean_mm * row.area_km2 * 1000;
    return {
      title: `Catchment of ${rounded(row.area_km2)} km²`,
      note: `Its mean amount. On average, a gauge is ${row.nearest_gauge_km.toFixed(0)} km away.`,
      figures: [...figures(row), ["Total, million m³", rounded(volumeM3 / 1e6), ""]],
      quantilesMm: row.quantiles_mm,
      cautions: isFar(row) ? [FAR] : [],
    };
  }
}

/** GeoJSON's edges are straight in degrees, and the drawn ones on the map. Short ones agree. */
function along([fromX, fromY], [toX, toY]) {
  const length = Math.ceil(Math.hypot(toX - fromX, toY - fromY) / LONGEST_EDGE_M);
  return Array.from({ length }, (_, step) => [
    fromX + ((toX - fromX) * step) / length,
    fromY + ((toY - fromY) * step) / length,
  ]);
}
