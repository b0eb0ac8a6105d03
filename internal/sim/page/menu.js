// Menus that behave as the site's do.
import { generatedID, h, set } from './dom.js';

const fadeMilliseconds = 150;

/** A row that answers a click, Enter or Space. @param {import('./dom.js').Attributes} attributes @param {() => void} choose @param {import('./dom.js').Child[]} children */
export function menuItem(attributes, choose, ...children) {
  const item = h('div', { role: 'menuitem', tabindex: -1, ...attributes }, ...children);
  const act = () => attributes['aria-disabled'] || item.closest('[inert]') || choose();
  item.addEventListener('click', act);
  item.addEventListener('keydown', (event) => (event.key === 'Enter' || event.key === ' ') && act());
  return item;
}

/**
 * A row that opens a further menu, which is in the DOM only while it is open, and
 * then outside its parent. It closes the submenus of the rows beside it.
 * @param {() => HTMLElement[]} rows @param {import('./dom.js').Child[]} children
 */
export function submenu(rows, ...children) {
  const item = menuItem({ 'aria-haspopup': 'menu', 'aria-expanded': false, id: `radix-${generatedID()}` }, open, ...children);
  function open() {
    const parent = /** @type {HTMLElement} */ (item.closest('[role="menu"]'));
    closeSubmenus(parent);
    const right = parseInt(parent.style.right || '40') + 260;
    const list = h('div', { role: 'menu', id: `radix-${generatedID()}`, 'aria-labelledby': item.id, style: `right:${right}px` }, ...rows());
    set(item, { 'aria-expanded': true, 'aria-controls': list.id });
    list.addEventListener('keydown', (event) => event.key === 'Escape' && parent.dispatchEvent(new KeyboardEvent('keydown', event)));
    document.body.append(list);
  }
  item.addEventListener('keydown', (event) => event.key === 'ArrowRight' && !item.closest('[inert]') && open());
  return item;
}

/** @param {HTMLElement} menu */
export function closeSubmenus(menu) {
  for (const item of menu.querySelectorAll('[aria-haspopup="menu"]')) {
    const list = document.getElementById(item.getAttribute('aria-controls') ?? '');
    if (list) closeSubmenus(list);
    list?.remove();
    set(item, { 'aria-expanded': false, 'aria-controls': null });
  }
}

/**
 * Opens a menu on pointerdown or a key, never on a bare click(). A closed menu
 * lingers while it fades, and is then out of the DOM.
 * @param {HTMLElement} trigger
 * @param {{onOpen: (menu: HTMLElement, close: () => void) => void, onClose?: () => void}} handlers
 */
export function attachMenu(trigger, { onOpen, onClose }) {
  /** @type {HTMLElement | undefined} */
  let menu;

  function close() {
    const fading = menu;
    if (!fading) return;
    menu = undefined;
    closeSubmenus(fading);
    set(trigger, { 'aria-expanded': false, 'data-state': 'closed', 'aria-controls': null });
    set(fading, { 'data-state': 'closed' });
    setTimeout(() => fading.remove(), fadeMilliseconds);
    trigger.focus();
    onClose?.();
  }

  function toggle() {
    if (menu) return close();
    menu = h('div', { role: 'menu', id: `radix-${generatedID()}`, 'aria-labelledby': trigger.id || null, 'data-state': 'open', tabindex: -1 });
    menu.addEventListener('keydown', (event) => event.key === 'Escape' && close());
    set(trigger, { 'aria-expanded': true, 'data-state': 'open', 'aria-controls': menu.id });
    document.body.append(menu);
    menu.focus();
    onOpen(menu, close);
  }

  trigger.addEventListener('pointerdown', (event) => {
    event.preventDefault();
    toggle();
  });
  trigger.addEventListener('keydown', (event) => {
    if (!['Enter', ' ', 'ArrowDown'].includes(event.key)) return;
    event.preventDefault();
    toggle();
  });
  document.addEventListener('pointerdown', (event) => {
    const path = event.composedPath();
    const inAMenu = path.some((target) => target instanceof Element && target.role === 'menu');
    if (menu && !inAMenu && !path.includes(menu) && !path.includes(trigger)) close();
  });
}
