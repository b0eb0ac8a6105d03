// Tells a test which element is which control, and leaves no mark in the DOM.

/** @type {Map<string, Element>} */
const elements = new Map();
/** One element may be Voice, then Send. @type {WeakMap<Element, string>} */
const names = new WeakMap();

/** @template {Element} T @param {string} name @param {T} element */
export function register(name, element) {
  elements.set(name, element);
  names.set(element, name);
  return element;
}

addEventListener('sim-locate', (event) => {
  const { detail } = /** @type {CustomEvent} */ (event);
  const element = elements.get(detail.name);
  if (element?.isConnected && names.get(element) === detail.name && !element.closest('[inert]')) detail.element = element;
});
