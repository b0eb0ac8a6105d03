// The demo's editor. Tests serve real ProseMirror under this file's name.
export { createEditable as createEditor } from './editable.js';
