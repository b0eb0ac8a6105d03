import { chooseFamily, chooseTier, chosenFamily, chosenTier, isLocked, isUsedUp, storeChoice } from './choice.js';
import { onFaults } from './control.js';
import { openDialog } from './dialogs.js';
import { fill, generatedID, outlet } from './dom.js';
import { t } from './labels.js';
import { register } from './locate.js';
import {
  attachMenu, button, checkMark, closeSubmenus, h, menuItem, pickerDesign, pickerRedesigned, rebuiltTrigger, set, submenu,
} from './picker-look.js';
import { boot, faults, layoutC } from './state.js';
/** @import {Family, Tier} from './types.js' */

/** Pro's effort is "standard" too, so it also reads "medium". */
const effortAttribute = /** @type {Record<string, string>} */ ({ '': 'none', min: 'low', standard: 'medium', extended: 'high', max: 'max' });

/** In English. @param {Family} family */
const rowLabel = (family) => (layoutC ? family.Row : family.OldRow);
/** @param {string} label */
const shown = (label) => (/\d/.test(label) ? label : t(label));

/** Lets tests find a row by its English label. @param {string} label @param {HTMLElement} row */
const known = (label, row) => register(`row ${label}`, row);

/** @param {() => void} onMove */
function createSlider(onMove) {
  const status = h('span', { role: 'status', id: generatedID() });
  const ticks = outlet();
  const thumb = h('span', { role: 'slider', 'aria-hidden': true, 'aria-valuemin': 0 });
  const track = h('span', { 'data-orientation': 'horizontal' }, ticks, thumb);
  const item = h('div', {
    role: 'menuitem', tabindex: -1, 'data-reasoning-slider': true, 'aria-label': t('Power'),
    'aria-describedby': status.id, 'aria-keyshortcuts': 'ArrowLeft ArrowRight',
  }, h('div', { [layoutC ? 'data-model-picker-power-slider' : 'data-model-reasoning-effort-slider']: '', style: 'height:24px' }, track));
  known('Power', item);
  const offered = () => chosenFamily().Tiers.filter((tier) => !isUsedUp(tier));

  item.addEventListener('keydown', (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const next = step && offered()[offered().indexOf(chosenTier()) + step];
    if (!next || isLocked(next) || item.closest('[inert]')) return;
    chooseTier(next);
    onMove();
  });

  function draw() {
    const tiers = offered();
    const at = tiers.indexOf(chosenTier());
    const name = `${layoutC ? `${chosenFamily().Row.replace(/^GPT-| Pro$/g, '')} ` : ''}${t(chosenTier().Name)}`;
    status.textContent = t('{}, {} of {}.', name, at + 1, tiers.length);
    for (const element of [item, track]) set(element, { 'aria-disabled': tiers.length === 1 || null });
    set(thumb, { 'aria-valuemax': Math.max(tiers.length - 1, 1), 'aria-valuenow': at });
    fill(ticks, ...tiers.map((tier, i) =>
      h('span', { 'data-selected': i <= at, 'data-locked': isLocked(tier) }, i <= at ? '●' : '○')));
  }
  return { elements: [status, item], item, draw };
}

/** @param {string} label In English. @param {string} note @param {boolean} checked @param {(() => void) | null} choose Null disables the row. */
function radio(label, note, checked, choose) {
  return known(label, menuItem({ role: 'menuitemradio', 'aria-checked': checked, 'data-model-selected': checked || null, 'aria-disabled': !choose || null },
    () => choose?.(),
    h('div', { 'data-menu-row-content': true }, h('span', { class: 'min-w-0 truncate' }, shown(label)), note && h('span', { class: 'text-xs' }, note)),
    checked && checkMark()));
}

let defaultRowLeft = false;
const onDefaultRow = () => faults.DefaultRow && !defaultRowLeft && chosenFamily() === boot.families[0];

