import { noteTyping } from './announcements.js';
import { signedIn } from './api.js';
import { dialogOpen } from './dialogs.js';
import { fill, set } from './dom.js';
import { formatAddresses, hintsOf, moveCharacters, outgoingText, pasted, plainText, typed } from './draft.js';
import { createEditable } from './editable.js';
import { createEditor } from './editor.js';
import { buildForm, editorLook, fileInputs } from './form.js';
import { register } from './locate.js';
import { movedPicker } from './picker-look.js';
import { createPicker } from './picker.js';
import { prepare, Presses, sentinel } from './presses.js';
import { buildRebuiltForm, rebuiltEditorLook } from './rebuilt.js';
import { generating, send, stop, turns } from './send.js';
import { chat, delay, design, faults, layoutC, redesigned } from './state.js';
import { createTextarea } from './textarea.js';
import { attachTools } from './tools.js';
import { Uploads } from './uploads.js';
/** @import {Draft, Editor} from './types.js' */

const bigPaste = 10_000;

/** A redesign's own editor, which holds plain text and no Markdown. */
const plainEditor = { textarea: createTextarea, editable: createEditable }[design.Editor ?? ''];

/** Each chat has one saved draft, and so has each home page. All tabs share them. */
const storageKey = () => `oai/draft/${chat.id || (chat.gizmo?.id ?? '')}`;

export class Composer {
  #parts = (redesigned ? buildRebuiltForm : buildForm)({ submit: () => this.#submit(), stop, clear: () => this.#editor.write([]), register });
  #uploads = new Uploads(this.#parts.chips, () => this.#refresh());
  /** @type {Editor} */
  #editor = this.#newEditor();
  /** @type {Draft} */
  #draft = [];
  #hasContent = false;
  /** Whether Send has caught up with the content. */
  #settled = false;
  #settling = 0;
  #plainPaste = false;
  #moved = false;
  #formatting = 0;
  #presses = new Presses();

  constructor() {
    const { editorHost, plus } = this.#parts;
    editorHost.addEventListener('keydown', (event) => {
      this.#plainPaste = event.shiftKey && (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === 'v';
    }, true);
    editorHost.addEventListener('input', (event) => {
      // Of all the ways in, only insertHTML has no input type.
      if (!faults.RejectInsertHTML || !(event instanceof InputEvent) || event.inputType !== '') return;
      const before = this.#draft;
      queueMicrotask(() => this.#editor.write(before));
    }, true);
    turns.addEventListener('change', () => this.#refresh());
    attachTools(plus, (pill) => {
      const draft = this.#editor.read();
      if (!hintsOf(draft).includes(pill.hint ?? '')) draft.at(-1)?.push({ pill });
      this.#editor.write(draft);
    });
    this.#refresh();
    this.#mountControls();
    this.#restoreDraft();
  }

  get form() {
    return this.#parts.form;
  }

  /** Swaps the editor's node for a new one, as the site does when it likes. */
  replaceEditor() {
    const draft = this.#editor.read();
    this.#editor.destroy();
    this.#editor = this.#newEditor();
    this.#editor.write(draft);
  }

  #newEditor() {
    const editor = (plainEditor ?? createEditor)({
      ...(redesigned ? rebuiltEditorLook() : editorLook()),
      enterSends: design.Enter !== 'newline',
      onChange: () => this.#changed(),
      onEnter: () => this.#submit(),
      onPaste: (text) => this.#paste(text.replace(/\r\n?/g, '\n')),
    });
    fill(this.#parts.editorHost, editor.dom);
    register('editor', editor.input ?? editor.dom);
    return editor;
  }

  async #mountControls() {
    await delay(faults.ControlsDelay);
    const inputs = fileInputs();
    inputs.forEach((input) => this.#uploads.watch(input));
    fill(this.#parts.inputs, ...inputs);
    if (signedIn()) fill(movedPicker ?? this.#parts.picker, register('picker', createPicker()));
  }

  async #restoreDraft() {
    const text = faults.Draft || (faults.KeepDrafts && localStorage.getItem(storageKey()));
    if (!text) return;
    await delay(faults.DraftDelay);
    const [first = [], ...rest] = this.#editor.read();
    const restored = typed(text);
    restored.at(-1)?.push(...first);
    this.#editor.write([...restored, ...rest]);
  }

  /** @param {string} text */
  #paste(text) {
    const asPlainText = this.#plainPaste;
    this.#plainPaste = false;
    if (faults.RejectPaste) return [];
    if (asPlainText || text.length <= bigPaste) return plainEditor ? typed(text) : pasted(text, asPlainText);
    this.#uploads.add(new File([text], 'Pasted text.txt', { type: 'text/plain' }), true);
    return [];
  }

  #changed() {
    const draft = (this.#draft = this.#editor.read());
    if (faults.MoveCharacters && !this.#moved && moveCharacters(draft)) {
      this.#moved = true;
      queueMicrotask(() => this.#editor.write(draft));
    }
    if (faults.KeepDrafts && !chat.temporary) this.#save(plainText(draft));
    if (faults.Addresses && layoutC && !plainEditor) this.#formatSoon();
    this.#refresh();
  }

  /** @param {string} text */
  #save(text) {
    if (text) localStorage.setItem(storageKey(), text);
    else localStorage.removeItem(storageKey());
  }

  #formatSoon() {
    clearTimeout(this.#formatting);
    this.#formatting = window.setTimeout(() => {
      const formatted = formatAddresses(this.#editor.read());
      if (formatted) this.#editor.write(formatted);
    }, faults.AddressDelay / 1e6);
  }

  #refresh() {
    const { form, portal, drawActions } = this.#parts;
    const hasContent = /\S/.test(plainText(this.#draft)) || this.#uploads.files.length > 0;
    if (hasContent !== this.#hasContent) this.#contentChanged(hasContent);
    drawActions(hasContent ? 'send' : generating() ? 'stop' : 'voice', hasContent && !this.#canSend());
    if (!layoutC) return;
    set(form, { 'data-composer-placement': chat.started ? 'thread' : 'home' });
    set(portal, { 'data-above-composer-conversation-id': `chatgpt:${chat.addressed ? chat.id : `local-chatgpt:${chat.localID}`}` });
  }

  /** @param {boolean} hasContent */
  #contentChanged(hasContent) {
    this.#hasContent = hasContent;
    this.#settled = false;
    clearTimeout(this.#settling);
    if (!hasContent) {
      this.#moved = false;
      return;
    }
    this.#settling = window.setTimeout(() => {
      this.#settled = true;
      this.#refresh();
    }, faults.SendDelay / 1e6);
    noteTyping();
    if (!signedIn()) return;
    sentinel('prepare');
    prepare(plainText(this.#draft));
  }

  #canSend() {
    return this.#settled && !this.#uploads.busy;
  }

  #submit() {
    if (!this.#canSend() || faults.DeadSend || chat.rewriting || dialogOpen()) return;
    const draft = this.#editor.read();
    const prompt = { text: (plainEditor ? plainText : outgoingText)(draft), hints: hintsOf(draft), files: [...this.#uploads.files] };
    // A late send leaves alone whatever has been typed since.
    const clear = () => {
      if (plainText(this.#editor.read()) !== plainText(draft)) return;
      this.#uploads.take();
      this.#editor.write([]);
    };
    this.#presses.press(plainText(draft), clear, async () => {
      const first = !chat.started;
      const sent = send(prompt);
      clear();
      if (first) this.replaceEditor();
      if (!(await sent) && faults.KeepDrafts) this.#editor.write(draft);
    });
  }
}
