import { scheduleDialog } from './announcements.js';
import { loadSession, signedIn } from './api.js';
import { storeReset } from './choice.js';
import { Composer } from './composer.js';
import { onFaults } from './control.js';
import { hiddenComposer, keptPage, messageDecoys, sendDecoy } from './decoys.js';
import { app, notices, showInterruptions } from './dialogs.js';
import { fill, h } from './dom.js';
import { createHeader } from './header.js';
import { language, t } from './labels.js';
import { mayMount, queuedText, standIn } from './loading.js';
import { pickerAt } from './picker-look.js';
import { followAddress, loadRoute, opensGizmoHome, opensSavedChat } from './route.js';
import { rejoin, send } from './send.js';
import { createSidebar, links } from './sidebar.js';
import { openSocket } from './socket.js';
import { boot, design, faults, layoutC } from './state.js';
import { addExchange, thread } from './thread.js';
import { feedbackButton } from './widgets.js';

/** @param {import('./dom.js').Child[]} content */
function show(...content) {
  fill(app, createSidebar(), layoutC
    ? h('main', { 'data-app-shell-main-surface': '' }, faults.Decoys && keptPage(), h('div', { 'data-app-shell-active-page': true }, ...content))
    : h('main', { id: 'main' }, ...content));
}

async function mount() {
  const painted = mayMount();
  await loadSession();
  if (faults.ColdHomeFails && opensGizmoHome) return fill(app, h('button', {}, t('Try again')));
  if (signedIn()) openSocket();
  const { exchanges, job } = await loadRoute();
  await painted;
  const composer = new Composer();
  exchanges.forEach(addExchange);
  const hidden = design.HiddenEditor || (faults.HiddenComposer && 'before');
  show(createHeader(() => composer.replaceEditor()), thread, faults.Decoys && messageDecoys(), notices,
    faults.SendDecoy && sendDecoy(), hidden === 'before' && hiddenComposer(), pickerAt('above'), composer.form,
    pickerAt('below'), hidden === 'after' && hiddenComposer(), feedbackButton());
  scheduleDialog();
  storeReset();
  if (queuedText()) send({ text: queuedText(), hints: [], files: [] });
  const navigate = async () => {
    if (await followAddress()) composer.replaceEditor();
  };
  addEventListener('popstate', () => (faults.RouterDeaf ? composer.replaceEditor() : navigate()));
  links.addEventListener('followed', navigate);
  const last = exchanges.at(-1);
  const finished = last?.messages.at(-1)?.metadata.finish_details;
  if (last && (job || !finished)) rejoin(last, job);
}

document.documentElement.lang = language;
document.body.append(app);
if (layoutC) fill(app, standIn());

onFaults((next) => {
  const before = { ...faults };
  Object.assign(faults, next);
  if (boot.faults.SignedOut && !faults.SignedOut) location.reload();
  showInterruptions(before);
});

mount()
  .catch((error) => {
    console.warn(error);
    const text = layoutC ? 'Could not load this ChatGPT conversation' : 'Unable to load conversation';
    show(h('div', {}, t(opensSavedChat ? text : 'Something went wrong')));
  })
  .then(() => showInterruptions({}));
