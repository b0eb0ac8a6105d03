// The "Add files and more" menu. A chosen tool becomes a pill in the editor.
import { button, fill, h, set, spell } from './dom.js';
import { t } from './labels.js';
import { menus } from './menu.js';
import { layoutC } from './state.js';
/** @import {Pill} from './types.js' */

const { attachMenu, menuItem } = menus({ h, set });

const tools = [
  { title: 'Add photos & files', description: 'Upload from computer' },
  { title: 'Add from library', description: 'Browse and search your files' },
  { title: 'Create image', description: 'Visualize anything', hint: 'picture_v2' },
  { title: 'Web search', description: 'Find real-time news and info', hint: 'search' },
  { title: 'Deep research', description: 'Get a detailed report', hint: 'plugin:connector_openai_deep_research' },
  { title: 'Sketch', description: 'Draw an idea' },
  { title: 'GitHub', description: 'Search repositories', hint: 'plugin:connector_github' },
  { title: 'Google Drive', description: 'Search documents', hint: 'plugin:connector_google_drive' },
];

/** @param {string} title @param {string} hint @returns {Pill} */
function pillFor(title, hint) {
  const mention = layoutC && hint.startsWith('plugin:');
  const attributes = spell({
    'data-inline-selection-pill': '', 'data-keyword': t(title),
    'data-system-hint-type': mention ? null : hint, 'data-id': layoutC ? null : hint,
  });
  return { hint, label: t(title), attributes };
}

/** @param {HTMLElement} trigger @param {(pill: Pill) => void} addPill */
export function attachTools(trigger, addPill) {
  attachMenu(trigger, {
    onOpen(menu, close) {
      const rows = tools.map(({ title, description, hint }) => {
        const choose = () => {
          close();
          if (hint) addPill(pillFor(title, hint));
        };
        const text = [h('span', {}, t(title)), h('span', {}, t(description))];
        return layoutC
          ? button({ 'data-list-navigation-item': true, style: 'display:block' }, choose, ...text)
          : menuItem({ class: 'group __menu-item' }, choose, ...text);
      });
      if (layoutC) set(menu, { role: null, style: 'position:fixed;top:40px;right:40px' });
      fill(menu, h('div', layoutC ? { 'data-mention-section-id': 'tools' } : { class: 'popover' }, ...rows));
    },
  });
}
