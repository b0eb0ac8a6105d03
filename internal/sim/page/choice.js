// The model and tier that the picker is set to.
import { tell } from './api.js';
import { boot, faults } from './state.js';
/** @import {Family, Message, Tier} from './types.js' */

/** @param {Tier} tier */
export const isLocked = (tier) => faults.LockedTiers?.includes(tier.Name) ?? false;
/** @param {Tier} tier */
export const isUsedUp = (tier) => faults.UsedUpTiers?.includes(tier.Name) ?? false;

const allTiers = boot.families.flatMap((family) => family.Tiers);
const asked = new URLSearchParams(location.search).get('model');
const stored = allTiers.find(({ Model, Effort }) => Model === boot.choice.Model && Effort === boot.choice.Effort);

const lowestAsked = allTiers.find(({ Model }) => Model === asked);

let chosen = (stored?.Model === asked && !faults.AddressResetsEffort ? stored : lowestAsked) ?? stored ?? allTiers[0];

/** Stores the choice on the account. */
export function storeChoice() {
  const { Model, Effort } = chosenTier();
  tell('PATCH', `/settings/user_last_used_model_config?model_slug=${Model}&thinking_effort=${Effort}`);
}

/** Stores the effort that the address has reset, if it has. */
export function storeReset() {
  if (faults.AddressResetsEffort && lowestAsked && lowestAsked !== stored) storeChoice();
}

/** Sets the picker to the model of a saved chat's last answer. @param {Message[]} messages */
export function showLastModel(messages) {
  const last = messages.findLast(({ metadata }) => metadata.model_slug)?.metadata;
  chosen = allTiers.find(({ Model, Effort }) => Model === last?.model_slug && Effort === (last.thinking_effort ?? '')) ?? chosen;
}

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
