import { json, request } from './api.js';
import { button, fill, h, set } from './dom.js';
import { t } from './labels.js';
import { delay, faults, layoutC } from './state.js';

/** @typedef {{file: File, id: string, name: string, pasted: boolean, done: boolean, looksBusy: boolean}} Upload */

/** The files in the composer, and their chips. */
export class Uploads {
  /** @type {Upload[]} */
  files = [];
  #container;
  #onChange;
  /** @type {HTMLElement | undefined} */
  #alert;

  /** @param {HTMLElement} container @param {() => void} onChange */
  constructor(container, onChange) {
    this.#container = container;
    this.#onChange = onChange;
  }

  get busy() {
    return this.files.some((upload) => !upload.done);
  }

  /** @param {HTMLInputElement} input */
  watch(input) {
    input.addEventListener('change', () => {
      for (const file of input.files ?? []) {
        if (!input.accept || input.accept.includes(`${file.type.split('/')[0] || 'none'}/`)) this.add(file, false);
      }
      input.value = '';
    });
  }

  /** @param {File} file @param {boolean} pasted */
  async add(file, pasted) {
    const upload = { file, pasted, id: '', name: file.name, done: false, looksBusy: false };
    this.files.push(upload);
    this.#alert?.remove();
    this.#draw();
    delay(faults.BusyDelay).then(() => {
      upload.looksBusy = true;
      this.#draw();
    });
    try {
      const place = await json('POST', '/files', { file_name: file.name, file_size: file.size, mime_type: file.type });
      Object.assign(upload, { id: place.file_id, name: place.file_name });
      this.#draw();
      const response = await request('PUT', place.upload_url, file);
      if (!response.ok) throw new Error(await response.text());
      await response.arrayBuffer();
      upload.done = true;
      this.#draw();
    } catch (error) {
      console.warn(error);
      this.#alert = document.body.appendChild(h('div', { role: 'alert', style: 'position:fixed;top:0;right:0' }, t('Unable to upload {}', upload.name)));
      this.#remove(upload);
    }
  }

  /** Empties the composer of files, and returns them. */
  take() {
    const files = this.files.splice(0);
    this.#draw();
    return files;
  }

  /** @param {Upload} upload */
  #remove(upload) {
    this.files = this.files.filter((other) => other !== upload);
    this.#draw();
  }

  #draw() {
    if (layoutC) set(this.#container, { 'data-visible-attachments': this.files.length > 0 ? '' : null });
    fill(this.#container, ...this.files.map((upload, i) => this.#chip(upload, i)));
    this.#onChange();
  }

  /** @param {Upload} upload @param {number} index */
  #chip(upload, index) {
    const { name, file } = upload;
    const busy = upload.looksBusy && !upload.done;
    const progress = busy && h('span', { role: 'progressbar', class: 'cursor-wait' }, '…');
    const remove = (/** @type {string} */ label) => button({ 'aria-label': label }, () => this.#remove(upload), '×');
    if (!layoutC) {
      return h('div', { role: 'group', 'aria-label': name, 'aria-busy': busy || null },
        h('span', { class: 'truncate' }, name), progress, remove(t('Remove file {}: {}', index + 1, name)));
    }
    const surface = { class: 'composer-attachment-surface absolute inset-0', 'aria-label': name };
    return h('span', { class: 'group/composer-attachment relative block', 'aria-busy': busy || null },
      file.type.startsWith('image/')
        ? h('div', { ...surface, role: 'button', style: 'min-height:32px' }, progress)
        : h('span', { class: 'composer-attachment-surface flex size-full flex-col' },
          h('span', { class: 'truncate' }, name), progress,
          h('span', { class: 'composer-attachment-surface pointer-events-none', 'aria-hidden': true }),
          button(surface)),
      remove(t('Remove {}', name)));
  }
}
