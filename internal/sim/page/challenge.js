import { onFaults, reportPress } from './control.js';

// Under ChallengeFor, the response's Refresh header loads the real page.
onFaults((faults) => {
  if (!faults.Challenge && !faults.ChallengeFor) location.reload();
});
for (const type of ['pointerdown', 'click', 'keydown', 'focusin', 'submit']) addEventListener(type, () => reportPress('challenge'));
