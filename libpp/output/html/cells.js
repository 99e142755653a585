// The cells that the lists of functions and lines share.
import {verdictOf} from "./changes.js";
import {imageNameOf, KIND_TITLES, splitScope} from "./code.js";
import {isComparison} from "./data.js";
import {make, swatch} from "./dom.js";
import {percentOf} from "./figures.js";

/**
 * @typedef {import("./view.js").View} View
 * @typedef {import("./costs.js").Cost} Cost
 */

/**
 * Where room is short, the remark goes first, then the name's scope, and only then the name itself.
 * @param {import("./code.js").Func} subject
 * @param {boolean} isInlined
 * @param {string} remark
 */
export function nameCell(subject, isInlined, remark) {
  const [scope, last] = splitScope(subject.name);
  const name = make("span", {class: "name"}, make("span", {class: "scope"}, scope), make("span", {class: "last"}, last));
  const label = make("span", {class: isInlined ? "label inlined" : "label"},
    swatch(subject.kind, KIND_TITLES[subject.kind]), name, isInlined ? make("span", {class: "tag"}, "inlined") : "");
  const title = [subject.wholeName, imageNameOf(subject), isInlined ? "inlined" : ""].filter(Boolean).join("\n");
  return make("td", {class: "function", title}, make("div", {}, label, make("span", {class: "remark"}, remark)));
}

/**
 * A share, on a bar of its length, and the amount.
 * @param {View} view
 * @param {number} value
 * @param {string} column
 */
export function shareCell({write, costs}, value, column) {
  if (value === 0) return make("td", {class: `number ${column}`});
  return make("td", {class: `number bar ${column}`, style: `--share: ${percentOf(value, costs.all.now)}%`, title: write.spelt(value)},
    make("span", {class: "share"}, write.share(value)), make("span", {class: "amount"}, write.amount(value)));
}

/**
 * @param {View} view
 * @param {Cost} cost
 */
export function changeCell({write}, cost) {
  const change = write.judge(cost);
  return make("td", {class: `number change ${verdictOf(change)}`, title: write.sentence(cost)},
    make("span", {class: "difference"}, write.difference(cost)), make("span", {class: "relative"}, change.text));
}

/**
 * @param {View} view
 * @param {Cost} cost
 */
export const costCell = (view, cost) => isComparison ? changeCell(view, cost) : shareCell(view, cost.now, "total");
