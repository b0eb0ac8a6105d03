// What the editor holds, and the text that it becomes on its way out.
import { spell } from './dom.js';
import { faults, layoutC } from './state.js';
/** @import {Draft, Run} from './types.js' */

/** @param {string} text @returns {Draft} */
export function typed(text) {
  return text.split('\n').map((line) => [{ text: line }]);
}

/** @param {Draft} draft */
export function plainText(draft) {
  return draft.map((runs) => runs.map((run) => run.text ?? run.pill?.address ?? '').join('')).join('\n');
}

/** @param {Draft} draft */
export function hintsOf(draft) {
  return draft.flat().flatMap((run) => run.pill?.hint ?? []);
}

const address = /(https?:\/\/[^\s<>()]+)/;

/** @param {string} found */
const chipLabel = (found) => found.split('/')[2];

/** @param {string} found @returns {Run} */
function addressRun(found) {
  if (faults.Addresses === 'link') return { text: found, link: true };
  return { pill: { address: found, label: chipLabel(found), attributes: spell({ 'data-link-preview': '' }) } };
}

/** The draft with its addresses formatted and no literal mark, or null if it has no bare address. @param {Draft} draft @returns {Draft | null} */
export function formatAddresses(draft) {
  const bare = (/** @type {Run} */ run) => !run.link && address.test(run.text ?? '');
  if (!draft.flat().some(bare)) return null;
  return draft.map((runs) => runs.flatMap((run) => (run.link || run.pill
    ? run
    : (run.text ?? '').split(address).map((text, i) => (i % 2 === 1 ? addressRun(text) : { text })))));
}

/** @param {string} text @param {(address: string) => string} [label] A link's text. */
function escapeMarkdown(text, label = (found) => found) {
  return text
    .replace(/https?:\/\/[^\s<>()]+|[\\`*_[\]~]|^[#>+-]/gm, (found) => (found.length > 1 ? `[${label(found)}](${found})` : `\\${found}`))
    .replace(/^(\d+)\./gm, '$1\\.')
    .replace(/^ /gm, '&#x20;')
    .replaceAll('\n', '\\\n');
}

/** In layout C the editor holds Markdown, and only marked text is left alone. @param {Draft} draft */
export function outgoingText(draft) {
  if (!layoutC) return plainText(draft);
  const chips = draft.flat().some((run) => run.pill?.address);
  if (chips || draft.flat().some((run) => run.link)) {
    return draft.map((runs) => escapeMarkdown(plainText([runs]), chips ? chipLabel : undefined)).join('\n');
  }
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
