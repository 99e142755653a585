// Adds the chosen samples up, by node and by whatever nodes have in common.
import {functions} from "./code.js";
import {BEFORE, data, NOW} from "./data.js";
import {memo} from "./memo.js";
import {contexts, samples} from "./samples.js";

/**
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {Float64Array[]} Costs for each side, a list of values
 * @typedef {{now: number, before: number}} Cost `before` is 0 unless there is a baseline
 *
 * @typedef {object} NodeCosts
 * @property {Tree} tree
 * @property {Costs} total with all callees
 * @property {Costs} self
 * @property {Float64Array} waiting the part of `total[NOW]` that is waits
 * @property {Float64Array} selfWaiting that of `self[NOW]`
 * @property {Cost} all
 */

/** @param {number} length */
const zeroCosts = (length) => data.sides.map(() => new Float64Array(length));

/**
 * @param {Costs} costs
 * @param {number} key
 * @returns {Cost}
 */
export const costAt = (costs, key) => ({now: costs[NOW][key], before: costs[BEFORE]?.[key] ?? 0});

/**
 * What rows and boxes are sized by. What only one side has must be seen too.
 * @param {Cost} cost
 */
export const sizeOf = (cost) => cost.now + cost.before;

/**
 * @param {Cost} sum
 * @param {Costs} costs
 * @param {number} key
 */
export function addCost(sum, costs, key) {
  sum.now += costs[NOW][key];
  if (costs.length > BEFORE) sum.before += costs[BEFORE][key];
}

/**
 * @param {Tree} tree
 * @param {Float64Array} values
 */
function addToAncestors({size, parent}, values) {
  for (let node = size - 1; node > 0; node--) values[parent[node]] += values[node];
}

/** @type {(tree: Tree, factors: Float64Array) => NodeCosts} */
export const nodeCosts = memo((tree, factors) => {
  const total = zeroCosts(tree.size);
  const self = zeroCosts(tree.size);
  const waiting = new Float64Array(tree.size);
  const selfWaiting = new Float64Array(tree.size);
  const {nodeOf} = tree;
  for (let sample = 0; sample < samples.count; sample++) {
    const context = samples.context[sample];
    const value = samples.weight[sample] * factors[context];
    if (value === 0) continue;
    const side = contexts.side[context];
    const node = nodeOf ? nodeOf[samples.node[sample]] : samples.node[sample];
    const countedNode = nodeOf ? nodeOf[samples.countedNode[sample]] : samples.countedNode[sample];
    total[side][node] += value;
    self[side][countedNode] += value;
    if (contexts.isWaiting[context] && side === NOW) {
      waiting[node] += value;
      selfWaiting[countedNode] += value;
    }
  }
  for (const values of total) addToAncestors(tree, values);
  if (contexts.isWaiting.includes(1)) addToAncestors(tree, waiting);
  return {tree, total, self, waiting, selfWaiting, all: costAt(total, 0)};
});

/**
 * For each key, the cost of the stacks that have a node with it. A stack counts once, however often it recurs.
 * @param {NodeCosts} costs
 * @param {number} keyCount
 * @param {(node: number) => number} keyOf negative for a node that has no key
 */
export function totalsBy({tree, total}, keyCount, keyOf) {
  const sums = zeroCosts(keyCount);
  const coveredUntil = new Uint32Array(keyCount);
  const [now, before] = total;
  for (let node = 1; node < tree.size; node++) {
    if (now[node] === 0 && !before?.[node]) {
      node = tree.end[node] - 1;
      continue;
    }
    const key = keyOf(node);
    if (key < 0 || node < coveredUntil[key]) continue;
    coveredUntil[key] = tree.end[node];
    sums[NOW][key] += now[node];
    if (before) sums[BEFORE][key] += before[node];
  }
  return sums;
}

/**
 * For each key, the own cost of its nodes.
 * @param {NodeCosts} costs
 * @param {number} keyCount
 * @param {(node: number) => number} keyOf negative for a node that has no key
 */
export function selvesBy({self}, keyCount, keyOf) {
  return self.map((values) => {
    const sums = new Float64Array(keyCount);
    for (let node = 0; node < values.length; node++) {
      const key = values[node] === 0 ? -1 : keyOf(node);
      if (key >= 0) sums[key] += values[node];
    }
    return sums;
  });
}

/**
 * The node that answers for another's own cost: the user's code that led there, if there is any.
 * @param {Tree} tree
 * @param {number} node
 */
export const chargedNode = (tree, node) => tree.usersNode[node] || node;

/** @typedef {{total: Costs, self: Costs, charged: Costs}} Measures */

/** @type {(costs: NodeCosts) => Measures} */
export const functionCosts = memo((costs) => {
  const {tree} = costs;
  const self = selvesBy(costs, functions.length, (node) => tree.func[node]);
  const charged = selvesBy(costs, functions.length, (node) => tree.func[chargedNode(tree, node)]);
  // A hot library function is as much of an answer as the user's function that calls it.
  for (const {id, isUsers} of functions)
    for (let side = 0; side < charged.length && !isUsers; side++) charged[side][id] = self[side][id];
  return {total: totalsBy(costs, functions.length, (node) => tree.func[node]), self, charged};
});

/** @type {(costs: NodeCosts) => Measures} */
export const imageCosts = memo((costs) => {
  const imageOf = (/** @type {number} */ node) => functions[costs.tree.func[node]].image;
  const self = selvesBy(costs, data.images.length, imageOf);
  return {total: totalsBy(costs, data.images.length, imageOf), self, charged: self};
});
