// EPSG:3035, in which the grids are square: Lambert's azimuthal equal-area projection of GRS 80.
// The formulas are EPSG's method 9820. Places are [x, y] in metres, and boxes are
// [west, south, east, north].

const { asin, atan2, cos, hypot, log, max, min, sin, sqrt } = Math;
const DEGREE = Math.PI / 180;
const [RADIUS_M, FLATTENING] = [6378137, 1 / 298.257222101];
const [LAT_0, LON_0, X_0, Y_0] = [52 * DEGREE, 10 * DEGREE, 4321000, 3210000];
const E2 = FLATTENING * (2 - FLATTENING);

function zoneArea(lat) {
  const [s, e] = [sin(lat), sqrt(E2)];
  return (1 - E2) * (s / (1 - E2 * s * s) - log((1 - e * s) / (1 + e * s)) / (2 * e));
}

const authalic = (lat) => asin(zoneArea(lat) / zoneArea(Math.PI / 2));
const SPHERE_M = RADIUS_M * sqrt(zoneArea(Math.PI / 2) / 2);
const [SIN_0, COS_0] = [sin(authalic(LAT_0)), cos(authalic(LAT_0))];
const STRETCH = (RADIUS_M * cos(LAT_0)) / sqrt(1 - E2 * sin(LAT_0) ** 2) / (SPHERE_M * COS_0);

export function project({ lat, lon }) {
  const [north, east] = [authalic(lat * DEGREE), lon * DEGREE - LON_0];
  const scale = SPHERE_M * sqrt(2 / (1 + SIN_0 * sin(north) + COS_0 * cos(north) * cos(east)));
  return [
    X_0 + scale * STRETCH * cos(north) * sin(east),
    Y_0 + (scale / STRETCH) * (COS_0 * sin(north) - SIN_0 * cos(north) * cos(east)),
  ];
}

/** To five decimals, which is about a metre. */
export function unproject([x, y]) {
  const [east, north] = [(x - X_0) / STRETCH, (y - Y_0) * STRETCH];
  const distance = max(hypot(east, north), 1e-9);
  const arc = 2 * asin(distance / (2 * SPHERE_M));
  const onSphere = asin(cos(arc) * SIN_0 + (north * sin(arc) * COS_0) / distance);
  let lat = onSphere;
  for (let round = 0; round < 3; round++) lat += onSphere - authalic(lat);
  const turn = atan2(east * sin(arc), distance * COS_0 * cos(arc) - north * SIN_0 * sin(arc));
  return { lat: +(lat / DEGREE).toFixed(5), lon: +((LON_0 + turn) / DEGREE).toFixed(5) };
}

export function overlap(a, b) {
  const box = [max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])];
  return box[0] < box[2] && box[1] < box[3] ? box : null;
}

export const holds = (outer, inner) =>
  outer[0] <= inner[0] && outer[1] <= inner[1] && outer[2] >= inner[2] && outer[3] >= inner[3];

export const area = ([west, south, east, north]) => (east - west) * (north - south);

/** A `bbox` in degrees whose grid covers the box. It need only reach two opposite corners. */
export function bboxFor([west, south, east, north]) {
  const [rising, falling] = [[south, north], [north, south]].map(([left, right]) => {
    const [a, b] = [unproject([west, left]), unproject([east, right])];
    return [min(a.lon, b.lon), min(a.lat, b.lat), max(a.lon, b.lon), max(a.lat, b.lat)];
  });
  return area(rising) < area(falling) ? rising : falling;
}