/** @param {() => void} then */
function familyRows(then) {
  /** @param {Family} family @param {boolean} byDefaultRow */
  const choose = (family, byDefaultRow) => () => {
    defaultRowLeft = !byDefaultRow;
    chooseFamily(family);
    then();
  };
  const row = (/** @type {Family} */ family) =>
    radio(rowLabel(family), family.Note && t(family.Note), family === chosenFamily() && !onDefaultRow(), choose(family, false));
  const older = faults.OlderModels ? boot.families.filter(({ ID }) => ID !== boot.families[0].ID) : [];
  const rows = boot.families.filter((family) => !older.includes(family)).map(row);
  if (faults.DefaultRow) rows.unshift(radio('Default', '', onDefaultRow(), choose(boot.families[0], true)));
  if (older.length > 0) rows.push(known('Older models', submenu(() => older.map(row), h('span', {}, t('Older models')))));
  return rows;
}

/** A disabled row, which tells its reset date to a pointer that rests on it. @param {Tier} tier */
function usedUpRow(tier) {
  const row = radio(tier.Name, '', false, null);
  const tooltip = h('div', { role: 'tooltip', id: generatedID() }, t('Resets on {}', 'January 2'));
  for (const type of ['pointermove', 'focus']) {
    row.addEventListener(type, () => {
      row.after(tooltip);
      set(row, { 'aria-describedby': tooltip.id });
    });
  }
  row.addEventListener('pointerleave', () => tooltip.remove());
  return row;
}

/** @param {() => void} then */
function effortRows(then) {
  return chosenFamily().Tiers.map((tier) => (isUsedUp(tier)
    ? usedUpRow(tier)
    : radio(tier.Name, '', tier === chosenTier(), isLocked(tier) ? null : () => {
      chooseTier(tier);
      then();
    })));
}

/** A redesign's menu: the models, and under them the efforts. @param {HTMLElement} menu @param {() => void} _ @param {() => void} close */
function menuList(menu, _, close) {
  const heading = (/** @type {string} */ text) => h('div', { style: 'color:#777' }, t(text));
  fill(menu, ...(faults.EffortRowsOnly ? [] : [heading('Model'), ...familyRows(close)]), heading('Effort'), ...effortRows(close));
}

/** Both views stay mounted, and the idle one is inert. @param {HTMLElement} menu @param {() => void} onChange */
function menuC(menu, onChange) {
  const slider = createSlider(() => draw('simple'));
  const title = h('span');
  const toggle = menuItem({ 'data-model-picker-view-toggle': true, 'aria-label': t('Select model') }, () => draw('advanced'), title);
  known('Select model', toggle);
  const simple = h('div', {}, toggle, ...slider.elements);
  const advanced = h('div');
  const views = h('div', { role: 'group' }, simple, advanced);
  const usedUp = () => chosenFamily().Tiers.filter(isUsedUp);

  /** @param {string} view */
  function draw(view) {
    closeSubmenus(menu);
    set(views, { 'data-model-picker-view': view });
    for (const element of [simple, advanced]) {
      const active = (element === simple) === (view === 'simple');
      set(element, { 'data-active': active, 'aria-hidden': !active, inert: active ? null : '' });
    }
    title.textContent = t(chosenTier().Name);
    slider.draw();
    fill(advanced, usedUp().length > 0 && h('span', {}, t('Usage limit reached')), ...familyRows(() => draw('simple')), ...usedUp().map(usedUpRow));
    if (view !== 'simple' || document.activeElement !== slider.item) menu.focus();
    onChange();
  }
  fill(menu, views);
  draw(usedUp().length > 0 ? 'advanced' : 'simple');
}

/** A slider, and behind "Advanced" the Model and Effort submenus. @param {HTMLElement} menu @param {() => void} onChange @param {() => void} close */
function menuB(menu, onChange, close) {
  const content = h('div', { 'data-testid': 'composer-intelligence-picker-content' });
  const slider = createSlider(() => {
    slider.draw();
    onChange();
  });

  /** @param {string} name @param {string} value @param {() => HTMLElement[]} rows */
  const named = (name, value, rows) => known(name, submenu(rows, h('span', {}, t(name)), h('span', {}, shown(value))));
  function showAdvanced() {
    const collapse = faults.AdvancedOpen && menuItem({ 'aria-expanded': true }, showSimple, t('Advanced'));
    fill(content, collapse, h('div', { 'data-testid': 'composer-model-picker-slider-advanced-view' },
      named('Model', onDefaultRow() ? 'Default' : rowLabel(chosenFamily()), () => familyRows(faults.AdvancedOpen ? stayOpen : close)),
      named('Effort', chosenTier().Name, () => effortRows(close))));
    menu.focus();
  }
  const advanced = known('Advanced', menuItem({ 'aria-expanded': false }, showAdvanced, t('Advanced')));
  function stayOpen() {
    closeSubmenus(menu);
    showAdvanced();
    onChange();
  }
  function showSimple() {
    closeSubmenus(menu);
    fill(content, !faults.AdvancedOpen && h('div', { 'data-testid': 'composer-model-picker-slider-simple-view' }, ...slider.elements), advanced);
    menu.focus();
  }
  slider.draw();
  if (faults.EffortRowsOnly) fill(content, ...effortRows(close));
  else if (faults.AdvancedOpen) showAdvanced();
  else showSimple();
  fill(menu, content);
}

