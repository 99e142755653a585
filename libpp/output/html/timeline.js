// The timeline: its legend, and choosing a range of it with the mouse, a finger or the keys.
import {bandsOf} from "./bands.js";
import {data} from "./data.js";
import {button, byId, choiceButtons, make, refill, swatch} from "./dom.js";
import {clockText, percentOf, percentText} from "./figures.js";
import {change} from "./state.js";
import {duration, paintTimeline, rateIn, secondsIn, topRate} from "./timeline_paint.js";
import {hideTip, showTip} from "./tip.js";

/** @typedef {import("./samples.js").SlotRange} SlotRange */

const canvas = byId("timeline");
const lastSlot = data.slots.length - 1;

/** @type {{view: import("./view.js").View, bands: import("./bands.js").Band[]}} */
let shown;
/** The slot at which a drag started, or -1. */
let dragStart = -1;
/** The end of the range that Shift and an arrow leave in place. */
let anchor = 0;

/** @type {(one: number, other: number) => SlotRange} */
const rangeBetween = (one, other) => [Math.min(one, other), Math.max(one, other)];

/** @param {SlotRange} range */
export function rangeText([first, last]) {
  const precision = duration / 200;
  return `${clockText(data.slots[first][0], precision)} to ${clockText(data.slots[last][1], precision)}`;
}

/** @param {number} rate in a second */
function rateText(rate) {
  const {choice, write} = shown.view;
  if (choice.event.unit !== "ns") return `${write.spelt(rate)}/s`;
  return `${(rate / 1e9).toFixed(rate < 1e8 ? 3 : 1)} ${choice.event.isWall || choice.name === "off-cpu" ? "threads" : "CPUs"}`;
}

/** @param {import("./bands.js").Band} band */
function legendEntry({title, fill, func}) {
  if (!func) return make("span", {}, swatch(fill), title);
  const entry = button(func.token, title, () => change({function: func.token, line: ""}), {class: "link", title: func.wholeName});
  entry.prepend(swatch(fill));
  return entry;
}

/** @param {import("./view.js").View} view */
export function showTimeline(view) {
  byId("time").hidden = lastSlot < 1;
  if (lastSlot < 1) return;
  const bands = bandsOf(view.costs.tree, view.choice, view.filters, view.state.bands === "kinds");
  shown = {view, bands};
  refill(byId("time-controls"), [
    choiceButtons("Timeline by", {functions: "By function", kinds: "By kind"}, view.state.bands, (value) => change({bands: value})),
  ]);
  refill(byId("time-legend"), bands.map(legendEntry));
  byId("time-scale").textContent = `peak: ${rateText(topRate(bands))}`;
  byId("time-scale").title = `The timeline starts at ${data.start}. Drag over it to choose a range.`;
  paintTimeline(canvas, bands, view.range);
}

/**
 * The slot under the pointer, or in a gap the nearest one.
 * @param {PointerEvent} pointer
 */
function slotAt(pointer) {
  const time = duration * (pointer.clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth;
  const distances = data.slots.map(([start, end]) => Math.max(start - time, time - end, 0));
  return distances.indexOf(Math.min(...distances));
}

/**
 * @param {PointerEvent} pointer
 * @param {number} slot
 */
function describeSlot(pointer, slot) {
  const rate = rateIn(shown.bands, slot);
  const parts = shown.bands.filter(({values}) => values[slot] > 0).reverse().map(({title, fill, values}) =>
    make("div", {}, swatch(fill), `${percentText(percentOf(values[slot] / secondsIn(slot), rate))} ${title}`));
  showTip(pointer, [make("b", {}, `${rangeText([slot, slot])}: ${rateText(rate)}`), ...parts]);
}

canvas.addEventListener("pointerdown", (pointer) => {
  if (pointer.button !== 0) return;
  dragStart = slotAt(pointer);
  canvas.setPointerCapture(pointer.pointerId);
  hideTip();
});
canvas.addEventListener("pointermove", (pointer) => {
  if (dragStart < 0) describeSlot(pointer, slotAt(pointer));
  else paintTimeline(canvas, shown.bands, rangeBetween(dragStart, slotAt(pointer)));
});
canvas.addEventListener("pointerup", (pointer) => {
  if (dragStart < 0) return;
  const range = rangeBetween(dragStart, slotAt(pointer));
  [anchor] = range;
  dragStart = -1;
  change({time: range[0] === 0 && range[1] === lastSlot ? "" : range.join("-")});
  paintTimeline(canvas, shown.bands, shown.view.range);
});
canvas.addEventListener("pointercancel", () => {
  dragStart = -1;
  paintTimeline(canvas, shown.bands, shown.view.range);
});
canvas.addEventListener("pointerleave", hideTip);

canvas.addEventListener("keydown", (key) => {
  const {range} = shown.view;
  if (key.key === "Escape" && range) {
    key.stopPropagation();
    change({time: ""});
  }
  const step = {ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -lastSlot, End: lastSlot}[key.key];
  if (!step || key.altKey) return;
  key.preventDefault();
  if (!range?.includes(anchor)) anchor = range?.[0] ?? 0;
  const movingEnd = range?.find((slot) => slot !== anchor) ?? anchor;
  const reached = Math.max(0, Math.min(lastSlot, range ? movingEnd + step : step - 1));
  if (!key.shiftKey) anchor = reached;
  change({time: rangeBetween(anchor, reached).join("-")}, {isGradual: true});
});
