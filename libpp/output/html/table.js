// The table of functions or images.
import {changeCell, nameCell, shareCell} from "./cells.js";
import {functions, imageNameOf} from "./code.js";
import {isComparison} from "./data.js";
import {button, byId, choiceButtons, make, moveThroughRows, refill} from "./dom.js";
import {comparedMeasure, listsImages, MEASURE_HINTS, MEASURE_TITLES, measuresOf, orderOf} from "./rows.js";
import {change} from "./state.js";

/**
 * @typedef {import("./view.js").View} View
 * @typedef {import("./rows.js").Row} Row
 */

const ROWS_AT_A_TIME = 60;
const LOWEST_ROW = 20;

const scroller = byId("table-scroller");
const body = byId("table-body");

/** Adds the next rows. There may be a hundred thousand, so they are made as the reader comes near them. */
let extend = () => {};
/** @type {Row[]} */
let shownRows = [];
/** @type {import("./code.js").Func | undefined} */
let markedBefore;

/** @param {View} view */
function headCells(view) {
  const order = orderOf(view);
  const columns = [["name", listsImages(view) ? "Image" : "Function", ""]];
  if (isComparison) columns.push(["before", "Before", ""], ["after", "After", ""], ["change", "Change", "Grey changes are within noise"]);
  else columns.push(...measuresOf(view).map((measure) => [measure, MEASURE_TITLES[measure], MEASURE_HINTS[measure]]));
  return columns.map(([column, title, hint]) => {
    const isSortedBy = column === order.column;
    const sort = () => change({sort: isSortedBy && !order.isReversed ? `-${column}` : column});
    const cell = make("th", {class: column === "name" ? "" : `number ${column}`, scope: "col"}, button(column, title, sort, {title: hint}));
    if (isSortedBy) cell.setAttribute("aria-sort", order.isReversed === (column === "name") ? "descending" : "ascending");
    return cell;
  });
}

/**
 * @param {View} view
 * @param {Row} row
 * @param {import("./rows.js").Measure[]} measures
 */
function figureCells(view, row, measures) {
  if (!isComparison) return measures.map((measure) => shareCell(view, row[measure].now, measure));
  const cost = row[measures[0]];
  return [
    make("td", {class: "number before"}, view.write.before(cost)),
    make("td", {class: "number after"}, view.write.now(cost)),
    changeCell(view, cost),
  ];
}

/** @param {Row} row */
function imageRow(row) {
  const line = make("tr", {"tabindex": "-1", "data-key": `image ${row.id}`},
    make("td", {class: "function", title: row.name}, make("span", {class: "name"}, make("span", {class: "last"}, row.name))));
  line.onclick = () => change({rows: "functions", search: row.name, function: "", line: ""});
  return line;
}

/** @param {Row} row */
function functionRow(row) {
  const subject = functions[row.id];
  const line = make("tr", {"tabindex": "-1", "data-key": subject.token}, nameCell(subject, subject.isInlined, imageNameOf(subject)));
  line.onclick = () => {
    change({function: subject.token, line: ""});
    byId("details").scrollIntoView({block: "nearest"}); // on a phone, it is below the table
  };
  return line;
}

/**
 * @param {View} view
 * @param {Row[]} rows
 */
function fill(view, rows) {
  const measures = isComparison ? [comparedMeasure(view)] : measuresOf(view);
  const makeRows = (/** @type {number} */ first) => rows.slice(first, first + ROWS_AT_A_TIME).map((row) => {
    const line = listsImages(view) ? imageRow(row) : functionRow(row);
    line.append(...figureCells(view, row, measures));
    return line;
  });
  extend = () => body.append(...makeRows(body.childElementCount));
  const screenful = Math.ceil(Math.max(screen.height, innerHeight) / LOWEST_ROW / ROWS_AT_A_TIME);
  const lines = Array.from({length: screenful}, (_, batch) => makeRows(batch * ROWS_AT_A_TIME)).flat();
  if (lines.length > 0) lines[0].tabIndex = 0;
  refill(body, lines);
  scroller.scrollTop = 0;
  byId("table-empty").hidden = rows.length > 0;
}

/** @param {import("./code.js").Func | undefined} chosen */
function markChosen(chosen) {
  const line = body.querySelector(`[data-key="${chosen?.token}"]`);
  for (const other of body.querySelectorAll("[aria-current]")) other.removeAttribute("aria-current");
  if (!line) return;
  for (const other of body.querySelectorAll("[tabindex='0']")) other.setAttribute("tabindex", "-1");
  line.setAttribute("aria-current", "true");
  line.setAttribute("tabindex", "0");
  const {offsetTop, offsetHeight} = /** @type {HTMLElement} */ (line);
  const lowestScroll = offsetTop + offsetHeight - scroller.clientHeight;
  if (chosen !== markedBefore) scroller.scrollTop = Math.max(lowestScroll, Math.min(scroller.scrollTop, offsetTop - body.offsetTop));
  markedBefore = chosen;
}

/**
 * @param {View} view
 * @param {Row[]} rows the same list as in the last call, if it is to keep its place
 * @param {import("./code.js").Func | undefined} chosen
 */
export function showTable(view, rows, chosen) {
  const measureTitles = Object.fromEntries(measuresOf(view).map((measure) => [measure, MEASURE_TITLES[measure]]));
  refill(byId("table-controls"), [
    choiceButtons("Rows", {functions: "Functions", images: "Images"}, view.state.rows, (value) => change({rows: value})),
    isComparison ? choiceButtons("Measure", measureTitles, comparedMeasure(view), (measure) => change({measure})) : "",
    make("span", {class: "dim end"}, `${rows.length.toLocaleString("en-US")} ${rows.length === 1 ? "row" : "rows"}`),
  ]);
  refill(byId("table-head"), headCells(view));
  if (rows !== shownRows) fill(view, rows);
  shownRows = rows;
  markChosen(chosen);
}

scroller.addEventListener("scroll", () => {
  if (scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight) extend();
});
moveThroughRows(body, (line) => {
  const token = line.dataset.key ?? "";
  if (!token.startsWith("image ")) change({function: token, line: ""}, {isGradual: true});
});
