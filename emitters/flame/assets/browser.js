// The frames of a flame graph, to point at and to walk through. Its owner places its parts within a
// `.fg-view`, and decides what picking a frame does.

import { formatPercent, frameFacts, frameSummary } from './describe.js';
import { html, legendChip, setAttributes, svg } from './dom.js';
import { Painter } from './painter.js';

/** @typedef {import('./painter.js').Box} Box */

/**
 * @typedef {object} Picture
 * @property {import('./data.js').Style} style
 * @property {import('./data.js').Scale} scale
 * @property {import('./data.js').Frames} frames
 * @property {import('./data.js').Totals} [totals]
 */

const HELP = 'Click a frame to zoom. Arrow keys move, Enter zooms, Esc goes back, / searches.';

export class FrameBrowser {
  /**
   * @param {string} label
   * @param {(frame: number) => void} onPick
   * @param {boolean} floats Whether the tooltip is placed in the window, and not in the `.fg-view`.
   * @param {() => void} [onResize] Called after drawing for a new width.
   */
  constructor(label, onPick, floats, onResize) {
    this.onPick = onPick;
    this.floats = floats;
    /** @type {Picture | undefined} */
    this.picture = undefined;
    /** @type {Painter | undefined} */
    this.painter = undefined;
    /** @type {Box | undefined} Under the pointer, or chosen by keyboard. */
    this.cursor = undefined;
    this.zoom = 0;
    this.pixels = 0;
    this.repaint = () => {};

    this.surface = svg('svg', { class: 'fg-frames', width: '100%' });
    this.ring = svg('rect', { class: 'fg-ring', rx: 2 });
    this.graph = html('div', { class: 'fg-graph', tabindex: 0, role: 'application' }, this.surface);
    this.graph.setAttribute('aria-label', `${label}. ${HELP}`);
    this.legend = html('div', { class: 'fg-legend' });
    this.status = html('div', { class: 'fg-status', 'aria-live': 'polite' }, HELP);
    this.tooltip = html('div', { class: 'fg-tooltip', role: 'tooltip', hidden: '' });
    this.listen();
    new ResizeObserver(() => {
      const width = this.graph.clientWidth;
      if (width === 0 || width === this.pixels) return;
      requestAnimationFrame(() => {
        this.pixels = width;
        this.repaint();
        onResize?.();
      });
    }).observe(this.graph);
  }

  listen() {
    this.graph.addEventListener('pointermove', (event) => {
      this.point(this.boxUnder(event), event.clientX - this.graph.getBoundingClientRect().left);
    });
    this.graph.addEventListener('pointerleave', () => this.point(undefined));
    this.graph.addEventListener('blur', () => this.point(undefined));
    this.graph.addEventListener('click', (event) => {
      const box = this.boxUnder(event);
      if (box) this.onPick(box.frame);
    });
    this.graph.addEventListener('keydown', (event) => {
      if (this.navigate(event)) event.preventDefault();
    });
    this.graph.addEventListener('keyup', (event) => {
      if (event.key === 'Tab') this.select(this.boxOf(this.zoom));
    });
    this.silenceNativeTooltips();
  }

  // Titles name the frames for screen readers, but under the pointer the
  // browser would show one on top of our own tooltip. A nearer, empty one wins.
  silenceNativeTooltips() {
    this.graph.title = '';
    this.surface.addEventListener('pointerover', ({ target }) => {
      const shape = /** @type {Element} */ (target);
      if (shape.matches('rect, text') && shape.childElementCount === 0) shape.append(svg('title'));
    });
  }

  /**
   * The graph must be in the document.
   * @param {Picture} picture
   * @param {number} zoom The frame that fills the width.
   * @param {boolean[]} [matches] By name, during a search.
   * @param {boolean[]} [chosen] The names to outline.
   */
  show(picture, zoom, matches, chosen) {
    const known = picture === this.picture ? this.painter : undefined;
    const painter =
      known ??
      new Painter(this.surface, picture.style, picture.frames, picture.scale, this.painter);
    Object.assign(this, { picture, painter, zoom });
    this.repaint = () => {
      // To ask each time would make the browser lay out the page once more.
      this.pixels ||= this.graph.clientWidth;
      this.point(undefined);
      painter.paint(zoom, this.pixels, matches, chosen);
      this.drawLegend(painter);
    };
    this.repaint();
  }

  /** @param {Painter} painter */
  drawLegend({ style, hidden, absent }) {
    const entries = style.legend.map(({ label, swatch }) => {
      const { fill, dashes } = style.swatches[swatch];
      const outline = { class: 'fg-outlined', 'stroke-dasharray': dashes };
      return legendChip(dashes ? { fill, ...outline } : { fill }, label);
    });
    const shown = hidden - absent;
    let advice = 'zoom in to see them';
    if (absent > 1e-9) {
      advice = 'too narrow for this file';
      if (shown > 5e-4)
        advice = `zoom in to see ${formatPercent(shown, 1)}; the rest are ${advice}`;
    }
    const note = legendChip(
      { class: 'fg-rest' },
      `${formatPercent(hidden, 1)} ends in hidden frames: ${advice}`,
    );
    // It keeps its room, so that the frames stay where they are.
    note.classList.toggle('fg-unseen', !(hidden > 1e-9));
    this.legend.replaceChildren(...entries, note);
  }

