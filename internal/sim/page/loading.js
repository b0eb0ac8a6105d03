// What shows before the editor, and what the editor waits for.
import { reportPress } from './control.js';
import { sendDecoy } from './decoys.js';
import { h } from './dom.js';
import { t } from './labels.js';
import { register } from './locate.js';
import { opensSavedChat } from './route.js';
import { delay, design, faults, firstLoad, layoutC } from './state.js';

const input = h('textarea', { id: opensSavedChat ? 'pending-conversation-input' : 'pending-home-input', 'aria-label': t('Ask ChatGPT') });
let queued = '';

/** A textarea that takes text and swallows Enter. */
export function standIn() {
  register('stand-in', input);
  input.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter') return;
    event.preventDefault();
    if (!faults.StandInQueuesEnter) return;
    reportPress('Enter in the stand-in');
    queued = input.value;
  });
  return h('main', {}, h(design.Container ? 'div' : 'form', {}, input), faults.SendDecoy && sendDecoy());
}

/** The text that an Enter in the stand-in has left to be sent. */
export const queuedText = () => queued;

/** @param {EventTarget} target @param {string[]} types */
const firstOf = (target, ...types) => new Promise((resolve) => types.forEach((type) => target.addEventListener(type, resolve)));

async function installWorker() {
  const controlled = navigator.serviceWorker.controller ?? firstOf(navigator.serviceWorker, 'controllerchange');
  await navigator.serviceWorker.register('/cdn/assets/worker.js', { scope: '/' });
  await controlled;
}

/** Resolves when the editor may mount, which may be never. */
export async function mayMount() {
  if (faults.StallUntilReload && firstLoad) await new Promise(() => undefined);
  if (faults.MountOnTouch && layoutC) await firstOf(input, 'focus', 'click');
  await Promise.all([delay(faults.MountDelay), faults.ServiceWorker && installWorker()]);
}
