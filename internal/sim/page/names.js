// What a redesign makes of ids, test ids, classes and data- attributes.
import { attributeName, attributeValue, wrapNext } from './mutate.js';

/** @param {string} text @param {number} seed */
export function hashed(text, seed) {
  const value = [...text].reduce((sum, letter) => Math.imul(sum ^ (sum >>> 13), 0x5bd1e995) + letter.charCodeAt(0), seed + 1);
  return `_${(Math.imul(value, 0x9e3779b1) >>> 4).toString(36)}`;
}

const synonyms = /** @type {Record<string, string>} */ ({
  testid: 'qa', composer: 'chatbox', prompt: 'query', textarea: 'field', button: 'action', send: 'submit', chatgpt: 'app',
  turn: 'exchange', thread: 'feed', pending: 'initial', picker: 'chooser', shell: 'frame', markdown: 'rich', speech: 'voice',
});

/** The app needs these itself, so it cannot drop them. */
const holdsMessageID = /message-ids?$|turn-key$|turn-id$/;

/**
 * @typedef {object} Naming
 * @property {(name: string) => string} name Empty for an attribute that is dropped.
 * @property {(name: string, value: string) => string | null} value Null for one that is dropped.
 * @property {() => boolean} wrap Whether the next container gets an extra wrapper.
 */

/** A redesign's names, and then a mutant's. @param {{Seed?: number, Names?: string, Wrappers?: string}} design @returns {Naming} */
export function naming({ Seed = 0, Names, Wrappers }) {
  /** @param {string} name */
  function rename(name) {
    if (!Names) return name;
    return Names === 'renamed' ? `ui-${name.replace(/[a-z]+/gi, (word) => synonyms[word.toLowerCase()] ?? word)}` : hashed(name, Seed);
  }
  let containers = 0;
  return {
    name(name) {
      if (!name.startsWith('data-')) return name;
      return Names === 'dropped' && !holdsMessageID.test(name) ? '' : attributeName(`data-${rename(name.slice('data-'.length))}`);
    },
    value(name, value) {
      const named = name === 'class' || name === 'data-testid' || (name === 'id' && !value.includes('_r_'));
      if (!named) return value;
      return Names === 'dropped' ? null : attributeValue(name, value.split(' ').map(rename).join(' '));
    },
    wrap() {
      const roll = parseInt(hashed(`wrapper ${containers++}`, Seed).slice(1), 36) % 100;
      return wrapNext() || roll < (Wrappers === 'many' ? 70 : Wrappers ? 25 : 0);
    },
  };
}
