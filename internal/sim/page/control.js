// The simulator's own channel: switches come in, the user's buttons go out.

const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/sim/control`);

/** @param {(faults: import('./types.js').Faults) => void} apply */
export function onFaults(apply) {
  socket.addEventListener('message', (event) => {
    const { revision, faults } = JSON.parse(event.data);
    apply(faults);
    socket.send(JSON.stringify({ applied: revision }));
  });
}

/** @param {string} press */
export const reportPress = (press) => report({ press });

/** @param {{press?: string, sends?: number, pending?: number}} news */
export function report(news) {
  const send = () => socket.send(JSON.stringify(news));
  if (socket.readyState === WebSocket.CONNECTING) socket.addEventListener('open', send);
  else send();
}
