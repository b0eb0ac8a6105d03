/** @import {Failure, TurnEvent} from "./types.js" */

// Session storage keeps the key for this tab alone, and sends it nowhere by itself.
const keyName = "api-key";

/** An error reply from the daemon, as opposed to a failed connection. */
export class Refusal extends Error {
  /** @param {Failure} failure */
  constructor(failure) {
    super(failure.message);
    this.code = failure.code;
    this.failure = failure;
  }
}

/**
 * Whether the daemon's answer to a request is final. If not, the daemon was away or on its way out.
 * @param {unknown} error
 * @returns {error is Refusal}
 */
export const isRefusal = (error) => error instanceof Refusal && !["shutting_down", "invalid_local_key"].includes(error.code);

export const hasKey = () => sessionStorage.getItem(keyName) !== null;

/** @param {string} key */
export const setKey = (key) => sessionStorage.setItem(keyName, key);

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options = {}) {
  // A header carries bytes, and the daemon reads them as UTF-8.
  const key = String.fromCharCode(...new TextEncoder().encode(sessionStorage.getItem(keyName) ?? ""));
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(path, { ...options, headers, cache: "no-store" });
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

/**
 * @param {string} path
 * @param {object} [body]
 */
export const post = (path, body = {}) => request(path, { method: "POST", body: JSON.stringify(body) });

/** @param {string} operationID */
export const turnPath = (operationID) => `v1/turns/${encodeURIComponent(operationID)}`;

/**
 * Follows a turn from the start of its answer.
 * @param {string} operationID
 * @returns {AsyncGenerator<TurnEvent>}
 */
export async function* turnEvents(operationID) {
  const { body } = await request(`${turnPath(operationID)}/events`);
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const events = (rest + piece.value).split("\n\n");
    rest = events.pop() ?? "";
    for (const event of events) yield JSON.parse(event.slice("data: ".length));
  }
}
