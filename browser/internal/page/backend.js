// Requests to the site's backend. The access token never leaves the page.
import { selectors } from "./dom.js";

/** @typedef {{id: string, email: string, workspace: string}} Owner Whose data a token reads. */

/** @type {{token: string, account: string, owner: Owner} | undefined} */
let credentials;

/** @typedef {{status: number, retryAfter: string, contentType: string, text?: string, bytes?: string, owner?: Owner}} Reply */

/**
 * @param {Response} response
 * @returns {Reply}
 */
function replyOf(response) {
  const { status, headers } = response;
  return { status, retryAfter: headers.get("Retry-After") ?? "", contentType: headers.get("Content-Type") ?? "" };
}

/**
 * Asks the site who is signed in. A good reply's body holds credentials and stays here.
 * @param {boolean} refresh
 * @returns {Promise<Reply & {signedIn: boolean, user: string}>}
 */
export async function readSession(refresh) {
  const response = await fetch(`${selectors.paths.session[0]}${refresh ? "?refresh=true" : ""}`, { cache: "no-store" });
  const reply = { ...replyOf(response), signedIn: false, user: "" };
  if (!response.ok) return { ...reply, text: await response.text() };
  credentials = undefined;
  if (!reply.contentType.includes("json")) return reply;
  const session = await response.json();
  if (!session?.accessToken) return reply;
  const account = session.account?.id ?? "";
  const owner = { id: String(session.user?.id ?? ""), email: String(session.user?.email ?? ""), workspace: String(account) };
  credentials = { token: session.accessToken, account, owner };
  return { ...reply, owner, signedIn: true, user: session.user?.name ?? "" };
}

/**
 * @param {string} method
 * @param {string} path
 * @param {string} body JSON, or empty
 * @returns {Promise<Response>}
 */
function authorisedFetch(method, path, body) {
  const headers = new Headers({ Authorization: `Bearer ${credentials?.token}` });
  if (credentials?.account) headers.set("ChatGPT-Account-Id", credentials.account);
  if (body) headers.set("Content-Type", "application/json");
  return fetch(path, { method, headers, body: body || undefined, cache: "no-store" });
}

/**
 * @param {string} method
 * @param {string} path
 * @param {string} body JSON, or empty
 * @returns {Promise<Reply>}
 */
export async function callBackend(method, path, body) {
  if (!credentials) {
    const session = await readSession(false);
    // With no token a read would give a misleading 404.
    if (!session.signedIn) return { ...session, status: session.status === 200 ? 401 : session.status };
  }
  let response = await authorisedFetch(method, path, body);
  const refused = credentials?.token;
  if (response.status === 401 && (await readSession(true)).signedIn && credentials?.token !== refused) {
    response = await authorisedFetch(method, path, body);
  }
  return { ...replyOf(response), owner: credentials?.owner, text: await response.text() };
}

/**
 * Fetches a file with the page's cookies, which is the only way that its link works.
 * @param {string} link
 * @param {number} maxBytes
 * @returns {Promise<Reply>} with the bytes in base64
 */
export async function download(link, maxBytes) {
  const response = await fetch(link);
  const blob = await response.blob();
  if (blob.size > maxBytes) throw new RangeError(`the file has ${blob.size} bytes, and the limit is ${maxBytes}`);
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    reader.onload = resolve;
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob.slice());
  });
  return { ...replyOf(response), bytes: String(reader.result).split(",")[1] ?? "" };
}
