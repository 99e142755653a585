// Starts the page. Every change goes into the URL, and all parts are then drawn from that.
import {functionsByToken} from "./code.js";
import {showControls} from "./controls.js";
import {showDetails} from "./details.js";
import {byId} from "./dom.js";
import {showFlame} from "./flame.js";
import {showHeading, showTotal} from "./heading.js";
import {memo} from "./memo.js";
import {leadingFunction, sortedRows} from "./rows.js";
import {change, followState} from "./state.js";
import {showTable} from "./table.js";
import {showTimeline} from "./timeline.js";
import {viewOf} from "./view.js";

/** @type {import("./view.js").View} */
let view;
/** @type {import("./code.js").Func | undefined} */
let chosen;

// Each of these is given what its result depends on. So a list keeps its place while only another part changes.
/** @type {(...causes: unknown[]) => import("./rows.js").Row[]} */
const tableRows = memo(() => sortedRows(view));
/** @type {(...causes: unknown[]) => void} */
const updateDetails = memo(() => showDetails(view, chosen));

/** @param {import("./state.js").State} state */
function show(state) {
  view = viewOf(state);
  showTotal(view);
  showControls(view);
  showTimeline(view);
  const rows = tableRows(view.costs, view.write, view.matches, view.threshold, view.onlySignificant, state.rows, state.sort, state.measure);
  chosen = functionsByToken.get(state.function) ?? leadingFunction(view, rows);
  showTable(view, rows, chosen);
  updateDetails(chosen, view.costs, view.write, state.line, state.side, state.layout);
  showFlame(view, chosen);
}

function paintAgain() {
  showTimeline(view);
  showFlame(view, chosen);
}

const help = /** @type {HTMLDialogElement} */ (byId("help"));
byId("help-button").onclick = () => help.showModal();
byId("help-close").onclick = () => help.close();

addEventListener("keydown", (key) => {
  if (help.open || key.ctrlKey || key.metaKey) return;
  if (key.key === "Escape") change({zoom: ""});
  if (key.target instanceof HTMLInputElement) return;
  if (key.key === "?") help.showModal();
  if (key.key === "/") {
    key.preventDefault();
    byId("search").focus();
  }
});

showHeading();
followState(show);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paintAgain);
addEventListener("resize", paintAgain);
byId("warnings").addEventListener("toggle", paintAgain); // the list takes room from the graph
