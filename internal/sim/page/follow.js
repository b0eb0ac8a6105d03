// Follows one turn: its response, then the socket, resume and polling in turn.
import { backend, json, readConversation } from './api.js';
import { Decoder } from './decoder.js';
import { subscribe } from './socket.js';
import { chat, chatAddress, delay, faults, rewriteAddress } from './state.js';
import { exchangesOf, redraw, redrawSoon } from './thread.js';
/** @import {Exchange} from './types.js' */

const resumeAttempts = 12;
const resumePause = 300e6;
const asyncFinished = 4;

export class Follower {
  decoder = new Decoder();
  #whole = new AbortController();
  #onSocket = false;
  #exchange;
  #onAddress;

  /** @param {Exchange} exchange @param {() => void} onAddress Called when the address gets the real id. */
  constructor(exchange, onAddress) {
    this.#exchange = exchange;
    this.#onAddress = onAddress;
  }

  get signal() {
    return this.#whole.signal;
  }

  abort() {
    this.#whole.abort();
  }

  /** A chat that is still at its provisional address sends no stop request. */
  async stop() {
    const streaming = this.decoder.count > 0 || this.#onSocket;
    if (chat.addressed && streaming) {
      await json('POST', '/stop_conversation', { conversation_id: chat.id }).catch(console.warn);
      if (!this.#onSocket) return;
    }
    this.abort();
  }

  /**
   * Makes a request and decodes its body until [DONE], where the page aborts it.
   * Returns the response if it was a refusal.
   * @param {string} path @param {unknown} body
   */
  async stream(path, body) {
    const one = new AbortController();
    const response = await backend('POST', path, body, AbortSignal.any([this.signal, one.signal]));
    if (!response.ok || !response.body) return response;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    while (!this.decoder.done) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      if (value === undefined) break;
      this.#push(value);
    }
    one.abort();
    return undefined;
  }

  /** Carries on from where the first response ended. */
  async finish() {
    const { decoder } = this;
    if (decoder.topic) {
      decoder.restart(0);
      this.#onSocket = true;
      decoder.done = await subscribe(decoder.topic, (sse) => this.#push(sse), this.signal);
      this.#onSocket = false;
    }
    this.signal.throwIfAborted();
    if (decoder.done) return;
    if (!chat.id || chat.temporary) throw new Error('A network error occurred');
    if (await this.resume()) return;
    this.#exchange.notice = 'Connection interrupted. Waiting for the complete answer';
    redraw(this.#exchange);
    while (await this.isStreaming()) await delay(faults.PollEvery);
    await this.#reload();
  }

  /** Says whether HTTP resume brought the turn to its end. */
  async resume() {
    const { decoder } = this;
    for (let attempt = 0; attempt < resumeAttempts && !decoder.done && !this.signal.aborted; attempt++) {
      if (attempt > 0) await delay(resumePause);
      decoder.restart(decoder.count);
      const body = { conversation_id: chat.id, offset: decoder.count };
      const refusal = await this.stream('/f/conversation/resume', body).catch(console.warn);
      if (refusal && refusal.status < 500) break;
    }
    return decoder.done;
  }

  /** @returns {Promise<boolean>} */
  async isStreaming() {
    const { status } = await json('GET', `/conversation/${chat.id}/stream_status`, undefined, this.signal);
    return status === 'IS_STREAMING';
  }

  /** Polls the saved conversation for an image or a report. */
  async awaitJob() {
    do await delay(2 * faults.PollEvery);
    while (((await this.#reload()).async_status ?? asyncFinished) !== asyncFinished);
  }

  async #reload() {
    const saved = await readConversation(chat.id, this.signal);
    const found = exchangesOf(saved.messages).find(({ id }) => id === this.#exchange.id);
    Object.assign(this.#exchange, { messages: found?.messages ?? [], notice: '' });
    chat.leaf = saved.current_node;
    return saved;
  }

  /** @param {string} sse */
  #push(sse) {
    const { decoder } = this;
    decoder.push(sse);
    const messages = [...decoder.messages.values()];
    this.#exchange.messages = messages;
    chat.leaf = (messages.findLast((message) => message.metadata.is_merged_message) ?? messages.at(-1))?.id ?? chat.leaf;
    if (!chat.id && decoder.conversationID) this.#adopt(decoder.conversationID);
    redrawSoon(this.#exchange);
  }

  /** @param {string} id */
  async #adopt(id) {
    chat.id = id;
    if (chat.temporary) return;
    await delay(faults.ProvisionalFor);
    chat.addressed = true;
    rewriteAddress(chatAddress(id));
    this.#onAddress();
  }
}
