// Finds the functions that the search box's text means.
import {functions} from "./code.js";
import {costAt, totalsBy} from "./costs.js";
import {data} from "./data.js";
import {memo} from "./memo.js";

/**
 * Names are full of signs that regular expressions use, so the text matches as either. Case is ignored.
 * @param {string[]} terms the text's alternatives, in lower case
 * @param {string} text
 * @returns {(name: string) => boolean}
 */
function matcherFor(terms, text) {
  const hasTerm = (/** @type {string} */ name) => terms.some((term) => name.toLowerCase().includes(term));
  try {
    const pattern = new RegExp(text, "i");
    // While "malloc|free" is typed, "malloc|" would match all.
    return pattern.test("") ? hasTerm : (name) => pattern.test(name) || hasTerm(name);
  } catch {
    return hasTerm;
  }
}

/**
 * For each function, whether it matches; null without a search.
 * @type {(typed: string) => boolean[] | null}
 */
export const matchesFor = memo((typed) => {
  const text = typed.trim();
  if (text === "") return null;
  const parts = text.toLowerCase().split("|").map((term) => term.trim()).filter(Boolean);
  const terms = /operator\s*\|/.test(text) ? [text.toLowerCase()] : parts;
  const matches = matcherFor(terms, text);
  // Template arguments and parameters name much that a function is not.
  const meansWholeName = /[<(]/.test(text);
  const byName = functions.map((one) => !one.isHeading && (matches(one.name) || (meansWholeName && matches(one.wholeName))));

  // A part of an image's name counts only where no function has it: "sort" does not mean all of "sortbench".
  const isNamed = (/** @type {string} */ image) => terms.some((term) =>
    image.toLowerCase() === term || (image.toLowerCase().startsWith(`${term}.`) && term.startsWith("lib")));
  const isImageMeant = byName.includes(true) ? isNamed : matches;
  const images = data.images.map(([name]) => name !== "" && isImageMeant(name));
  return functions.map((one) => byName[one.id] || images[one.image]);
});

/**
 * The cost of the stacks that have a match.
 * @type {(costs: import("./costs.js").NodeCosts, matches: boolean[]) => import("./costs.js").Cost}
 */
export const matchedCost = memo((costs, matches) =>
  costAt(totalsBy(costs, 1, (node) => matches[costs.tree.func[node]] ? 0 : -1), 0));
