import { attributeName, attributeValue, wrapNext } from './mutate.js';

/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes Null leaves one out. */
/** @typedef {Node | string | false | null | undefined} Child */

/** The attributes as this build of the site spells them. @param {Attributes} attributes */
export function spell(attributes) {
  return Object.fromEntries(
    Object.entries(attributes)
      .filter(([, value]) => value != null)
      .map(([name, value]) => [attributeName(name), attributeValue(name, String(value))]),
  );
}

/** @param {Element} element @param {Attributes} attributes */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) element.removeAttribute(attributeName(name));
    else element.setAttribute(attributeName(name), attributeValue(name, String(value)));
  }
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === 'string' || child instanceof Node));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  set(element, attributes);
  if ((tag === 'div' || tag === 'form') && children.length > 0 && wrapNext()) {
    const wrapper = element.appendChild(document.createElement('div'));
    fill(wrapper, ...children);
  } else {
    fill(element, ...children);
  }
  return element;
}

/** @param {Attributes} attributes @param {(() => void) | null} [onClick] @param {Child[]} children */
export function button(attributes, onClick, ...children) {
  const element = h('button', { type: 'button', ...attributes }, ...children);
  if (onClick) element.addEventListener('click', onClick);
  return element;
}

/** An element that holds a place for something that mounts later. */
export function outlet() {
  return h('div', { class: 'contents', style: 'display:contents' });
}

/** @param {string} tag @param {Attributes} attributes @param {Element[]} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  set(element, attributes);
  element.append(...children);
  return element;
}

/** @param {string[]} paths */
export function icon(...paths) {
  const size = { width: 20, height: 20, viewBox: '0 0 20 20', fill: 'currentColor' };
  return svg('svg', size, ...paths.map((d) => svg('path', { d })));
}

let ids = Math.floor(Math.random() * 400);
export function generatedID() {
  return `_r_${(ids++).toString(32)}_`;
}
