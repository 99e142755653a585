// The top of the page: what was profiled, its total, and what the reader must know about it.
import {changeJudge, verdictOf} from "./changes.js";
import {BEFORE, data, hasStacks, isComparison, NOW} from "./data.js";
import {byId, make, refill} from "./dom.js";
import {withSign} from "./figures.js";

/** @param {number} side */
function sideName(side) {
  const terms = data.sides[side].terms.split(/\s+/);
  return terms.length > 3 ? `${terms[0]} \u2026 ${terms.at(-1)}` : terms.join(" ") || "current session";
}

/** @param {number} side */
function scalingOf(side) {
  const runs = data.comparison?.runs[side] ?? 1;
  if (runs > 1) return ` (mean of ${runs})`;
  return data.sides[side].scale === 1 ? "" : " (scaled)";
}

function flatComparisonNote() {
  const flat = data.sides.findIndex((side) => !side.hasStacks);
  const isMixed = !hasStacks && data.sides.some((side) => side.hasStacks);
  return isMixed ? [`${sideName(flat)} has no call stacks, so this comparison is flat; record both sides with -g to compare callers`] : [];
}

function showWarnings() {
  const isAboutStacks = (/** @type {string} */ text) => Number(text.includes("no call stacks"));
  const sorted = [...data.warnings].sort((left, right) => isAboutStacks(right) - isAboutStacks(left));
  const warnings = [...flatComparisonNote(), ...sorted];
  byId("warnings").hidden = warnings.length === 0;
  byId("warning-count").textContent = warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`;
  byId("first-warning").textContent = warnings[0] ?? "";
  byId("warning-list").append(...warnings.map((text) => make("li", {}, text)));
}

/** Writes what never changes. */
export function showHeading() {
  const {program, host, date} = data.sides[NOW];
  document.title = isComparison ? `${program}: ${sideName(BEFORE)} \u2192 ${sideName(NOW)}` : `${program}: profile`;
  byId("title").textContent = program;
  byId("origin").textContent = isComparison ? "" : [host, date].filter(Boolean).join(", ");
  byId("recording").append(...data.sides.map((side, number) => make("p", {},
    make("b", {}, isComparison ? `${number === NOW ? "After" : "Before"}: ${side.program}, ${sideName(number)}\n` : ""),
    side.header.join("\n"))).reverse());
  document.body.classList.toggle("comparison", isComparison);
  document.body.classList.toggle("flat", !hasStacks);
  if (data.comparison) byId("recording").append(make("p", {}, data.comparison.notes.join("\n")));
  const sharedLabels = Object.entries(data.labels[0] ?? {}).filter(([key, value]) => data.labels.every((set) => set[key] === value));
  byId("recording").append(make("p", {}, sharedLabels.map(([key, value]) => `${key}: ${value}`).join("\n")));
  showWarnings();
}

/** @param {import("./view.js").View} view */
export function showTotal({costs: {all}, write, choice}) {
  if (!isComparison) return refill(byId("total"), [make("b", {}, write.spelt(all.now)), ` of ${choice.name}`]);
  const side = (/** @type {number} */ number, /** @type {number} */ value) => {
    const {program, date} = data.sides[number];
    const name = program === data.sides[NOW].program ? sideName(number) : `${program}, ${sideName(number)}`;
    return make("span", {title: date}, make("span", {class: "dim"}, `${name} `), make("b", {}, write.spelt(value)), scalingOf(number));
  };
  const change = changeJudge(choice, all, false)(all);
  const verdict = `${change.text} (${withSign(change.difference, write.spelt)}${change.isReal ? "" : ", within noise"})`;
  refill(byId("total"), [
    side(BEFORE, all.before), " \u2192 ", side(NOW, all.now), " ",
    make("b", {class: `verdict ${verdictOf(change)}`}, verdict), ` of ${choice.name}`,
  ]);
}
