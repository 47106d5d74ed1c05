// What the user can do when the service refuses gauge files.

import { byId } from "./dom.js";
import { copied, onFilesChosen } from "./files.js";

const DAY_MS = 86_400_000;

/** Files of several days are refused with the span that they hold. Returns its dates. */
export function daysHeld({ errors = [] }) {
  const refusal = errors.find(({ field, row }) => field === "date" && row === undefined);
  const span = refusal?.message.match(/from (\d{4}-\d\d-\d\d) to (\d{4}-\d\d-\d\d)/);
  if (!span) return null;
  const [first, last] = span.slice(1).map(Date.parse);
  const date = (_, index) => new Date(first + index * DAY_MS).toISOString().slice(0, 10);
  return Array.from({ length: (last - first) / DAY_MS + 1 }, date);
}

/** Such a day has no rows, or no row with an amount. */
export const isEmptyDay = (error) => /No usable gauge/.test(error.message) || !!daysHeld(error);

/** Returns a function for each button's label. `open` gets the files, with the cure applied. */
export function curesFor({ status, errors = [], message }, source, open) {
  if (![404, 413, 422].includes(status)) return { "Try again": () => open(source) };
  const cures = {};
  const hasBadRows = errors.some(({ row }) => row !== undefined) && !isEmptyDay({ message });
  if (source.files && !source.onInvalid && hasBadRows) {
    cures["Leave out the bad rows"] = () => open(source.with({ onInvalid: "drop" }));
  }
  if (source.files && /\bstations\b/.test(message)) {
    cures["Choose a list of stations"] = () => {
      onFilesChosen(byId("stations"), async (files) => {
        const [stations] = await copied(files);
        open(source.with({ stations }));
      });
      byId("stations").click();
    };
  }
  return cures;
}
