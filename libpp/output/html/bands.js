// What the timeline stacks: the cost in each slot, by function or by kind of code.
import {functions, KIND_TITLES} from "./code.js";
import {chargedNode} from "./costs.js";
import {data} from "./data.js";
import {memo} from "./memo.js";
import {contextFactors, contexts, samples} from "./samples.js";

/**
 * @typedef {import("./tree.js").Tree} Tree
 * @typedef {{title: string, fill: string, func?: import("./code.js").Func, values: Float64Array}} Band
 */

const MOST_FUNCTIONS = 7;
const LEAST_SHARE = 0.005;

/**
 * @param {Tree} tree
 * @param {Float64Array} factors
 * @param {(node: number, context: number, value: number) => void} visit gets the node whose own cost it is
 */
function forEachSample({nodeOf}, factors, visit) {
  for (let sample = 0; sample < samples.count; sample++) {
    const context = samples.context[sample];
    const node = samples.countedNode[sample];
    if (factors[context] > 0) visit(nodeOf ? nodeOf[node] : node, context, samples.weight[sample] * factors[context]);
  }
}

/**
 * @param {string} title
 * @param {string} fill
 * @returns {Band}
 */
const emptyBand = (title, fill) => ({title, fill, values: new Float64Array(data.slots.length)});

/**
 * Library code counts for the user's function that called it, which is what tells a program's phases apart.
 * @param {Tree} tree
 * @param {Float64Array} factors
 */
function bandsByFunction(tree, factors) {
  const sums = new Float64Array(functions.length);
  forEachSample(tree, factors, (node, context, value) => {
    sums[tree.func[chargedNode(tree, node)]] += value;
  });
  const least = LEAST_SHARE * sums.reduce((all, sum) => all + sum, 0);
  const hottest = functions.filter(({id}) => sums[id] > least).sort((left, right) => sums[right.id] - sums[left.id]);
  const bands = new Map(hottest.slice(0, MOST_FUNCTIONS).map((func, rank) => [func.id, {...emptyBand(func.name, `band${rank}`), func}]));
  const rest = emptyBand("others", "other");
  forEachSample(tree, factors, (node, context, value) => {
    (bands.get(tree.func[chargedNode(tree, node)]) ?? rest).values[contexts.slot[context]] += value;
  });
  return [...bands.values(), rest];
}

/**
 * @param {Tree} tree
 * @param {Float64Array} factors
 */
function bandsByKind(tree, factors) {
  const titles = Object.entries({...KIND_TITLES, waiting: "waiting"});
  const bands = Object.fromEntries(titles.map(([kind, title]) => [kind, emptyBand(title, kind)]));
  forEachSample(tree, factors, (node, context, value) => {
    bands[contexts.isWaiting[context] ? "waiting" : functions[tree.func[node]].kind].values[contexts.slot[context]] += value;
  });
  return Object.values(bands);
}

/**
 * The lowest band first. They cover all of the time, whatever range is chosen.
 * @type {(tree: Tree, choice: import("./samples.js").EventChoice, filters: [string, string][], byKind: boolean) => Band[]}
 */
export const bandsOf = memo((tree, choice, filters, byKind) => {
  const bands = (byKind ? bandsByKind : bandsByFunction)(tree, contextFactors(choice, filters, null));
  return bands.filter(({values}) => values.some((value) => value > 0));
});
