// The simulated site's editor in tests: real ProseMirror, behind the same
// interface as ../page/editor.js.
import { baseKeymap } from 'prosemirror-commands';
import { keymap } from 'prosemirror-keymap';
import { Fragment, Schema, Slice } from 'prosemirror-model';
import { EditorState } from 'prosemirror-state';
import { Decoration, DecorationSet, EditorView } from 'prosemirror-view';
/** @import {Node} from 'prosemirror-model' */
/** @import {Draft, Editor, EditorOptions, Run} from '../page/types.js' */

/** @param {string} literalAttribute */
function schemaFor(literalAttribute) {
  return new Schema({
    nodes: {
      doc: { content: 'paragraph+' },
      paragraph: { content: 'inline*', parseDOM: [{ tag: 'p' }], toDOM: () => ['p', 0] },
      text: { group: 'inline' },
      hard_break: { group: 'inline', inline: true, selectable: false, parseDOM: [{ tag: 'br' }], toDOM: () => ['br'] },
      pill: {
        group: 'inline', inline: true, atom: true, marks: '', attrs: { pill: {} },
        toDOM: ({ attrs: { pill } }) => ['span', pill.attributes, pill.label],
      },
    },
    marks: {
      link: { attrs: { href: {} }, inclusive: false, toDOM: ({ attrs }) => ['a', attrs, 0] },
      literal: {
        parseDOM: literalAttribute ? [{ tag: `span[${literalAttribute}]` }] : [],
        toDOM: () => ['span', { [literalAttribute]: '' }, 0],
      },
    },
  });
}

/** @param {Schema} schema @param {Draft} draft */
function toParagraphs(schema, draft) {
  /** @param {Run} run */
  function inline({ text = '', literal, link, pill }) {
    if (pill) return [schema.node('pill', { pill })];
    if (link) return [schema.text(text, [schema.mark('link', { href: text })])];
    const marks = literal ? [schema.mark('literal')] : [];
    return text.split('\n').flatMap((line, i) => [
      ...(i > 0 ? [schema.node('hard_break', null, undefined, marks)] : []),
      ...(line ? [schema.text(line, marks)] : []),
    ]);
  }
  return Fragment.from((draft.length > 0 ? draft : [[]]).map((runs) => schema.node('paragraph', null, runs.flatMap(inline))));
}

/** @param {Node} paragraph */
function toRuns(paragraph) {
  /** @type {Run[]} */
  const runs = [];
  for (const node of paragraph.children) {
    const [text, literal, last] = [node.text ?? '\n', node.marks.length > 0, runs.at(-1)];
    if (node.type.name === 'pill') runs.push({ pill: node.attrs.pill });
    else if (node.marks[0]?.type.name === 'link') runs.push({ text, link: true });
    else if (last?.literal === literal) last.text += text;
    else runs.push({ text, literal });
  }
  return runs;
}

/** @param {EditorOptions} options @returns {Editor} */
export function createEditor({ attributes, placeholder, literalAttribute, enterSends, onChange, onEnter, onPaste }) {
  const schema = schemaFor(literalAttribute);
  const keys = keymap({
    ...baseKeymap,
    Enter: (state, dispatch) => {
      if (!enterSends) return baseKeymap.Enter(state, dispatch);
      onEnter();
      return true;
    },
    'Shift-Enter': (state, dispatch) => {
      dispatch?.(state.tr.replaceSelectionWith(schema.node('hard_break')));
      return true;
    },
  });
  /** @type {EditorView} */
  const view = new EditorView(null, {
    state: EditorState.create({ schema, plugins: [keys] }),
    attributes,
    decorations: ({ doc }) => (doc.content.size === 2 ? DecorationSet.create(doc, [Decoration.node(0, 2, placeholder)]) : null),
    dispatchTransaction(transaction) {
      view.updateState(view.state.apply(transaction));
      if (transaction.docChanged) onChange();
    },
    handlePaste(_, event) {
      const draft = onPaste(event.clipboardData?.getData('text/plain') ?? '');
      if (draft.length > 0) view.dispatch(view.state.tr.replaceSelection(new Slice(toParagraphs(schema, draft), 1, 1)));
      return true;
    },
  });
  return {
    dom: view.dom,
    read: () => view.state.doc.children.map(toRuns),
    write: (draft) => view.dispatch(view.state.tr.replaceWith(0, view.state.doc.content.size, toParagraphs(schema, draft))),
    destroy: () => view.destroy(),
  };
}
