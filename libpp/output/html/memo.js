// Each view is a function of the state. Most changes of state leave most results as they were.

/**
 * Calls `compute` only when an argument differs from that of the last call.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...given: Arguments) => Result} compute
 * @returns {(...given: Arguments) => Result}
 */
export function memo(compute) {
  /** @type {{given: Arguments, result: Result} | undefined} */
  let last;
  return (...given) => {
    if (!last?.given.every((value, place) => value === given[place])) last = {given, result: compute(...given)};
    return last.result;
  };
}
