// Judges a cost against its baseline.
import {BEFORE, data, NOW} from "./data.js";
import {percentOf, withSign} from "./figures.js";

/**
 * @typedef {import("./costs.js").Cost} Cost
 *
 * @typedef {object} Change
 * @property {number} difference in the event's unit, or in percentage points
 * @property {boolean} isReal it is more than noise
 * @property {number} strength from -1 for gone, over 0 for noise, to 1 for doubled or new
 * @property {string} text "+44%", "new" or "gone"
 */

// With thousands of rows and boxes, chance then colours one of them in few reports.
const LEAST_DEVIATIONS = 4;
// Equal runs differ by up to so much, however long they are. It stands in where opreport has not judged the total.
const USUAL_DRIFT = 0.06;
// However much the runs differ, what is gone must show.
const MOST_DRIFT = 0.8;
// A count that is exact still varies by a few, as with a program's layout in memory.
const LEAST_OCCURRENCES = 10;

/**
 * @param {number} now
 * @param {number} before
 */
function relativeText(now, before) {
  if (before === 0) return now === 0 ? "" : "new";
  if (now === 0) return "gone";
  return withSign(100 * (now - before) / before, (percent) => `${percent.toFixed(percent < 9.95 ? 1 : 0)}%`);
}

/**
 * For the whole profile, noise is what --compare=cost says. A part of it has sampling noise too, and up to twice the
 * drift between runs, since less averages out in it.
 * @param {import("./samples.js").EventChoice} choice
 * @param {Cost} all
 * @param {boolean} byShares
 * @returns {(cost: Cost) => Change}
 */
export function changeJudge({event, number}, all, byShares) {
  const [nowFactor, beforeFactor] = byShares ? [percentOf(1, all.now), percentOf(1, all.before)] : [1, 1];
  const nowSample = event.typical[NOW] * data.sides[NOW].scale * nowFactor;
  const beforeSample = (event.typical[BEFORE] ?? 0) * (data.sides[BEFORE]?.scale ?? 1) * beforeFactor;
  const verdict = data.verdicts.at(number);
  const whole = verdict?.before || all.before || 1;
  const drift = verdict ? verdict.noise / whole : USUAL_DRIFT;
  return (cost) => {
    const now = cost.now * nowFactor;
    const before = cost.before * beforeFactor;
    const difference = now - before;
    const rest = Math.max(0, 1 - cost.before / whole);
    const deviation = Math.sqrt(rest * (now + before) / 2 * (nowSample + beforeSample)); // a binomial count's
    const chance = event.isExact ? LEAST_OCCURRENCES * beforeSample : LEAST_DEVIATIONS * deviation;
    const isWhole = verdict && !byShares && rest < 1e-9 && cost.now === all.now;
    const isReal = isWhole
      ? Math.abs(verdict.judgedDifference) > verdict.noise
      : Math.abs(difference) > Math.hypot(chance, Math.min(drift * (1 + rest), MOST_DRIFT) * before);
    const strength = isReal ? Math.max(-1, Math.min(1, Math.log2(now / before))) : 0;
    return {difference, isReal, strength, text: relativeText(now, before)};
  };
}

/**
 * The class that colours a figure.
 * @param {Change} change
 */
export function verdictOf(change) {
  if (!change.isReal) return "noise";
  return change.difference > 0 ? "more" : "less";
}
