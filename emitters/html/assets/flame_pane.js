// A flame graph that fills its place in the page, and scrolls within it.

import { FrameBrowser } from '../../flame/assets/browser.js';
import { button, html } from '../../flame/assets/dom.js';

/** @typedef {import('../../flame/assets/browser.js').Picture} Picture */

const TRUNK_SHARE = 0.9;
const TRUNK_ROWS_SHOWN = 4;

export class FlamePane {
  /**
   * @param {string} label
   * @param {(frame: number) => void} onPick
   * @param {boolean} [skipsTrunk]
   */
  constructor(label, onPick, skipsTrunk = true) {
    this.skipsTrunk = skipsTrunk;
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
    const moved = zoom !== browser.zoom || !browser.picture;
    graph.classList.toggle('rises', !icicle);
    this.resetButton.hidden = zoom === 0;
    browser.show(picture, zoom, matches, chosen);
    // The frames that all stacks share say little, so most of them start out of view.
    const trunk =
      browser.painter?.boxes.filter(({ width }) => width > browser.pixels * TRUNK_SHARE) ?? [];
    const isLong = this.skipsTrunk && trunk.length > 2 * TRUNK_ROWS_SHOWN;
    const rows = Math.min(
      isLong ? trunk.length : 0,
      zoom ? (browser.boxOf(zoom)?.row ?? 0) : Infinity,
    );
    if (moved) this.offset = Math.max(0, rows - TRUNK_ROWS_SHOWN) * rowHeight;
    this.restoreScroll();
  }

  restoreScroll() {
    const { graph } = this.browser;
    const rises = graph.classList.contains('rises');
    graph.scrollTop = rises ? graph.scrollHeight - graph.clientHeight - this.offset : this.offset;
  }
}
