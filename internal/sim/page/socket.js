// The account's WebSocket, opened at load, which carries handed-off turns.

/** @typedef {{offset: string, seen: Set<string>, onItem: (sse: string) => void, end: (done: boolean) => void}} Subscription */

/** @type {Map<string, Subscription>} */
const subscriptions = new Map();
/** @type {WebSocket | undefined} */
let socket;
let commands = 0;
const longestWait = 2000;

/** @param {string} type @param {string} topic @param {string} [offset] */
function command(type, topic, offset) {
  if (socket?.readyState !== WebSocket.OPEN) return;
  socket.send(JSON.stringify([{ id: ++commands, command: { type, topic_id: topic, offset } }]));
}

/** @param {any} entry */
function receive(entry) {
  const subscription = subscriptions.get((entry.reply ?? entry).topic_id);
  if (!subscription) return;
  if (entry.reply) {
    if (entry.reply.recovered) entry.reply.catchups.forEach(receive);
    else if (entry.reply.type === 'subscribe') subscription.end(false);
    return;
  }
  const item = entry.payload.payload;
  subscription.offset = entry.offset;
  if (item.type === 'done') subscription.end(true);
  if (item.type !== 'stream-item' || subscription.seen.has(item.stream_item_id)) return;
  subscription.seen.add(item.stream_item_id);
  subscription.onItem(item.encoded_item);
}

export function openSocket(wait = 100) {
  socket = new WebSocket(`${location.origin.replace('http', 'ws')}/p1/ws/user/user-simulated?verify=simulated-credential`);
  socket.addEventListener('open', () => {
    wait = 100;
    command('subscribe', 'conversations');
    for (const [topic, { offset }] of subscriptions) command('subscribe', topic, offset);
  });
  socket.addEventListener('message', (event) => JSON.parse(event.data).forEach(receive));
  socket.addEventListener('close', () => setTimeout(() => openSocket(Math.min(wait * 2, longestWait)), wait));
}

/**
 * Follows a topic, and says whether it reached the end.
 * @param {string} topic @param {(sse: string) => void} onItem @param {AbortSignal} signal
 * @returns {Promise<boolean>}
 */
export function subscribe(topic, onItem, signal) {
  return new Promise((resolve) => {
    /** @param {boolean} done */
    const end = (done) => {
      if (subscriptions.delete(topic)) command('unsubscribe', topic);
      resolve(done);
    };
    signal.addEventListener('abort', () => end(false));
    subscriptions.set(topic, { offset: '0', seen: new Set(), onItem, end });
    command('subscribe', topic, '0');
  });
}
