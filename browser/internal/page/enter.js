// Going to a project or a GPT from within the app, with no page load.
import { composerParts, shown } from "./dom.js";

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
 * Follows the page's own link, or else tells the app of a new address as Back would.
 * @param {string} gizmoId
 * @param {string} address
 */
export function enterFromWithin(gizmoId, address) {
  leftPage = lookOfPage(composerParts("editor")[0]);
  const link = shown("nav a[href]").find((candidate) => {
    const path = candidate.getAttribute("href") ?? "";
    return path.startsWith(`/g/${gizmoId}`) && !path.includes("/c/");
  });
  if (link && !address.includes("?")) return link.click();
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @returns {boolean} whether the app has drawn another page, which its address alone does not prove */
export function hasEntered() {
  const [editor] = composerParts("editor");
  return Boolean(leftPage && editor && lookOfPage(editor) !== leftPage);
}
