// The flame graph: scrolling, zooming, the mouse and the keys.
import {boxAtPath, graphOf, layOut, pathTo} from "./boxes.js";
import {imageNameOf, KIND_TITLES} from "./code.js";
import {sizeOf} from "./costs.js";
import {button, byId, choiceButtons, make, refill, startDrawing} from "./dom.js";
import {percentOf, percentText} from "./figures.js";
import {boxPainter, legendOf, ROW_HEIGHT} from "./flame_paint.js";
import {change} from "./state.js";
import {hideTip, showTip} from "./tip.js";

/** @typedef {import("./boxes.js").Box} Box */

const scroller = byId("flame-scroller");
const canvas = byId("flame");

/**
 * What is drawn.
 * @type {{view: import("./view.js").View, zoomed: Box, rows: import("./boxes.js").PlacedBox[][], chosen?: import("./code.js").Func}}
 */
let shown;
/**
 * The box that the keys act on.
 * @type {Box}
 */
let cursor;

/** The canvas covers only the part in view, since a graph may be thousands of rows deep. */
function paint() {
  const marks = {chosen: shown.chosen, cursor: canvas.matches(":focus-visible") ? cursor : undefined, zoomedDepth: shown.zoomed.depth};
  const paintBox = boxPainter(startDrawing(canvas), shown.view, marks);
  const top = scroller.scrollTop;
  const lastRow = Math.min(shown.rows.length - 1, (top + scroller.clientHeight) / ROW_HEIGHT);
  for (let row = Math.max(0, Math.floor(top / ROW_HEIGHT)); row <= lastRow; row++)
    for (const placed of shown.rows[row]) paintBox(placed, row * ROW_HEIGHT - top);
}

/**
 * @param {Box} box
 * @returns {string[]} its name, its cost, and what it is
 */
function describe({func, cost, waiting, isInlined}) {
  const wait = waiting > 0 ? `; ${percentText(percentOf(waiting, cost.now))} of it waiting` : "";
  const facts = func.isHeading ? [] : [imageNameOf(func), KIND_TITLES[func.kind], ...isInlined ? ["inlined"] : []];
  return [func.name, shown.view.write.sentence(cost) + wait, facts.join(", ")];
}

/** The first row worth seeing. Above it, all boxes have nearly the full width, as `_start` has. */
function firstTellingRow() {
  const {rows, zoomed} = shown;
  if (zoomed.parent) return zoomed.depth - 1;
  const isTrunk = (/** @type {number} */ row) => rows[row]?.some(({width}) => width > 0.95 * canvas.clientWidth);
  let row = 0;
  while (isTrunk(row + 1) && !rows[row].some(({box}) => box.func.isUsers && box.func === shown.chosen)) row++;
  return row - 1;
}

function revealWidestMatch() {
  const matched = shown.rows.flatMap((row) => row.filter(({box}) => shown.view.matches?.[box.func.id]));
  if (matched.length === 0) return;
  const y = matched.reduce((widest, placed) => placed.width > widest.width ? placed : widest).box.depth * ROW_HEIGHT;
  const isInView = y >= scroller.scrollTop && y + ROW_HEIGHT <= scroller.scrollTop + scroller.clientHeight;
  if (!isInView) scroller.scrollTop = y - ROW_HEIGHT * Math.floor(scroller.clientHeight / ROW_HEIGHT * 2 / 3);
}

/**
 * @param {import("./view.js").View} view
 * @param {import("./code.js").Func | undefined} chosen
 */
export function showFlame(view, chosen) {
  const graph = graphOf(view.costs, view.state.graph === "up");
  const zoomed = boxAtPath(graph, view.state.zoom);
  refill(byId("flame-controls"), [
    choiceButtons("Graph", {down: "Top down", up: "Bottom up"}, view.state.graph, (value) => change({graph: value, zoom: ""})),
    zoomed.parent ? button("out", "Zoom out (Esc)", () => change({zoom: ""})) : "",
  ]);
  refill(byId("legend"), legendOf(view));

  const rows = sizeOf(zoomed.cost) > 0 ? layOut(graph, zoomed, scroller.clientWidth, (box) => view.passesThreshold(box.cost)) : [];
  const hasMoved = zoomed !== shown?.zoomed;
  const hasNewMatches = view.matches !== shown?.view.matches;
  // After zooming out, the keys go on from where they were.
  const keepsCursor = !zoomed.parent && rows[cursor?.depth]?.some(({box}) => box === cursor);
  shown = {view, zoomed, rows, chosen};
  byId("flame-extent").style.height = `${rows.length * ROW_HEIGHT}px`;
  canvas.style.height = `${scroller.clientHeight}px`;
  if (hasMoved) {
    if (!keepsCursor) cursor = zoomed;
    scroller.scrollTop = firstTellingRow() * ROW_HEIGHT;
    hideTip();
    if (canvas.matches(":focus-visible")) moveCursor(cursor);
  }
  if (hasNewMatches) revealWidestMatch();
  paint();
}

/** @param {MouseEvent} mouse */
function boxUnder(mouse) {
  const row = shown.rows[Math.floor((mouse.offsetY + scroller.scrollTop) / ROW_HEIGHT)];
  return row?.find(({x, width}) => mouse.offsetX >= x && mouse.offsetX < x + width)?.box;
}

/** @param {Box} box */
const zoomTo = (box) => change({zoom: pathTo(box), ...box.func.isHeading ? {} : {function: box.func.token, line: ""}});

/** @param {Box | undefined} box */
function moveCursor(box) {
  if (!box) return;
  cursor = box;
  const y = box.depth * ROW_HEIGHT;
  scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, y), y + ROW_HEIGHT - scroller.clientHeight);
  byId("flame-status").textContent = describe(box).filter(Boolean).join(" \u00b7 ");
  paint();
}

/** @param {number} step */
function neighbour(step) {
  const row = shown.rows[cursor.depth] ?? [];
  return row[row.findIndex(({box}) => box === cursor) + step]?.box;
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  ArrowUp: () => moveCursor(cursor.parent ?? undefined),
  ArrowDown: () => moveCursor(shown.rows[cursor.depth + 1]?.find(({box}) => box.parent === cursor)?.box),
  ArrowLeft: () => moveCursor(neighbour(-1)),
  ArrowRight: () => moveCursor(neighbour(1)),
  Enter: () => zoomTo(cursor),
  " ": () => change({function: cursor.func.token, line: ""}),
};

canvas.addEventListener("keydown", (key) => {
  const act = key.altKey || key.ctrlKey || key.metaKey ? undefined : KEYS[key.key];
  if (act) key.preventDefault();
  act?.();
});
canvas.addEventListener("focus", () => {
  if (canvas.matches(":focus-visible")) moveCursor(cursor);
});
canvas.addEventListener("blur", () => {
  byId("flame-status").textContent = "";
  paint();
});
canvas.addEventListener("click", (mouse) => {
  const box = boxUnder(mouse);
  if (box) zoomTo(box);
});
canvas.addEventListener("pointermove", (pointer) => {
  const box = pointer.pointerType === "touch" ? undefined : boxUnder(pointer);
  canvas.style.cursor = box ? "pointer" : "";
  if (!box) return hideTip();
  const [name, cost, facts] = describe(box);
  showTip(pointer, [make("b", {}, name), make("div", {}, cost), make("div", {class: "dim"}, facts)]);
});
canvas.addEventListener("pointerleave", hideTip);
scroller.addEventListener("scroll", paint);
