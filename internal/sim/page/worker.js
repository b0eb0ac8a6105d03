// The service worker. It makes the page's POSTs itself, so they do not leave from the page.
const worker = /** @type {any} */ (self);

worker.addEventListener('activate', (/** @type {any} */ event) => event.waitUntil(worker.clients.claim()));
worker.addEventListener('fetch', (/** @type {any} */ event) => {
  if (event.request.method === 'POST') event.respondWith(fetch(event.request));
});
