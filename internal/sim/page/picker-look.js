// The picker's markup. It is redesigned apart from the rest of the page.
import { builder, generatedID, icon, outlet } from './dom.js';
import { t } from './labels.js';
import { menus } from './menu.js';
import { naming } from './names.js';
import { boot } from './state.js';
/** @import {Attributes} from './dom.js' */

export const pickerRedesigned = boot.faults.PickerRedesign !== null;
export const pickerDesign = boot.faults.PickerRedesign ?? {};
const { Roles, Rows, Trigger, Popup } = pickerDesign;

const menuStyle = 'position:fixed;top:40px;right:40px;min-width:220px;margin:0;padding:8px;border:1px solid #ccc;background:#fff';
const rowStyle = 'display:flex;gap:6px;width:100%;min-height:28px;cursor:pointer';

/** A menu's attributes, under the redesign's roles. @param {Attributes} attributes */
function withRoles(attributes) {
  const { role, style } = attributes;
  const result = { ...attributes };
  const isRow = String(role).startsWith('menuitem');
  if (!pickerRedesigned) return result;
  if (role === 'menu' || isRow) result.style = `${isRow ? rowStyle : menuStyle};${style ?? ''}`;
  if (!Roles) return result;
  const listbox = Roles === 'listbox';
  if (role === 'menu' || isRow) result.role = !listbox ? null : isRow ? 'option' : 'listbox';
  if (listbox && 'aria-checked' in result) result['aria-selected'] = result['aria-checked'];
  if (result['aria-haspopup'] && listbox) result['aria-haspopup'] = 'listbox';
  delete result['aria-checked'];
  if (!listbox && isRow) result['aria-label'] = result['aria-haspopup'] = null;
  return result;
}

const dom = builder(naming(pickerDesign), withRoles);
export const { h, set, button } = dom;

export const { attachMenu, closeSubmenus, menuItem, submenu } = menus(dom, {
  menuTag: Rows === 'li' ? 'ul' : 'div',
  rowTag: /** @type {'li' | 'button' | 'div'} */ (Rows || 'div'),
  opensOn: pickerDesign.OpensOn || 'pointerdown',
  silentTrigger: Popup === 'none',
});

export const checkMark = () => pickerRedesigned && icon('M3 10L4 9L8 13L16 5L17 6L8 15Z');

/** @param {HTMLElement} label */
export function rebuiltTrigger(label) {
  const attributes = {
    id: generatedID(),
    'aria-label': pickerDesign.Label ? t(pickerDesign.Label) : null,
    ...(Popup !== 'none' && { 'aria-haspopup': Roles === 'none' ? 'true' : 'menu', 'aria-expanded': false }),
  };
  const content = [label, icon('M5 8L6 7L10 11L14 7L15 8L10 13Z')];
  if (!Trigger) return button(attributes, null, ...content);
  const role = Trigger === 'div-with-role' && { role: 'button', tabindex: 0 };
  return h('div', { ...attributes, ...role, style: 'display:inline-flex;align-items:center;min-height:32px;cursor:pointer' }, ...content);
}

/** Holds the picker once it has left the composer. */
export const movedPicker = pickerDesign.Place ? outlet() : null;

/** @param {string} place */
export const pickerAt = (place) => (pickerDesign.Place === place ? movedPicker : null);
