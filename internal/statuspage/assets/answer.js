// An answer: its text, which is never made into markup, its pictures and its other files.

/** @import {AnswerFile, Progress, Turn, WholeTurn} from "./types.js" */
import { isRefusal, request, turnPath } from "./daemon.js";
import { copyOf, find, setText, showRows, whileBusy, write } from "./dom.js";
import { showMessage } from "./message.js";
import { steadily } from "./steady.js";
import { Trouble } from "./trouble.js";
import { hasEnded } from "./words.js";

const pictureTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const copiedMs = 2000;

/**
 * What each element has fetched, or is fetching.
 * @type {WeakMap<HTMLElement, string>}
 */
const fetched = new WeakMap();

// A blob is freed with the element that uses it.
const blobs = new FinalizationRegistry((/** @type {string} */ address) => URL.revokeObjectURL(address));

/** @param {WholeTurn} turn */
export const textOf = (turn) => turn.content || turn.partial_content || "";

/**
 * @param {HTMLElement} element
 * @param {string} answer
 * @param {Progress} [turn]
 * @param {string} [missing] says so if this is not all of the answer
 */
export function showAnswer(element, answer, turn, missing = "") {
  if (!element.hasChildNodes()) {
    element.append(copyOf("#answer-parts"));
    find(".copy", element).addEventListener("click", () => copy(element));
  }
  const files = turn?.files ?? [];
  const text = withoutPictureLinks(answer, files);
  element.hidden = !text && files.length === 0;
  write({ ".text": text, ".more": missing }, element);
  find(".actions", element).hidden = !text || Boolean(missing) || !turn || !hasEnded(turn);
  showRows(find(".files", element), "#file-row", files, (file, index) => `${index}:${file.id}`, fillFile);
}

/**
 * Shows the start of a long answer, and all of it once the turn has ended.
 * @param {HTMLElement} element
 * @param {Turn} turn
 */
export function showAnswerStart(element, turn) {
  if (!hasEnded(turn)) {
    fetched.delete(element);
    return showAnswer(element, turn.answer_start, turn, "The rest appears when the answer ends.");
  }
  const version = JSON.stringify([turn.status, turn.seconds, turn.files]);
  if (fetched.get(element) === version) return;
  showAnswer(element, turn.answer_start, turn, "This is only the start of the answer.");
  fetchOnce(element, version, find(".unloaded", element), async () => {
    // Looking at an answer does not mark it as delivered: its caller may not have had it.
    const whole = await (await request(`${turnPath(turn.operation_id)}?collect=false`)).json();
    if (fetched.get(element) === version) steadily(() => showAnswer(element, textOf(whole), whole));
  });
}

/**
 * Fetches something for an element. If the daemon is away, the next refresh tries again.
 * @param {HTMLElement} element
 * @param {string} version
 * @param {HTMLElement} errorBox
 * @param {() => Promise<void>} work
 */
async function fetchOnce(element, version, errorBox, work) {
  fetched.set(element, version);
  try {
    await work();
    showMessage(errorBox);
  } catch (error) {
    showMessage(errorBox, new Trouble(error, "This page tries again by itself.").failure);
    if (!isRefusal(error)) fetched.delete(element);
  }
}

/**
 * Removes the Markdown links to pictures that are shown. The daemon's address in them may be an earlier one.
 * @param {string} text
 * @param {AnswerFile[]} files
 */
function withoutPictureLinks(text, files) {
  const isShown = (/** @type {string} */ address) => files.some(({ id }) => id && address.includes(`/v1/files/${id}/`));
  const rest = text.replace(/!\[[^[\]]*\]\(([^()\s]*)\)/g, (link, address) => (isShown(address) ? "" : link));
  return rest === text ? text : rest.trim();
}

/**
 * @param {HTMLElement} row
 * @param {AnswerFile} file
 */
function fillFile(row, { id, name, mime_type: type = "", error }) {
  const [button, errorBox] = [find(".save", row), find(".error", row)];
  button.hidden = !id;
  if (!id) return showMessage(errorBox, { message: `the daemon could not fetch ${name}: ${error}` });
  setText(button, `Save ${name}`);
  button.onclick = () => whileBusy(button, () => fetchOnce(button, id, errorBox, async () => {
    // A model wrote the file, so it gets a type that no browser runs.
    Object.assign(document.createElement("a"), { href: await blobAddress(row, id, "application/octet-stream"), download: name }).click();
  }));
  if (!pictureTypes.includes(type) || fetched.has(row)) return;
  fetchOnce(row, id, errorBox, async () => {
    Object.assign(find("img", row), { src: await blobAddress(row, id, type), alt: name, hidden: false });
  });
}

/**
 * The page fetches a file itself, since the file's url may name another host than the one at which the page was opened.
 * @param {HTMLElement} owner
 * @param {string} fileID
 * @param {string} type
 */
async function blobAddress(owner, fileID, type) {
  const response = await request(`v1/files/${encodeURIComponent(fileID)}/content`);
  const address = URL.createObjectURL(new Blob([await response.blob()], { type }));
  blobs.register(owner, address);
  return address;
}

/** @param {HTMLElement} element */
async function copy(element) {
  const text = find(".text", element);
  let copied = true;
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
  } catch {
    // navigator.clipboard is missing on a page that is not served from loopback or over TLS.
    getSelection()?.selectAllChildren(text);
    copied = document.execCommand("copy");
  }
  write({ ".copied": copied ? "Copied." : "The text is selected: copy it with your keyboard." }, element);
  if (copied) setTimeout(() => write({ ".copied": "" }, element), copiedMs);
}
