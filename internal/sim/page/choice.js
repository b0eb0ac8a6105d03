// The model and tier that the picker is set to.
import { boot, faults } from './state.js';
/** @import {Family, Tier} from './types.js' */

/** @param {Tier} tier */
export const isLocked = (tier) => faults.LockedTiers?.includes(tier.Name) ?? false;
/** @param {Tier} tier */
export const isUsedUp = (tier) => faults.UsedUpTiers?.includes(tier.Name) ?? false;

const allTiers = boot.families.flatMap((family) => family.Tiers);
const asked = new URLSearchParams(location.search).get('model');
const stored = allTiers.find(({ Model, Effort }) => Model === boot.choice.Model && Effort === boot.choice.Effort);

let chosen = (stored?.Model === asked ? stored : allTiers.find(({ Model }) => Model === asked)) ?? stored ?? allTiers[0];

export function chosenFamily() {
  return boot.families.find((family) => family.Tiers.includes(chosen)) ?? boot.families[0];
}

/** A tier that cannot be had gives way to the first. */
export function chosenTier() {
  return isLocked(chosen) || isUsedUp(chosen) ? chosenFamily().Tiers[0] : chosen;
}

/** @param {Tier} tier */
export function chooseTier(tier) {
  chosen = tier;
}

/** Keeps the slider's position, which may be another tier in the new range. @param {Family} family */
export function chooseFamily(family) {
  chosen = family.Tiers[Math.min(chosenFamily().Tiers.indexOf(chosenTier()), family.Tiers.length - 1)];
}
