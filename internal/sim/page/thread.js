// The turns on show. Like the site, only the last few are kept in the DOM.
import { h } from './dom.js';
import { t } from './labels.js';
import { design, layoutC } from './state.js';
import { bareTurn, turnB, turnC } from './turn.js';
/** @import {Exchange, Message} from './types.js' */

const windowSize = layoutC ? 5 : 3;

const list = h('div');
const status = h('div', { role: 'status', 'aria-live': 'polite', class: 'sr-only' });
const scrolling = 'max-height:40vh;overflow-y:auto';
export const thread = layoutC
  ? h('div', { 'data-app-action-timeline-scroll': '', style: scrolling },
    h('div', { 'data-thread-find-target': 'conversation' }, list), status)
  : h('div', { 'data-scroll-root': '', style: scrolling }, h('div', { id: 'thread' }, list));

/** @type {Map<Exchange, {elements: HTMLElement[], draw: () => void}>} */
const shown = new Map();
let position = 0;

/** @param {Message} message */
export const textOf = (message) => (message.content.parts ?? []).filter((part) => typeof part === 'string').join('');

/** @param {Message[]} messages */
export function exchangesOf(messages) {
  /** @type {Exchange[]} */
  const exchanges = [];
  for (const message of messages) {
    if (message.author.role === 'user' && message.content.parts) {
      exchanges.push({ id: message.id, question: textOf(message), messages: [], running: false });
    } else {
      exchanges.at(-1)?.messages.push(message);
    }
  }
  return exchanges;
}

/** @param {Exchange} exchange */
export function addExchange(exchange) {
  const view = design.Answers ? bareTurn(exchange) : (layoutC ? turnC : turnB)(exchange, position++);
  view.draw();
  shown.set(exchange, view);
  list.append(...view.elements);
  for (const old of [...shown.keys()].slice(0, -windowSize)) {
    shown.get(old)?.elements.forEach((element) => element.remove());
    shown.delete(old);
  }
}

/** @param {Exchange} exchange */
export function redraw(exchange) {
  shown.get(exchange)?.draw();
  // Nothing ever clears this, so it outlives the answer that it speaks of.
  if (!exchange.running && !exchange.error) status.textContent = t('Response complete');
}

let frame = 0;
/** Streamed text shows frame by frame, so it stalls in a hidden tab. @param {Exchange} exchange */
export function redrawSoon(exchange) {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    if (exchange.running) redraw(exchange);
  });
}
