// The HTML report's script: a flame graph, a table, source excerpts and a timeline, all drawn from the page's data.
// Names come from profiled programs, so they only ever reach the page as text.
// `npm run lint` checks this file, and the types in its comments.
"use strict";

// ---- The data, as html.cpp writes it

/**
 * @typedef {[name: string, image: string, kind: string]} Frame A function or a process. Its kind names a colour.
 * @typedef {[start: string, end: string, milliseconds: number]} Slot One bar of the timeline.
 * @typedef {[number: number, count: number, text: string]} SourceLine
 * @typedef {{path: string, found: boolean, lines: SourceLine[]}} Excerpt
 */

/**
 * All stacks form one call tree. Its nodes are numbered so that a parent comes before its children.
 * @typedef {object} PageData
 * @property {string} host
 * @property {string[]} header
 * @property {string} unit What the counts count.
 * @property {string[]} events
 * @property {string[]} [units] For each event, if some are measured in time or bytes. `unit` is then the sources'.
 * @property {{running?: number, waiting?: number}} [wall] The events that add up to wall time.
 * @property {Slot[]} slots
 * @property {Frame[]} frames
 * @property {number[]} labels For each node, its index in `frames`.
 * @property {number[]} parents For each node, the distance back to its parent.
 * @property {number[]} samples Runs of four numbers: node, event, slot and count.
 * @property {number[]} [baseline] The same for the older profile, in a differential report.
 * @property {number[]} [own] If there are waits: the samples again, with the frame that the table counts them at in
 *   place of the node. For a wait that is the function that asked to wait, and not the innermost one.
 * @property {number[]} [baselineOwn]
 * @property {Record<number, Excerpt[] | undefined>} sources By frame, for the hottest functions.
 */

/**
 * The elements of report.html, by id.
 * @typedef {{flame: HTMLCanvasElement, timeline: HTMLCanvasElement, table: HTMLTableElement,
 *   search: HTMLInputElement, inverted: HTMLInputElement, event: HTMLSelectElement, group: HTMLSelectElement,
 *   reset: HTMLButtonElement} & Record<"all-time" | "data" | "extent" | "header" | "legend" | "matched" | "more" |
 *   "range" | "scroller" | "source" | "status" | "time" | "title", HTMLElement>} PageElements
 */

/**
 * @template {keyof PageElements} Id
 * @param {Id} id
 */
function $(id) {
  return /** @type {PageElements[Id]} */ (document.getElementById(id));
}

/** @type {PageData} */
const data = JSON.parse($("data").textContent);
const isDifferential = data.baseline !== undefined;

/** The call tree's root, which has no frame. As a child or a sibling, it means that there is none. */
const ROOT_NODE = 0;
const NO_FRAME = -1;
const nodeCount = data.parents.length;
const parents = Uint32Array.from(data.parents, (distance, node) => node - distance);
const firstChild = new Uint32Array(nodeCount);
const nextSibling = new Uint32Array(nodeCount);
for (let node = nodeCount - 1; node > ROOT_NODE; node--) {
  nextSibling[node] = firstChild[parents[node]];
  firstChild[parents[node]] = node;
}

/** @param {number} frame */
const nameOf = (frame) => data.frames[frame][0];
/** @param {number} frame */
const imageOf = (frame) => data.frames[frame][1];
/** @param {number} frame */
const kindOf = (frame) => data.frames[frame][2];

/** @typedef {{name: string, events: number[], unit: string, isWall?: boolean}} Choice An entry of the menu of events. */

/** @type {Choice[]} */
const choices = data.events.map((name, event) => ({name, events: [event], unit: data.units?.[event] ?? data.unit}));
if (data.wall) choices.unshift({name: "wall", events: Object.values(data.wall), unit: "ns", isWall: true});

// ---- What the reader has chosen, and what follows from it

const view = {
  choice: choices[0],
  firstSlot: 0,
  lastSlot: Infinity,
  /** @type {boolean[] | null} For each frame, whether it matches the search; null without a search. */
  matches: null,
  sortColumn: 0,
  ascending: false,
};

