// Turns the state, whose text anybody may have edited, into what the parts of the page draw.
import {changeJudge} from "./changes.js";
import {nodeCosts} from "./costs.js";
import {data, isComparison, NOW} from "./data.js";
import {amountText, percentOf, percentText, withSign} from "./figures.js";
import {memo} from "./memo.js";
import {contextFactors, eventChoices, labelKeys} from "./samples.js";
import {matchesFor} from "./search.js";
import {FOLDINGS, treeFor} from "./tree.js";

/**
 * @typedef {import("./samples.js").EventChoice} EventChoice
 * @typedef {import("./costs.js").Cost} Cost
 * @typedef {ReturnType<typeof viewOf>} View
 * @typedef {ReturnType<typeof makeWriter>} Writer
 */

/** @type {(text: string) => [key: string, value: string][]} */
const filtersOf = memo((text) => [...new URLSearchParams(text)].filter(([key]) => labelKeys.includes(key)));

/** @type {(text: string) => import("./samples.js").SlotRange | null} */
const rangeOf = memo((text) => {
  const [first, last] = (/^(\d+)-(\d+)$/.exec(text) ?? []).slice(1).map(Number);
  return first <= last && last < data.slots.length ? [first, last] : null;
});

/**
 * The units that an event can be shown in, the usual one first.
 * @param {EventChoice} choice
 * @returns {import("./figures.js").Unit[]}
 */
export function unitsOf({event}) {
  const hasOtherFigure = event.hasSamples && !isComparison && event.step[NOW] > 1;
  if (!hasOtherFigure) return [event.unit];
  return event.unit === "ns" ? ["ns", "samples"] : ["samples", event.unit];
}

/**
 * Writes costs in the chosen unit, and as shares of all that is chosen.
 * @param {EventChoice} choice
 * @param {import("./figures.js").Unit} unit
 * @param {Cost} all
 * @param {boolean} byShares
 */
function makeWriter(choice, unit, all, byShares) {
  const step = unit === "samples" ? choice.event.step[NOW] : 1;
  const countedThing = {ns: "", bytes: "", samples: " samples", events: " events"}[unit];
  const amount = (/** @type {number} */ value) => amountText(value / step, unit);
  const spelt = (/** @type {number} */ value) => amount(value) + countedThing;
  const share = (/** @type {number} */ value) => percentText(percentOf(value, all.now));
  const now = (/** @type {Cost} */ cost) => byShares ? share(cost.now) : spelt(cost.now);
  const before = (/** @type {Cost} */ cost) => byShares ? percentText(percentOf(cost.before, all.before)) : spelt(cost.before);
  const judge = changeJudge(choice, all, byShares);
  const difference = (/** @type {Cost} */ cost) =>
    withSign(judge(cost).difference, byShares ? (points) => `${points.toFixed(1)} points` : spelt);
  /** @param {Cost} cost */
  function sentence(cost) {
    if (!isComparison) return `${share(cost.now)}, ${spelt(cost.now)}`;
    const {text, isReal} = judge(cost);
    return `${before(cost)} \u2192 ${now(cost)} (${text || "none"}${isReal ? "" : ", within noise"})`;
  }
  return {unit, countedThing, amount, spelt, share, now, before, difference, judge, sentence};
}

const writerFor = memo(makeWriter);
const factorsFor = memo(contextFactors);

/** @param {import("./state.js").State} state */
export function viewOf(state) {
  const choice = eventChoices.find(({name}) => name === state.event) ?? eventChoices[0];
  const filters = filtersOf(state.labels);
  const range = rangeOf(state.time);
  const folding = Object.hasOwn(FOLDINGS, state.frames) ? state.frames : "all";
  const costs = nodeCosts(treeFor(folding), factorsFor(choice, filters, range));
  const units = unitsOf(choice);
  const byShares = isComparison && state.compare === "shares";
  const threshold = Number(state.threshold) || 0;
  return {
    state, choice, filters, range, folding, costs, byShares, threshold,
    write: writerFor(choice, units.find((unit) => unit === state.unit) ?? units[0], costs.all, byShares),
    matches: matchesFor(state.search),
    onlySignificant: isComparison && state.significant === "yes",
    /** @param {Cost} cost */
    passesThreshold: (cost) => Math.max(percentOf(cost.now, costs.all.now), percentOf(cost.before, costs.all.before)) >= threshold,
  };
}
