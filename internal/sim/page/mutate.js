// A seeded redesign: the same page under other names.
import { boot } from './state.js';

const seed = boot.faults.MutateSeed;
export const mutated = seed !== 0;

/** @param {string} text */
function hash(text) {
  let value = (seed ^ 0x811c9dc5) >>> 0;
  for (const character of `${text}:${seed}`) value = Math.imul(value ^ character.charCodeAt(0), 0x01000193);
  return Math.imul(value ^ (value >>> 15), 0x2c1b3c6d) >>> 8;
}

/** Each mutant renames between half and all of the names. */
const renamedPercent = 50 + (hash('share') % 51);

/** @param {string} name */
function rename(name) {
  return mutated && hash(name) % 100 < renamedPercent ? `x${hash(`new ${name}`).toString(36)}` : name;
}

/** @param {string} name */
export function attributeName(name) {
  return name.startsWith('data-') ? `data-${rename(name.slice('data-'.length))}` : name;
}

/** @param {string} name @param {string} value */
export function attributeValue(name, value) {
  if (!mutated) return value;
  const named = name === 'class' || name === 'data-testid' || (name === 'id' && !value.includes('_r_'));
  return named ? value.split(' ').map(rename).join(' ') : value;
}

let wrappers = 0;
export function wrapNext() {
  return mutated && hash(`wrapper ${wrappers++}`) % 4 === 0;
}

/** Puts a label in a language that nobody knows. @param {string} label */
export function foreign(label) {
  return label.replace(/[a-z]/gi, (letter, at) => String.fromCharCode(0x10d0 + (hash(`${letter}${at}`) % 32)));
}
