import { language } from './labels.js';
import { design, faults, layoutC } from './state.js';

// Like the real app, keep the fetch that the page started with.
const ownFetch = fetch.bind(window);

const pageHeaders = {
  'oai-did': '00000000-0000-4000-8000-00000000d1d0',
  'oai-language': language,
  ...(layoutC && { 'x-openai-web-frontend': 'codex_webview' }),
};

/** @type {{accessToken?: string, account?: {id: string}}} */
let session = {};

export const signedIn = () => Boolean(session.accessToken);

export async function loadSession(query = '') {
  const response = await ownFetch(`/api/auth/session${query}`, { headers: pageHeaders });
  if (!response.ok) throw new Error(`session: ${response.status}`);
  session = await response.json();
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
export function request(method, path, body, signal) {
  const headers = new Headers(pageHeaders);
  if (session.accessToken) headers.set('authorization', `Bearer ${session.accessToken}`);
  if (session.account) headers.set('chatgpt-account-id', session.account.id);
  if (body instanceof Blob || body === undefined) return ownFetch(path, { method, headers, body, signal });
  headers.set('content-type', 'application/json');
  return ownFetch(path, { method, headers, body: JSON.stringify(body), signal });
}

/** @param {string} path */
function addressOf(path) {
  const sendPath = faults.SendPath || design.SendPath;
  const moved = sendPath && /^\/f\/conversation(\/prepare)?$/.exec(path);
  return moved ? sendPath + (moved[1] ?? '') : `/backend-api${path}`;
}

/**
 * Calls the backend, and calls again if a refused token can be replaced.
 * @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal]
 */
export async function backend(method, path, body, signal) {
  const attempt = () => request(method, addressOf(path), body, signal);
  const before = session;
  const response = await attempt();
  if (response.status !== 401) return response;
  await loadSession('?refresh=true');
  if (!session.accessToken) session = before;
  return session.accessToken === before.accessToken ? response : attempt();
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] @returns {Promise<any>} */
export async function json(method, path, body, signal) {
  const response = await backend(method, path, body, signal);
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

/** A call whose outcome the page does not need. @param {string} method @param {string} path @param {unknown} [body] */
export function tell(method, path, body) {
  json(method, path, body).catch(console.warn);
}

/** @param {string} id @param {AbortSignal} [signal] */
export function readConversation(id, signal) {
  return json('GET', `/conversations/${id}?num_turns=10&include_has_versions=true`, undefined, signal);
}
