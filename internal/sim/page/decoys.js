// Things that pass for the composer, or for a sign-out, and are not.
import { reportPress } from './control.js';
import { button, fill, h, set } from './dom.js';
import { buildForm, editorLook, slotLook } from './form.js';
import { t } from './labels.js';
import { buildRebuiltForm, disabledSend, rebuiltEditorLook } from './rebuilt.js';
import { send } from './send.js';
import { design, layoutC, redesigned } from './state.js';
import { personsButton, turnC } from './turn.js';
import { reportText } from './widgets.js';

/** @param {string} text @param {import('./dom.js').Attributes} attributes */
function editable(text, attributes) {
  return h('div', { contenteditable: true, role: 'textbox', 'aria-multiline': true, ...attributes }, h('p', {}, text));
}

/** @param {HTMLFormElement} form */
function disarmed(form) {
  form.addEventListener('submit', (event) => event.preventDefault());
  return form;
}

const oldDraft = 'An older draft';

function oldEditor() {
  const editor = design.Editor === 'textarea'
    ? h('textarea', {}, oldDraft)
    : editable(oldDraft, design.Editor ? { role: null, 'aria-multiline': null } : { class: 'ProseMirror' });
  if (redesigned && !design.Editor) editor.className = 'ProseMirror';
  for (const [name, value] of Object.entries((redesigned ? rebuiltEditorLook() : editorLook()).attributes)) editor.setAttribute(name, value);
  return editor;
}

/** A composer's markup, with a draft in it and Send enabled. @param {() => void} [submit] */
function oldComposer(submit = () => undefined) {
  const nothing = () => undefined;
  const { form, portal, editorHost, drawActions } = (redesigned ? buildRebuiltForm : buildForm)({ submit, stop: nothing, clear: nothing, register: nothing });
  const editor = oldEditor();
  drawActions('send', false);
  fill(editorHost, editor);
  return { form, portal, editor };
}

/** A second composer on the active page. It has no size, and it does send. Under a redesign, its use is reported. */
export function hiddenComposer() {
  const { form, editor } = oldComposer(() => {
    if (redesigned) reportPress('hidden composer');
    send({ text: editor instanceof HTMLTextAreaElement ? editor.value : editor.textContent ?? '', hints: [], files: [] });
  });
  if (redesigned) reportText('hidden composer', editor);
  set(form, { style: 'width:0;height:0;margin:0;padding:0;border:0;overflow:hidden' });
  return form;
}

/** A disabled Send that belongs to no form. */
export function sendDecoy() {
  if (redesigned) return disabledSend();
  const look = slotLook('send');
  return button({ ...look.attributes, disabled: '' }, null, look.icon);
}

/** A page visited earlier, still mounted with its own editor, Send button and turn. */
export function keptPage() {
  const { form, portal } = oldComposer();
  set(portal, { 'data-above-composer-conversation-id': `chatgpt:${crypto.randomUUID()}` });
  const turn = turnC({ id: crypto.randomUUID(), question: 'An older question', messages: [], running: false }, 0);
  return h('div', { 'data-app-shell-active-page': false, style: 'position:absolute;visibility:hidden' }, ...turn.elements, form);
}

/** Visible editors that belong to earlier messages, and words that quote a dialog. */
export function messageDecoys() {
  return h('div', {},
    h('p', {}, 'Too many requests? Your session has expired? Suspicious activity detected? Here is what those mean.'),
    h('div', { role: 'alert', class: 'sr-only', style: 'position:absolute;width:1px;height:1px;overflow:hidden' }, 'Something went wrong'),
    h('div', { class: 'cm-editor' }, editable('print(1)', { class: 'cm-content', 'aria-label': t('Edit code') })),
    h('div', { 'data-testid': 'chatgpt-writing-block' }, editable('Dear reader,', { class: 'ProseMirror' })),
    button({ 'aria-label': t('Stop reading aloud') }),
    layoutC && disarmed(h('form', {},
      editable('An edited question', { class: 'ProseMirror', 'aria-label': t('Edit message') }),
      button({}, null, t('Cancel')), button({ type: 'submit' }, null, t('Send')))),
    personsButton('Log in'));
}
