// A flame graph that fills its place in the page, and scrolls within it.

import { FrameBrowser } from '../../flame/assets/browser.js';
import { button, html } from '../../flame/assets/dom.js';

/** @typedef {import('../../flame/assets/browser.js').Picture} Picture */

export class FlamePane {
  /**
   * @param {string} label
   * @param {(frame: number) => void} onPick
   */
  constructor(label, onPick) {
    this.browser = new FrameBrowser(label, onPick, true);
    const { graph, legend, status, tooltip } = this.browser;
    this.resetButton = button('Reset zoom', 'Esc', () => onPick(0));
    const bar = html('div', { class: 'fg-bar' }, legend, this.resetButton);
    this.element = html('div', { class: 'fg-view pane' }, bar, graph, status, tooltip);
    /** The distance from the root's edge to the nearer edge of what is in view. */
    this.offset = 0;
    graph.addEventListener('scroll', () => {
      const { scrollHeight, scrollTop, clientHeight } = graph;
      this.offset = graph.classList.contains('rises')
        ? scrollHeight - scrollTop - clientHeight
        : scrollTop;
    });
  }

  /**
   * @param {Picture} picture
   * @param {number} zoom
   * @param {boolean[] | undefined} matches By name.
   * @param {boolean[] | undefined} chosen Likewise.
   */
  show(picture, zoom, matches, chosen) {
    const { browser } = this;
    const { graph } = browser;
    const { icicle, rowHeight } = picture.style.look;
    const moved = zoom !== browser.zoom;
    graph.classList.toggle('rises', !icicle);
    this.resetButton.hidden = zoom === 0;
    browser.show(picture, zoom, matches, chosen);
    // A zoom brings its frame near the edge, to leave the room to its callees.
    if (moved) this.offset = Math.max(0, (browser.boxOf(zoom)?.row ?? 0) - 4) * rowHeight;
    this.restoreScroll();
  }

  restoreScroll() {
    const { graph } = this.browser;
    const rises = graph.classList.contains('rises');
    graph.scrollTop = rises ? graph.scrollHeight - graph.clientHeight - this.offset : this.offset;
  }
}
