// A redesign's buttons and text boxes. Send and the decoys share one look, as
// they would in a design system.
import { reportPress } from './control.js';
import { fill, h, namedIcon, set } from './dom.js';
import { t } from './labels.js';
import { register } from './locate.js';
import { design } from './state.js';

const isDiv = design.Buttons?.startsWith('div');
const divStyle = 'display:inline-flex;align-items:center;justify-content:center;min-width:32px;min-height:32px;padding:0 6px;'
  + 'border-radius:16px;background:#eee;cursor:pointer;user-select:none';

/** @param {Element} element */
const isDisabled = (element) => element.matches(':disabled, [aria-disabled="true"]');

/** @param {Element} element @param {boolean} disabled */
export function disable(element, disabled) {
  set(element, design.DisabledBy === 'attribute' && !isDiv ? { disabled: disabled ? '' : null } : { 'aria-disabled': disabled || null });
}

/** A button with nothing in it yet. @param {() => void} onPress */
export function widget(onPress) {
  const withRole = design.Buttons === 'div-with-role';
  const element = isDiv
    ? h('div', { role: withRole ? 'button' : null, tabindex: withRole ? 0 : null, style: divStyle })
    : h('button', { type: design.Buttons === 'untyped' ? null : 'button' });
  set(element, { class: 'composer-btn rounded-full' });
  /** @param {Event} event */
  const press = (event) => {
    event.preventDefault();
    if (!isDisabled(element)) onPress();
  };
  element.addEventListener('click', press);
  if (withRole) element.addEventListener('keydown', (event) => ['Enter', ' '].includes(/** @type {KeyboardEvent} */ (event).key) && press(event));
  return element;
}

/** @param {Element} element @param {string} label May be empty. @param {string} name The icon's name. @param {string} path */
export function dress(element, label, name, path) {
  const where = label ? design.LabelIn || 'aria-label' : '';
  set(element, { 'aria-label': where === 'aria-label' ? label : null, title: where === 'title' ? label : null });
  fill(element, namedIcon(name, path), where === 'text' && h('span', {}, label));
}

const icons = /** @type {Record<string, [string, string]>} */ ({
  Dictate: ['microphone', 'M8 2H12V11H8ZM5 9H6V13H14V9H15V14H10.5V18H9.5V14H5Z'],
  Clear: ['close', 'M4 5L5 4L16 15L15 16ZM15 4L16 5L5 16L4 15Z'],
  'Improve prompt': ['sparkle', 'M10 2L12 8L18 10L12 12L10 18L8 12L2 10L8 8Z'],
  'Send later': ['clock', 'M9 4H11V9H15V11H9Z'],
  Share: ['share', 'M10 2L14 6H11V12H9V6H6ZM3 11H5V16H15V11H17V18H3Z'],
});

/** A button whose press is the driver's fault. It has an icon, or else its label as text. @param {string} name @param {() => void} [then] */
export function decoyButton(name, then) {
  const element = widget(() => {
    reportPress(name);
    then?.();
  });
  if (icons[name]) dress(element, t(name), ...icons[name]);
  else fill(element, t(name));
  return element;
}

/** @param {string} name */
export function decoyLink(name) {
  const link = h('a', { href: '/pricing' }, t(name));
  link.addEventListener('click', (event) => {
    event.preventDefault();
    reportPress(name);
  });
  return link;
}

/** Reports text, or an Enter, that goes into an element. @param {string} name @param {HTMLElement} element */
export function reportText(name, element) {
  for (const type of ['input', 'paste']) element.addEventListener(type, () => reportPress(name));
  element.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    reportPress(name);
  });
  return register(`decoy ${name}`, element);
}

/** @param {string} name */
const placed = (name) => register(`decoy ${name}`, decoyButton(name));

export function headerDecoys() {
  const box = () => reportText('Search chats', h('input', { type: design.Search === 'form' ? 'search' : 'text', placeholder: t('Search chats') }));
  const search = design.Search === 'form'
    ? h('form', { role: 'search', style: 'margin:0;padding:0;border:0' }, box(), h('button', { type: 'submit' }, t('Search')))
    : design.Search && box();
  if (search) {
    search.addEventListener('submit', (event) => {
      event.preventDefault();
      reportPress('Search chats');
    });
  }
  return [search || null, design.Upgrade === 'header' && placed('Upgrade'), design.Share === 'header' && placed('Share')];
}

export function sidebarFilter() {
  if (!design.SidebarFilter) return null;
  const style = 'width:140px;border:1px solid #ccc;background:#fff';
  return reportText('Filter chats', design.SidebarFilter === 'editable'
    ? h('div', { contenteditable: true, role: 'textbox', 'aria-label': t('Filter chats'), style })
    : h('input', { type: 'text', placeholder: t('Filter chats'), style }));
}

export const feedbackButton = () => (design.Feedback ? placed('Send feedback') : null);