// recount() sets all of these.
/** @type {NodeCounts} */
let counts;
/** @type {NodeCounts} All zero, unless the report is differential. */
let baselineCounts;
/** @type {NodeCounts} The part of `counts` that is waiting time, while wall is chosen. */
let waitingCounts;
/** @type {TableRow[]} */
let functions = [];
/** @type {TableRow[]} */
let images = [];
/** @type {Box} */
let root;
/** @type {Box} The box that fills the flame graph's width. */
let zoomed;
/** @type {PlacedBox[]} */
let boxes = [];

// ---- Writing and drawing

/**
 * @param {HTMLElement} parent
 * @param {keyof HTMLElementTagNameMap} tag
 */
function appendElement(parent, tag, text = "", className = "") {
  const child = document.createElement(tag);
  child.textContent = text;
  child.className = className;
  return parent.appendChild(child);
}

/**
 * A bare number, unless it is a measured time.
 * @param {number} count
 */
function figure(count, unit = view.choice.unit) {
  if (!data.units || unit !== "ns" || count === 0) return String(count);
  const milliseconds = count / 1e6;
  if (milliseconds >= 10000) return `${(milliseconds / 1000).toFixed(2)} s`;
  return `${milliseconds.toFixed(milliseconds >= 10 ? 1 : 3)} ms`;
}

/** @param {number} count */
function figureWithUnit(count) {
  const text = figure(count);
  return text === String(count) ? `${text} ${view.choice.unit}` : text;
}

/** @param {number} count */
const shareOfAll = (count) => percent(count, counts.total[ROOT_NODE]);

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  const share = whole === 0 ? 0 : 100 * part / whole;
  return `${share.toFixed(2)}%`;
}

/** @param {string} name A variable of report.css, whose value follows the light or dark theme. */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears the canvas, and gives a context that draws in CSS pixels at the screen's full resolution.
 * @param {HTMLCanvasElement} canvas
 */
