// Numbers as people read them.

/** @param {number} number */
export const count = (number) => Math.round(number).toLocaleString("en");

/**
 * @param {number} number
 * @param {string} one
 * @param {string} many
 */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} share From 0 to 1. */
export const percent = (share) => `${(share * 100).toFixed(share > 0 && share < 0.1 ? 1 : 0)}%`;

/**
 * @param {number} number
 * @param {string[]} units Each is a thousand of the one before.
 */
function scaled(number, units) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(number) / 3)));
  const value = number / 1000 ** power;
  return `${value.toFixed(value >= 100 || Number.isInteger(value) ? 0 : 1)} ${units[power]}`;
}

/** @param {number} number */
export const bytes = (number) => scaled(number, ["B", "kB", "MB", "GB"]);

/** @param {number} micros */
export const time = (micros) => scaled(micros, ["µs", "ms", "s"]);

/**
 * A type's name without the crate that a library puts before it.
 * @param {string} name
 */
export const short = (name) => name.replace(/^\w+::/, "");
