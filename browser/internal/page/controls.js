// The composer's controls besides its editor, as the Controls of controls.go.
import { appearedMenus, watchForMenu } from "./appeared.js";
import { attachmentChips, composerForms } from "./composer.js";
import { isEnabled, isInside, labelOf, selectors, shown } from "./dom.js";
import { controlsIn, firstText, isLabel } from "./names.js";
import { finishMenuAnimations, pickerRows, pickerSubmenus, pickerTrigger, readPicker } from "./picker.js";
import { clickPoint } from "./press.js";

/**
 * The matches that are the page's own controls: not in a turn or the sidebar.
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function ownControls(selector) {
  return shown(selector).filter((element) => !isInside(element, "turn") && !element.closest("nav"));
}

/** @returns {HTMLElement[]} */
function toolRows() {
  const known = ownControls(selectors.tools.row).filter((row) => !row.closest("[role='menu'][data-state='closed']"));
  if (known.length > 0) return known;
  const saysOpen = ownControls(selectors.tools.trigger)[0]?.ariaExpanded === "true";
  return appearedMenus((row) => saysOpen || toolOf(row) !== "").filter((menu) => menu.dataset.state !== "closed").flatMap(controlsIn);
}

/**
 * @param {HTMLElement} row
 * @returns {string} which of the site's own tools it is, or "" for an app
 */
function toolOf(row) {
  if (row.querySelector(selectors.tools.researchIcon)) return "deepResearch";
  return Object.entries(selectors.labels.tools).find(([, names]) => isLabel(firstText(row), names))?.[0] ?? "";
}

/** @returns {HTMLInputElement | undefined} the input that takes a file of any type */
export function fileInput() {
  const roots = [...composerForms(), document];
  const inputs = roots.flatMap((root) => [...root.querySelectorAll(selectors.files.input)]);
  return inputs.filter((input) => input instanceof HTMLInputElement).find((input) => !input.closest(selectors.inactive));
}

/**
 * An icon outranks a label, and both of a button's icons can be there with one transparent.
 * @returns {boolean}
 */
function isTemporary() {
  const icons = [...document.querySelectorAll(selectors.temporary.icon)].filter((icon) => !isInside(icon, "turn") && !icon.closest(selectors.inactive));
  if (icons.length > 0) return icons.some((icon) => icon.checkVisibility({ opacityProperty: true, visibilityProperty: true }));
  return ownControls(selectors.labels.temporaryOn.map((label) => `button[aria-label="${CSS.escape(label)}"]`).join(", ")).length > 0;
}

/** @returns {HTMLElement | undefined} the button that closes the introduction to temporary chats */
function introButton() {
  const intro = shown(selectors.dialog).find((dialog) => isLabel(firstText(dialog), selectors.labels.temporaryIntro));
  const buttons = intro ? shown("button", intro).filter(labelOf) : [];
  return buttons.find((button) => isLabel(labelOf(button), selectors.labels.proceed)) ?? (buttons.length === 1 ? buttons[0] : undefined);
}

/**
 * @param {HTMLElement[]} forms
 * @param {HTMLElement | undefined} editor
 */
export function readControls(forms, editor) {
  const [plus] = ownControls(selectors.tools.trigger);
  const open = plus?.getAttribute("aria-expanded") !== "false";
  return {
    picker: readPicker(),
    plus: Boolean(plus && isEnabled(plus)),
    tools: (open ? toolRows() : []).map((row) => ({ label: firstText(row), tool: toolOf(row), disabled: !isEnabled(row) })),
    pills: editor?.querySelectorAll(selectors.tools.pill).length ?? 0,
    fileInput: Boolean(fileInput()),
    uploading: forms.some((form) => shown(selectors.files.busy, form).length > 0),
    temporary: isTemporary(),
    temporaryIntro: Boolean(introButton()),
  };
}

/**
 * @param {"picker" | "row" | "submenu" | "plus" | "tool" | "intro"} kind
 * @param {string} label tells one row from another
 * @returns {{x: number, y: number} | null}
 */
export function locateControl(kind, label) {
  finishMenuAnimations();
  watchForMenu();
  /** @param {HTMLElement[]} rows */
  const labelled = (rows) => rows.find((row) => firstText(row) === label);
  const finders = {
    picker: pickerTrigger,
    row: () => labelled(pickerRows()),
    submenu: () => labelled(pickerSubmenus()),
    plus: () => ownControls(selectors.tools.trigger)[0],
    tool: () => labelled(toolRows()),
    intro: introButton,
  };
  return clickPoint(finders[kind]());
}

/**
 * Presses a chip's Remove button, which is beside it and, in any language, has its name.
 * @param {string} name
 */
export function removeChip(name) {
  const chip = attachmentChips().find((candidate) => candidate.getAttribute("aria-label") === name);
  for (let around = chip; around && around.localName !== "form"; around = around.parentElement ?? undefined) {
    const remove = [...around.querySelectorAll("button")].find((button) => button.ariaLabel !== name && button.ariaLabel?.includes(name));
    if (remove) return remove.click();
  }
}
