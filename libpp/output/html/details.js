// The chosen function: its names, its callers and callees, and its source.
import {callsOf} from "./calls.js";
import {costCell, nameCell} from "./cells.js";
import {verdictOf} from "./changes.js";
import {frames, imageNameOf, placeOf} from "./code.js";
import {costAt, functionCosts, sizeOf} from "./costs.js";
import {BEFORE, hasStacks, isComparison, NOW} from "./data.js";
import {button, byId, choiceButtons, make, moveThroughRows, refill, swatch} from "./dom.js";
import {showSource} from "./source.js";
import {change} from "./state.js";

/**
 * @typedef {import("./view.js").View} View
 * @typedef {import("./code.js").Func} Func
 * @typedef {import("./calls.js").Call} Call
 */

const MOST_CALLS = 200;
const MOST_ORIGINS = 3;

/** @param {Call} call */
const goToCaller = ({other, frame}) => change({function: other.token, line: `${frames.file[frame]}:${frames.line[frame]}`});

/** @param {Call} call */
const goToCallee = ({other}) => change({function: other.token, line: ""});

/**
 * @param {View} view
 * @param {"callers" | "callees"} list
 * @param {Call[]} calls
 * @param {string} ifNone
 */
function showCalls(view, list, calls, ifNone) {
  const rows = calls.slice(0, MOST_CALLS).map((call, place) => {
    const row = make("tr", {"tabindex": place === 0 ? "0" : "-1", "data-key": call.other.token},
      nameCell(call.other, call.isInlined && list === "callees", list === "callers" ? placeOf(call.frame) : ""), costCell(view, call.cost));
    row.onclick = () => (list === "callers" ? goToCaller : goToCallee)(call);
    return row;
  });
  const note = calls.length > MOST_CALLS ? `and ${calls.length - MOST_CALLS} smaller ones` : "";
  if (note || rows.length === 0) rows.push(make("tr", {}, make("td", {class: "dim note", colspan: "2"}, note || ifNone)));
  refill(byId(list), rows);
  byId(list).closest("div")?.scrollTo(0, 0);
}

/**
 * @param {View} view
 * @param {Call[]} origins
 */
function showOrigins(view, origins) {
  const links = origins.slice(0, MOST_ORIGINS).map((call) => {
    const figure = isComparison ? view.write.difference(call.cost) : view.write.share(call.cost.now);
    const text = `${call.other.name} ${placeOf(call.frame)}`.trim();
    return button(call.other.token, `${text} (${figure})`, () => goToCaller(call), {class: "link", title: call.other.wholeName});
  });
  byId("origins").hidden = links.length === 0;
  refill(byId("origins"), [make("span", {class: "dim"}, "From your code:"), ...links]);
}

/**
 * @param {View} view
 * @param {Func} subject
 * @returns {number} the side whose source is shown
 */
function showSummary({costs, write, state}, subject) {
  const measures = functionCosts(costs);
  const total = costAt(measures.total, subject.id);
  const figure = (/** @type {string} */ title, /** @type {import("./costs.js").Cost} */ cost) => make("span", {},
    make("span", {class: "dim"}, `${title} `), make("span", {class: isComparison ? verdictOf(write.judge(cost)) : ""}, write.sentence(cost)));
  const self = costAt(measures.self, subject.id);
  refill(byId("summary"), sizeOf(total) === 0
    ? [make("span", {class: "dim"}, "It has no samples under the chosen event, time, labels and frames.")]
    : [figure("Total", total), sizeOf(self) > 0 ? figure("Self", self) : ""]);

  const hasBothSides = total.now > 0 && total.before > 0;
  const showsBefore = hasBothSides ? state.side === "before" : total.before > 0;
  const inlining = subject.isCalled ? "partly inlined" : "inlined";
  refill(byId("subject"), [
    swatch(subject.kind), make("h2", {title: subject.wholeName}, subject.name),
    subject.isInlined ? make("span", {class: "tag"}, inlining) : "", make("span", {class: "remark"}, imageNameOf(subject)),
    hasBothSides ? choiceButtons("Source of", {after: "After", before: "Before"}, state.side, (side) => change({side})) : "",
  ]);
  byId("whole").hidden = subject.wholeName === subject.name;
  byId("whole-name").textContent = subject.wholeName;
  return showsBefore ? BEFORE : NOW;
}

/**
 * @param {View} view
 * @param {Func | undefined} subject
 */
export function showDetails(view, subject) {
  byId("details").classList.toggle("empty", !subject);
  if (!subject) return;
  const side = showSummary(view, subject);
  const {callers, callees, origins} = callsOf(view.costs, subject);
  const withoutStacks = "Not recorded; use operf -g";
  showOrigins(view, origins);
  showCalls(view, "callers", callers, hasStacks ? "None" : withoutStacks);
  showCalls(view, "callees", callees, hasStacks ? "None" : withoutStacks);
  showSource(view, subject, side);
}

moveThroughRows(byId("callers"));
moveThroughRows(byId("callees"));
