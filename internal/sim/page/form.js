// The composer's markup, in each layout.
import { button, fill, generatedID, h, icon, outlet, set, spell } from './dom.js';
import { t } from './labels.js';
import { naming } from './names.js';
import { chat, design, layoutC } from './state.js';
/** @import {Actions, SlotState} from './types.js' */

export const paths = {
  voice: 'M8.22266 2.45825H9.6V17.5H8.22266ZM12 5H13.4V15H12ZM4.4 7H5.8V13H4.4Z',
  send: 'M9.33467 16.6663V5L4.6 9.6L3.7 8.7L10 2.4L16.3 8.7L15.4 9.6L10.67 5V16.6663Z',
  stop: 'M4.5 5.75C4.5 5.05964 5.05964 4.5 5.75 4.5H15.5V15.5H4.5Z',
};

/** The attributes of the one button that is Voice, Send or Stop. @param {SlotState} state */
export function slotLook(state) {
  const common = { type: state === 'send' ? 'submit' : 'button' };
  const attributes = layoutC
    ? {
      class: 'cursor-interaction size-token-button-composer flex items-center justify-center rounded-full bg-composer-primary p-0.5',
      'aria-label': t({ voice: 'Start Voice', send: 'Send', stop: 'Stop' }[state]),
      'data-state': state === 'voice' ? 'closed' : null,
    }
    : {
      id: state === 'voice' ? null : 'composer-submit-button',
      class: 'composer-submit-btn',
      'data-testid': { voice: 'composer-speech-button', send: 'send-button', stop: 'stop-button' }[state],
      'aria-label': t({ voice: 'Start Voice', send: 'Send prompt', stop: 'Stop streaming' }[state]),
    };
  return { attributes: { ...common, ...attributes }, icon: icon(paths[state]) };
}

/** The editor needs its mark, so a redesign that drops other attributes hashes this one. */
const literalAttribute = naming({ ...design, Names: design.Names === 'dropped' ? 'hashed' : design.Names }).name('data-prompt-literal-paste');

/** @param {string} [usual] The label outside Work and projects. */
export function composerLabel(usual = layoutC ? 'Ask ChatGPT' : 'Ask anything') {
  const inProject = !chat.started && chat.gizmo?.id.startsWith('g-p-') && t('New chat in {}', chat.gizmo.name);
  return chat.work ? t('Work with ChatGPT') : inProject || t(usual);
}

export function editorLook() {
  const label = composerLabel();
  return {
    attributes: spell(layoutC
      ? {
        'aria-multiline': true, dir: 'auto', role: 'textbox', spellcheck: true,
        'data-composer-markdown': '', 'aria-label': label, 'data-virtualkeyboard': true,
      }
      : { id: 'prompt-textarea', role: 'textbox', 'aria-multiline': true, 'aria-label': t('Chat with ChatGPT'), 'data-virtualkeyboard': true }),
    placeholder: spell({ 'data-empty-paragraph': layoutC ? true : null, 'data-placeholder': label, class: 'placeholder' }),
    literalAttribute: layoutC ? literalAttribute : '',
  };
}

/** The last input takes any file. */
export function fileInputs() {
  const input = (/** @type {import('./dom.js').Attributes} */ attributes) =>
    h('input', { class: 'hidden', multiple: '', type: 'file', ...attributes });
  return layoutC
    ? [
      input({ id: generatedID(), accept: 'image/*,video/*', 'aria-label': t('Attach photos or videos') }),
      input({ id: generatedID(), accept: 'image/*', 'aria-label': t('Attach photos') }),
      input({ id: generatedID(), 'aria-label': t('Attach files') }),
    ]
    : [input({ id: 'upload-photos', accept: 'image/*', 'data-testid': 'upload-photos-input' }), input({ id: 'upload-files' })];
}

/** The places that the composer fills. */
export function formParts() {
  return {
    portal: h('div', { 'data-above-composer-portal': true, class: 'relative empty:hidden' }),
    inputs: outlet(),
    chips: h('div', layoutC ? { class: 'ComposerLayoutAttachments-bG080e', 'data-composer-attachments': '' } : {}),
    editorHost: h('div', layoutC ? { 'data-rich-text-layout': 'multiline', role: 'presentation' } : { class: 'prosemirror-parent' }),
    plus: button({
      'aria-label': t('Add files and more'), 'aria-expanded': false, 'data-state': 'closed',
      ...(layoutC ? { 'data-composer-navigation-target': 'add-context' } : { 'data-testid': 'composer-plus-btn', 'aria-haspopup': 'menu' }),
    }, null, icon('M9 3H11V9H17V11H11V17H9V11H3V9H9Z')),
    picker: outlet(),
  };
}

/** A form, and its parts. @param {Actions} actions */
export function buildForm({ submit, stop, register }) {
  const parts = formParts();
  const slot = button({});
  let slotState = '';
  const controls = h('div', { style: 'display:flex;gap:6px', 'data-testid': layoutC ? null : 'composer-footer-actions' },
    h('span', { 'data-state': 'closed', class: 'contents' }, parts.plus),
    parts.picker,
    button({ 'aria-busy': false, 'aria-label': t('Dictate') }),
    h('div', { class: 'flex items-center' }, slot));
  const form = layoutC
    ? h('form', { class: 'relative flex flex-col gap-2', 'data-composer-placement': 'home', 'data-chatgpt-composer': '', 'data-thread-find-composer': true },
      parts.portal,
      h('div', { class: 'ComposerLayoutRoot-XCKS7O gap-2 w-full', 'data-composer-layout': 'multiline', role: 'presentation' },
        parts.inputs,
        h('div', { class: 'ComposerModeSurface-lVLm7j' },
          h('div', { class: 'ComposerLayoutBody-uBBf1A', 'data-composer-body': '' },
            parts.chips,
            h('div', { class: 'ComposerLayoutFooter-_8IVRO', 'data-composer-footer-responsive': '' },
              h('div', { class: 'ComposerLayoutInput-KwIAr_', 'data-composer-input': '' }, parts.editorHost),
              controls)))))
    : h('form', { class: 'group/composer w-full', 'data-type': 'unified-composer' },
      parts.inputs,
      h('div', { 'data-composer-surface': true },
        parts.chips,
        h('textarea', { name: 'prompt-textarea', placeholder: t('Ask anything'), style: 'display:none' }),
        parts.editorHost,
        controls));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    submit();
  });
  slot.addEventListener('click', (event) => {
    if (slotState !== 'stop') return;
    event.preventDefault();
    stop();
  });

  /** @param {SlotState} state @param {boolean} waiting Whether Send is disabled. */
  function drawActions(state, waiting) {
    if (state !== slotState) {
      const look = slotLook(state);
      slotState = state;
      set(slot, look.attributes);
      fill(slot, look.icon);
      register(state, slot);
    }
    set(slot, layoutC ? { 'aria-disabled': waiting || null } : { disabled: waiting ? '' : null });
  }
  return { form, ...parts, drawActions };
}
