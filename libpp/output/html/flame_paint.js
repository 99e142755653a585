// Paints the flame graph's boxes, and says what its colours mean.
import {functions, KIND_TITLES, splitScope} from "./code.js";
import {isComparison} from "./data.js";
import {colour, make, swatch} from "./dom.js";
import {contexts} from "./samples.js";

/**
 * @typedef {import("./view.js").View} View
 * @typedef {import("./boxes.js").PlacedBox} PlacedBox
 * @typedef {{chosen?: import("./code.js").Func, cursor?: import("./boxes.js").Box, zoomedDepth: number}} Marks
 */

export const ROW_HEIGHT = 19;
const BOX_HEIGHT = ROW_HEIGHT - 1;
const TEXT_MARGIN = 4;
const NARROWEST_LABEL = 26;
const FONT = "12px system-ui, sans-serif";
const COLOURS = [...Object.keys(KIND_TITLES), "waiting", "more-fill", "less-fill", "match", "text", "panel", "accent"];

/**
 * A name that is too long loses its scopes first, since its end tells most.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} room
 */
function fitted(pen, name, room) {
  const fits = (/** @type {string} */ text) => pen.measureText(text).width <= room;
  if (fits(name)) return name;
  const last = splitScope(name)[1].replace(/^::/, "");
  if (fits(last)) return last;
  let length = Math.floor(last.length * room / pen.measureText(last).width);
  while (length > 0 && !fits(`${last.slice(0, length)}\u2026`)) length--;
  return length > 1 ? `${last.slice(0, length)}\u2026` : "";
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {View} view
 * @param {PlacedBox} placed
 * @param {number} y
 */
function paintLabel(pen, {write}, {box, x, width}, y) {
  const room = width - 2 * TEXT_MARGIN;
  const baseline = y + BOX_HEIGHT - 5;
  const change = isComparison ? write.judge(box.cost) : null;
  const changeText = change?.isReal ? change.text : "";
  const figure = change ? changeText : write.share(box.cost.now);
  pen.font = box.isInlined ? `italic ${FONT}` : FONT;
  const name = fitted(pen, box.func.name, room);
  pen.fillText(name, x + TEXT_MARGIN, baseline);

  const nameWidth = pen.measureText(name).width + 2 * TEXT_MARGIN;
  pen.font = change ? `bold ${FONT}` : FONT;
  if (name === "" || nameWidth + pen.measureText(figure).width > room) return;
  if (!change) pen.globalAlpha *= 0.65;
  pen.fillText(figure, x + TEXT_MARGIN + nameWidth, baseline);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {View} view
 * @param {Marks} marks
 * @returns {(placed: PlacedBox, y: number) => void}
 */
export function boxPainter(pen, view, marks) {
  const colours = Object.fromEntries(COLOURS.map((name) => [name, colour(name)]));
  return (placed, y) => {
    const {box, x} = placed;
    const width = placed.width > 3 ? placed.width - 1 : placed.width;
    const isMatch = view.matches?.[box.func.id];
    const isFaint = box.depth < marks.zoomedDepth || (view.matches && !isMatch);
    const coat = (/** @type {string} */ name, opacity = 1) => {
      pen.fillStyle = colours[name];
      pen.globalAlpha = opacity;
      pen.fillRect(x, y, width, BOX_HEIGHT);
    };
    if (isComparison) {
      const {strength} = view.write.judge(box.cost);
      coat("other");
      if (strength !== 0) coat(strength > 0 ? "more-fill" : "less-fill", 0.2 + 0.8 * Math.abs(strength));
    } else if (isMatch) {
      coat("match");
    } else {
      coat(box.func.kind);
      // Waiting fills a box from below. The user's code keeps an edge of its colour.
      const level = Math.round(BOX_HEIGHT * box.waiting / box.cost.now);
      const edge = box.func.isUsers ? Math.min(TEXT_MARGIN, width / 4) : 0;
      pen.fillStyle = colours.waiting;
      pen.fillRect(x + edge, y + BOX_HEIGHT - level, width - edge, level);
      if (box.isInlined) coat("panel", 0.25);
    }
    if (isFaint) coat("panel", 0.55);

    pen.globalAlpha = 1;
    if (box === marks.cursor || (box.func === marks.chosen && width > 3)) {
      pen.strokeStyle = box === marks.cursor ? colours.accent : colours.text;
      pen.lineWidth = box === marks.cursor ? 3 : 1.5;
      pen.strokeRect(x + 1, y + 1, width - 2, BOX_HEIGHT - 2);
    }
    pen.fillStyle = colours.text;
    pen.globalAlpha = isFaint ? 0.7 : 1;
    if (width >= NARROWEST_LABEL) paintLabel(pen, view, placed, y);
  };
}

/** @param {View} view */
export function legendOf(view) {
  const entry = (/** @type {string[]} */ [fill, title]) => make("span", {}, swatch(fill), title);
  if (isComparison) {
    const [more, less] = view.byShares ? ["larger share", "smaller share"] : ["costs more", "costs less"];
    return [...[["more-fill", more], ["less-fill", less], ["other", "within noise"]].map(entry), make("span", {}, "width: both runs")];
  }
  const entries = Object.entries(KIND_TITLES).filter(([kind]) => kind !== "other" && functions.some((one) => one.kind === kind));
  if (contexts.isWaiting.includes(1)) entries.push(["waiting", "waiting"]);
  return [...entries.map(entry), functions.some((one) => one.isInlined) ? make("em", {}, "inlined") : ""];
}
