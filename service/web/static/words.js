// Numbers, dates and places as people read them.

const digits = (count) => new Intl.NumberFormat("en-GB", { maximumSignificantDigits: count });
const inUtc = (options) => new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", ...options });

export const rounded = (value) => digits(3).format(value);
export const amount = (mm) => mm.toFixed(mm < 100 && mm > 0 ? 1 : 0);
export const whole = (count) => count.toLocaleString("en-GB");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounding must not make a forecast look certain. */
export function percent(probability) {
  if (probability < 0.01) return "<1";
  return probability > 0.99 ? ">99" : String(Math.round(probability * 100));
}

export const longDate = (date) => inUtc({ dateStyle: "long" }).format(new Date(date));

export function period({ period_start, period_end }) {
  if (!period_end) return "24 hours from 06 UTC, undated";
  const [day, hour] = [inUtc({ dateStyle: "medium" }), inUtc({ hour: "2-digit" })];
  const moment = (time) => `${day.format(new Date(time))}, ${hour.format(new Date(time))} UTC`;
  return `${moment(period_start)} to ${moment(period_end)}`;
}

export const position = ({ lat, lon }) =>
  `${lat.toFixed(2)}° N, ${Math.abs(lon).toFixed(2)}° ${lon < 0 ? "W" : "E"}`;

export const sentences = (parts) => parts.map((part) => part.replace(/\.?$/, ".")).join(" ");
