// What the editor holds, and the text that it becomes on its way out.
import { faults, layoutC } from './state.js';
/** @import {Draft, Run} from './types.js' */

/** @param {string} text @returns {Draft} */
export function typed(text) {
  return text.split('\n').map((line) => [{ text: line }]);
}

/** @param {Draft} draft */
export function plainText(draft) {
  return draft.map((runs) => runs.map((run) => run.text ?? '').join('')).join('\n');
}

/** @param {Draft} draft */
export function hintsOf(draft) {
  return draft.flat().flatMap((run) => run.pill?.hint ?? []);
}

/** @param {string} text */
function escapeMarkdown(text) {
  return text
    .replace(/https?:\/\/[^\s<>()]+|[\\`*_[\]~]|^[#>+-]/gm, (found) => (found.length > 1 ? `[${found}](${found})` : `\\${found}`))
    .replace(/^(\d+)\./gm, '$1\\.')
    .replace(/^ /gm, '&#x20;')
    .replaceAll('\n', '\\\n');
}

/** In layout C the editor holds Markdown, and only marked text is left alone. @param {Draft} draft */
export function outgoingText(draft) {
  if (!layoutC) return plainText(draft);
  const escaped = (/** @type {Run} */ { text = '', literal }) => (literal && !faults.MarkNotEnough ? text : escapeMarkdown(text));
  return draft.map((runs) => runs.map(escaped).join('')).join('\n');
}

const markdownSyntax = /^(#+|[-*>]|\d+\.) |```|\*\*/m;

/** An ordinary paste that looks like Markdown does not get the mark. @param {string} text @param {boolean} asPlainText @returns {Draft} */
export function pasted(text, asPlainText) {
  return layoutC && (asPlainText || !markdownSyntax.test(text)) ? [[{ text, literal: true }]] : typed(text);
}

const disturbedAt = 100_000;

/** Moves a few characters of a long draft, and says whether it did. @param {Draft} draft */
export function moveCharacters(draft) {
  let before = 0;
  for (const run of draft.flat()) {
    const text = run.text ?? '';
    const at = Math.max(disturbedAt - before, 0);
    before += text.length;
    // The first place from there on where moving makes a difference.
    const found = /([^\ud800-\udfff\n])(?!\1)([^\ud800-\udfff\n]{1,4})/.exec(text.slice(at));
    if (!found) continue;
    const start = at + found.index;
    run.text = text.slice(0, start) + found[2] + found[1] + text.slice(start + found[0].length);
    return true;
  }
  return false;
}
