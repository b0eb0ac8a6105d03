// The composer's markup under a redesign.
import { reportPress } from './control.js';
import { fill, h, outlet, set, spell } from './dom.js';
import { composerLabel, editorLook, formParts, paths } from './form.js';
import { inOtherLanguage, t } from './labels.js';
import { design, layoutC } from './state.js';
import { decoyButton, decoyLink, disable, dress, widget } from './widgets.js';
/** @import {Actions, SlotState} from './types.js' */

function sendLabel() {
  const today = layoutC ? 'Send' : 'Send prompt';
  if (design.SendLabel === 'none') return '';
  return design.SendLabel === 'other-language' ? inOtherLanguage(today) : t(design.SendLabel || today);
}

/** @param {Element} element @param {SlotState} state */
function dressAs(element, state) {
  const label = {
    send: sendLabel(),
    stop: design.SendLabel === 'none' ? '' : t('Stop'),
    voice: design.Voice === 'unlabelled' ? '' : t('Start Voice'),
  }[state];
  dress(element, label, { send: 'arrow-up', stop: 'stop', voice: 'waveform' }[state], paths[state]);
  if (!design.Buttons) set(element, { type: state === 'send' ? 'submit' : 'button' });
  if (!layoutC) set(element, { 'data-testid': { voice: 'composer-speech-button', send: 'send-button', stop: 'stop-button' }[state] });
  return element;
}

export function disabledSend() {
  const element = dressAs(widget(() => undefined), 'send');
  disable(element, true);
  return element;
}

export function rebuiltEditorLook() {
  const look = editorLook();
  const hint = composerLabel(design.EditorLabel === 'new' ? 'Message ChatGPT' : undefined);
  const label = design.EditorLabel === 'none' ? null : hint;
  const id = layoutC ? null : 'prompt-textarea';
  if (design.Editor === 'textarea') return { ...look, attributes: spell({ id, 'aria-label': label, placeholder: hint }) };
  if (design.Editor === 'editable') {
    return { ...look, literalAttribute: '', bare: true, attributes: spell({ id, 'aria-label': label, class: 'composer-input' }) };
  }
  if (label === null) delete look.attributes['aria-label'];
  else if (design.EditorLabel) look.attributes['aria-label'] = label;
  return look;
}

/** Adds or removes a control, and leaves it alone if nothing changes. @param {Element} place @param {Element | null} element */
function put(place, element) {
  if (place.firstChild !== element) fill(place, element);
}

/** Send, Stop and Voice. @param {Actions} actions */
function mainButtons({ submit, stop, register }) {
  const [place, voicePlace] = [outlet(), outlet()];
  const pressVoice = () => reportPress('Start Voice');
  const voice = dressAs(widget(pressVoice), 'voice');
  /** @type {SlotState | undefined} */
  let meaning;
  const main = widget(() => ({ send: submit, stop, voice: pressVoice })[meaning ?? 'send']());
  const separateVoice = design.WhenEmpty === 'disabled' || design.WhenEmpty === 'absent';
  if (separateVoice && design.Voice) put(voicePlace, voice);
  if (design.WhenEmpty) register('decoy Start Voice', voice);

  /** @param {SlotState} state @param {boolean} waiting */
  function draw(state, waiting) {
    const empty = state === 'voice';
    const next = empty && design.WhenEmpty ? 'send' : state;
    if (next !== meaning) register(next === 'voice' ? 'decoy Start Voice' : next, dressAs(main, next));
    meaning = next;
    disable(main, waiting || (empty && design.WhenEmpty === 'disabled'));
    if (empty && design.WhenEmpty === 'absent') put(place, null);
    else put(place, empty && design.WhenEmpty === 'replaces-voice' ? voice : main);
  }
  return { place, voicePlace, draw };
}

/** A form, or what stands for one, and the places in it that the composer fills. @param {Actions} actions */
export function buildRebuiltForm(actions) {
  const parts = formParts();
  const main = mainButtons(actions);
  /** @type {((hasContent: boolean) => void)[]} */
  const followers = [];

  /** @param {string | false | undefined} how What it does when text is typed. @param {string} name @param {Element} [element] */
  function decoy(how, name, element = decoyButton(name)) {
    if (!how) return null;
    const place = outlet();
    actions.register(`decoy ${name}`, element);
    followers.push((hasContent) => {
      if (how === 'enables') disable(element, !hasContent);
      put(place, how === (hasContent ? 'leaves' : 'appears') ? null : element);
    });
    return place;
  }

  const leading = [parts.plus, parts.picker, decoy(design.Upgrade === 'composer' && 'stays', 'Upgrade'), decoy(design.Share === 'composer' && 'stays', 'Share')];
  const editing = [decoy(design.Improve, 'Improve prompt'), decoy(design.Clear, 'Clear', decoyButton('Clear', actions.clear))];
  const speech = [decoy(design.Dictate, 'Dictate'), main.voicePlace];
  const later = decoy(design.SendLater, 'Send later');
  const order = {
    'send-first': [main.place, later, ...speech, ...editing, ...leading],
    'send-before-voice': [...leading, main.place, later, ...editing, ...speech],
    'above-editor': [...speech, main.place, later, ...leading, ...editing],
  }[design.Order ?? ''] ?? [...leading, ...editing, ...speech, later, main.place];
  const controls = h('div', { class: 'composer-toolbar', style: 'display:flex;flex-wrap:wrap;gap:6px' }, ...order);
  const input = h('div', { class: 'composer-field', style: 'margin:4px 0;padding:4px;background:#fafafa' }, parts.editorHost);
  const longer = 'Upgrade for longer messages';

  const marks = layoutC ? { 'data-chatgpt-composer': '' } : { 'data-type': 'unified-composer' };
  const form = h(/** @type {'form' | 'div' | 'section'} */ (design.Container || 'form'),
    { ...marks, class: 'composer w-full', style: 'margin:8px 0;padding:8px;border:1px solid #ccc;border-radius:16px' },
    layoutC && parts.portal,
    parts.inputs,
    h('div', { class: 'composer-surface' }, parts.chips, ...(design.Order === 'above-editor' ? [controls, input] : [input, controls])),
    decoy(design.Longer, longer, decoyLink(longer)));
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    actions.submit();
  });

  /** @param {SlotState} state @param {boolean} waiting */
  function drawActions(state, waiting) {
    main.draw(state, waiting);
    for (const follow of followers) follow(state === 'send');
  }
  return { form, ...parts, drawActions };
}
