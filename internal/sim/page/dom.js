import { hashed, naming } from './names.js';
import { design } from './state.js';

/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes Null leaves one out. */
/** @typedef {Node | string | false | null | undefined} Child */

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === 'string' || child instanceof Node));
}

/**
 * The functions that make markup, for one part of the site.
 * @param {import('./names.js').Naming} names @param {(attributes: Attributes) => Attributes} [adapt] Runs before the naming.
 */
export function builder(names, adapt = (attributes) => attributes) {
  /** @param {Attributes} attributes @returns {[string, string | null][]} */
  function spelled(attributes) {
    return Object.entries(adapt(attributes))
      .filter(([name]) => names.name(name))
      .map(([name, value]) => [names.name(name), value == null ? null : names.value(name, String(value))]);
  }

  /** The attributes as this build of the site spells them. @param {Attributes} attributes @returns {Record<string, string>} */
  function spell(attributes) {
    return Object.fromEntries(spelled(attributes).flatMap(([name, value]) => (value === null ? [] : [[name, value]])));
  }

  /** @param {Element} element @param {Attributes} attributes */
  function set(element, attributes) {
    for (const [name, value] of spelled(attributes)) {
      if (value === null) element.removeAttribute(name);
      else element.setAttribute(name, value);
    }
  }

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
   */
  function h(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    set(element, attributes);
    if ((tag === 'div' || tag === 'form') && children.length > 0 && names.wrap()) {
      const wrapper = element.appendChild(document.createElement('div'));
      fill(wrapper, ...children);
    } else {
      fill(element, ...children);
    }
    return element;
  }

  /** @param {Attributes} attributes @param {(() => void) | null} [onClick] @param {Child[]} children */
  function button(attributes, onClick, ...children) {
    const element = h('button', { type: 'button', ...attributes }, ...children);
    if (onClick) element.addEventListener('click', onClick);
    return element;
  }

  return { spell, set, h, button };
}

export const { spell, set, h, button } = builder(naming(design));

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

/** @type {Element | undefined} */
let sprites;

/** @param {string} name Shows in a sprite's id, unless that is hashed. @param {string[]} paths */
export function namedIcon(name, ...paths) {
  const size = { width: 20, height: 20, viewBox: '0 0 20 20', fill: 'currentColor' };
  const shapes = paths.map((d) => svg('path', { d }));
  if (!design.Icons) return svg('svg', size, ...shapes);
  const id = name && design.Icons === 'named-sprites' ? `icon-${name}` : hashed(paths.join(), design.Seed ?? 0);
  sprites ??= document.body.appendChild(svg('svg', { style: 'display:none' }));
  if (!document.getElementById(id)) sprites.appendChild(svg('symbol', { viewBox: size.viewBox }, ...shapes)).id = id;
  return svg('svg', size, svg('use', { href: `#${id}` }));
}

/** @param {string[]} paths */
export const icon = (...paths) => namedIcon('', ...paths);

let ids = Math.floor(Math.random() * 400);
export function generatedID() {
  return `_r_${(ids++).toString(32)}_`;
}
