// The dialogs that the site opens unasked: announcements, and a request for consent.
import { onFaults, reportPress } from './control.js';
import { closeDialog, cover } from './dialogs.js';
import { button, generatedID, h, icon } from './dom.js';
import { t } from './labels.js';
import { boot, delay, faults, layoutC } from './state.js';
import { personsButton } from './turn.js';

let mounted = false;
let typed = false;
/** The kind that this page has opened or is about to. Each opens once. */
let scheduled = '';

/** @param {string} kind */
function open(kind) {
  const consent = kind === 'consent';
  const close = () => closeDialog(kind);
  const dismiss = () => {
    if (consent) reportPress('consent dismissed');
    close();
  };
  const heading = h('h2', { id: generatedID() }, consent ? t('We’ve updated our Terms of Use') : t('Introducing {}', boot.announced));
  const accept = personsButton(consent ? 'Accept' : 'Try it now', {}, close);
  const overlay = h('div', { class: layoutC ? 'codex-dialog-overlay' : null, 'data-state': 'open', style: 'position:fixed;inset:0;background:#0006' });
  const dialog = h('div', {
    role: 'dialog', class: layoutC ? 'codex-dialog' : null, 'aria-labelledby': heading.id, 'data-state': 'open', tabindex: -1,
    style: 'inset:15vh 20vw;padding:16px;background:#fff',
  },
  heading,
  h('p', {}, t(consent ? 'To keep using ChatGPT, please agree to our Terms of Use and Privacy Policy.' : 'Our smartest model yet, with faster answers.')),
  accept,
  kind !== 'escape' && button({ 'aria-label': t('Close') }, dismiss, icon('M4 5L5 4L16 15L15 16ZM15 4L16 5L5 16L4 15Z')));
  const id = layoutC || consent ? null : 'modal-beacon';
  const layer = h('div', { id, 'data-testid': id }, overlay, dialog);
  if (consent) overlay.addEventListener('pointerdown', dismiss);
  document.addEventListener('keydown', (event) => event.key === 'Escape' && kind !== 'close' && layer.isConnected && dismiss());
  cover(kind, layer, accept);
}

async function update() {
  const kind = mounted && (typed || !faults.DialogOnTyping) ? faults.Dialog : '';
  if (kind === scheduled) return;
  closeDialog(scheduled);
  scheduled = kind;
  if (!kind) return;
  await delay(faults.DialogDelay);
  if (scheduled === kind) open(kind);
}

/** Call it when the editor has mounted. */
export function scheduleDialog() {
  mounted = true;
  onFaults(update);
  update();
}

/** Call it when text lands in the editor. */
export function noteTyping() {
  typed = true;
  update();
}
