// The strip of a session's tabs.

/** @import { Tab } from './types.d.ts' */
import { find, fromTemplate, keyedList, setText } from './dom.js';
import { shortUrl } from './words.js';

/** @param {(action: string, parameters: object) => void} browse @param {() => boolean} isDriving */
export function tabStrip(browse, isDriving) {
  return keyedList(find('#tabs'), {
    refuge: find('#address'),
    key: (/** @type {Tab} */ { tab_id }) => String(tab_id),
    create({ tab_id }) {
      const tab = fromTemplate('tab');
      find('.title', tab).onclick = () => browse('switch_tab', { tab_id });
      find('.close', tab).onclick = () => browse('close_tab', { tab_id });
      return tab;
    },
    update(tab, { title, url, active }) {
      const [button, name] = [find('.title', tab), title || shortUrl(url) || 'New tab'];
      setText(button, name);
      Object.assign(button, { title: shortUrl(url), ariaCurrent: String(active), ariaDisabled: String(!isDriving()) });
      Object.assign(find('.close', tab), { ariaLabel: `Close the tab ${name}`, hidden: !isDriving() });
    },
  });
}
