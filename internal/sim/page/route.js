// Reads the address, and loads what it names.
import { json, readConversation, signedIn, tell } from './api.js';
import { showLastModel } from './choice.js';
import { boot, chat, chatAddress, delay, faults, firstLoad, rewriteAddress } from './state.js';
import { exchangesOf } from './thread.js';

const readAddress = () => /^(?:\/g\/(g-p-[0-9a-f]{32}|g-[^-/]+)[^/]*)?(?:\/c\/(.+))?/.exec(location.pathname) ?? [];
const [, gizmoID, conversationID] = readAddress();
export const opensSavedChat = Boolean(conversationID);
export const opensGizmoHome = Boolean(gizmoID) && !conversationID;

/** @param {string} id */
async function loadGizmo(id) {
  const { gizmo } = await json('GET', `/gizmos/${id}`);
  chat.gizmo = { id, slug: gizmo.short_url, name: gizmo.display.name };
}

/** The project is added to the address first, and its slug after. @param {string} project */
async function rewriteTwice(project) {
  chat.rewriting = true;
  rewriteAddress(`/g/${project}/c/${chat.id}`);
  await delay(faults.RewriteDelay);
  rewriteAddress(chatAddress(chat.id));
  chat.rewriting = false;
}

/** @param {string | undefined} id */
const redirected = (id) => faults.ProjectRedirect && id?.startsWith('g-p-');

function newChat() {
  const query = new URLSearchParams(location.search);
  chat.temporary = signedIn() && !chat.gizmo && query.get('temporary-chat') === 'true' && !faults.TemporaryIgnored;
  chat.work = faults.Work || query.get('surface') === 'work';
  if (signedIn()) tell('POST', '/conversation/init', { gizmo_id: chat.gizmo?.id ?? null });
  return { exchanges: [], job: false };
}

function goHome() {
  rewriteAddress('/');
  return newChat();
}

/** Follows the address from an empty chat to a project's or GPT's home, and says whether it did. */
export async function followAddress() {
  const [, id, conversation] = readAddress();
  if (!id || conversation || chat.started) return false;
  await loadGizmo(id).then(newChat, goHome);
  return true;
}

const reopensChat = () => faults.HomeReopensChat && firstLoad && signedIn() && location.pathname + location.search === '/';

/** Fills in the chat, and throws if it cannot be loaded. */
export async function loadRoute() {
  if (((gizmoID || conversationID) && !signedIn()) || redirected(gizmoID)) return goHome();
  const id = reopensChat() ? boot.lastChat : conversationID;
  if (!id) {
    return gizmoID ? loadGizmo(gizmoID).then(newChat, goHome) : newChat();
  }
  const saved = await readConversation(id);
  if (faults.LoadFailure) throw new Error('the conversation is set not to load');
  if (redirected(saved.gizmo_id)) return goHome();
  Object.assign(chat, { id, leaf: saved.current_node, started: true, addressed: true, work: saved.conversation_origin === 'tpp' });
  if (faults.ChatKeepsModel) showLastModel(saved.messages);
  if (saved.gizmo_id) await loadGizmo(saved.gizmo_id);
  if (saved.gizmo_id && !gizmoID) rewriteTwice(saved.gizmo_id);
  else rewriteAddress(chatAddress(chat.id));
  return { exchanges: exchangesOf(saved.messages), job: [5, 7].includes(saved.async_status) };
}
