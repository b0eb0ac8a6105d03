// Going to a new chat, a project or a GPT from within the app, with no page load.
import { composerEditors } from "./composer.js";
import { isInside, selectors, shown } from "./dom.js";
import { firstText, isLabel } from "./names.js";

let leftPage = "";

/**
 * The editor's node is no part of it: the site replaces that at any time.
 * @param {HTMLElement | undefined} editor
 * @returns {string}
 */
function lookOfPage(editor) {
  return JSON.stringify([document.title, editor?.ariaLabel, editor?.querySelector("[data-placeholder]")?.getAttribute("data-placeholder")]);
}

/**
 * Follows the page's own link, or else pushes the address.
 * @param {string} gizmoId
 * @param {string} address
 */
export function enterFromWithin(gizmoId, address) {
  leftPage = lookOfPage(composerEditors()[0]);
  const link = shown("nav a[href]").find((candidate) => {
    const path = candidate.getAttribute("href") ?? "";
    return path.startsWith(`/g/${gizmoId}`) && !path.includes("/c/");
  });
  if (link && !address.includes("?")) link.click();
  else pushAddress(address);
}

/** @returns {HTMLElement | undefined} */
export function newChatControl() {
  const byLabel = () => shown("a:not([href*='/c/']), button").find(
    (control) => isLabel(control.ariaLabel ?? firstText(control), selectors.labels.newChat) && !control.closest(selectors.sidebarChat) && !isInside(control, "turn"),
  );
  return shown(selectors.newChat)[0] ?? byLabel();
}

/**
 * Tells the app of a new address, as Back would.
 * @param {string} address
 */
export function pushAddress(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @returns {boolean} whether the app has drawn another page, which its address alone does not prove */
export function hasEntered() {
  const [editor] = composerEditors();
  return Boolean(leftPage && editor && lookOfPage(editor) !== leftPage);
}
