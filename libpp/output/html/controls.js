// The bar that chooses samples and searches. Each control is set from the state, and keeps none of its own.
import {data, isComparison} from "./data.js";
import {button, byId, choiceButtons, make, refill} from "./dom.js";
import {percentOf, percentText} from "./figures.js";
import {contextFactors, contexts, contextWeights, eventChoices, labelIn, labelKeys} from "./samples.js";
import {matchedCost} from "./search.js";
import {change} from "./state.js";
import {rangeText} from "./timeline.js";
import {FOLDINGS} from "./tree.js";
import {unitsOf} from "./view.js";

/** @typedef {import("./view.js").View} View */

const MOST_LABEL_VALUES = 1000;
const UNIT_TITLES = {ns: "Time", bytes: "Bytes", events: "Events", samples: "Samples"};

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * @param {string} name
 * @param {string[][]} options each a value and its title
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
function menu(name, options, chosen, choose) {
  const made = make("select", {"aria-label": name, "title": name, "data-key": name, "autocomplete": "off"},
    ...options.map(([value, title]) => make("option", {value}, title)));
  made.value = chosen;
  made.onchange = () => choose(made.value);
  return made;
}

/**
 * Each value has its share of what the other filters leave.
 * @param {View} view
 * @param {string} key
 */
function labelMenu({choice, filters, range}, key) {
  const others = filters.filter(([other]) => other !== key);
  const chosen = filters.find(([other]) => other === key)?.[1] ?? "";
  const sums = new Map(chosen ? [[chosen, 0]] : []);
  let all = 0;
  contextFactors(choice, others, range).forEach((factor, context) => {
    if (factor === 0) return;
    const value = labelIn(data.labels[contexts.labels[context]], key);
    sums.set(value, (sums.get(value) ?? 0) + factor * contextWeights[context]);
    all += factor * contextWeights[context];
  });
  const options = [...sums]
    .sort((left, right) => right[1] - left[1])
    .filter(([value], rank) => rank < MOST_LABEL_VALUES || value === chosen)
    .map(([value, sum]) => [value, `${key}: ${value} (${percentText(percentOf(sum, all))})`]);
  const choose = (/** @type {string} */ value) =>
    change({labels: String(new URLSearchParams(value ? [...others, [key, value]] : others))});
  const made = menu(`Label ${key}`, [["", `${key}: all`], ...options], chosen, choose);
  made.className = chosen ? "label active" : "label";
  return made;
}

/**
 * A filter that is on, and that a click takes off.
 * @param {string} text
 * @param {Partial<import("./state.js").State>} without
 */
const chip = (text, without) => button(Object.keys(without)[0], `${text} \u00d7`, () => change(without), {class: "active", title: "Remove this filter"});

/** @param {View} view */
function comparisonControls({state, onlySignificant}) {
  const toggle = () => change({significant: onlySignificant ? "no" : "yes"});
  return [
    choiceButtons("Compare", {cost: "Cost", shares: "Shares"}, state.compare, (compare) => change({compare})),
    button("significant", "Hide noise", toggle, {"aria-pressed": String(onlySignificant)}),
  ];
}

/** @param {View} view */
export function showControls(view) {
  const {state, choice, write, matches} = view;
  const units = unitsOf(choice);
  const events = eventChoices.map(({name}) => [name, name]);
  refill(byId("filters"), [
    events.length > 1 ? menu("Event", events, choice.name, (event) => change({event, unit: ""})) : "",
    units.length > 1 ? menu("Unit", units.map((unit) => [unit, UNIT_TITLES[unit]]), write.unit, (unit) => change({unit})) : "",
    menu("Frames", Object.entries(FOLDINGS).map(([name, {title}]) => [name, title]), view.folding, (frames) => change({frames})),
    ...isComparison ? comparisonControls(view) : [],
    ...labelKeys.map((key) => labelMenu(view, key)),
    view.range ? chip(rangeText(view.range), {time: ""}) : "",
    view.threshold > 0 ? chip(`at least ${view.threshold}%`, {threshold: "0"}) : "",
  ]);
  const layouts = {both: "Overview", graph: "Graph", functions: "Functions"};
  refill(byId("layouts"), [choiceButtons("Layout", layouts, state.layout, (layout) => change({layout}))]);
  document.body.dataset.layout = state.layout;

  if (searchBox.value !== state.search) searchBox.value = state.search;
  const matchText = matches?.includes(true) ? `Matches: ${write.sentence(matchedCost(view.costs, matches))}` : "No match";
  byId("matched").textContent = matches ? matchText : "";
}

searchBox.addEventListener("input", () => change({search: searchBox.value}, {isGradual: true}));
searchBox.addEventListener("keydown", (key) => {
  if (key.key !== "Escape" || searchBox.value === "") return;
  key.stopPropagation();
  key.preventDefault();
  change({search: ""});
});
