// What the colours and marks mean, for which period, and whose data it is.

import { byId, html } from "./dom.js";
import { icon, ICON_PX, paintDry, paintSuspect, paintWet, wetColour } from "./marks.js";
import { STYLE } from "./style.js";
import { period, sentences } from "./words.js";

/** All that the legend says, for the page and for its picture. */
export function legendOf({ source, view, overview: { about } }) {
  const { scale } = view;
  return {
    title: view.title,
    period: [source.label, period(about), source.caveat].filter(Boolean).join(" · "),
    scale,
    symbols: {
      "Wet gauge": icon((context, x, y) => paintWet(context, x, y, 4.5, wetColour(scale, 7))),
      "Dry gauge": icon((context, x, y) => paintDry(context, x, y, 4.5)),
      "Suspect gauge": icon(paintSuspect),
      [`No gauge within ${STYLE.fade_km[0]} km`]: icon((context) => paintFaded(context, scale)),
      "Not mapped": icon((context) => fill(context, STYLE.land)),
    },
    credits: sentences([`nordrain, model ${about.model}`, ...about.credits, STYLE.outlines_credit]),
    quantity: about.quantity,
  };
}

export function showLegend({ title, period, scale, symbols, credits, quantity }) {
  const classes = scale.colours.map((colour, index) => {
    const swatch = html("div", {}, html("span", {}, scale.labels[index - 1] ?? ""));
    swatch.style.background = colour;
    return swatch;
  });
  byId("legend").hidden = false;
  byId("legend-title").textContent = title;
  byId("period").textContent = period;
  byId("scale").replaceChildren(...classes);
  byId("scale").ariaLabel = `Colours change at ${scale.labels.join(", ")}`;
  byId("symbols").replaceChildren(
    ...Object.entries(symbols).map(([name, mark]) => html("li", {}, mark, name)),
  );
  byId("credits").textContent = credits;
  byId("quantity").textContent = quantity;
}

function fill(context, colour) {
  context.fillStyle = colour;
  context.fillRect(0, 0, ICON_PX, ICON_PX);
}

function paintFaded(context, scale) {
  const [plain, hatched] = scale.paints.map((steps) => `rgb(${steps.at(-1)[3]})`);
  fill(context, plain);
  context.strokeStyle = hatched;
  context.stroke(new Path2D("M0 9l9-9M0 18l18-18M9 18l9-9"));
}
