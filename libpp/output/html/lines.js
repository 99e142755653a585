// What each line of a function costs.
import {mainCallees} from "./calls.js";
import {frames} from "./code.js";
import {selvesBy, totalsBy} from "./costs.js";

/**
 * @typedef {object} Line
 * @property {number} file -1 for code without debug data
 * @property {number} number 0 for code to which the compiler gave no line
 * @property {number} total
 * @property {number} self
 * @property {import("./code.js").Func | undefined} callee the one that costs most
 */

// An interrupt is a callee of whichever line it meets.
const LEAST_CALLEE_SHARE = 0.1;

/**
 * The lines that have a cost, by file and number.
 * @param {import("./costs.js").NodeCosts} costs
 * @param {import("./code.js").Func} subject
 * @param {number} side
 * @returns {Line[]}
 */
export function linesOf(costs, subject, side) {
  /** @type {Map<string, number>} */
  const keys = new Map();
  /** @type {{file: number, number: number}[]} */
  const places = [];
  const lineOfFrame = Int32Array.from(frames.func, (id, frame) => {
    if (id !== subject.id) return -1;
    const place = {file: frames.file[frame], number: frames.line[frame]};
    const name = `${place.file}:${place.number}`;
    if (!keys.has(name)) keys.set(name, places.push(place) - 1);
    return keys.get(name) ?? -1;
  });

  const keyOf = (/** @type {number} */ node) => lineOfFrame[costs.tree.frame[node]];
  const totals = totalsBy(costs, places.length, keyOf)[side];
  const selves = selvesBy(costs, places.length, keyOf)[side];
  const callees = mainCallees(costs, subject, lineOfFrame);
  const notableCallee = (/** @type {number} */ key) => {
    const callee = callees.get(key);
    return callee && callee.size >= LEAST_CALLEE_SHARE * totals[key] ? callee.func : undefined;
  };
  return places
    .map((place, key) => ({...place, total: totals[key], self: selves[key], callee: notableCallee(key)}))
    .filter((line) => line.total > 0)
    .sort((left, right) => left.file - right.file || left.number - right.number);
}
