// The controls that both kinds of report have: tabs, pickers and the search box.

import { button, html } from '../../flame/assets/dom.js';
import { onKeys } from './keys.js';

/** @typedef {import('./state.js').Store} Store */

/**
 * Moves the focus to the part of `pane` that takes arrow keys.
 * @param {HTMLElement} pane
 */
export function focusWithin(pane) {
  const part = /** @type {HTMLElement | null} */ (pane.querySelector('[tabindex="0"]'));
  part?.focus({ preventScroll: true });
}

/**
 * @param {string} label
 * @param {(index: number) => void} onPick
 */
export function picker(label, onPick) {
  const select = html('select', { 'aria-label': label });
  select.addEventListener('change', () => onPick(Number(select.value)));
  return select;
}

export class Tabs {
  /**
   * @param {Record<string, string>} labels By the name of the view.
   * @param {(view: string) => void} onPick
   */
  constructor(labels, onPick) {
    this.views = Object.keys(labels);
    this.current = 0;
    this.pane = html('div', { id: 'view', role: 'tabpanel' });
    this.tabs = this.views.map((view, i) => {
      const tab = button(labels[view], `Key ${i + 1}`, () => onPick(view));
      tab.setAttribute('role', 'tab');
      return tab;
    });
    this.element = html('div', { id: 'tabs', role: 'tablist' }, ...this.tabs);
    /** @param {number} by */
    const step = (by) => {
      onPick(this.views[(this.current + by + this.views.length) % this.views.length]);
      this.tabs[this.current].focus();
    };
    onKeys(this.element, { ArrowLeft: () => step(-1), ArrowRight: () => step(1) });
    /** @type {import('./keys.js').Binding} */
    this.binding = [
      this.views.map((_, i) => i + 1).join(' '),
      'Go to a view',
      (key) => {
        onPick(this.views[Number(key) - 1]);
        focusWithin(this.pane);
      },
    ];
  }

  /**
   * @param {string} view
   * @param {HTMLElement} content
   */
  show(view, content) {
    this.current = this.views.indexOf(view);
    this.tabs.forEach((tab, i) => {
      tab.setAttribute('aria-selected', String(i === this.current));
      tab.tabIndex = i === this.current ? 0 : -1;
    });
    this.pane.setAttribute('aria-label', this.tabs[this.current].textContent ?? '');
    if (content.parentNode !== this.pane) this.pane.replaceChildren(content);
  }
}

export class SearchBox {
  /**
   * @param {Store} store
   * @param {HTMLElement} pane Gets the focus when the reader is done typing.
   */
  constructor(store, pane) {
    this.input = html('input', {
      type: 'search',
      placeholder: 'Search: name or regex',
      'aria-label': 'Search functions by name or regular expression',
      spellcheck: 'false',
    });
    this.input.addEventListener('input', () => store.set({ s: this.input.value }, 'search'));
    onKeys(this.input, {
      Enter: () => focusWithin(pane),
      ArrowDown: () => focusWithin(pane),
      Escape: () => {
        store.set({ s: '' }, 'search');
        this.input.blur();
        focusWithin(pane);
      },
    });
    this.caseButton = button('Aa', 'Match case', () => store.set({ case: +!store.state.case }));
    this.matched = html('span', { class: 'matched', role: 'status' });
    this.element = html('div', { id: 'search' }, this.matched, this.input, this.caseButton);
    /** @type {import('./keys.js').Binding} */
    this.binding = [
      '/',
      'Search',
      () => {
        this.input.focus();
        this.input.select();
      },
    ];
  }

  /**
   * @param {import('./state.js').State} state
   * @param {string} matched
   */
  show(state, matched) {
    if (this.input.value !== state.s) this.input.value = state.s;
    this.caseButton.setAttribute('aria-pressed', String(state.case > 0));
    this.matched.textContent = this.matched.title = matched;
  }
}
