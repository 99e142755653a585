// All that the reader has chosen. It lives in the URL's fragment, and nowhere else.
import {data} from "./data.js";

const DEFAULTS = {
  event: "",
  time: "", // the first and the last slot: "3-7"
  labels: "", // as a query: "thread=main"
  frames: "all",
  unit: "",
  search: "",
  graph: "down",
  zoom: "", // functions' tokens, with dots between them
  function: "",
  line: "", // the line to show: a file's number, a colon and the line's number
  rows: "functions",
  sort: "", // a column, with "-" before it for the reverse order
  bands: "functions",
  compare: data.comparison?.byCost === false ? "shares" : "cost",
  measure: "",
  side: "",
  significant: data.onlySignificant ? "yes" : "no",
  threshold: String(data.threshold),
  layout: "both",
};

/** @typedef {typeof DEFAULTS} State */

const KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));

/** @type {(state: State) => void} */
let listener = () => {};

/** The field that the last entry of the history was made for, while the reader goes on changing that. */
let fieldInProgress = "";

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = {...DEFAULTS};
  for (const key of KEYS) state[key] = given.get(key) ?? DEFAULTS[key];
  return state;
}

/**
 * @param {Partial<State>} changes
 * @param {{isGradual?: boolean}} how gradual changes of one field, such as typing, are one step of the history
 */
export function change(changes, {isGradual = false} = {}) {
  const old = readState();
  const state = {...old, ...changes};
  if (KEYS.every((key) => state[key] === old[key])) return;
  const chosen = KEYS.filter((key) => state[key] !== DEFAULTS[key]).map((key) => [key, state[key]]);
  const fragment = `#${new URLSearchParams(chosen)}`;
  const field = isGradual ? Object.keys(changes).join() : "";
  if (field && field === fieldInProgress) history.replaceState(null, "", fragment);
  else history.pushState(null, "", fragment);
  fieldInProgress = field;
  listener(state);
}

/**
 * Calls `show` now, and whenever the state changes.
 * @param {(state: State) => void} show
 */
export function followState(show) {
  listener = show;
  const showAgain = () => show(readState());
  addEventListener("hashchange", () => {
    fieldInProgress = "";
    showAgain();
  });
  // Browsers restore form controls before this event, so it sets them right again.
  addEventListener("pageshow", showAgain);
  showAgain();
}
