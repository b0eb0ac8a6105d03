// Things that pass for the composer, or for a sign-out, and are not.
import { button, fill, h, set } from './dom.js';
import { buildForm, editorLook, slotLook } from './form.js';
import { t } from './labels.js';
import { send } from './send.js';
import { layoutC } from './state.js';
import { personsButton, turnC } from './turn.js';

/** @param {string} text @param {import('./dom.js').Attributes} attributes */
function editable(text, attributes) {
  return h('div', { contenteditable: true, role: 'textbox', 'aria-multiline': true, ...attributes }, h('p', {}, text));
}

/** @param {HTMLFormElement} form */
function disarmed(form) {
  form.addEventListener('submit', (event) => event.preventDefault());
  return form;
}

/** A composer's markup, with a draft in it and Send enabled. */
function oldComposer() {
  const { form, portal, editorHost, slot } = buildForm();
  const editor = editable('An older draft', { class: 'ProseMirror' });
  for (const [name, value] of Object.entries(editorLook().attributes)) editor.setAttribute(name, value);
  const look = slotLook('send');
  set(slot, look.attributes);
  fill(slot, look.icon);
  fill(editorHost, editor);
  return { form: disarmed(form), portal, editor };
}

/** A second composer on the active page. It has no size, and it does send. */
export function hiddenComposer() {
  const { form, editor } = oldComposer();
  set(form, { style: 'width:0;height:0;margin:0;padding:0;border:0;overflow:hidden' });
  form.addEventListener('submit', () => send({ text: editor.textContent ?? '', hints: [], files: [] }));
  return form;
}

/** A disabled Send that belongs to no form. */
export function sendDecoy() {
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
