// Who calls a function, what it calls, and from which lines.
import {frames, functions} from "./code.js";
import {addCost, costAt, sizeOf, totalsBy} from "./costs.js";

/**
 * @typedef {import("./costs.js").NodeCosts} NodeCosts
 * @typedef {import("./code.js").Func} Func
 *
 * @typedef {object} Call
 * @property {Func} other the caller or the callee
 * @property {import("./costs.js").Cost} cost
 * @property {number} frame the caller's frame with the largest part of that
 * @property {boolean} isInlined
 */

/**
 * Adds up the stacks that pass through some nodes, by a function that each of them has to do with.
 * @param {NodeCosts} costs
 * @param {(node: number) => number} callerOf for a node of a callee, that of its caller; otherwise 0
 * @param {"caller" | "callee"} listed
 * @returns {Call[]}
 */
function callsBy(costs, callerOf, listed) {
  const {tree} = costs;
  /** @type {Map<number, {sizes: Map<number, number>, isInlined: boolean}>} */
  const found = new Map();
  const totals = totalsBy(costs, functions.length, (node) => {
    const caller = callerOf(node);
    if (caller === 0) return -1;
    const id = tree.func[listed === "caller" ? caller : node];
    const call = found.get(id) ?? {sizes: new Map(), isInlined: true};
    found.set(id, call);
    // The new side's lines are the ones to go to, where it has any.
    const {now, before} = costAt(costs.total, node);
    call.sizes.set(tree.frame[caller], (call.sizes.get(tree.frame[caller]) ?? 0) + now + before * 1e-9);
    call.isInlined &&= frames.isInlined[tree.frame[node]] === 1;
    return id;
  });
  return [...found].map(([id, {sizes, isInlined}]) => {
    const [frame] = [...sizes].reduce((best, one) => one[1] > best[1] ? one : best);
    return {other: functions[id], cost: costAt(totals, id), frame, isInlined};
  }).sort((left, right) => sizeOf(right.cost) - sizeOf(left.cost));
}

/**
 * @param {NodeCosts} costs
 * @param {Func} subject
 */
export function callsOf(costs, subject) {
  const {func, parent, usersNode} = costs.tree;
  const isSubject = (/** @type {number} */ node) => func[node] === subject.id;
  const callers = callsBy(costs, (node) => isSubject(node) ? parent[node] : 0, "caller");
  return {
    callers: callers.filter(({other}) => !other.isHeading),
    callees: callsBy(costs, (node) => isSubject(parent[node]) ? parent[node] : 0, "callee"),
    /** For library and kernel code, the user's functions that lead there. */
    origins: subject.isUsers ? [] : callsBy(costs, (node) => isSubject(node) ? usersNode[node] : 0, "caller"),
  };
}

/**
 * For each of a function's lines, the callee that costs most there.
 * @param {NodeCosts} costs
 * @param {Func} subject
 * @param {Int32Array} lineOfFrame
 * @returns {Map<number, {func: Func, size: number}>}
 */
export function mainCallees({tree, total}, subject, lineOfFrame) {
  /** @type {Map<number, import("./costs.js").Cost>} */
  const sums = new Map(); // by line and callee
  for (let node = 1; node < tree.size; node++) {
    const caller = tree.parent[node];
    if (tree.func[caller] !== subject.id) continue;
    const key = lineOfFrame[tree.frame[caller]] * functions.length + tree.func[node];
    const sum = sums.get(key) ?? {now: 0, before: 0};
    addCost(sum, total, node);
    sums.set(key, sum);
  }
  const cheapestFirst = [...sums].filter(([, cost]) => sizeOf(cost) > 0).sort((left, right) => sizeOf(left[1]) - sizeOf(right[1]));
  return new Map(cheapestFirst.map(([key, cost]) =>
    [Math.floor(key / functions.length), {func: functions[key % functions.length], size: sizeOf(cost)}]));
}
