import { backend, json, request, signedIn } from './api.js';
import { openDialog } from './dialogs.js';
import { Follower } from './follow.js';
import { chosenTier } from './choice.js';
import { chat, chatAddress, faults, layoutC, rewriteAddress } from './state.js';
import { addExchange, redraw } from './thread.js';
/** @import {Exchange} from './types.js' */
/** @import {Upload} from './uploads.js' */

/** @typedef {{text: string, hints: string[], files: Upload[]}} Prompt */

/** Fires "change" when a turn starts or ends, or the chat gets its id. */
export const turns = new EventTarget();
const changed = () => turns.dispatchEvent(new Event('change'));

/** @type {Follower | undefined} */
let current;
export const generating = () => current !== undefined;
export const stop = () => current?.stop();

const resumableStatuses = [408, 409, 425, 429, 502, 504];

/** @param {string} id @param {Prompt} prompt */
function userMessage(id, { text, files }) {
  const wrong = faults.Misdirect;
  const attached = wrong.DropFiles ? [] : files;
  const images = attached
    .filter(({ file }) => file.type.startsWith('image/'))
    .map(({ id, file }) => ({ asset_pointer: `sediment://${id}`, content_type: 'image_asset_pointer', size_bytes: file.size }));
  const attachments = attached.map(({ id, name, file, pasted }) => (
    { id, name, mime_type: file.type, size: file.size, is_big_paste: pasted || undefined }));
  return {
    id,
    author: { metadata: {}, name: null, role: 'user' },
    channel: null,
    content: {
      content_type: images.length > 0 ? 'multimodal_text' : 'text',
      parts: [...images, wrong.Prefix + text.slice(0, wrong.CutAt || undefined)],
    },
    create_time: Date.now() / 1000,
    end_turn: null,
    metadata: attachments.length > 0 ? { attachments } : {},
    recipient: 'all',
    status: 'finished_successfully',
    update_time: null,
    weight: 1,
  };
}

/** @param {string} id @param {Prompt} prompt */
function requestBody(id, prompt) {
  const wrong = faults.Misdirect;
  const tier = chat.work ? { Model: 'gpt-6-wm', Effort: '' } : chosenTier();
  const gizmo = wrong.DropProject ? undefined : wrong.Project || chat.gizmo?.id;
  const plainMode = layoutC ? undefined : { kind: 'primary_assistant' };
  const body = {
    action: 'next',
    conversation_id: wrong.Conversation || chat.id || undefined,
    parent_message_id: chat.leaf,
    model: wrong.Model || tier.Model,
    thinking_effort: wrong.Effort || tier.Effort || undefined,
    conversation_mode: gizmo ? { kind: 'gizmo_interaction', gizmo_id: gizmo } : plainMode,
    conversation_origin: chat.work ? 'tpp' : undefined,
    system_hints: prompt.hints.length > 0 || !layoutC ? prompt.hints : undefined,
    timezone: 'UTC',
    timezone_offset_min: 0,
    messages: [userMessage(id, prompt)],
    supported_encodings: ['v1'],
    ...(layoutC
      ? { gizmo_id: gizmo, is_do_not_remember: chat.temporary, turn_attribution: { turn_trigger: 'composer' } }
      : { history_and_training_disabled: chat.temporary || undefined }),
  };
  return wrong.UnknownShape ? { turn_request: body } : body;
}

/** @param {Response} response */
async function refusalText(response) {
  const { detail } = await response.json().catch(() => ({}));
  if (response.status === 429 && typeof detail === 'string') openDialog('RateLimitDialog');
  if (response.status === 401) openDialog('SessionExpired');
  return detail?.message ?? detail ?? 'Something went wrong';
}

/** @param {Follower} follower @param {Exchange} exchange @param {Prompt} prompt */
async function post(follower, exchange, prompt) {
  const body = requestBody(exchange.id, prompt);
  if (faults.RepeatPost) {
    const first = new AbortController();
    await backend('POST', '/f/conversation', body, first.signal);
    first.abort();
  }
  const refusal = await follower.stream('/f/conversation', body);
  if (refusal) {
    const text = await refusalText(refusal);
    if (!chat.id || !resumableStatuses.includes(refusal.status) || !(await follower.resume())) throw new Error(text);
  }
  await follower.finish();
  if (follower.decoder.error) throw new Error(follower.decoder.error);
  const researching = prompt.hints.some((hint) => hint.includes('deep_research'));
  if (researching || exchange.messages.some((message) => message.metadata.async_source && message.status === 'in_progress')) {
    await follower.awaitJob();
  }
}

/** @param {Exchange} exchange @param {Prompt} prompt */
async function postSignedOut(exchange, prompt) {
  const response = await request('POST', '/unauth-mweb/conversation/updates', { prompt: prompt.text });
  exchange.notice = (await response.json()).text;
}

/** Shows an exchange as running for as long as work does. @param {Exchange} exchange @param {(follower: Follower) => Promise<void>} work */
async function run(exchange, work) {
  current?.abort();
  const follower = (current = new Follower(exchange, changed));
  const working = work(follower);
  exchange.running = true;
  redraw(exchange);
  changed();
  try {
    await working;
  } catch (error) {
    if (!follower.signal.aborted) {
      exchange.error = error instanceof Error && !(error instanceof TypeError) ? error.message : 'A network error occurred';
    }
  }
  exchange.running = false;
  if (current === follower) current = undefined;
  redraw(exchange);
  changed();
}

/** Sends a prompt, and says whether its turn went well. @param {Prompt} prompt */
export async function send(prompt) {
  if (faults.SteerTurn && generating()) {
    return json('POST', '/f/steer_turn', requestBody(crypto.randomUUID(), prompt)).then(() => true, () => false);
  }
  const parent = chat.leaf;
  /** @type {Exchange} */
  const exchange = { id: crypto.randomUUID(), question: prompt.text, messages: [], running: true };
  exchange.retry = () => {
    chat.leaf = parent;
    send(prompt);
  };
  if (!chat.started && signedIn() && (layoutC || !chat.temporary)) {
    rewriteAddress(chatAddress(`${layoutC ? 'local-chatgpt%3A' : 'WEB:'}${chat.localID}`));
  }
  chat.started = true;
  addExchange(exchange);
  await run(exchange, (follower) => (signedIn() ? post(follower, exchange, prompt) : postSignedOut(exchange, prompt)));
  return !exchange.error;
}

/** Picks up a turn that looked unfinished when the page loaded. @param {Exchange} exchange @param {boolean} job */
export function rejoin(exchange, job) {
  return run(exchange, async (follower) => {
    if (job) await follower.awaitJob();
    else if (await follower.isStreaming()) await follower.finish();
  });
}
