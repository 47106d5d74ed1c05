// A few Nordic towns, to find one's way by.

import { font } from "./dom.js";
import { project } from "./projection.js";
import { STYLE } from "./style.js";

const SMALL_TOWNS_FROM_M_PER_PX = 1800;
const CAPITALS = {
  Oslo: [59.91, 10.75], Stockholm: [59.33, 18.07], Helsinki: [60.17, 24.94],
  Copenhagen: [55.68, 12.57], Reykjavík: [64.15, -21.94],
};
const TOWNS = {
  Bergen: [60.39, 5.32], Stavanger: [58.97, 5.73], Kristiansand: [58.15, 8.0],
  Trondheim: [63.43, 10.4], Bodø: [67.28, 14.4], Tromsø: [69.65, 18.96],
  Lillehammer: [61.12, 10.47], Gothenburg: [57.71, 11.97], Karlstad: [59.38, 13.5],
  Jönköping: [57.78, 14.16], Sundsvall: [62.39, 17.31], Östersund: [63.18, 14.64],
  Umeå: [63.83, 20.26], Luleå: [65.58, 22.15], Kiruna: [67.86, 20.23], Aarhus: [56.16, 10.2],
  Turku: [60.45, 22.27], Tampere: [61.5, 23.76], Kuopio: [62.89, 27.68], Oulu: [65.01, 25.47],
  Rovaniemi: [66.5, 25.73],
};

export function paintTowns(context, frame) {
  const towns = frame.mPerPx < SMALL_TOWNS_FROM_M_PER_PX ? { ...TOWNS, ...CAPITALS } : CAPITALS;
  context.save();
  Object.assign(context, { fillStyle: STYLE.ink, strokeStyle: "#ffffffc0", lineWidth: 3 });
  Object.assign(context, { textAlign: "center", lineJoin: "round" });
  for (const [name, [lat, lon]] of Object.entries(towns)) {
    const [x, y] = frame.toPx(project({ lat, lon }));
    context.font = font(name in CAPITALS ? "600 12px" : "500 11px");
    context.strokeText(name, x, y - 7);
    context.fillText(name, x, y - 7);
    context.fillRect(x - 1.5, y - 1.5, 3, 3);
  }
  context.restore();
}
