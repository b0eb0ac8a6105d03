import { json, signedIn } from './api.js';
import { button, fill, h } from './dom.js';
import { t } from './labels.js';
import { pickerAt } from './picker-look.js';
import { boot, layoutC } from './state.js';
import { sidebarFilter } from './widgets.js';

/** @param {{id: string, title: string | null}} item */
function row({ id, title }) {
  const link = h('a', { href: `/c/${id}` }, title ?? '');
  return layoutC ? h('div', { 'data-sidebar-chatgpt-conversation-key': `chatgpt:conversation:${id}` }, link) : link;
}

/** Fires "followed" when a link has changed the address. */
export const links = new EventTarget();

/** @param {{slug: string, name: string}} project */
function projectLink({ slug, name }) {
  const link = h('a', { href: `/g/${slug}/project` }, name);
  link.addEventListener('click', (event) => {
    event.preventDefault();
    history.pushState(null, '', link.getAttribute('href'));
    links.dispatchEvent(new Event('followed'));
  });
  return link;
}

export function createSidebar() {
  const history = h('div', { id: layoutC ? null : 'history' });
  if (signedIn()) {
    json('GET', '/conversations?offset=0&limit=28&order=updated&is_archived=false&hide_snorlax=true&exclude_conversation_origin=tpp')
      .then(({ items }) => fill(history, ...items.map(row)))
      .catch(console.warn);
  }
  return h('nav', { 'data-app-navigation-rail': layoutC ? '' : null, 'aria-label': t('Chat history') },
    signedIn() && button({ 'aria-label': t('Open profile menu'), 'data-testid': layoutC ? null : 'accounts-profile-button' }),
    h('a', { href: '/', 'data-testid': layoutC ? null : 'create-new-chat-button' }, t('New chat')),
    pickerAt('sidebar'),
    sidebarFilter(),
    ...(signedIn() && !layoutC ? boot.projects.map(projectLink) : []),
    history);
}
