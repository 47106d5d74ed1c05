// The map as it is on the screen, with its legend and credits, as one PNG.

import { blankCanvas, font } from "./dom.js";
import { paintVisible, visibleFrame } from "./map.js";
import { ICON_PX } from "./marks.js";
import { STYLE } from "./style.js";

const [MARGIN_PX, LINE_PX, LEAST_WIDTH_PX] = [24, 15, 720];
const [HEADER_PX, KEY_PX, SCALE_WIDTH_PX] = [78, 106, 520];

export function picture({ title, period, scale, symbols, credits, quantity }) {
  const { widthPx: mapWidthPx, heightPx: mapHeightPx } = visibleFrame();
  const mapContext = blankCanvas(mapWidthPx, mapHeightPx, 2);
  paintVisible(mapContext);

  const widthPx = Math.max(mapWidthPx, LEAST_WIDTH_PX);
  mapContext.font = font("11px");
  const footnotes = wrap(mapContext, `${quantity} ${credits}`, widthPx - 2 * MARGIN_PX);
  const keyTopPx = HEADER_PX + mapHeightPx;
  const heightPx = keyTopPx + KEY_PX + footnotes.length * LINE_PX + MARGIN_PX / 2;
  const context = blankCanvas(widthPx, heightPx, 2);
  const write = (words, x, y, size, fillStyle = STYLE.soft_ink, textAlign = "left") => {
    Object.assign(context, { font: font(size), fillStyle, textAlign });
    context.fillText(words, x, y, widthPx - MARGIN_PX - x);
  };

  Object.assign(context, { fillStyle: "white" }).fillRect(0, 0, widthPx, heightPx);
  write(title, MARGIN_PX, 38, "600 20px", STYLE.ink);
  write(period, MARGIN_PX, 60, "14px");
  const mapLeftPx = Math.round((widthPx - mapWidthPx) / 2);
  context.drawImage(mapContext.canvas, mapLeftPx, HEADER_PX, mapWidthPx, mapHeightPx);

  const classPx = SCALE_WIDTH_PX / scale.colours.length;
  scale.colours.forEach((fillStyle, index) => {
    const x = MARGIN_PX + index * classPx;
    Object.assign(context, { fillStyle }).fillRect(x, keyTopPx + 18, classPx, 14);
    write(scale.labels[index - 1] ?? "", x, keyTopPx + 47, "11px", STYLE.ink, "center");
  });
  Object.assign(context, { strokeStyle: STYLE.soft_ink, lineWidth: 0.5 });
  context.strokeRect(MARGIN_PX, keyTopPx + 18, SCALE_WIDTH_PX, 14);
  let x = MARGIN_PX;
  for (const [name, mark] of Object.entries(symbols)) {
    context.drawImage(mark, x, keyTopPx + 62, ICON_PX, ICON_PX);
    write(name, x + ICON_PX + 5, keyTopPx + 75, "12px");
    x += ICON_PX + context.measureText(name).width + 22;
  }
  footnotes.forEach((line, index) =>
    write(line, MARGIN_PX, keyTopPx + KEY_PX + index * LINE_PX, "11px"),
  );
  return new Promise((resolve) => context.canvas.toBlob(resolve));
}

function wrap(context, text, widthPx) {
  const lines = [];
  for (const word of text.split(" ")) {
    const longer = `${lines.at(-1)} ${word}`;
    const fits = lines.length && context.measureText(longer).width <= widthPx;
    if (fits) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines;
}
