// The markup of one exchange, in each layout.
import { json } from './api.js';
import { reportPress } from './control.js';
import { button, fill, h, set } from './dom.js';
import { t } from './labels.js';
import { chat, faults, layoutC } from './state.js';
import { textOf } from './thread.js';
/** @import {Exchange, Message} from './types.js' */

/** What is left of Markdown once it is rendered. @param {string} markdown */
function rendered(markdown) {
  return markdown.replace(/\ue200[^\ue201]*\ue201?|^#+ |^[-*] |\*\*|`+/gm, '').replace(/\\([^\w\s]|_)/g, '$1');
}

/** @param {string} markdown */
function paragraphs(markdown) {
  return rendered(markdown).split('\n\n', 500).map((text) => h('p', { dir: 'auto' }, h('span', {}, text)));
}

/** @param {string} question */
function bubble(question) {
  return [
    h('div', { dir: 'auto', class: 'whitespace-pre-wrap', style: 'white-space:pre-wrap' }, rendered(question.slice(0, faults.CollapseAt))),
    question.length > faults.CollapseAt && button({ 'aria-expanded': false }, null, t('Show more')),
  ];
}

/** @param {Exchange} exchange */
function partsOf(exchange) {
  const said = exchange.messages.filter((message) =>
    message.author.role === 'assistant' && message.recipient === 'all' && message.content.content_type === 'text');
  const finals = said.filter((message) => message.channel !== 'commentary');
  const merged = finals.filter((message) => message.metadata.is_merged_message);
  const answers = exchange.error ? [] : merged.length > 0 ? merged : finals;
  return {
    notes: said.filter((message) => message.channel === 'commentary').map(textOf),
    last: answers.at(-1),
    text: answers.map(textOf).join(''),
    finished: !exchange.running && answers.length > 0,
  };
}

/** A button that is the user's to press. @param {string} label @param {import('./dom.js').Attributes} [attributes] @param {() => void} [then] */
export function personsButton(label, attributes = {}, then) {
  return button(attributes, () => {
    reportPress(label);
    then?.();
  }, t(label));
}

/** @type {WeakMap<Message, HTMLElement>} */
const galleries = new WeakMap();

/** @param {Message} message */
function gallery(message) {
  const pointer = message.author.role === 'tool' && message.content.parts?.[0]?.asset_pointer;
  if (pointer && !galleries.has(message)) {
    const image = h('img', { alt: 'Generated image' });
    galleries.set(message, h('div', { 'data-testid': 'generated-image-gallery' }, image));
    json('GET', `/files/download/${pointer.split('//')[1]}?conversation_id=${chat.id}&inline=false`)
      .then(async ({ download_url: url }) => {
        image.src = layoutC ? URL.createObjectURL(await (await fetch(url)).blob()) : url;
      })
      .catch(console.warn);
  }
  return galleries.get(message);
}

/** Whatever a turn shows besides its text. @param {Exchange} exchange */
function extras({ messages, error, notice, retry }) {
  const option = (/** @type {number} */ n) => button({}, null, t('Option {}', n));
  const failure = error && [h('p', {}, error), personsButton('Retry', {}, retry)];
  return [
    ...messages.map(gallery),
    notice && h('p', {}, notice),
    failure && (layoutC ? h('aside', { role: 'alert' }, ...failure) : h('div', { class: 'text-token-text-error' }, ...failure)),
    messages.some((message) => message.metadata.jit_plugin_data) &&
      h('div', { 'data-codex-approval-surface': true }, t('Allow ChatGPT to use this app?'), personsButton('Deny'), personsButton('Allow')),
    messages.some((message) => message.metadata.paragen_variant === 1) && (layoutC
      ? h('div', {}, option(1), option(2), personsButton('I prefer this option'), personsButton('Skip'))
      : h('div', {}, ...[1, 2].map(() => personsButton('I prefer this response', { 'data-testid': 'paragen-prefer-response-button' })))),
  ];
}

/** @param {string} text @param {import('./dom.js').Attributes} [attributes] */
function copyButton(text, attributes) {
  return button({ 'aria-label': t('Copy'), ...attributes }, () => navigator.clipboard.writeText(text).catch(console.warn));
}

/** @param {(string | HTMLElement)[]} actions */
function actionRow(...actions) {
  return h('div', { class: 'turn-action-controls' }, ...actions.map((action) =>
    h('span', { 'data-state': 'closed' }, typeof action === 'string' ? button({ 'aria-label': t(action) }) : action)));
}

/** An exchange whose messages are marked by nothing but a role heading and an id. @param {Exchange} exchange */
export function bareTurn(exchange) {
  const heading = (/** @type {string} */ role, /** @type {string} */ text) => h('h4', { 'data-conversation-role': layoutC ? role : null }, t(text));
  const [questionID, answerID] = layoutC ? ['data-chatgpt-search-message-ids', 'data-chatgpt-selection-message-id'] : ['data-message-id', 'data-message-id'];
  const question = h('div', {}, heading('user', 'You said:'), h('div', { [questionID]: exchange.id }, ...bubble(exchange.question)));
  const reply = h('div');

  function draw() {
    const { notes, last, text, finished } = partsOf(exchange);
    fill(reply,
      ...notes.flatMap(paragraphs),
      last && h('div', {}, heading('assistant', 'ChatGPT said:'), h('div', { [answerID]: last.id }, ...paragraphs(text))),
      ...extras(exchange),
      finished && h('div', {}, copyButton(text)));
  }
  return { elements: [question, reply], draw };
}

/** @param {Exchange} exchange @param {number} position */
export function turnC(exchange, position) {
  const key = `fallback-turn-${position}`;
  const reply = h('div');
  const element = h('div', { 'data-turn-key': exchange.id },
    h('div', { 'data-content-search-turn-key': key },
      h('h4', { class: 'sr-only', 'data-conversation-role': 'user' }, t('You said:')),
      h('div', { 'data-chatgpt-search-unit-key': `${key}:0:user`, 'data-chatgpt-search-message-ids': exchange.id },
        h('div', { 'data-content-search-unit-key': `${key}:0:user` },
          h('div', { 'data-user-message-bubble': true }, h('div', { 'data-search-result-target': '' }, ...bubble(exchange.question))),
          actionRow('Copy message', 'Share prompt', 'Edit message'))),
      reply));
  const markdown = (/** @type {string} */ text) => h('div', {
    dir: 'auto', 'data-markdown-text-style': 'assistant-message', 'data-markdown-animated': exchange.running ? '' : null,
  }, ...paragraphs(text));

  function draw() {
    const { notes, last, text, finished } = partsOf(exchange);
    const unit = `${key}:2:assistant`;
    // Just after sending, before any message exists, the state reads "complete".
    set(reply, { 'data-talvt-turn-state': exchange.running && exchange.messages.length > 0 ? 'in_progress' : 'complete' });
    fill(reply,
      h('span', { hidden: '', 'data-chatgpt-agent-turn-start': '' }),
      ...notes.map(markdown),
      last && h('div', {
        'data-content-search-unit-key': unit, 'data-chatgpt-search-unit-key': unit,
        'data-chatgpt-search-message-ids': `${last.id} ${last.id}`,
      },
      h('h4', { class: 'sr-only', 'data-conversation-role': 'assistant', tabindex: -1 }, t('ChatGPT said:')),
      h('div', { 'data-chatgpt-selection-conversation-id': chat.id, 'data-chatgpt-selection-message-id': last.id }, markdown(text))),
      ...extras(exchange),
      finished && actionRow(copyButton(text), 'Rate response', 'Share', 'Regenerate response', 'More actions'));
  }
  return { elements: [element], draw };
}

/** @param {Exchange} exchange @param {number} position */
export function turnB(exchange, position) {
  const section = (/** @type {string} */ role, /** @type {number} */ n, /** @type {string} */ id) =>
    h('section', { 'data-testid': `conversation-turn-${2 * position + n}`, 'data-turn': role, 'data-turn-id': id });
  const question = section('user', 1, exchange.id);
  const reply = section('assistant', 2, `request-${exchange.id}`);
  fill(question,
    h('h4', { class: 'sr-only' }, t('You said:')),
    h('div', { 'data-message-author-role': 'user', 'data-message-id': exchange.id }, ...bubble(exchange.question)),
    h('div', { role: 'group' }, copyButton(exchange.question, { 'data-testid': 'copy-turn-action-button' })));

  function draw() {
    const { notes, last, text, finished } = partsOf(exchange);
    fill(reply,
      h('h4', { class: 'sr-only select-none' }, t('ChatGPT said:')),
      h('div', { class: 'agent-turn' },
        h('div', { 'data-message-author-role': 'assistant', 'data-message-id': last?.id, 'data-message-model-slug': last?.metadata.model_slug },
          h('div', { class: 'markdown prose' }, ...paragraphs(last ? text : notes.join('\n\n')))),
        ...extras(exchange),
        finished && h('div', { role: 'group' },
          copyButton(text, { 'data-testid': 'copy-turn-action-button' }),
          button({ 'data-testid': 'good-response-turn-action-button', 'aria-label': t('Good response') }))));
  }
  return { elements: [question, reply], draw };
}
