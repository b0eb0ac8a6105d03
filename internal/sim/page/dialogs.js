import { button, fill, h, outlet } from './dom.js';
import { t } from './labels.js';
import { chat, faults, layoutC } from './state.js';
import { personsButton } from './turn.js';
/** @import {Faults} from './types.js' */

/** The whole app, which is inert behind a dialog. */
export const app = h('div', { id: 'root' });
/** Notices that show above the composer. */
export const notices = outlet();

const dialogs = {
  RateLimitDialog: {
    id: layoutC ? null : 'modal-conversation-history-rate-limit',
    heading: 'Too many requests',
    body: 'You’re making requests too quickly. We’ve temporarily limited access to your conversations to protect your data.',
    action: 'Got it',
  },
  AccountWarning: { id: null, heading: 'Suspicious activity detected', body: 'Please secure your account.', action: 'Secure account' },
  SessionExpired: { id: null, heading: 'Your session has expired', body: 'Please log in again.', action: 'Log in' },
  Announcement: { id: layoutC ? null : 'modal-beacon', heading: 'Something new is here', body: 'Take a look.', action: 'Try it' },
  TemporaryIntro: { id: null, heading: 'Temporary chat', body: 'This chat won’t appear in your history.', action: 'Continue' },
};
/** @typedef {keyof typeof dialogs} Kind */

/** @type {Map<string, HTMLElement>} */
const open = new Map();
export const dialogOpen = () => open.size > 0;

/** @param {string} kind */
export function closeDialog(kind) {
  open.get(kind)?.remove();
  open.delete(kind);
  app.inert = dialogOpen();
}

/** @param {Kind} kind */
export function openDialog(kind) {
  if (open.has(kind)) return;
  const { id, heading, body, action } = dialogs[kind];
  const close = () => closeDialog(kind);
  const dialog = h('div', { role: 'dialog', 'aria-modal': true, 'data-state': 'open', tabindex: -1 },
    h('h2', {}, t(heading)), h('p', {}, t(body)),
    kind === 'TemporaryIntro' ? button({}, close, t(action)) : personsButton(action, {}, close));
  cover(kind, h('div', { id, 'data-testid': id }, dialog), dialog);
}

/** Puts a dialog's layer over the app. @param {string} kind @param {HTMLElement} layer @param {HTMLElement} focused */
export function cover(kind, layer, focused) {
  open.set(kind, layer);
  document.body.append(layer);
  app.inert = true;
  focused.focus();
}

// Escape closes a rate limit as readily as an announcement.
document.addEventListener('keydown', (event) => {
  if (event.key !== 'Escape') return;
  closeDialog('Announcement');
  closeDialog('RateLimitDialog');
});

/** Shows and hides what the switches say. @param {Partial<Faults>} before */
export function showInterruptions(before) {
  for (const kind of /** @type {const} */ (['RateLimitDialog', 'AccountWarning', 'SessionExpired', 'Announcement'])) {
    if (faults[kind] && !before[kind]) openDialog(kind);
    if (!faults[kind] && before[kind]) closeDialog(kind);
  }
  if (before.RateLimitInPicker && !faults.RateLimitInPicker) closeDialog('RateLimitDialog');
  if (before.SignedOut && !faults.SignedOut) closeDialog('SessionExpired');
  if (faults.Alert && faults.Alert !== before.Alert) setTimeout(alert, 0, faults.Alert);
  fill(notices, faults.ConversationFull && chat.started && h(layoutC ? 'aside' : 'div',
    layoutC ? { role: 'alert' } : { class: 'text-token-text-error' },
    h('p', {}, t("You've reached the maximum length for this conversation, but you can keep talking by starting a new chat.")),
    personsButton('Start new chat', {}, () => location.assign('/'))));
}
