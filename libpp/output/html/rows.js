// The rows of the table, in the chosen order.
import {functions} from "./code.js";
import {costAt, functionCosts, imageCosts, sizeOf} from "./costs.js";
import {data, isComparison} from "./data.js";

/**
 * @typedef {import("./view.js").View} View
 * @typedef {"charged" | "self" | "total"} Measure
 * @typedef {{id: number, name: string} & Record<Measure, import("./costs.js").Cost>} Row
 */

export const MEASURE_TITLES = {charged: "Self + libs", self: "Self", total: "Total"};
export const MEASURE_HINTS = {
  charged: "The function's own cost. For your code, also that of the library and kernel code that it calls",
  self: "The function's own cost, without any callee, inlined or not",
  total: "The function's cost with all that it calls",
};

/** @param {View} view */
export const listsImages = (view) => view.state.rows === "images";

/**
 * The measures that differ from each other, the most telling one first.
 * @param {View} view
 * @returns {Measure[]}
 */
export function measuresOf(view) {
  const hasUsersCode = functions.some((one) => one.isUsers);
  return hasUsersCode && !listsImages(view) ? ["charged", "self", "total"] : ["self", "total"];
}

/**
 * The measure that a comparison's table shows.
 * @param {View} view
 */
export const comparedMeasure = (view) => measuresOf(view).find((one) => one === view.state.measure) ?? measuresOf(view)[0];

/**
 * @param {View} view
 * @returns {Record<string, (row: Row) => number>} for each column of numbers, the first being the usual order
 */
function sortKeys(view) {
  if (!isComparison) return Object.fromEntries(measuresOf(view).map((measure) => [measure, (row) => row[measure].now]));
  const measure = comparedMeasure(view);
  const weightOfChange = (/** @type {Row} */ row) => {
    const {difference, isReal} = view.write.judge(row[measure]);
    return isReal ? Math.abs(difference) : -1 / (1 + sizeOf(row[measure])); // noise comes last, by its cost
  };
  return {change: weightOfChange, before: (row) => row[measure].before, after: (row) => row[measure].now};
}

/** @param {View} view */
export function orderOf(view) {
  const columns = [...Object.keys(sortKeys(view)), "name"];
  const isReversed = view.state.sort.startsWith("-");
  const column = columns.find((one) => one === view.state.sort.slice(Number(isReversed))) ?? columns[0];
  return {column, isReversed};
}

/**
 * @param {View} view
 * @param {boolean} ofImages
 * @returns {Row[]}
 */
function unsortedRows(view, ofImages) {
  const {total, self, charged} = (ofImages ? imageCosts : functionCosts)(view.costs);
  const subjects = ofImages
    ? data.images.map(([name], id) => ({id, name})).slice(1)
    : functions.filter((one) => one.isListed && (!view.matches || view.matches[one.id]));
  const measure = comparedMeasure(view);
  return subjects
    .filter(({id}) => total.some((values) => values[id] > 0))
    .map(({id, name}) => ({id, name, total: costAt(total, id), self: costAt(self, id), charged: costAt(charged, id)}))
    .filter((row) => view.passesThreshold(row.total) && (!view.onlySignificant || view.write.judge(row[measure]).isReal));
}

/** @param {View} view */
export function sortedRows(view) {
  const rows = unsortedRows(view, listsImages(view));
  const {column, isReversed} = orderOf(view);
  const direction = isReversed ? -1 : 1;
  if (column === "name") return rows.sort((left, right) => direction * (left.name < right.name ? -1 : 1));
  const keyOf = sortKeys(view)[column];
  return rows
    .map((row) => ({row, key: keyOf(row)}))
    .sort((left, right) => direction * (right.key - left.key || sizeOf(right.row.total) - sizeOf(left.row.total)))
    .map(({row}) => row);
}

/**
 * The function to show while the reader has chosen none: the first row of the table of functions.
 * @param {View} view
 * @param {Row[]} rows the table's
 * @returns {import("./code.js").Func | undefined}
 */
export function leadingFunction(view, rows) {
  const [first] = listsImages(view) ? sortedRows({...view, state: {...view.state, rows: "functions", sort: ""}}) : rows;
  return functions[first?.id];
}
