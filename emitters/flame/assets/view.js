// An interactive flame graph, with its heading and its search box, inside one element. It listens
// to, and changes, nothing outside that element.

import { FrameBrowser } from './browser.js';
import { button, html } from './dom.js';
import { describeMatches, entriesOf, findNames } from './search.js';

/** @typedef {{zoom: number, search: string, ignoreCase: boolean}} ViewState */

export class FlameView {
  /**
   * @param {HTMLElement} host Must be in the document.
   * @param {import('./browser.js').Picture} picture
   * @param {import('./data.js').Heading} heading
   * @param {() => void} onChange Called after each drawing.
   */
  constructor(host, picture, heading, onChange) {
    this.picture = picture;
    this.onChange = onChange;
    /** @type {ViewState} */
    this.state = { zoom: 0, search: '', ignoreCase: false };
    this.entries = entriesOf(picture.style.names);
    this.browser = new FrameBrowser(
      heading.title,
      (zoom) => this.update({ zoom }),
      false,
      onChange,
    );

    this.resetButton = button('Reset zoom', 'Esc', () => this.zoomOut());
    this.caseButton = button('Aa', 'Match case (Ctrl+I)', () => this.toggleCase());
    this.matched = html('span', { class: 'fg-matched', role: 'status' });
    this.input = html('input', {
      type: 'search',
      placeholder: 'Search: name or regex',
      'aria-label': 'Search frames by name or regular expression',
      spellcheck: 'false',
    });
    this.input.addEventListener('input', () => this.update({ search: this.input.value }));
    const tools = [this.matched, this.resetButton, this.input, this.caseButton];
    const title = html('div', { class: 'fg-title' }, heading.title);
    const { legend, graph, status, tooltip } = this.browser;
    const element = html(
      'div',
      { class: 'fg-view' },
      html('div', { class: 'fg-bar' }, title, html('div', { class: 'fg-tools' }, ...tools)),
      html('div', { class: 'fg-subtitle' }, heading.subtitle),
      ...heading.caption.map((line) => html('div', { class: 'fg-caption' }, line)),
      ...[legend, graph, status, tooltip],
    );
    element.addEventListener('keydown', (event) => this.shortcut(event));
    host.replaceChildren(element);
  }

  /**
   * Changes the state and draws it. A zoom to no frame shows the whole.
   * @param {Partial<ViewState>} change
   */
  update(change) {
    const state = Object.assign(this.state, change);
    if (!(this.picture.frames.width[state.zoom] > 0)) state.zoom = 0;
    const found = state.search
      ? findNames(state.search, state.ignoreCase, this.entries)
      : undefined;
    this.browser.show(this.picture, state.zoom, found?.matches);
    if (this.input.value !== state.search) this.input.value = state.search;
    this.resetButton.hidden = state.zoom === 0;
    this.caseButton.setAttribute('aria-pressed', String(!state.ignoreCase));
    this.matched.textContent = found ? describeMatches(this.picture, found, state.zoom) : '';
    this.onChange();
  }

  zoomOut() {
    this.update({ zoom: 0 });
    this.browser.graph.focus({ preventScroll: true });
  }

  toggleCase() {
    this.update({ ignoreCase: !this.state.ignoreCase });
  }

  /**
   * Handles the keys that work wherever the focus is.
   * @param {KeyboardEvent} event
   */
  shortcut(event) {
    if (event.defaultPrevented) return;
    const typing = event.target === this.input;
    const command = event.ctrlKey || event.metaKey;
    if ((event.key === '/' && !typing) || event.key === 'F3' || (command && event.key === 'f')) {
      this.input.focus();
      this.input.select();
    } else if (command && event.key === 'i') {
      this.toggleCase();
    } else if (event.key === 'Escape') {
      this.update(typing || this.state.zoom === 0 ? { search: '' } : { zoom: 0 });
      this.browser.graph.focus({ preventScroll: true });
    } else if (event.key === 'Enter' && typing) {
      this.browser.graph.focus({ preventScroll: true });
    } else {
      return;
    }
    event.preventDefault();
  }
}