function thinkPill() {
  const [instant, ...others] = boot.families.filter(({ ID }) => ID === chosenFamily().ID).flatMap(({ Tiers }) => Tiers);
  const thinking = others.find(({ Effort }) => Effort === 'standard') ?? instant;
  const draw = () => set(pill, { 'aria-pressed': chosenTier() !== instant });
  const pill = button({ class: layoutC ? 'cursor-interaction rounded-full' : '__composer-pill' }, () => {
    chooseTier(chosenTier() === instant ? thinking : instant);
    storeChoice();
    draw();
  }, !layoutC && h('span', { class: '__composer-pill-icon' }), h('span', {}, t('Think')));
  draw();
  return pill;
}

/** @param {HTMLElement} label */
function createTrigger(label) {
  if (pickerRedesigned) return rebuiltTrigger(label);
  const common = { id: `radix-${generatedID()}`, 'aria-haspopup': 'menu', 'aria-expanded': false, 'data-state': 'closed' };
  if (faults.OtherTrigger) return button({ ...common, 'data-testid': layoutC ? null : 'model-switcher-dropdown-button' }, null, label);
  return layoutC
    ? button({ ...common, 'aria-label': t('Select ChatGPT model'), 'data-codex-intelligence-trigger': true, 'data-composer-navigation-target': 'reasoning' }, null,
      h('span', { class: 'ModelPickerTriggerContent-MFmRQj' },
        h('span', { 'aria-hidden': true, class: 'ModelPickerTriggerMeasurement-w4XXF6', style: 'position:absolute;visibility:hidden' }, t('Thinking effort')),
        h('span', { class: 'ModelPickerTriggerLabel-xR9gDc' }, label)))
    : button({ ...common, class: '__composer-pill __composer-pill--neutral' }, null, label);
}

/** Closed, the picker shows only the tier in layout C, and "6 Pro" or "5.6 High" in B and on the other trigger. */
export function createPicker() {
  if (faults.ThinkPill) return thinkPill();
  const label = h('span', { class: 'min-w-0 truncate' });
  const trigger = createTrigger(label);
  const tierOnly = layoutC && !faults.OtherTrigger && !pickerRedesigned;

  function draw() {
    const [model, effort] = [`GPT-${chosenFamily().Row.replace(/^GPT-| Pro$/g, '')}`, t(chosenTier().Name)];
    if (pickerRedesigned) label.textContent = { model, both: `${model} ${effort}` }[pickerDesign.Shows ?? ''] ?? effort;
    else label.textContent = tierOnly ? effort : `${chosenFamily().Row.replace(/^GPT-| .*/g, '')} ${effort}`;
    if (tierOnly) set(trigger, { 'data-selected-reasoning-effort': effortAttribute[chosenTier().Effort] });
  }

  let before = chosenTier();
  attachMenu(trigger, {
    onOpen(menu, close) {
      before = chosenTier();
      (pickerDesign.Menu ? menuList : layoutC ? menuC : menuB)(menu, draw, close);
      if (!faults.RateLimitInPicker) return;
      close();
      openDialog('RateLimitDialog');
    },
    onClose() {
      if (faults.ChoiceTakenBack) chooseTier(before);
      if (chosenTier() !== before) storeChoice();
      draw();
    },
  });
  onFaults(draw);
  draw();
  return trigger;
}
