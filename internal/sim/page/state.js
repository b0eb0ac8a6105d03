/** @import {Family, Faults} from './types.js' */

/**
 * @type {{layout: string, faults: Faults, families: Family[], choice: {Model: string, Effort: string},
 *   projects: {slug: string, name: string}[], lastChat: string, announced: string}}
 */
export const boot = JSON.parse(document.getElementById('client-bootstrap')?.textContent ?? '');

export const faults = { ...boot.faults };
export const layoutC = boot.layout === 'C';
export const redesigned = boot.faults.Redesign !== null;
/** What the redesign changes. Without one, no field is set. */
export const design = boot.faults.Redesign ?? {};
export const rootID = 'client-created-root';

/** Whether this is the first page of its tab, for the switches that a second load cures. */
export const firstLoad = (faults.StallUntilReload || faults.HomeReopensChat) && !sessionStorage.getItem('loaded');
if (firstLoad) sessionStorage.setItem('loaded', 'true');

/** The chat that this page shows. */
export const chat = {
  /** The real id, once the site has named it. */
  id: '',
  localID: crypto.randomUUID(),
  /** Whether the address shows the real id. */
  addressed: false,
  started: false,
  /** The last message that this page knows of: the next prompt's parent. */
  leaf: rootID,
  /** @type {{id: string, slug: string, name: string} | null} */
  gizmo: null,
  temporary: false,
  work: false,
  /** Between the two rewrites of a project chat's address. */
  rewriting: false,
};

/** @param {number} nanoseconds */
export function delay(nanoseconds) {
  return new Promise((resolve) => (nanoseconds > 0 ? setTimeout(resolve, nanoseconds / 1e6) : resolve(undefined)));
}

/** @param {string} address */
export function rewriteAddress(address) {
  history.replaceState(null, '', address);
}

/** @param {string} id */
export function chatAddress(id) {
  return `${chat.gizmo ? `/g/${chat.gizmo.slug}` : ''}/c/${id}${chat.temporary ? '?temporary-chat=true' : ''}`;
}
