// Builds elements. Strings always become text nodes, so a gauge named <b> stays text.

export const byId = (id) => document.getElementById(id);

export function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** A sharp canvas, whose context counts in CSS pixels. */
export function blankCanvas(widthPx, heightPx, ratio = Math.min(Math.ceil(devicePixelRatio), 2)) {
  const canvas = html("canvas", { width: widthPx * ratio, height: heightPx * ratio });
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  return context;
}

export const font = (size) => `${size} ${getComputedStyle(document.body).fontFamily}`;