  /** @param {MouseEvent} event */
  boxUnder({ clientX, clientY }) {
    const { left, top, width } = this.surface.getBoundingClientRect();
    // A page may have scaled us.
    const scale = this.graph.clientWidth / width;
    return this.painter?.boxAt((clientX - left) * scale, (clientY - top) * scale);
  }

  /** @param {number} frame */
  boxOf(frame) {
    return this.painter?.boxes.find((box) => box.frame === frame);
  }

  /**
   * Moves the cursor, with its outline, status line and tooltip.
   * @param {Box | undefined} box
   * @param {number} [x] Where to put the tooltip; the box's left by default.
   */
  point(box, x = box?.x ?? 0) {
    const moved = box !== this.cursor;
    this.cursor = box;
    this.tooltip.hidden = !box;
    this.graph.classList.toggle('fg-pointing', Boolean(box));
    if (!box || !this.painter) {
      this.ring.remove();
      this.status.textContent = HELP;
      return;
    }
    const { frames, scale, style } = this.painter;
    const { rowHeight, nameType } = style.look;
    const y = this.painter.top(box.row);
    if (moved) {
      const name = frames.name[box.frame];
      const text = style.names.text[name];
      setAttributes(this.ring, { x: box.x, y, width: box.width, height: rowHeight - 1 });
      this.surface.append(this.ring);
      this.status.textContent = `${nameType} ${text} (${frameSummary(frames, scale, box.frame)})`;
      this.tooltip.replaceChildren(
        html('div', { class: 'fg-name' }, text),
        html('div', { class: 'fg-origin' }, style.names.origins[this.painter.originOfName[name]]),
        ...frameFacts(frames, scale, box.frame, this.zoom).map(([what, value]) =>
          html('div', {}, html('span', { class: 'fg-what' }, `${what} `), value),
        ),
      );
    }
    this.placeTooltip(x, y, rowHeight);
  }

  /**
   * Puts the tooltip under a row if it fits there, else over it.
   * @param {number} x In the graph.
   * @param {number} y The row's top.
   * @param {number} rowHeight
   */
  placeTooltip(x, y, rowHeight) {
    const { offsetWidth: width, offsetHeight: height } = this.tooltip;
    const view = /** @type {HTMLElement} */ (this.graph.parentElement);
    const { left, top } = this.floats
      ? this.surface.getBoundingClientRect()
      : { left: this.graph.offsetLeft, top: this.graph.offsetTop };
    const right = this.floats ? innerWidth : view.clientWidth;
    const bottom = this.floats
      ? innerHeight
      : Math.min(view.clientHeight, innerHeight - view.getBoundingClientRect().top);
    const below = top + y + rowHeight + 8;
    this.tooltip.style.left = `${Math.max(0, Math.min(left + x + 12, right - width - 4))}px`;
    this.tooltip.style.top = `${below + height <= bottom ? below : Math.max(0, top + y - height - 8)}px`;
  }

  /** @param {Box | undefined} box */
  select(box) {
    if (!box) return;
    this.point(box);
    this.ring.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    this.point(box);
  }

  /**
   * Handles a key pressed on the frames; false if it means nothing there.
   * @param {KeyboardEvent} event
   */
  navigate({ key, altKey, ctrlKey, metaKey }) {
    const from = this.cursor ?? this.boxOf(this.zoom);
    if (altKey || ctrlKey || metaKey || !from || !this.picture) return false;
    if (key.startsWith('Arrow')) {
      this.select(this.neighbour(from, key) ?? from);
    } else if (key === 'Enter' || key === ' ' || (key === 'Backspace' && this.zoom > 0)) {
      this.onPick(key === 'Backspace' ? this.picture.frames.parent[this.zoom] : from.frame);
      this.select(this.boxOf(this.zoom));
    } else {
      return false;
    }
    return true;
  }

  /**
   * The next box in the row, the caller, or the widest callee.
   * @param {Box} from
   * @param {string} arrow
   */
  neighbour(from, arrow) {
    if (!this.painter) return undefined;
    const { boxes, frames, style } = this.painter;
    /** @param {number} row */
    const inRow = (row) => boxes.filter((box) => box.row === row);
    if (arrow === 'ArrowLeft' || arrow === 'ArrowRight') {
      const row = inRow(from.row);
      return row[row.indexOf(from) + (arrow === 'ArrowLeft' ? -1 : 1)];
    }
    const { end } = frames;
    /** @type {(caller: Box, callee: Box) => boolean} */
    const calls = (caller, callee) =>
      caller.frame < callee.frame && callee.frame < end[caller.frame];
    if ((arrow === 'ArrowUp') === style.look.icicle) {
      return inRow(from.row - 1).find((box) => calls(box, from));
    }
    const callees = inRow(from.row + 1).filter((box) => calls(from, box));
    return callees.sort((a, b) => b.width - a.width)[0];
  }
}
