// Takes names that injected scripts like to use. Declaring one of them at the
// top level now throws, and assigning to one does nothing.
for (const name of [
  '__D', '__data', '__w2a', 'w2a', 'args', 'body', 'data', 'editor', 'headers', 'items', 'projects', 'r', 'res',
  'response', 'result', 'selectors', 'session', 'state', 'token', 'url',
]) {
  Object.defineProperty(window, name, { value: Object.freeze({ ownedBy: 'the page' }) });
}
