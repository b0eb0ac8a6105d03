import { onFaults, reportPress } from './control.js';

onFaults((faults) => {
  if (!faults.Challenge) location.reload();
});
for (const type of ['click', 'keydown']) addEventListener(type, () => reportPress('challenge'));
