// Colours a line of source, by what most languages have in common.
import {make} from "./dom.js";

const KEYWORDS = "auto break case catch class const continue def default defer do elif else enum fn for func function goto " +
  "if impl import in inline lambda let loop match mut namespace new pub range return static struct switch template throw try " +
  "typename using var void while with yield";
const TOKENS = new RegExp([
  String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*(?:\s.*|/|$)|(?:^|\s)#\s.*)`,
  String.raw`(?<string>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])')`,
  String.raw`(?<keyword>\b(?:${KEYWORDS.replaceAll(" ", "|")})\b)`,
].join("|"), "g");

// Control characters, and those that reorder a line.
const UNSAFE = /[^\t\P{Cc}]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} line */
export function highlighted(line) {
  const text = line.replace(UNSAFE, "\ufffd");
  /** @type {(Node | string)[]} */
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(TOKENS)) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, found]) => found !== undefined) ?? [""];
    parts.push(text.slice(done, match.index), make("span", {class: kind}, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}
