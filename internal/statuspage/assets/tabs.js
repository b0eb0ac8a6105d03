// The daemon's tabs in the ChatGPT window.

/** @import {Tab} from "./types.js" */
import { find, showRows, write } from "./dom.js";

/** @type {Record<string, string>} */
const tabNames = { utility: "Utility tab, which reads your account", spare: "Spare tab, for your next new chat" };

/** @param {Tab[]} tabs */
export function showTabs(tabs) {
  const chatsFirst = tabs.toSorted((a, b) => a.role.localeCompare(b.role));
  showRows(find("#tabs"), "#tab-row", chatsFirst, (tab, index) => `${index}:${tab.role}`, fillTab);
}

/**
 * @param {HTMLElement} row
 * @param {Tab} tab
 */
function fillTab(row, tab) {
  const chat = tab.conversation_id ? `Chat ${tab.conversation_id}` : "A new chat";
  row.dataset.tone = tab.busy ? "busy" : "idle";
  row.title = tab.conversation_id ?? "";
  write({ ".name": tab.title || (tabNames[tab.role] ?? chat), ".status": tab.busy ? "busy" : "idle" }, row);
}
