/** @import {Message} from './types.js' */

/** @param {any} holder @param {string} path @param {string} op @param {any} value */
function apply(holder, path, op, value) {
  if (op === 'patch') {
    for (const step of value) apply(holder, path + step.p, step.o, step.v);
    return;
  }
  const keys = `root${path}`.split('/');
  const last = keys.pop() ?? '';
  const parent = keys.reduce((object, key) => object[key], holder);
  const old = parent[last];
  if (op !== 'append') parent[last] = value;
  else if (typeof old === 'string' || Array.isArray(old)) parent[last] = old.concat(value);
  else Object.assign(old, value);
}

/** The page's own reading of a turn's events, by whichever route they come. */
export class Decoder {
  /** @type {Map<string, Message>} */
  messages = new Map();
  conversationID = '';
  /** The topic that the turn was handed off to. */
  topic = '';
  error = '';
  /** Events so far: the offset to resume from. */
  count = 0;
  done = false;

  #pending = '';
  #carried = { c: 0, p: '', o: 'add' };
  /** @type {{root?: any}[]} */
  #slots = [];

  /** Begins a new response, whose first event has this offset. @param {number} offset */
  restart(offset) {
    this.#pending = '';
    this.count = offset;
    this.done = false;
  }

  /** @param {string} text */
  push(text) {
    const lines = text.split('\n');
    lines[0] = this.#pending + lines[0];
    this.#pending = lines.pop() ?? '';
    for (const line of lines) {
      if (!line.startsWith('data: ')) continue;
      if (line === 'data: [DONE]') this.done = true;
      else this.#event(JSON.parse(line.slice('data: '.length)));
    }
  }

  /** @param {any} event */
  #event(event) {
    this.count++;
    if (typeof event === 'string') return;
    if (event.packed) event = JSON.parse(event.packed);
    if ('v' in event) {
      const { c, p, o } = (this.#carried = { ...this.#carried, ...event });
      const slot = (this.#slots[c] ??= {});
      apply(slot, p, o, event.v);
      event = slot.root;
    }
    this.conversationID ||= event.conversation_id ?? '';
    if (event.type === 'stream_handoff') this.topic = event.options[0].topic_id;
    if (event.moderation_response?.blocked) this.error = 'This content may violate our usage policies.';
    const error = event.type === 'error' ? event.message : (event.error ?? event.detail);
    if (error) this.error = error.message ?? error;
    if (event.message?.id) this.messages.set(event.message.id, event.message);
    if (event.message?.content?.content_type === 'system_error') this.error = event.message.content.text;
  }
}
