// Aiming a click. The page can move between our look and our press, and what
// has come under the pointer must not be pressed in its place.
import { isEnabled } from "./dom.js";
import { lookOf } from "./submit.js";
import { noteUserClick } from "./user.js";

/** @typedef {{x: number, y: number}} Point */

const pressEvents = ["pointerdown", "mousedown", "pointerup", "mouseup", "click"];
// A guard that nobody came back for ends after this many milliseconds.
const guardLife = 60_000;

/** @type {Map<string, {element: HTMLElement, state: string}>} */
const aims = new Map();
/** @type {{landed: boolean | undefined, listening: AbortController, expiry: AbortSignal} | undefined} */
let guard;

// Every click of ours has a guard, so any other is the user's.
addEventListener("pointerdown", (event) => {
  if (event.isTrusted && (!guard || guard.listening.signal.aborted)) noteUserClick();
}, { capture: true });

/**
 * One button is Send, Stop and Voice in turn.
 * @param {HTMLElement} element
 * @returns {string}
 */
function stateOf(element) {
  return `${isEnabled(element)} ${lookOf(element)}`;
}

/**
 * Where a click lands on the element, or null when something covers it.
 * @param {HTMLElement | undefined} element
 * @returns {Point | null}
 */
export function clickPoint(element) {
  if (!element) return null;
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const box = element.getBoundingClientRect();
  const point = { x: box.left + box.width / 2, y: box.top + box.height / 2 };
  if (!element.contains(document.elementFromPoint(point.x, point.y))) return null;
  aims.set(`${point.x} ${point.y}`, { element, state: stateOf(element) });
  return point;
}

/**
 * Keeps the next press at a point from the page, unless it lands on what
 * clickPoint found there.
 * @param {Point} point
 */
export function guardPress({ x, y }) {
  const aim = aims.get(`${x} ${y}`);
  aims.clear();
  guard?.listening.abort();
  const current = (guard = { landed: undefined, listening: new AbortController(), expiry: AbortSignal.timeout(guardLife) });
  /** @param {Event} event */
  const check = (event) => {
    if (!(event instanceof MouseEvent) || !event.isTrusted || Math.hypot(event.clientX - x, event.clientY - y) > 2) return;
    settle(current, Boolean(aim && event.target instanceof Node && aim.element.contains(event.target) && stateOf(aim.element) === aim.state));
    if (current.landed) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const signal = AbortSignal.any([current.listening.signal, current.expiry]);
  for (const type of pressEvents) addEventListener(type, check, { capture: true, signal });
}

/**
 * A press's first event decides for all of them.
 * @param {NonNullable<typeof guard>} press
 * @param {boolean} landed
 */
function settle(press, landed) {
  press.landed ??= landed;
  if (press.landed) press.listening.abort();
}

/** @returns {boolean} true only when the guarded press is known not to have reached the page */
export function pressMissed() {
  guard?.listening.abort();
  return Boolean(guard && !guard.landed && !guard.expiry.aborted);
}

/** Keeps the next Enter from the page if the focus has moved by then, for example to a dialog's button. */
export function guardEnter() {
  const focused = document.activeElement;
  const listening = new AbortController();
  /** @param {KeyboardEvent} event */
  const check = (event) => {
    if (event.key !== "Enter" || !event.isTrusted) return;
    listening.abort();
    if (event.target === focused) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener("keydown", check, { capture: true, signal: AbortSignal.any([listening.signal, AbortSignal.timeout(guardLife)]) });
}
