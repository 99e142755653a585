// How amounts are written.

/** @typedef {"ns" | "bytes" | "events" | "samples"} Unit */

const wholeNumbers = new Intl.NumberFormat("en-US", {maximumFractionDigits: 0});

/**
 * Three digits, or all those before the point.
 * @param {number} value
 */
function rounded(value) {
  if (value >= 99.95) return wholeNumbers.format(value);
  return value.toFixed(value >= 9.995 ? 1 : 2);
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units the first is for whole numbers
 */
function scaled(value, step, units) {
  let place = 0;
  while (value >= 999.5 * step ** place && place < units.length - 1) place++;
  return `${place === 0 ? Math.round(value) : rounded(value / step ** place)} ${units[place]}`;
}

/**
 * "1.25 s", "4.00 MB" or "2,651". A count has no unit here.
 * @param {number} value
 * @param {Unit} unit
 */
export function amountText(value, unit) {
  if (value === 0) return "0";
  if (unit === "ns") return scaled(value, 1000, ["ns", "µs", "ms", "s"]);
  if (unit === "bytes") return scaled(value, 1000, ["B", "kB", "MB", "GB", "TB"]);
  return value < 1e7 ? wholeNumbers.format(value) : scaled(value, 1000, ["", "k", "M", "G", "T"]);
}

/**
 * @param {number} part
 * @param {number} whole
 */
export const percentOf = (part, whole) => whole > 0 ? 100 * part / whole : 0;

/** @param {number} percent */
export const percentText = (percent) => percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;

/**
 * @param {number} value
 * @param {(size: number) => string} write
 */
export function withSign(value, write) {
  const size = write(Math.abs(value));
  if (!/[1-9]/.test(size)) return size;
  return (value > 0 ? "+" : "\u2212") + size;
}

/**
 * A place on the timeline: "1.5 s", or "1:02:30" for a long one.
 * @param {number} nanoseconds
 * @param {number} precision the smallest difference that must show
 */
export function clockText(nanoseconds, precision) {
  const seconds = nanoseconds / 1e9;
  if (precision < 30e9) return `${Number(seconds.toFixed(Math.max(0, Math.ceil(-Math.log10(precision / 1e9)))))} s`;
  const twoDigits = (/** @type {number} */ number) => String(Math.floor(number % 60)).padStart(2, "0");
  return `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}:${twoDigits(seconds)}`;
}
