// The profile as opreport writes it into the page.

/**
 * @typedef {"own" | "library" | "kernel" | "jit" | "other"} Kind
 *
 * @typedef {object} Side
 * @property {string} program
 * @property {string} terms what stands in its braces
 * @property {string} host
 * @property {string} date
 * @property {string[]} header the text report's
 * @property {boolean} hasStacks
 * @property {number} scale turns its values into the cost of one run
 *
 * @typedef {object} RecordedEvent
 * @property {string} name
 * @property {"ns" | "bytes" | "events"} unit
 * @property {number} rank the lowest is shown first
 * @property {boolean} isWall
 * @property {boolean} isExact every occurrence is counted, so there is no sampling noise
 * @property {boolean} hasSamples its weights are numbers of samples
 * @property {number[]} step for each side, the value of a weight of 1
 * @property {number[]} typical for each side, the value of a typical sample
 *
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {number} side
 * @property {string} note continues a sentence that starts with the path; empty if all is well
 * @property {Record<number, string | undefined>} lines
 *
 * @typedef {object} Data
 * @property {Side[]} sides the profile, and in a comparison then its baseline
 * @property {RecordedEvent[]} events
 * @property {{byCost: boolean, runs: number[], notes: string[]}} [comparison] `runs` is for each side
 * @property {{before: number, judgedDifference: number, noise: number}[]} verdicts those of --compare=cost on each event's total
 * @property {string[]} warnings
 * @property {number} threshold -t
 * @property {boolean} onlySignificant --significant
 * @property {string} start the date of the timeline's start
 * @property {[start: number, end: number][]} slots in nanoseconds since then
 * @property {[name: string, whyNoLines: string][]} images
 * @property {[name: string, wholeName: string, image: number, kind: Kind, isListed: number][]} functions
 * @property {SourceFile[]} files
 * @property {Record<string, string | undefined>[]} labels
 * @property {string} frames packed: function, file plus 1 or else 0, line, whether it is inlined
 * @property {string} nodes packed, depth first: how far back the parent is, frame
 * @property {string} contexts packed: side, event, slot, whether it waits, labels
 * @property {string} samples packed: node, how far back the node is whose own cost it is, context, weight
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

export const NOW = 0;
export const BEFORE = 1;
export const isComparison = data.sides.length > 1;
export const hasStacks = data.sides.every((side) => side.hasStacks);