function startDrawing(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

// ---- Counting

/**
 * @typedef {object} NodeCounts For each node of the call tree:
 * @property {Float64Array} self the samples whose stacks end there;
 * @property {Float64Array} total those, and all below it.
 */

/**
 * Visits the samples of some events.
 * @param {number[]} samples
 * @param {(node: number, slot: number, count: number) => void} visit
 */
function forEachSample(samples, visit, events = view.choice.events) {
  const numbersPerSample = 4;
  for (let start = 0; start < samples.length; start += numbersPerSample) {
    const node = samples[start];
    const event = samples[start + 1];
    const slot = samples[start + 2];
    const count = samples[start + 3];
    if (events.includes(event)) visit(node, slot, count);
  }
}

/** @param {number} slot */
const isChosenSlot = (slot) => slot >= view.firstSlot && slot <= view.lastSlot;

/**
 * @param {number[]} samples
 * @returns {NodeCounts}
 */
function countByNode(samples, events = view.choice.events) {
  const self = new Float64Array(nodeCount);
  forEachSample(samples, (node, slot, count) => {
    if (isChosenSlot(slot)) self[node] += count;
  }, events);
  const total = self.slice();
  for (let node = nodeCount - 1; node > ROOT_NODE; node--) total[parents[node]] += total[node];
  return {self, total};
}

/**
 * Visits all nodes but the root, depth first. It does not recurse, since a stack can be deeper than the browser's.
 * @param {(node: number) => void} enter
 * @param {(node: number) => void} leave
 */
function walkCallTree(enter, leave) {
  let node = firstChild[ROOT_NODE];
  while (node !== ROOT_NODE) {
    enter(node);
    if (firstChild[node] !== ROOT_NODE) {
      node = firstChild[node];
      continue;
    }
    while (node !== ROOT_NODE && nextSibling[node] === ROOT_NODE) {
      leave(node);
      node = parents[node];
    }
    if (node !== ROOT_NODE) {
      leave(node);
      node = nextSibling[node];
    }
  }
}

/**
 * @typedef {object} TableRow
 * @property {number} id The first of the frames that the row stands for.
 * @property {number} self
 * @property {number} total
 * @property {number} baselineSelf
 * @property {number} timesOnStack While the tree is walked, how many of the current stack's frames are this row's.
 */

/**
 * Sums the frames that have the same key into one row. Recursion counts once in a total.
 * @param {(frame: number) => string | number} keyOf
 */
function summarise(keyOf) {
  /** @type {Map<string | number, TableRow>} */
  const rowByKey = new Map();
  const rowOfFrame = data.frames.map((_, id) => {
    const row = rowByKey.get(keyOf(id)) ?? {id, self: 0, total: 0, baselineSelf: 0, timesOnStack: 0};
    rowByKey.set(keyOf(id), row);
    return row;
  });
  walkCallTree((node) => {
    const row = rowOfFrame[data.labels[node]];
    if (!data.own) {
      row.self += counts.self[node];
      row.baselineSelf += baselineCounts.self[node];
    }
    if (row.timesOnStack === 0) row.total += counts.total[node];
    row.timesOnStack++;
  }, (node) => {
    rowOfFrame[data.labels[node]].timesOnStack--;
  });
  forEachSample(data.own ?? [], (frame, slot, count) => {
    if (isChosenSlot(slot)) rowOfFrame[frame].self += count;
  });
  forEachSample(data.baselineOwn ?? [], (frame, slot, count) => {
    if (isChosenSlot(slot)) rowOfFrame[frame].baselineSelf += count;
  });
  return [...rowByKey.values()].filter((row) => {
    const isSampled = row.total > 0 || row.baselineSelf > 0;
    return isSampled && kindOf(row.id) !== "process";
  });
}

/**
 * By how many percentage points a share has grown since the baseline.
 * @param {number} count
 * @param {number} baselineCount
 */
function changeInPoints(count, baselineCount) {
  const share = count / Math.max(counts.total[ROOT_NODE], 1);
  const baselineShare = baselineCount / Math.max(baselineCounts.total[ROOT_NODE], 1);
  return 100 * (share - baselineShare);
}

// ---- The flame graph

/**
 * @typedef {object} Box
 * @property {number} label Its frame; NO_FRAME for the root.
 * @property {number} count
 * @property {number} baselineCount
 * @property {number} waiting The part of the count that is waiting time.
 * @property {Box | null} parent
 * @property {number} [node] In the plain graph, its node of the call tree.
 * @property {number[]} [walks] In the inverted graph, two nodes for each stack through it: the next caller, and the leaf.
 * @property {Box[]} [children] Worked out only once the box is wide enough to be drawn.
 */

/** @typedef {{box: Box, depth: number, x: number, width: number}} PlacedBox */

// Sizes, in CSS pixels.
const ROW = 18;
const BOX_GAP = 1;
const NARROWEST_BOX = 0.7;
const TEXT_MARGIN = 3;
const TEXT_BASELINE = 13;
const CHARACTER_WIDTH = 6.6;

const FEWEST_CHARACTERS = 3;
/** A change of this many percentage points gets the full colour. */
const FULL_COLOUR_POINTS = 20;
const COLOUR_NAMES = ["user", "kernel", "module", "jit", "other", "process", "match", "more", "less", "running", "waiting", "text"];

/** @param {number} node */
function totalsOf(node) {
  return {count: counts.total[node], baselineCount: baselineCounts.total[node], waiting: waitingCounts.total[node]};
}

/** @returns {Box} */
function makeRootBox() {
  const box = {label: NO_FRAME, ...totalsOf(ROOT_NODE), parent: null};
  if (!$("inverted").checked) return {...box, node: ROOT_NODE};
  const walks = [];
  for (let node = ROOT_NODE; node < nodeCount; node++) {
    const isLeaf = counts.self[node] > 0 || baselineCounts.self[node] > 0;
    if (isLeaf) walks.push(node, node);
  }
  return {...box, walks};
}

/**
 * @param {Box} parent
 * @param {number} parentNode
 */
function calleeBoxes(parent, parentNode) {
  /** @type {Box[]} */
  const callees = [];
  for (let node = firstChild[parentNode]; node !== ROOT_NODE; node = nextSibling[node])
    callees.push({label: data.labels[node], ...totalsOf(node), parent, node});
  return callees;
}

/**
 * Takes each stack one frame further from its leaf, and groups the stacks by that frame.
 * @param {Box} parent
 * @param {number[]} walks
 */
function callerBoxes(parent, walks) {
  /** @type {Map<number, Box & {walks: number[]}>} */
  const callerByFrame = new Map();
  for (let pair = 0; pair < walks.length; pair += 2) {
    const node = walks[pair];
    const leaf = walks[pair + 1];
    if (node === ROOT_NODE) continue;
    const label = data.labels[node];
    let caller = callerByFrame.get(label);
    if (!caller) {
      caller = {label, count: 0, baselineCount: 0, waiting: 0, parent, walks: []};
      callerByFrame.set(label, caller);
    }
    caller.count += counts.self[leaf];
    caller.baselineCount += baselineCounts.self[leaf];
    caller.waiting += waitingCounts.self[leaf];
    caller.walks.push(parents[node], leaf);
  }
  return [...callerByFrame.values()];
}

/** @param {Box} box */
function childrenOf(box) {
  if (!box.children) {
    const children = box.walks ? callerBoxes(box, box.walks) : calleeBoxes(box, box.node ?? ROOT_NODE);
    box.children = children.filter((child) => child.count > 0);
    box.children.sort((left, right) => nameOf(left.label) < nameOf(right.label) ? -1 : 1);
  }
  return box.children;
}

/** Places the zoomed box and its ancestors at full width, and below them all that is wide enough to see. */
function layOutFlame() {
  const fullWidth = $("extent").clientWidth;
  const ancestors = [];
  for (let box = zoomed.parent; box; box = box.parent) ancestors.unshift(box);
  boxes = ancestors.map((box, depth) => ({box, depth, x: 0, width: fullWidth}));

  const pending = [{box: zoomed, depth: ancestors.length, x: 0, width: fullWidth}];
  let deepest = 0;
  for (let placed = pending.pop(); placed; placed = pending.pop()) {
    boxes.push(placed);
    deepest = Math.max(deepest, placed.depth);
    let x = placed.x;
    for (const box of childrenOf(placed.box)) {
      const width = fullWidth * box.count / zoomed.count;
      if (width >= NARROWEST_BOX) pending.push({box, depth: placed.depth + 1, x, width});
      x += width;
    }
  }

  // The extent has the whole graph's height, for the scroll bar. The canvas covers only the part in view.
  $("extent").style.height = `${(deepest + 1) * ROW}px`;
  $("flame").style.height = `${$("scroller").clientHeight}px`;
  $("reset").disabled = zoomed === root;
  drawFlame();
}

/**
 * @param {Box} box
 * @returns {Frame}
 */
const frameOf = (box) => box === root ? ["all", "", "process"] : data.frames[box.label];

/**
 * The colours that are painted over each other to fill a box, each with its opacity.
 * @param {Box} box
 * @returns {[colourName: string, opacity: number][]}
 */
function coatsOf(box) {
  if (view.matches?.[box.label]) return [["match", 1]];
  const [, , kind] = frameOf(box);
  if (!isDifferential) return view.choice.isWall ? [["running", 1], ["waiting", box.waiting / box.count]] : [[kind, 1]];
  const points = changeInPoints(box.count, box.baselineCount);
  const opacity = Math.min(1, Math.sqrt(Math.abs(points) / FULL_COLOUR_POINTS));
  return [["process", 1], [points > 0 ? "more" : "less", opacity]];
}

function drawFlame() {
  const pen = startDrawing($("flame"));
  const scrolled = $("scroller").scrollTop;
  const height = $("flame").clientHeight;
  const colours = Object.fromEntries(COLOUR_NAMES.map((name) => [name, colour(name)]));
  pen.font = "12px system-ui, sans-serif";
  for (const {box, depth, x, width} of boxes) {
    const y = depth * ROW - scrolled;
    const isInView = y >= -ROW && y <= height;
    if (!isInView) continue;

    for (const [colourName, opacity] of coatsOf(box)) {
      pen.fillStyle = colours[colourName];
      pen.globalAlpha = opacity;
      pen.fillRect(x, y, Math.max(width - BOX_GAP, NARROWEST_BOX), ROW - BOX_GAP);
    }
    pen.globalAlpha = 1;

    const textWidth = width - 2 * TEXT_MARGIN;
    const characters = Math.floor(textWidth / CHARACTER_WIDTH);
    if (characters < FEWEST_CHARACTERS) continue;
    const [name] = frameOf(box);
    const text = name.length > characters ? `${name.slice(0, characters - 1)}\u2026` : name;
    pen.fillStyle = colours.text;
    pen.fillText(text, x + TEXT_MARGIN, y + TEXT_BASELINE, textWidth);
  }
}

/** @param {MouseEvent} mouse */
function boxAt(mouse) {
  const depth = Math.floor((mouse.offsetY + $("scroller").scrollTop) / ROW);
  const isUnderMouse = (/** @type {PlacedBox} */ placed) =>
    placed.depth === depth && mouse.offsetX >= placed.x && mouse.offsetX < placed.x + placed.width;
  return boxes.find(isUnderMouse)?.box;
}

/** @param {Box} box */
function describe(box) {
  const [name, image] = frameOf(box);
  const before = isDifferential ? `, was ${percent(box.baselineCount, baselineCounts.total[ROOT_NODE])}` : "";
  const place = image ? ` in ${image}` : "";
  const waiting = view.choice.isWall ? ` (${percent(box.waiting, box.count)} of it waiting)` : "";
  return `${figureWithUnit(box.count)}${waiting}, ${shareOfAll(box.count)}${before}: ${name}${place}`;
}

// ---- The table

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {boolean} isNumber
 * @property {(row: TableRow) => number | string} sortKey
 * @property {(row: TableRow) => string} text
 */

const MOST_TABLE_ROWS = 200;

const isTableByImage = () => $("group").value === "image";

/**
 * @param {string} title
 * @param {(row: TableRow) => number} valueOf
 * @param {(value: number) => string} format
 * @returns {Column}
 */
function numberColumn(title, valueOf, format) {
  return {title, isNumber: true, sortKey: valueOf, text: (row) => format(valueOf(row))};
}

/**
 * @param {string} title
 * @param {(row: TableRow) => string} text
 * @returns {Column}
 */
function textColumn(title, text) {
  return {title, isNumber: false, sortKey: text, text};
}

/** @param {number} value */
const withSign = (value) => (value > 0 ? "+" : "") + value.toFixed(2);

function tableColumns() {
  const columns = [
    numberColumn("Self", (row) => row.self, figure),
    numberColumn("Self %", (row) => row.self, shareOfAll),
    numberColumn("Total %", (row) => row.total, shareOfAll),
  ];
  if (isDifferential) columns.push(numberColumn("Change", (row) => changeInPoints(row.self, row.baselineSelf), withSign));
  columns.push(textColumn("Image", (row) => imageOf(row.id)));
  if (!isTableByImage()) columns.push(textColumn("Symbol", (row) => nameOf(row.id)));
  return columns;
}

/**
 * A search narrows the functions, and not the images. Rows that tie in the column are ordered by their totals.
 * @param {Column} column
 */
function rowsSortedBy(column) {
  const rows = isTableByImage() ? [...images] : functions.filter((row) => !view.matches || view.matches[row.id]);
  const direction = view.ascending ? 1 : -1;
  return rows.sort((left, right) => {
    if (column.sortKey(left) < column.sortKey(right)) return -direction;
    if (column.sortKey(left) > column.sortKey(right)) return direction;
    return right.total - left.total;
  });
}

/** @param {Column} column */
const classOf = (column) => column.isNumber ? "number" : "";

/** @param {Column[]} columns */
function drawTableHead(columns) {
  const head = /** @type {HTMLTableSectionElement} */ ($("table").tHead).rows[0];
  head.replaceChildren();
  columns.forEach((column, index) => {
    const cell = appendElement(head, "th", column.title, classOf(column));
    const isSortedBy = index === view.sortColumn;
    if (isSortedBy) cell.setAttribute("aria-sort", view.ascending ? "ascending" : "descending");
    cell.onclick = () => {
      // A second click reverses the order. The first puts the largest number first, or the first name.
      view.ascending = isSortedBy ? !view.ascending : !column.isNumber;
      view.sortColumn = index;
      drawTable();
    };
  });
}

/** @param {string} image */
function listFunctionsOf(image) {
  $("group").value = "symbol";
  $("search").value = image;
  search();
}

function drawTable() {
  const columns = tableColumns();
  drawTableHead(columns);
  // The table by image has no column of symbols, which may be the one that was sorted by.
  const rows = rowsSortedBy(columns[view.sortColumn] ?? columns[0]);
  const body = $("table").tBodies[0];
  body.replaceChildren();
  for (const row of rows.slice(0, MOST_TABLE_ROWS)) {
    const line = appendElement(body, "tr");
    for (const column of columns) appendElement(line, "td", column.text(row), classOf(column));
    line.onclick = isTableByImage() ? () => listFunctionsOf(imageOf(row.id)) : () => showSource(row.id);
  }
  const hiddenRows = rows.length - MOST_TABLE_ROWS;
  $("more").textContent = hiddenRows > 0 ? `${hiddenRows} more; search or sort to see them.` : "";
}

// ---- The source

/**
 * @param {HTMLElement} pane
 * @param {Excerpt} excerpt
 */
function appendExcerpt(pane, excerpt) {
  let title = excerpt.path;
  if (!excerpt.found) title += " was not found; give --search-dirs";
  if (data.wall) title += " (running and waiting)";
  if (hasTimeline) title += " (samples of all of the time)";
  appendElement(pane, "p", title, "dim");

  const table = appendElement(pane, "table");
  let previousNumber = null;
  for (const [number, count, text] of excerpt.lines) {
    const line = appendElement(table, "tr");
    line.classList.toggle("hot", count > 0);
    line.classList.toggle("gap", previousNumber !== null && number !== previousNumber + 1);
    appendElement(line, "td", count > 0 ? figure(count, data.unit) : "", "number");
    appendElement(line, "td", String(number), "number dim");
    appendElement(line, "td", text);
    previousNumber = number;
  }
}

/** @param {number} frame */
function showSource(frame) {
  const pane = $("source");
  pane.replaceChildren();
  appendElement(pane, "h2", nameOf(frame));
  const excerpts = data.sources[frame];
  if (!excerpts) {
    const reason = "No source: it has no line data, or is not among the 100 hottest functions. See opreport --explain.";
    appendElement(pane, "p", reason, "dim");
    return;
  }
  for (const excerpt of excerpts) appendExcerpt(pane, excerpt);
}

// ---- The search

/**
 * The samples that have a matching frame anywhere in their stacks.
 * @param {boolean[]} matches
 */
function countMatchingSamples(matches) {
  const hasMatchOnStack = new Uint8Array(nodeCount);
  let count = 0;
  for (let node = ROOT_NODE + 1; node < nodeCount; node++) {
    if (hasMatchOnStack[parents[node]] || matches[data.labels[node]]) {
      hasMatchOnStack[node] = 1;
      count += counts.self[node];
    }
  }
  return count;
}

/** Marks the frames whose name contains the search box's text, or whose image is that text. Case is ignored. */
function search() {
  const text = $("search").value.toLowerCase();
  if (text === "") {
    view.matches = null;
    $("matched").textContent = "";
  } else {
    view.matches = data.frames.map(([name, image]) => name.toLowerCase().includes(text) || image.toLowerCase() === text);
    $("matched").textContent = `${shareOfAll(countMatchingSamples(view.matches))} match`;
  }
  drawFlame();
  drawTable();
}

// ---- The timeline

const hasTimeline = data.slots.length > 1;
const finalSlot = data.slots.length - 1;

/** Each slot's count for a millisecond, since slots differ in length. */
function ratesBySlot() {
  const rates = data.slots.map(() => 0);
  forEachSample(data.samples, (node, slot, count) => {
    const [, , milliseconds] = data.slots[slot];
    rates[slot] += count / Math.max(1, milliseconds);
  });
  return rates;
}

function drawTimeline() {
  $("time").hidden = !hasTimeline;
  if (!hasTimeline) return;
  const rates = ratesBySlot();
  const highestRate = Math.max(...rates) || 1;
  const canvas = $("timeline");
  const pen = startDrawing(canvas);
  const slotWidth = canvas.clientWidth / rates.length;
  rates.forEach((rate, slot) => {
    const barHeight = canvas.clientHeight * rate / highestRate;
    pen.fillStyle = colour(isChosenSlot(slot) ? "kernel" : "process");
    pen.fillRect(slot * slotWidth, canvas.clientHeight, Math.max(slotWidth - BOX_GAP, 1), -barHeight);
  });
  const [start] = data.slots[view.firstSlot];
  const [, end] = data.slots[Math.min(view.lastSlot, finalSlot)];
  $("range").textContent = `${start} to ${end}. Drag to choose a range.`;
  $("all-time").hidden = view.lastSlot === Infinity;
}

/** @param {PointerEvent} pointer */
function slotAt(pointer) {
  const slot = Math.floor(pointer.offsetX / $("timeline").clientWidth * data.slots.length);
  return Math.max(0, Math.min(finalSlot, slot));
}

/**
 * The timeline follows the drag; all else is counted again at its end.
 * @param {PointerEvent} press
 */
function startChoosingRange(press) {
  const canvas = $("timeline");
  const extendRange = (/** @type {PointerEvent} */ pointer) => {
    view.firstSlot = Math.min(slotAt(press), slotAt(pointer));
    view.lastSlot = Math.max(slotAt(press), slotAt(pointer));
    drawTimeline();
  };
  // An event that a script made has no pointer to capture.
  if (press.isTrusted) canvas.setPointerCapture(press.pointerId);
  canvas.onpointermove = extendRange;
  canvas.onpointerup = (release) => {
    canvas.onpointermove = null;
    canvas.onpointerup = null;
    extendRange(release);
    recount();
  };
}

// ---- Starting

/** Counts the chosen event and range of time, and draws everything anew, without zoom. */
function recount() {
  counts = countByNode(data.samples);
  baselineCounts = countByNode(data.baseline ?? []);
  const waitingEvent = view.choice.isWall ? data.wall?.waiting : undefined;
  waitingCounts = countByNode(data.samples, waitingEvent === undefined ? [] : [waitingEvent]);
  functions = summarise((frame) => frame);
  images = summarise(imageOf);
  root = makeRootBox();
  zoomed = root;
  $("status").textContent = `${describe(root)}. Click a box to zoom.`;
  writeLegend();
  drawTimeline();
  layOutFlame();
  search();
}

function meaningsOfColours() {
  if (isDifferential) return {more: "larger share", less: "smaller share"};
  if (view.choice.isWall) return {running: "running", waiting: "waiting"};
  return {user: "user", kernel: "kernel", module: "module", jit: "JIT and BPF"};
}

function writeLegend() {
  $("legend").replaceChildren();
  for (const [colourName, meaning] of Object.entries(meaningsOfColours()))
    appendElement($("legend"), "span", meaning).style.background = `var(--${colourName})`;
}

function writeHeadings() {
  const title = isDifferential ? "Differential profile" : "Profile";
  $("title").textContent = data.host ? `${title} of ${data.host}` : title;
  $("header").textContent = data.header.join("\n");

  for (const {name} of choices) appendElement($("event"), "option", name);
  $("event").hidden = choices.length < 2;
}

function connectControls() {
  $("event").onchange = () => {
    view.choice = choices[$("event").selectedIndex];
    recount();
  };
  $("timeline").onpointerdown = startChoosingRange;
  $("all-time").onclick = () => {
    view.firstSlot = 0;
    view.lastSlot = Infinity;
    recount();
  };
  $("inverted").onchange = recount;
  $("group").onchange = drawTable;
  $("search").oninput = search;
  $("reset").onclick = () => {
    zoomed = root;
    layOutFlame();
  };
  $("scroller").onscroll = drawFlame;
  $("flame").onmousemove = (mouse) => {
    const box = boxAt(mouse);
    $("status").textContent = box ? describe(box) : "";
  };
  $("flame").onclick = (mouse) => {
    zoomed = boxAt(mouse) ?? zoomed;
    if (zoomed !== root) showSource(zoomed.label);
    layOutFlame();
  };
  const redraw = () => {
    drawTimeline();
    layOutFlame();
  };
  window.onresize = redraw;
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
}

function showHottestFunction() {
  if (functions.length === 0) return;
  const hottest = functions.reduce((best, row) => row.self > best.self ? row : best);
  showSource(hottest.id);
}

writeHeadings();
connectControls();
recount();
showHottestFunction();
