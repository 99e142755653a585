// The tree of all stacks, whole or with some kinds of frames folded into their callers.
import {frames, functions} from "./code.js";
import {data} from "./data.js";
import {memo} from "./memo.js";
import {unpack} from "./packed.js";

/**
 * Nodes are in depth-first order, so a node's subtree is the run from it up to `end[node]`. Siblings may be of
 * one function. Node 0 is the root.
 * @typedef {object} Tree
 * @property {number} size
 * @property {Uint32Array} parent
 * @property {Uint32Array} end
 * @property {Uint32Array} frame
 * @property {Uint32Array} func
 * @property {Uint32Array} usersNode the innermost node of the user's code, from this one up; or 0
 * @property {Uint32Array | null} nodeOf for each recorded node, the one that stands for it; null if they are the same
 */

/**
 * @param {Uint32Array} parent
 * @param {Uint32Array} frame
 * @param {Uint32Array | null} nodeOf
 * @returns {Tree}
 */
function makeTree(parent, frame, nodeOf) {
  const size = parent.length;
  const [end, func, usersNode] = [0, 1, 2].map(() => new Uint32Array(size));
  const isUsers = Uint8Array.from(functions, (one) => Number(one.isUsers));
  for (let node = 0; node < size; node++) {
    end[node] = node + 1;
    func[node] = frames.func[frame[node]];
    usersNode[node] = isUsers[func[node]] ? node : usersNode[parent[node]];
  }
  for (let node = size - 1; node > 0; node--) end[parent[node]] = Math.max(end[parent[node]], end[node]);
  return {size, parent, end, frame, func, usersNode, nodeOf};
}

function readTree() {
  const [parent, frame] = unpack(data.nodes, 2, Uint32Array);
  for (let node = 0; node < parent.length; node++) parent[node] = node - parent[node];
  return makeTree(parent, frame, null);
}

const recorded = readTree();

/** @param {(node: number) => boolean} keeps */
function foldedTree(keeps) {
  const [nodeOf, parent, frame] = [0, 1, 2].map(() => new Uint32Array(recorded.size));
  let size = 1;
  for (let node = 1; node < recorded.size; node++) {
    nodeOf[node] = nodeOf[recorded.parent[node]];
    if (!keeps(node)) continue;
    parent[size] = nodeOf[node];
    frame[size] = recorded.frame[node];
    nodeOf[node] = size++;
  }
  return makeTree(parent.slice(0, size), frame.slice(0, size), nodeOf);
}

/**
 * Whether the node is the user's code, is called by that, or is in a stack that has none so far.
 * @param {number} node
 */
function isNearUsersCode(node) {
  const usersNode = recorded.usersNode[node];
  return usersNode === 0 || usersNode === node || usersNode === recorded.parent[node];
}

/** @type {Record<string, {title: string, keeps?: (node: number) => boolean}>} */
export const FOLDINGS = {
  all: {title: "All frames"},
  own: {title: "Fold libraries", keeps: isNearUsersCode},
  compiled: {title: "Fold inlined", keeps: (node) => !frames.isInlined[recorded.frame[node]]},
};

export const treeFor = memo((/** @type {string} */ folding) => {
  const {keeps} = FOLDINGS[folding];
  return keeps ? foldedTree(keeps) : recorded;
});
