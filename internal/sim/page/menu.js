// Menus that behave as the site's do.
import { generatedID } from './dom.js';
/** @import {Attributes, builder, Child} from './dom.js' */

const fadeMilliseconds = 150;

/** @type {WeakSet<EventTarget>} */
const allMenus = new WeakSet();
/** The open submenu of each menu, and its row. @type {WeakMap<HTMLElement, {item: HTMLElement, list: HTMLElement}>} */
const openSubmenus = new WeakMap();

/** @param {HTMLElement} element @returns {HTMLElement} */
const menuOf = (element) => (allMenus.has(element) || !element.parentElement ? element : menuOf(element.parentElement));

/**
 * @param {Pick<ReturnType<typeof builder>, 'h' | 'set'>} dom
 * @param {{menuTag?: 'div' | 'ul', rowTag?: 'div' | 'li' | 'button', opensOn?: string, silentTrigger?: boolean}} [look]
 *   A silent trigger does not say whether its menu is open.
 */
export function menus({ h, set }, { menuTag = 'div', rowTag = 'div', opensOn = 'pointerdown', silentTrigger = false } = {}) {
  /** @param {HTMLElement} opener @param {Attributes} attributes @param {Child[]} rows */
  function createMenu(opener, attributes, ...rows) {
    const menu = h(menuTag, { role: 'menu', id: `radix-${generatedID()}`, 'aria-labelledby': opener.id || null, ...attributes }, ...rows);
    allMenus.add(menu);
    return document.body.appendChild(menu);
  }

  /** A row that answers a click, Enter or Space. @param {Attributes} attributes @param {() => void} choose @param {Child[]} children */
  function menuItem(attributes, choose, ...children) {
    /** @type {HTMLElement} */
    const item = h(rowTag, { role: 'menuitem', tabindex: -1, ...attributes }, ...children);
    const act = () => attributes['aria-disabled'] || item.closest('[inert]') || choose();
    item.addEventListener('click', act);
    item.addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' && event.key !== ' ') return;
      event.preventDefault();
      act();
    });
    return item;
  }

  /**
   * A row that opens a further menu, which is in the DOM only while it is open, and
   * then outside its parent. It closes the submenus of the rows beside it.
   * @param {() => HTMLElement[]} rows @param {Child[]} children
   */
  function submenu(rows, ...children) {
    const item = menuItem({ 'aria-haspopup': 'menu', 'aria-expanded': false, id: `radix-${generatedID()}` }, open, ...children);
    function open() {
      const parent = menuOf(item);
      closeSubmenus(parent);
      const list = createMenu(item, { style: `right:${parseInt(parent.style.right || '40') + 260}px` }, ...rows());
      openSubmenus.set(parent, { item, list });
      set(item, { 'aria-expanded': true, 'aria-controls': list.id });
      list.addEventListener('keydown', (event) => {
        if (/** @type {KeyboardEvent} */ (event).key === 'Escape') parent.dispatchEvent(new KeyboardEvent('keydown', event));
      });
    }
    item.addEventListener('keydown', (event) => event.key === 'ArrowRight' && !item.closest('[inert]') && open());
    return item;
  }

  /** @param {HTMLElement} menu */
  function closeSubmenus(menu) {
    const open = openSubmenus.get(menu);
    if (!open) return;
    openSubmenus.delete(menu);
    closeSubmenus(open.list);
    open.list.remove();
    set(open.item, { 'aria-expanded': false, 'aria-controls': null });
  }

  /**
   * Today's menus open on pointerdown or a key, never on a bare click(). A closed
   * menu lingers while it fades, and is then out of the DOM.
   * @param {HTMLElement} trigger
   * @param {{onOpen: (menu: HTMLElement, close: () => void) => void, onClose?: () => void}} handlers
   */
  function attachMenu(trigger, { onOpen, onClose }) {
    /** @type {HTMLElement | undefined} */
    let menu;

    function drawTrigger() {
      if (!silentTrigger) set(trigger, { 'aria-expanded': Boolean(menu), 'data-state': menu ? 'open' : 'closed', 'aria-controls': menu?.id });
    }

    function close() {
      const fading = menu;
      if (!fading) return;
      menu = undefined;
      closeSubmenus(fading);
      drawTrigger();
      set(fading, { 'data-state': 'closed' });
      setTimeout(() => fading.remove(), fadeMilliseconds);
      trigger.focus();
      onClose?.();
    }

    /** @param {Event} event */
    function toggle(event) {
      event.preventDefault();
      if (menu) return close();
      menu = createMenu(trigger, { 'data-state': 'open', tabindex: -1 });
      menu.addEventListener('keydown', (event) => event.key === 'Escape' && close());
      drawTrigger();
      menu.focus();
      onOpen(menu, close);
    }

    trigger.addEventListener(opensOn, toggle);
    trigger.addEventListener('keydown', (event) => ['Enter', ' ', 'ArrowDown'].includes(event.key) && toggle(event));
    document.addEventListener('pointerdown', (event) => {
      if (!event.composedPath().some((target) => target === trigger || allMenus.has(target))) close();
    });
  }

  return { attachMenu, closeSubmenus, menuItem, submenu };
}
