// What sits above a new chat: the Chat/Work switch and the temporary-chat button.
import { signedIn } from './api.js';
import { openDialog } from './dialogs.js';
import { button, fill, h, icon, outlet, set, svg } from './dom.js';
import { t } from './labels.js';
import { pickerAt } from './picker-look.js';
import { turns } from './send.js';
import { chat, delay, faults, layoutC, rewriteAddress } from './state.js';
import { personsButton } from './turn.js';
import { headerDecoys } from './widgets.js';

/** @param {() => void} onChange */
function modeSwitch(onChange) {
  const buttons = [false, true].map((work) => button(layoutC ? { 'data-state': 'closed' } : { role: 'radio', 'data-tpp-toggle-value': work ? 'work' : 'chatgpt' }, () => {
    if (chat.work === work) return;
    chat.work = work;
    draw();
    onChange();
  }, h('span', {}, t(work ? 'Work' : 'Chat'))));
  function draw() {
    buttons.forEach((element, i) => set(element, { [layoutC ? 'aria-pressed' : 'aria-checked']: chat.work === (i === 1) }));
  }
  draw();
  return h('div', layoutC ? { role: 'group', 'aria-label': t('Composer mode') } : { role: 'radiogroup' }, ...buttons);
}

function temporaryButton() {
  const element = button({}, () => {
    if (chat.started) return location.assign('/');
    chat.temporary = !chat.temporary && !faults.TemporaryIgnored;
    rewriteAddress(chat.temporary ? '/?temporary-chat=true' : '/');
    draw();
  });
  function draw() {
    const on = chat.temporary;
    const strokes = ['M3 3H9V5H3Z', 'M11 3H17V5H11Z', 'M3 15H17V17H3Z', 'M7 9H13V11H7Z'].slice(0, on ? 4 : 3);
    set(element, { 'aria-label': t(on ? 'Turn off temporary chat' : layoutC ? 'Temporary chat' : 'Turn on temporary chat') });
    fill(element, layoutC ? icon(...strokes) : svg('svg', { width: 20, height: 20 }, svg('use', { href: on ? '#chat-temp-checked' : '#chat-temp' })));
    if (on && faults.TemporaryIntro) openDialog('TemporaryIntro');
  }
  draw();
  return element;
}

/** @param {() => void} onModeChange */
export function createHeader(onModeChange) {
  const attributes = layoutC ? { 'data-app-shell-header-obstacle': true } : { id: 'page-header' };
  if (!signedIn()) {
    return h('header', attributes,
      personsButton('Log in', { 'data-testid': layoutC ? null : 'login-button' }),
      personsButton('Sign up for free', { 'data-testid': layoutC ? null : 'signup-button' }));
  }
  const [mode, temporary] = [outlet(), outlet()];
  if (!chat.started && !chat.gizmo) fill(temporary, temporaryButton());
  delay(faults.SwitchDelay).then(() => chat.started || fill(mode, modeSwitch(onModeChange)));
  turns.addEventListener('change', () => {
    fill(mode);
    if (!chat.temporary) fill(temporary);
  });
  return h('header', { ...attributes, style: 'display:flex;gap:8px;min-height:32px' }, pickerAt('header'), mode, temporary, ...headerDecoys());
}
