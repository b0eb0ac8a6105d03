// What happens between a press of Send and its request.
import { json } from './api.js';
import { report } from './control.js';
import { chat, delay, faults } from './state.js';

const preparedCharacters = 200;

/** The request that looks like a send and is not. @param {string} text */
export function prepare(text) {
  return json('POST', '/f/conversation/prepare', {
    action: 'next',
    conversation_id: chat.id || undefined,
    parent_message_id: chat.leaf,
    partial_query: { id: crypto.randomUUID(), author: { role: 'user' }, content: { content_type: 'text', parts: [text] } },
  }).catch(console.warn);
}

/** @param {string} step */
export const sentinel = (step) => json('POST', `/sentinel/chat-requirements/${step}`, {}).catch(console.warn);

/** Blocks the page's thread. @param {number} nanoseconds */
function freeze(nanoseconds) {
  const request = new XMLHttpRequest();
  request.open('GET', `/cdn/pause?${nanoseconds}`, false);
  request.send();
}

export class Presses {
  #hydrated = faults.HydrateDelay === 0;
  #prepared = false;
  /** Whether a press has yet to make its request. */
  #waiting = false;
  /** @type {Promise<void> | undefined} */
  #lastTurn;

  constructor() {
    delay(faults.HydrateDelay).then(() => (this.#hydrated = true));
  }

  /** @param {string} text @param {() => void} clear Empties the composer. @param {() => Promise<void>} send Runs the turn. */
  async press(text, clear, send) {
    const start = text.slice(0, preparedCharacters);
    const ignored = !this.#hydrated || (this.#waiting && !faults.QueuePresses);
    const onlyPrepares = !ignored && faults.FirstPressPrepares && !this.#prepared;
    report({ sends: 1, pending: ignored || onlyPrepares ? 0 : 1 });
    if (ignored) return;
    this.#prepared = true;
    if (onlyPrepares) return void prepare(start);
    if (faults.FreezeFor > 0) freeze(faults.FreezeFor);
    if (faults.ClearAtPress) clear();
    const late = faults.PrepareOnPress || faults.SendAfter > 0 || faults.QueuePresses;
    await (this.#lastTurn = late ? this.#wait(start).then(send) : send());
    report({ pending: -1 });
  }

  /** @param {string} start */
  async #wait(start) {
    this.#waiting = true;
    const earlier = faults.QueuePresses && !faults.SteerTurn && this.#lastTurn;
    const due = delay(faults.SendAfter);
    if (faults.PrepareOnPress) await Promise.all([sentinel('prepare'), prepare(start)]);
    await Promise.all([due, earlier]);
    if (faults.PrepareOnPress) await sentinel('finalize');
    this.#waiting = false;
  }
}
