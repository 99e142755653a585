// A function's source, shaded by what each line costs.
import {data} from "./data.js";
import {button, byId, make, refill} from "./dom.js";
import {percentOf, percentText} from "./figures.js";
import {linesOf} from "./lines.js";
import {change} from "./state.js";
import {highlighted} from "./syntax.js";

/**
 * @typedef {import("./lines.js").Line} Line
 * @typedef {{write: import("./view.js").Writer, all: number, hottest: Line, target: Line, isUsers: boolean}} Listing
 */

const LINES_AROUND = 12;

/**
 * @param {Listing} listing
 * @param {number} number
 * @param {(Node | string)[]} text
 * @param {Line} [line]
 */
function lineRow({write, all, hottest, target}, number, text, line) {
  const figure = (/** @type {string} */ column, value = 0) =>
    make("td", {class: `number amounts ${column}`}, value > 0 ? write.amount(value) : "");
  const code = make("td", {class: "code"}, ...text);
  const row = make("tr", {},
    make("td", {class: "number percent"}, line ? percentText(percentOf(line.total, all)) : ""),
    figure("total", line?.total), figure("self", line?.self),
    make("td", {class: "number line"}, number > 0 ? String(number) : ""), code);
  if (!line) return row;
  row.className = "hot";
  row.style.setProperty("--heat", (line.total / hottest.total).toFixed(3));
  if (line === target) row.setAttribute("aria-current", "true");
  const {callee} = line;
  if (callee) {
    const open = () => change({function: callee.token, line: ""});
    code.append(button(`${line.file}:${number}`, `\u2192 ${callee.name}`, open, {class: "link callee", title: callee.wholeName}));
  }
  return row;
}

/**
 * @param {string} kind
 * @param {string} text
 */
const wideRow = (kind, text) => make("tr", {class: kind}, make("td", {colspan: "5"}, make("div", {}, text)));

/**
 * @param {Listing} listing
 * @param {import("./data.js").SourceFile} file
 * @param {Line[]} lines those in the file
 */
function fileRows(listing, file, lines) {
  // Few people have their libraries' sources, and to lack them misleads nobody.
  const isAlarming = file.note !== "" && (listing.isUsers || Object.keys(file.lines).length > 0);
  const rows = [wideRow(isAlarming ? "file warning" : "file", `${file.path} ${file.note}`.trim())];
  const byNumber = new Map(lines.map((line) => [line.number, line]));
  let next = 0;
  for (const line of lines) {
    if (line.number === 0) {
      rows.push(lineRow(listing, 0, [make("span", {class: "comment"}, "line 0: code to which the compiler gave no line")], line));
      continue;
    }
    const first = Math.max(next, line.number - LINES_AROUND, 1);
    if (next > 0 && first > next && file.lines[first] !== undefined) rows.push(wideRow("gap", "\u22ef"));
    for (next = first; next <= line.number + LINES_AROUND; next++) {
      const text = file.lines[next];
      if (text !== undefined || byNumber.has(next)) rows.push(lineRow(listing, next, highlighted(text ?? ""), byNumber.get(next)));
    }
  }
  return rows;
}

/**
 * @param {import("./view.js").View} view
 * @param {import("./code.js").Func | undefined} subject
 * @param {number} side
 */
export function showSource({costs, write, state}, subject, side) {
  const body = byId("source-body");
  const lines = subject && !subject.isHeading ? linesOf(costs, subject, side) : [];
  if (!subject || lines.length === 0) return refill(body, []);

  const hottest = lines.reduce((best, line) => line.total > best.total ? line : best);
  const target = lines.find((line) => `${line.file}:${line.number}` === state.line) ?? hottest;
  const listing = {write, all: costs.total[side][0], hottest, target, isUsers: subject.isUsers};
  const whyNoLines = data.images[subject.image][1] || "see opreport --explain";
  refill(body, [...new Set(lines.map((line) => line.file))].flatMap((file) => {
    const inFile = lines.filter((line) => line.file === file);
    if (file >= 0) return fileRows(listing, data.files[file], inFile);
    return [wideRow("file", `No source lines: ${whyNoLines}`), ...inFile.map((line) => lineRow(listing, 0, [], line))];
  }));

  const scroller = byId("source");
  const place = /** @type {HTMLElement} */ (body.querySelector("[aria-current]")).offsetTop;
  scroller.scrollTo(0, place - scroller.clientHeight / 2);
}
