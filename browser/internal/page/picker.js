// Reading the model picker, as the Picker of picker.go.
import { appearedMenus, watchForMenu } from "./appeared.js";
import { composerForms } from "./composer.js";
import { isEnabled, isInside, labelOf, selectors, shown } from "./dom.js";
import { controlsIn, firstText, isLabel, labelsOf, mentions, mustNotPress, narrow } from "./names.js";

const modelName = /^((Chat)?GPT[- ]?|o)?\d+(\.\d+)?o?( |-|$)/i;

/** @returns {HTMLElement | undefined} */
export function pickerTrigger() {
  /** @param {string} selector */
  const find = (selector) => {
    // The real trigger may offer an upgrade beside the model's name.
    const matches = shown(selector).filter((trigger) => !isInside(trigger, "turn") && (namesModelOrEffort(trigger) || !mustNotPress(trigger)));
    return narrow(matches, [namesModelOrEffort])[0];
  };
  return find(selectors.picker.trigger) ?? find(selectors.picker.toggle) ?? triggerByText();
}

/** @returns {HTMLElement | undefined} a control of the composer that opens a menu and names a model or an effort, or a Think pill */
function triggerByText() {
  return composerForms().flatMap((form) => shown("[aria-haspopup], button[aria-pressed]", form)).find((control) => {
    if (!control.hasAttribute("aria-haspopup")) return mentions(labelsOf(control), selectors.labels.think) && !mustNotPress(control);
    return !control.matches(selectors.tools.trigger) && namesModelOrEffort(control) && !mustNotPress(control);
  });
}

/**
 * @param {HTMLElement} control
 * @returns {boolean}
 */
export function namesModelOrEffort(control) {
  const text = triggerText(control);
  return isChoice(text) || isLabel(text, selectors.labels.think) || mentions([control.ariaLabel ?? ""], selectors.labels.model);
}

/**
 * @param {string} text
 * @returns {boolean} whether it is the name of a model or an effort, or of both
 */
function isChoice(text) {
  const { latest, defaultModel } = selectors.labels;
  return modelName.test(text) || tierNamed(text) !== "" || [...latest, ...defaultModel].some((name) => `${text} `.startsWith(`${name} `));
}

/**
 * @param {HTMLElement} item
 * @returns {boolean} whether its name says that it leads to another view of the menu
 */
function namesSubmenu(item) {
  const names = [item.ariaLabel ?? "", isChoice(firstText(item)) ? "" : firstText(item)];
  return mentions(names, [...selectors.labels.model, ...selectors.labels.submenu]);
}

/** @returns {HTMLElement[]} the menus on show, outermost first */
function pickerMenus() {
  const known = shown(selectors.picker.menu);
  return known.length > 0 ? known : appearedMenus((item) => isChoice(firstText(item)) || namesSubmenu(item));
}

/** @returns {HTMLElement[]} */
function openMenus() {
  return pickerMenus().filter((menu) => menu.dataset.state !== "closed");
}

/**
 * The matches in the open menus, whether or not their view is the one in front.
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function inMenus(selector) {
  return [...new Set(openMenus().flatMap((menu) => [...menu.querySelectorAll(selector)]))].filter((element) => element instanceof HTMLElement);
}

/** @returns {HTMLElement[]} what can be pressed in the open menus, but for the slider */
function menuItems() {
  return [...new Set(openMenus().flatMap(controlsIn))].filter((item) => !item.querySelector(selectors.picker.thumb));
}

/** @returns {HTMLElement[]} the rows of models and efforts */
export function pickerRows() {
  const known = inMenus(selectors.picker.row);
  if (known.length > 0) return known;
  return menuItems().filter((item) => isChoice(firstText(item)) && !leadsToSubmenu(item));
}

/**
 * The slider sets the effort, so an effort's name beside it only shows the choice, and opens the list of models.
 * @param {HTMLElement} item
 * @returns {boolean}
 */
function leadsToSubmenu(item) {
  const besideSlider = item.parentElement?.querySelector(selectors.picker.thumb) && tierNamed(firstText(item)) !== "";
  return (besideSlider || namesSubmenu(item) || item.matches("[aria-haspopup], [aria-expanded]")) && !mustNotPress(item);
}

/**
 * @param {HTMLElement[]} rows
 * @returns {HTMLElement[]} those that are marked as chosen, or else those with an icon that others lack
 */
function checkedRows(rows) {
  const marked = rows.filter((row) => row.matches(selectors.picker.checked));
  if (marked.length > 0 || rows.some((row) => row.hasAttribute("aria-checked"))) return marked;
  const icons = rows.map((row) => [...row.querySelectorAll("svg")].filter((icon) => icon.checkVisibility({ opacityProperty: true, visibilityProperty: true })).length);
  const fewest = Math.min(...icons);
  return rows.filter((row, at) => (icons[at] ?? 0) > fewest && isEnabled(row));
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
  const menus = pickerMenus();
  /** @param {HTMLElement} item */
  const depth = (item) => (item.matches(selectors.picker.row) ? -1 : menus.findLastIndex((menu) => menu.contains(item)));
  const others = menuItems().filter((item) => !item.matches(selectors.picker.row));
  const known = inMenus(selectors.picker.door);
  return (known.some(isInFront) ? known : others.filter((item) => leadsToSubmenu(item) && item.ariaExpanded !== "true"))
    .filter((item) => isInFront(item) && isEnabled(item) && !item.querySelector(selectors.picker.thumb))
    .sort((a, b) => depth(b) - depth(a));
}

/** @returns {HTMLElement | undefined} the item that takes the slider's keys */
export function sliderItem() {
  return inMenus(selectors.picker.thumb)[0]?.parentElement?.closest("[role='menuitem'], [tabindex]") ?? undefined;
}

/**
 * Takes the model's name off the front of a label such as "5.6 Sol Extra High".
 * Only the whole rest may name a tier: one tier's name ends with another's.
 * @param {string} text
 * @returns {{label: string, tier: string}}
 */
function namedTier(text) {
  const rows = pickerRows().map(firstText);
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
  const menus = pickerMenus();
  const rows = pickerRows();
  const checked = checkedRows(rows);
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
    rows: rows.map((row) => ({
      label: firstText(row),
      tier: tierNamed(firstText(row)),
      latest: isLabel(firstText(row), selectors.labels.latest),
      default: isLabel(firstText(row), selectors.labels.defaultModel),
      checked: checked.includes(row),
      disabled: !isEnabled(row),
      inFront: isInFront(row),
    })),
    submenus: pickerSubmenus().map(firstText),
    tooltip: tooltip ? firstText(tooltip) : "",
  };
}

/** In a hidden tab a menu's animation may never end, and a fading menu traps the focus. */
export function finishMenuAnimations() {
  for (const animation of pickerMenus().flatMap((menu) => menu.getAnimations({ subtree: true }))) {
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
    menu: () => openMenus().at(-1),
    submenu: () => pickerSubmenus().find((item) => firstText(item) === label),
  };
  const element = finders[part]();
  watchForMenu();
  element?.focus({ preventScroll: true });
  return Boolean(element?.contains(document.activeElement));
}

/**
 * A disabled row tells a resting pointer when it resets.
 * @param {string} label
 */
export function pointAtRow(label) {
  const row = pickerRows().find((candidate) => firstText(candidate) === label);
  for (const type of ["pointerover", "pointermove"]) row?.dispatchEvent(new PointerEvent(type, { bubbles: true, pointerType: "mouse" }));
}
