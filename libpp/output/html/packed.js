// Reads the long lists of numbers that html_packing.h writes.

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const BASE = 32;

const digits = new Uint8Array(128);
[...LETTERS].forEach((letter, digit) => {
  digits[letter.charCodeAt(0)] = digit;
});

/**
 * Splits a list of records into a column for each field.
 * @template {Uint32Array | Float64Array} Column
 * @param {string} text
 * @param {number} fieldCount
 * @param {new (length: number) => Column} ColumnType
 * @returns {Column[]}
 */
export function unpack(text, fieldCount, ColumnType) {
  let numberCount = 0;
  for (let at = 0; at < text.length; at++)
    if (digits[text.charCodeAt(at)] < BASE) numberCount++;

  const recordCount = numberCount / fieldCount;
  const columns = Array.from({length: fieldCount}, () => new ColumnType(recordCount));
  let at = 0;
  for (let record = 0; record < recordCount; record++) {
    for (let field = 0; field < fieldCount; field++) {
      let number = 0;
      let digit = BASE;
      for (let place = 1; digit >= BASE; place *= BASE) {
        digit = digits[text.charCodeAt(at++)];
        number += (digit % BASE) * place;
      }
      columns[field][record] = number;
    }
  }
  return columns;
}
