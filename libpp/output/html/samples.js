// The samples, and what they can be chosen by: event, time and labels.
import {data, isComparison} from "./data.js";
import {unpack} from "./packed.js";

/**
 * @typedef {object} EventChoice
 * @property {string} name
 * @property {number} number in `data.events`
 * @property {import("./data.js").RecordedEvent} event
 * @property {number} [isWaiting] for a part of wall, 0 or 1
 *
 * @typedef {[first: number, last: number]} SlotRange
 */

const [node, countedDistance, context, weight] = unpack(data.samples, 4, Float64Array);
export const samples = {
  count: node.length,
  node: Uint32Array.from(node),
  countedNode: Uint32Array.from(node, (leaf, sample) => leaf - countedDistance[sample]),
  context: Uint32Array.from(context),
  weight,
};

const [side, event, slot, isWaiting, labels] = unpack(data.contexts, 5, Uint32Array);
export const contexts = {side, event, slot, isWaiting, labels};

/** @type {EventChoice[]} */
export const eventChoices = data.events
  .map((one, number) => ({name: one.name, number, event: one}))
  .sort((left, right) => left.event.rank - right.event.rank)
  .flatMap((choice) => choice.event.isWall
    ? [choice, {...choice, name: "running", isWaiting: 0}, {...choice, name: "waiting", isWaiting: 1}]
    : [choice]);
eventChoices.forEach((choice, place) => {
  if (eventChoices.findIndex((other) => other.name === choice.name) < place) choice.name += ` (${place + 1})`;
});

/**
 * @param {Record<string, string | undefined>} set
 * @param {string} key
 */
export const labelIn = (set, key) => (Object.hasOwn(set, key) && set[key]) || `[no ${key}]`;

/** Whether the label only tells the two sides of a comparison apart, as a pid does. */
function followsSide(/** @type {string} */ key) {
  const sidesByValue = new Map();
  return isComparison && side.every((own, number) => {
    const value = labelIn(data.labels[labels[number]], key);
    if (!sidesByValue.has(value)) sidesByValue.set(value, own);
    return sidesByValue.get(value) === own;
  });
}

/** The keys of the labels in which samples differ. */
export const labelKeys = [...new Set(data.labels.flatMap(Object.keys))]
  .filter((key) => data.labels.some((set) => labelIn(set, key) !== labelIn(data.labels[0], key)) && !followsSide(key))
  .sort();

/**
 * For each context, what turns a weight into a value, or 0 if it is not chosen.
 * @param {EventChoice} choice
 * @param {[key: string, value: string][]} filters
 * @param {SlotRange | null} range
 */
export function contextFactors(choice, filters, range) {
  const passes = data.labels.map((set) => filters.every(([key, value]) => labelIn(set, key) === value));
  return Float64Array.from(side, (own, number) => {
    const isOfEvent = event[number] === choice.number && isWaiting[number] === (choice.isWaiting ?? isWaiting[number]);
    const isInRange = !range || (slot[number] >= range[0] && slot[number] <= range[1]);
    return isOfEvent && isInRange && passes[labels[number]] ? choice.event.step[own] * data.sides[own].scale : 0;
  });
}

/** Each context's weight, with all its samples. */
export const contextWeights = new Float64Array(side.length);
for (let sample = 0; sample < samples.count; sample++) contextWeights[samples.context[sample]] += weight[sample];
