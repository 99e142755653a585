// The boxes of the flame graph. A box gets its children only when it is wide enough to be seen.
import {frames, functions, functionsByToken} from "./code.js";
import {addCost, costAt, sizeOf} from "./costs.js";
import {memo} from "./memo.js";

/**
 * @typedef {import("./costs.js").NodeCosts} NodeCosts
 *
 * @typedef {object} Box
 * @property {import("./code.js").Func} func
 * @property {Box | null} parent
 * @property {number} depth
 * @property {import("./costs.js").Cost} cost
 * @property {number} waiting the part of `cost.now` that is waits
 * @property {boolean} isInlined
 * @property {number[]} nodes those that it merges
 * @property {number[]} origins in an inverted graph, where the walk to each of those started
 * @property {Box[]} [children] the largest first
 *
 * @typedef {{root: Box, childrenOf: (box: Box) => Box[]}} Graph
 * @typedef {{box: Box, x: number, width: number}} PlacedBox
 */

const NARROWEST_BOX = 1;

/** Gathers nodes into a box for each function. */
class Siblings {
  /** @type {Map<number, Box>} */
  boxes = new Map();

  /**
   * @param {import("./tree.js").Tree} tree
   * @param {Box} parent
   */
  constructor(tree, parent) {
    this.tree = tree;
    this.parent = parent;
  }

  /** @param {number} node */
  boxWith(node) {
    const id = this.tree.func[node];
    let box = this.boxes.get(id);
    if (!box) {
      const {parent} = this;
      box = {func: functions[id], parent, depth: parent.depth + 1, cost: {now: 0, before: 0}, waiting: 0, isInlined: true, nodes: [], origins: []};
      this.boxes.set(id, box);
    }
    box.nodes.push(node);
    box.isInlined &&= frames.isInlined[this.tree.frame[node]] === 1;
    return box;
  }

  sorted() {
    return [...this.boxes.values()].sort((left, right) => sizeOf(right.cost) - sizeOf(left.cost) || left.func.id - right.func.id);
  }
}

/**
 * @param {NodeCosts} costs
 * @param {Box} box
 */
function calleeBoxes({tree, total, waiting}, box) {
  const siblings = new Siblings(tree, box);
  for (const node of box.nodes) {
    for (let child = node + 1; child < tree.end[node]; child = tree.end[child]) {
      if (sizeOf(costAt(total, child)) === 0) continue;
      const callee = siblings.boxWith(child);
      addCost(callee.cost, total, child);
      callee.waiting += waiting[child];
    }
  }
  return siblings.sorted();
}

/**
 * The first row has the functions by their own cost, as the table has them.
 * @param {NodeCosts} costs
 * @param {Box} box
 */
function callerBoxes({tree, self, selfWaiting}, box) {
  const siblings = new Siblings(tree, box);
  const walk = (/** @type {number} */ origin, /** @type {number} */ node) => {
    const caller = siblings.boxWith(node);
    caller.origins.push(origin);
    addCost(caller.cost, self, origin);
    caller.waiting += selfWaiting[origin];
  };
  if (box.parent) {
    box.nodes.forEach((node, place) => {
      if (tree.parent[node] !== 0) walk(box.origins[place], tree.parent[node]);
    });
  } else {
    const [now, before] = self;
    for (let node = 1; node < tree.size; node++)
      if (now[node] > 0 || before?.[node] > 0) walk(node, node);
  }
  return siblings.sorted();
}

/** @type {(costs: NodeCosts, isInverted: boolean) => Graph} */
export const graphOf = memo((costs, isInverted) => ({
  root: {
    func: functions[costs.tree.func[0]], parent: null, depth: 0,
    cost: costs.all, waiting: costs.waiting[0], isInlined: false, nodes: [0], origins: [],
  },
  childrenOf(box) {
    box.children ??= (isInverted ? callerBoxes : calleeBoxes)(costs, box);
    return box.children;
  },
}));

/**
 * From the root's child down to the box.
 * @param {Box} box
 */
export function pathTo(box) {
  const tokens = [];
  for (let step = box; step.parent; step = step.parent) tokens.push(step.func.token);
  return tokens.reverse().join(".");
}

/**
 * Follows a path as far as the graph has it.
 * @param {Graph} graph
 * @param {string} path
 */
export function boxAtPath({root, childrenOf}, path) {
  let box = root;
  for (const token of path.split(".")) {
    const child = childrenOf(box).find(({func}) => func === functionsByToken.get(token));
    if (!child) break;
    box = child;
  }
  return box;
}

/**
 * The rows of the graph, each from left to right. The zoomed box and its ancestors have the full width.
 * @param {Graph} graph
 * @param {Box} zoomed
 * @param {number} fullWidth
 * @param {(box: Box) => boolean} isShown
 */
export function layOut({childrenOf}, zoomed, fullWidth, isShown) {
  /** @type {PlacedBox[][]} */
  const rows = [];
  for (let box = /** @type {Box | null} */ (zoomed); box; box = box.parent) rows.unshift([{box, x: 0, width: fullWidth}]);
  const scale = fullWidth / sizeOf(zoomed.cost);
  for (;;) {
    const row = [];
    for (let {box: parent, x} of rows[rows.length - 1]) {
      for (const box of childrenOf(parent)) {
        const width = scale * sizeOf(box.cost);
        if (width < NARROWEST_BOX) break;
        if (isShown(box)) row.push({box, x, width});
        x += width;
      }
    }
    if (row.length === 0) return rows;
    rows.push(row);
  }
}
