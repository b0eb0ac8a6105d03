// A redesign's editor: a textarea, with the chosen tools shown above it.
import { plainText } from './draft.js';
import { fill, h } from './dom.js';
/** @import {Editor, EditorOptions, Run} from './types.js' */

/** @param {EditorOptions} options @returns {Editor} */
export function createTextarea({ attributes, enterSends, onChange, onEnter, onPaste }) {
  const input = h('textarea', { rows: 2, style: 'display:block;width:100%;box-sizing:border-box;resize:none' });
  for (const [name, value] of Object.entries(attributes)) input.setAttribute(name, value);
  const tools = h('div');
  const dom = h('div', {}, tools, input);
  /** @type {Run[]} */
  let pills = [];

  /** @param {Run[]} runs */
  function showPills(runs) {
    pills = runs;
    fill(tools, ...pills.map((run) => {
      const chip = h('button', { type: 'button' }, run.pill?.label, ' ×');
      for (const [name, value] of Object.entries(run.pill?.attributes ?? {})) chip.setAttribute(name, value);
      chip.addEventListener('click', () => showPills(pills.filter((other) => other !== run)));
      return chip;
    }));
  }

  input.addEventListener('input', onChange);
  input.addEventListener('keydown', (event) => {
    if (!enterSends || event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    onEnter();
  });
  // The browser does the pasting, so a synthetic paste inserts nothing.
  input.addEventListener('paste', (event) => {
    if (onPaste(event.clipboardData?.getData('text/plain') ?? '').length === 0) event.preventDefault();
  });
  return {
    dom,
    input,
    read: () => [[{ text: input.value }, ...pills]],
    write(draft) {
      input.value = plainText(draft);
      showPills(draft.flat().filter((run) => run.pill));
      onChange();
    },
    destroy: () => dom.remove(),
  };
}
