// A distribution as the probability of more than each amount, in the map's colours.

import { html, svg } from "./dom.js";
import { STYLE } from "./style.js";
import { amount, percent } from "./words.js";

/** The quantiles that a chart is drawn from. */
export const LEVELS = Array.from({ length: 99 }, (_, index) => (index + 1) / 100);

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [324, 152, 36, 318, 8, 130];
const CAPTION = "Probability of more than each amount";

export function chart(quantilesMm) {
  const ticksMm = ticksUpTo(Math.max(quantilesMm.at(-1), 1));
  const x = (mm) => LEFT + (mm / ticksMm.at(-1)) * (RIGHT - LEFT);
  const y = (probability) => BOTTOM - probability * (BOTTOM - TOP);
  // A dry day's quantiles are 0, so the curve starts at the probability of any rain.
  const lastDry = quantilesMm.findLastIndex((mm) => mm === 0);
  const curve = LEVELS.map((level, at) => [quantilesMm[at], 1 - level]).slice(Math.max(lastDry, 0));
  if (lastDry < 0) curve.unshift([0, 1]);
  const line = `M${curve.map(([mm, probability]) => [x(mm), y(probability)]).join("L")}`;

  const caption = html("figcaption", { className: "small", ariaLive: "off" }, CAPTION);
  const cursor = svg("circle", { class: "cursor", r: 0 });
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": CAPTION },
    classGradient(ticksMm.at(-1)),
    svg("path", { d: `${line}V${BOTTOM}H${LEFT}Z`, fill: "url(#classes)" }),
    ...[0, 0.5, 1].flatMap((probability) => [
      svg("path", { class: "rule", d: `M${LEFT} ${y(probability)}H${RIGHT}` }),
      label(`${probability * 100}%`, LEFT - 6, y(probability) + 4, "end"),
    ]),
    ...ticksMm.slice(0, -1).map((mm) => label(mm, x(mm), HEIGHT - 5, "middle")),
    label(`${ticksMm.at(-1)} mm`, WIDTH, HEIGHT - 5, "end"),
    svg("path", { class: "curve", d: line }),
    cursor,
  );
  picture.onpointermove = ({ clientX }) => {
    const { left, width } = picture.getBoundingClientRect();
    const gap = ([mm]) => Math.abs(x(mm) - ((clientX - left) / width) * WIDTH);
    const [mm, probability] = curve.reduce((best, next) => (gap(next) < gap(best) ? next : best));
    for (const [name, value] of Object.entries({ cx: x(mm), cy: y(probability), r: 4 })) {
      cursor.setAttribute(name, value);
    }
    caption.textContent = `${percent(probability)}% probability of more than ${amount(mm)} mm`;
  };
  picture.onpointerleave = () => {
    cursor.setAttribute("r", 0);
    caption.textContent = CAPTION;
  };
  return html("figure", {}, caption, picture);
}

const label = (words, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, words);

function ticksUpTo(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 5));
  const step = [1, 2, 5, 10].map((times) => times * power).find((size) => size * 5 >= highest);
  const length = Math.ceil(highest / step) + 1;
  return Array.from({ length }, (_, index) => +(index * step).toPrecision(3));
}

function classGradient(highestMm) {
  const { colours, boundaries } = STYLE.scales.mm;
  const edgesMm = [0, ...boundaries, 1e4];
  const stops = colours.flatMap((colour, index) =>
    [edgesMm[index], edgesMm[index + 1]].map((mm) =>
      svg("stop", { offset: mm / highestMm, "stop-color": colour }),
    ),
  );
  const across = { gradientUnits: "userSpaceOnUse", x1: LEFT, x2: RIGHT };
  return svg("linearGradient", { id: "classes", ...across }, ...stops);
}
