// Reading the model picker, as the Picker of picker.go.
import { composerForms, currentLayout, isEnabled, labelOf, selectors, shown } from "./dom.js";
import { firstText, isLabel, ownControls } from "./controls.js";

/** @returns {HTMLElement | undefined} */
export function pickerTrigger() {
  return ownControls(selectors.picker.trigger)[0] ?? ownControls(selectors.picker.toggle)[0] ?? triggerByText();
}

/** @returns {HTMLElement | undefined} a button of the composer that opens a menu and names a model or an effort, or a Think pill */
function triggerByText() {
  const buttons = composerForms(currentLayout()).flatMap((form) => shown("button[aria-haspopup], button[aria-pressed]", form));
  return buttons.find((button) => {
    const text = triggerText(button);
    if (!button.hasAttribute("aria-haspopup")) return isLabel(text || (button.ariaLabel ?? ""), selectors.labels.think);
    const names = [...selectors.labels.latest, ...selectors.labels.defaultModel, ...selectors.labels.think];
    return !button.matches(selectors.tools.trigger) && (/\d/.test(text) || namedTier(text).tier !== "" || isLabel(text, names));
  });
}

/**
 * The matches in the open menus, whether or not their view is the one in front.
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function inMenus(selector) {
  const menus = shown(selectors.picker.menu).filter((menu) => menu.dataset.state !== "closed");
  return [...new Set(menus.flatMap((menu) => [...menu.querySelectorAll(selector)]))].filter((element) => element instanceof HTMLElement);
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
function isInFront(element) {
  return !element.closest("[inert], [aria-hidden='true']") && element.checkVisibility();
}

/**
 * The items that lead to another view of the menu. Those of the innermost menu come first, and the checked row, which leads back, last.
 * @returns {HTMLElement[]}
 */
export function pickerSubmenus() {
  const menus = shown(selectors.picker.menu);
  /** @param {HTMLElement} item */
  const depth = (item) => (item.matches(selectors.picker.row) ? -1 : menus.findLastIndex((menu) => menu.contains(item)));
  return inMenus(selectors.picker.door)
    .filter((item) => isInFront(item) && isEnabled(item) && !item.querySelector(selectors.picker.thumb))
    .sort((a, b) => depth(b) - depth(a));
}

/** @returns {HTMLElement | undefined} the item that takes the slider's keys */
export function sliderItem() {
  return inMenus(selectors.picker.thumb)[0]?.closest("[role='menuitem']") ?? undefined;
}

/**
 * Takes the model's name off the front of a label such as "5.6 Sol Extra High".
 * Only the whole rest may name a tier: one tier's name ends with another's.
 * @param {string} text
 * @returns {{label: string, tier: string}}
 */
function namedTier(text) {
  const rows = inMenus(selectors.picker.row).map(firstText);
  const modelWords = rows.filter((row) => /\d/.test(row) || isLabel(row, selectors.labels.latest)).flatMap((row) => row.split(/\s+/));
  const words = text.split(/\s+/);
  while (words.length > 1 && (/\d/.test(words[0] ?? "") || modelWords.includes(words[0] ?? ""))) words.shift();
  const label = words.join(" ");
  return { label, tier: tierNamed(label) };
}

/**
 * @param {string} label
 * @returns {string}
 */
function tierNamed(label) {
  return Object.entries(selectors.labels.tiers).find(([, names]) => isLabel(label, names))?.[0] ?? "";
}

function readSlider() {
  const [thumb] = inMenus(selectors.picker.thumb);
  if (!thumb) return null;
  const item = sliderItem() ?? thumb;
  const described = (item.getAttribute("aria-describedby") ?? "").split(" ").map((id) => document.getElementById(id)).find(Boolean);
  const [viewToggle] = inMenus(selectors.picker.viewToggle);
  const status = described ? labelOf(described) : (thumb.getAttribute("aria-valuetext") ?? "");
  const ticks = [...item.querySelectorAll(selectors.picker.tick)];
  return {
    ...namedTier(status.split(/[,，、]/)[0] || (viewToggle ? firstText(viewToggle) : "")),
    at: Math.round(Number(thumb.getAttribute("aria-valuenow"))),
    // A disabled slider still claims two positions.
    count: isEnabled(item) ? Number(thumb.getAttribute("aria-valuemax")) + 1 : 1,
    locked: ticks.flatMap((tick, index) => (tick.getAttribute("data-locked") === "true" ? [index] : [])),
    inFront: isInFront(item),
  };
}

/**
 * The trigger's text, less the hidden copy that it is measured by.
 * @param {HTMLElement} trigger
 * @returns {string}
 */
function triggerText(trigger) {
  const copy = /** @type {HTMLElement} */ (trigger.cloneNode(true));
  copy.querySelectorAll("[aria-hidden='true']").forEach((hidden) => hidden.remove());
  copy.querySelectorAll("span").forEach((span) => span.append(" "));
  return labelOf(copy).replace(/\s+/g, " ");
}

export function readPicker() {
  const trigger = pickerTrigger();
  const menus = shown(selectors.picker.menu);
  const open = trigger ? trigger.getAttribute("aria-expanded") !== "false" && menus.length > 0 : menus.length > 0;
  const text = trigger ? triggerText(trigger) : "";
  const [tooltip] = open ? shown(selectors.picker.tooltip) : [];
  return {
    trigger: {
      ...namedTier(text),
      text,
      ready: Boolean(trigger && isEnabled(trigger)),
      effort: trigger?.getAttribute("data-selected-reasoning-effort") ?? "",
      pressed: trigger?.hasAttribute("aria-haspopup") ? "" : (trigger?.getAttribute("aria-pressed") ?? ""),
    },
    open,
    fading: !open && menus.length > 0,
    slider: readSlider(),
    rows: inMenus(selectors.picker.row).map((row) => ({
      label: firstText(row),
      tier: tierNamed(firstText(row)),
      latest: isLabel(firstText(row), selectors.labels.latest),
      default: isLabel(firstText(row), selectors.labels.defaultModel),
      checked: row.getAttribute("aria-checked") === "true",
      disabled: !isEnabled(row),
      inFront: isInFront(row),
    })),
    submenus: pickerSubmenus().map(firstText),
    tooltip: tooltip ? firstText(tooltip) : "",
  };
}

/** In a hidden tab a menu's animation may never end, and a fading menu traps the focus. */
export function finishMenuAnimations() {
  for (const animation of shown(selectors.picker.menu).flatMap((menu) => menu.getAnimations({ subtree: true }))) {
    if (animation.effect?.getComputedTiming().endTime !== Infinity && animation.playbackRate !== 0) animation.finish();
  }
}

/**
 * @param {"trigger" | "slider" | "menu" | "submenu"} part
 * @param {string} [label] which submenu's item
 * @returns {boolean} whether it has the focus now
 */
export function focusPicker(part, label) {
  const finders = {
    trigger: pickerTrigger,
    slider: sliderItem,
    menu: () => shown(selectors.picker.menu).findLast((open) => open.dataset.state !== "closed"),
    submenu: () => pickerSubmenus().find((item) => firstText(item) === label),
  };
  const element = finders[part]();
  element?.focus({ preventScroll: true });
  return Boolean(element?.contains(document.activeElement));
}

/**
 * A disabled row tells a resting pointer when it resets.
 * @param {string} label
 */
export function pointAtRow(label) {
  const row = inMenus(selectors.picker.row).find((candidate) => firstText(candidate) === label);
  for (const type of ["pointerover", "pointermove"]) row?.dispatchEvent(new PointerEvent(type, { bubbles: true, pointerType: "mouse" }));
}
