// Paints the timeline to scale: time runs along it, and the height is the cost in a second.
import {data} from "./data.js";
import {colour, startDrawing} from "./dom.js";
import {clockText} from "./figures.js";

/** @typedef {import("./bands.js").Band} Band */

const AXIS_HEIGHT = 15;
const NARROWEST_TICK = 80;
const SECOND = 1e9;

export const duration = Math.max(1, ...data.slots.map(([, end]) => end));

/** @param {number} slot */
export const secondsIn = (slot) => Math.max(1, data.slots[slot][1] - data.slots[slot][0]) / SECOND;

/**
 * @param {Band[]} bands
 * @param {number} slot
 */
export const rateIn = (bands, slot) => bands.reduce((sum, {values}) => sum + values[slot], 0) / secondsIn(slot);

/**
 * The rate at the top. A sliver of time has too few samples to tell a rate, so it may not set the scale.
 * @param {Band[]} bands
 */
export function topRate(bands) {
  const lengths = data.slots.map((_, slot) => secondsIn(slot));
  const median = [...lengths].sort((left, right) => left - right)[lengths.length >> 1];
  const rates = lengths.map((length, slot) => rateIn(bands, slot) * Math.min(1, 2 * length / median));
  return Math.max(...rates);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} width
 * @param {number} top
 */
function paintAxis(pen, width, top) {
  const least = duration * NARROWEST_TICK / width;
  const roundSeconds = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 10800, 21600];
  const day = 86400 * SECOND;
  const step = roundSeconds.map((seconds) => seconds * SECOND).find((one) => one >= least) ?? Math.ceil(least / day) * day;
  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = colour("dim");
  for (let time = 0; time < duration; time += step) {
    const x = Math.round(width * time / duration);
    const text = clockText(time, step);
    pen.fillRect(x, top, 1, 5);
    if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, top + AXIS_HEIGHT - 3);
  }
}

/**
 * @param {HTMLElement} canvas
 * @param {Band[]} bands
 * @param {import("./samples.js").SlotRange | null} range
 */
export function paintTimeline(canvas, bands, range) {
  const pen = startDrawing(canvas);
  const width = canvas.clientWidth;
  const height = canvas.clientHeight - AXIS_HEIGHT;
  const xOf = (/** @type {number} */ time) => Math.round(width * time / duration);
  const scale = height / (topRate(bands) || 1);
  const fills = bands.map(({fill}) => colour(fill));
  data.slots.forEach(([start, end], slot) => {
    pen.globalAlpha = !range || (slot >= range[0] && slot <= range[1]) ? 1 : 0.25;
    let y = height;
    bands.forEach(({values}, place) => {
      const top = y - scale * values[slot] / secondsIn(slot);
      pen.fillStyle = fills[place];
      pen.fillRect(Math.min(xOf(start), width - 1), Math.round(top), Math.max(1, xOf(end) - xOf(start)), Math.round(y) - Math.round(top));
      y = top;
    });
  });
  pen.globalAlpha = 1;
  paintAxis(pen, width, height);
  if (!range) return;
  const left = xOf(data.slots[range[0]][0]);
  pen.strokeStyle = colour("accent");
  pen.lineWidth = 2;
  pen.strokeRect(left + 1, 1, Math.max(1, xOf(data.slots[range[1]][1]) - left - 2), height - 1);
}
