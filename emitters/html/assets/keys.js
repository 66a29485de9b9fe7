// The keys that work wherever the focus is, and the dialog that lists all keys.

import { button, html } from '../../flame/assets/dom.js';

/**
 * Keys have spaces between them. One with no action is some view's own, and is only listed.
 * @typedef {[keys: string, purpose: string, action?: (key: string) => void]} Binding
 */

/** @type {Binding[]} */
export const VIEW_KEYS = [
  ['← → ↑ ↓', 'Move among frames, rows or functions'],
  ['Enter', 'Select; in a flame graph, also zoom'],
  ['Backspace', 'In a flame graph, zoom out by one frame'],
  ['+ - 0', 'In the call graph, enlarge, shrink and fit'],
];

/** @param {KeyboardEvent} event */
export const hasModifier = ({ altKey, ctrlKey, metaKey }) => altKey || ctrlKey || metaKey;

/**
 * Calls the action for each key that is pressed within `element` and has one.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
export function onKeys(element, actions) {
  element.addEventListener('keydown', (event) => {
    const pressesButton =
      event.target instanceof HTMLButtonElement && /^( |Enter)$/.test(event.key);
    if (hasModifier(event) || pressesButton || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

/**
 * Returns the button that opens the list of keys.
 * @param {Record<string, Binding[]>} groups By heading.
 */
export function bindKeys(groups) {
  const dialog = html('dialog', { 'aria-label': 'Keys' });
  const lists = Object.entries(groups).map(([heading, bindings]) => {
    const rows = bindings.flatMap(([keys, purpose]) => {
      const all = keys.split(' ');
      const shown = all.length > 4 ? [`${all[0]} … ${all[all.length - 1]}`] : all;
      const caps = shown.map((key) => html('kbd', {}, key));
      return [html('dt', {}, ...caps), html('dd', {}, purpose)];
    });
    return html('section', {}, html('h2', {}, heading), html('dl', {}, ...rows));
  });
  const close = button('Close', 'Esc', () => dialog.close());
  dialog.append(html('div', {}, ...lists), close);
  dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close());
  document.body.append(dialog);

  document.addEventListener('keydown', (event) => {
    if (event.defaultPrevented || dialog.open) return;
    const finds = (event.ctrlKey || event.metaKey) && event.key === 'f';
    const key = finds ? '/' : event.key === 'Escape' ? 'Esc' : event.key;
    const typing = /** @type {Element} */ (event.target).matches('input');
    if (!finds && (typing || hasModifier(event))) return;
    const bound = Object.values(groups)
      .flat()
      .find(([keys, , action]) => action && keys.split(' ').includes(key));
    if (!bound && key !== '?') return;
    event.preventDefault();
    if (bound) bound[2]?.(key);
    else dialog.showModal();
  });
  return button('Keys', 'List the keys (?)', () => dialog.showModal());
}
