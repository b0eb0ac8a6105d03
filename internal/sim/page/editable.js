// A plain editable element, with ProseMirror's markup unless it is bare.
/** @import {Draft, Editor, EditorOptions, Pill, Run} from './types.js' */

/** @param {string} tag @param {Record<string, string>} attributes */
function element(tag, attributes) {
  const created = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) created.setAttribute(name, value);
  return created;
}

/** @param {EditorOptions} options @returns {Editor} */
export function createEditable({ attributes, placeholder, literalAttribute, bare, enterSends, onChange, onEnter, onPaste }) {
  const dom = element('div', { contenteditable: 'true', ...(!bare && { translate: 'no', class: 'ProseMirror' }), ...attributes });
  /** @type {WeakMap<Node, Pill>} */
  const pills = new WeakMap();

  /** @param {Node} node @param {boolean} literal @returns {Run[]} */
  function runsOf(node, literal) {
    if (pills.has(node)) return [{ pill: pills.get(node) }];
    if (!(node instanceof Element)) return [{ text: node.textContent ?? '', literal }];
    if (node.tagName === 'A') return [{ text: node.textContent ?? '', link: true }];
    if (node.tagName === 'BR') return node.nextSibling || literal ? [{ text: '\n', literal }] : [];
    const marked = literal || (literalAttribute !== '' && node.hasAttribute(literalAttribute));
    return [...node.childNodes].flatMap((child) => runsOf(child, marked));
  }

  /** @returns {Draft} */
  function read() {
    const blocks = [...dom.childNodes];
    return (blocks.every((block) => block.nodeName === 'P') ? blocks : [dom]).map((block) => runsOf(block, false));
  }

  /** @param {Run} run @returns {(Node | string)[]} */
  function nodesOf({ text = '', literal, link, pill }) {
    if (link) return [Object.assign(element('a', { href: text }), { textContent: text })];
    const lines = (pill?.label ?? text).split('\n').flatMap((line, i) => (i > 0 ? [element('br', {}), line] : [line]));
    if (!pill && !literal) return lines;
    const span = element('span', pill ? { contenteditable: 'false', ...pill.attributes } : { [literalAttribute]: '' });
    if (pill) pills.set(span, pill);
    for (const line of lines) span.append(line);
    return [span];
  }

  /** @param {Draft} draft */
  const isEmpty = (draft) => draft.length <= 1 && draft.flat().every((run) => !run.text && !run.pill);

  /** @param {Draft} draft */
  function draw(draft) {
    const empty = isEmpty(draft);
    dom.replaceChildren();
    for (const runs of empty ? [[]] : draft) {
      const paragraph = dom.appendChild(element('p', empty ? placeholder : {}));
      for (const node of runs.flatMap(nodesOf)) paragraph.append(node);
      const last = runs.at(-1)?.text;
      if (!last || last.endsWith('\n')) paragraph.append(element('br', bare ? {} : { class: 'ProseMirror-trailingBreak' }));
    }
  }

  /** @param {Draft} draft */
  function write(draft) {
    draw(draft);
    if (document.activeElement === dom) getSelection()?.collapse(dom.lastChild, isEmpty(draft) ? 0 : dom.lastChild?.childNodes.length);
    onChange();
  }

  dom.addEventListener('input', () => {
    if (isEmpty(read())) return write([]);
    for (const name of Object.keys(placeholder)) dom.firstElementChild?.removeAttribute(name);
    onChange();
  });
  dom.addEventListener('keydown', (event) => {
    if (!enterSends || event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    onEnter();
  });
  dom.addEventListener('paste', (event) => {
    event.preventDefault();
    const [first = [], ...rest] = onPaste(event.clipboardData?.getData('text/plain') ?? '');
    if (getSelection()?.isCollapsed === false) document.execCommand('delete');
    const draft = read();
    write([...draft.slice(0, -1), [...(draft.at(-1) ?? []), ...first], ...rest]);
  });
  draw([]);
  return { dom, read, write, destroy: () => dom.remove() };
}
