// The timeline: a row for each thread, process and counter, in which threads and ranges are picked.

import { formatPercent } from '../../flame/assets/describe.js';
import { button, html, legendChip } from '../../flame/assets/dom.js';
import { onKeys } from './keys.js';
import { Memo } from './slice.js';
import { toggled } from './state.js';
import { drawTicks, formatInstant, movedRange, RangeOverlay } from './time_axis.js';
import { TrackPainter } from './track_painter.js';
import { Activity, trackRows } from './tracks.js';

/** @typedef {import('./tracks.js').TrackRow} TrackRow */

// As in timeline.css.
const TRACK_PIXELS = 22;

/** @type {import('./keys.js').Binding[]} */
export const TIMELINE_KEYS = [
  ['↑ ↓', 'Move among threads'],
  ['Enter', 'Pick this thread alone'],
  ['Space', 'Add it to those picked, or take it out'],
  ['o', 'Open or close a process'],
  ['+ -', 'Narrow or widen the range'],
  ['← →', 'Move the range; with Shift, only its end'],
  ['Home End', 'Move it to the start or the end'],
];

export class Timeline {
  /**
   * @param {import('./slice.js').Profile} profile
   * @param {import('./state.js').Store} store
   */
  constructor(profile, store) {
    this.profile = profile;
    this.store = store;
    this.memo = new Memo();
    this.length = profile.data.clock?.length ?? 0;
    this.activity = new Activity(profile.data);
    /** @type {TrackRow[]} */
    this.rows = [];
    /** @type {Map<number, HTMLElement>} The rows that are drawn, by index. */
    this.drawn = new Map();
    /** @type {TrackPainter | undefined} */
    this.painter = undefined;
    this.cursor = 0;

    this.overlay = new RangeOverlay(store, (range) => this.cells.snap(range));
    this.axis = html('div', { class: 'axis' });
    this.hint = html('span', { class: 'note' });
    this.legend = html('span', { class: 'legend' });
    this.compareButton = button('Compare…', 'Compare this range with another (c)', () =>
      this.compare(),
    );
    this.zoomButton = button('', 'Key z', () => this.zoom());
    this.toggle = button(this.length ? 'Timeline' : 'Threads', 'Show or hide (T)', () =>
      this.fold(),
    );
    this.toggle.className = 'toggle';
    this.sheet = html('div');
    const label = 'Threads. Enter picks one, + and - choose a range, and arrow keys move it.';
    const attributes = { tabindex: 0, role: 'listbox', 'aria-multiselectable': 'true' };
    this.list = html('div', { class: 'tracks', 'aria-label': label, ...attributes }, this.sheet);
    this.tooltip = html('div', { class: 'tip', role: 'tooltip', hidden: '' });
    this.chart = html('div', { class: 'chart' }, this.axis, this.list, this.overlay.element);
    const tools = [this.hint, this.legend, this.compareButton, this.zoomButton];
    const bar = html('div', { class: 'bar' }, this.toggle, ...tools);
    this.element = html(
      'section',
      { id: 'timeline', class: 'themed' },
      bar,
      this.chart,
      this.tooltip,
    );
    this.element.hidden = !this.length && profile.tracks.length < 2;
    this.listen();
  }

  get cells() {
    return this.profile.cellsOf(this.store.state.metric);
  }

  listen() {
    const { chart, list, store } = this;
    chart.addEventListener('pointerdown', (event) => {
      const target = /** @type {Element} */ (event.target);
      if (event.button !== 0 || target === list) return;
      const row = this.rowUnder(event);
      const pick = () => this.pick(row, event.ctrlKey || event.metaKey || event.shiftKey);
      if (row) this.cursor = this.rows.indexOf(row);
      if (target.matches('.twist')) this.openGroup();
      else if (target.closest('.label') || this.cells.order !== 'time') pick();
      else
        this.overlay.drag(event, store.state.range.length ? () => store.set({ range: [] }) : pick);
    });
    chart.addEventListener('pointermove', (event) => this.hover(event));
    chart.addEventListener('pointerleave', () => (this.tooltip.hidden = true));
    chart.addEventListener('wheel', (event) => {
      if (!this.length || (!event.ctrlKey && !event.metaKey)) return;
      event.preventDefault();
      const [from, to] = this.overlay.window;
      const about = (this.overlay.timeAt(event.clientX) - from) / (to - from);
      const change = { factor: event.deltaY < 0 ? 0.8 : 1.25, about };
      store.set({ window: movedRange([from, to], this.length, change) }, 'wheel');
    });
    list.addEventListener('scroll', () => this.drawRows());
    new ResizeObserver(() => requestAnimationFrame(() => this.layOut())).observe(list);
    onKeys(list, {
      ArrowDown: () => this.moveCursor(1),
      ArrowUp: () => this.moveCursor(-1),
      PageDown: () => this.moveCursor(10),
      PageUp: () => this.moveCursor(-10),
      Enter: () => this.pick(this.rows[this.cursor], false),
      ' ': () => this.pick(this.rows[this.cursor], true),
      o: () => this.openGroup(),
      '+': () => this.moveRange({ factor: 0.5 }),
      '=': () => this.moveRange({ factor: 0.5 }),
      '-': () => this.moveRange({ factor: 2 }),
      ArrowLeft: ({ shiftKey }) =>
        this.moveRange(shiftKey ? { factor: 0.8, about: 0 } : { shift: -0.25 }),
      ArrowRight: ({ shiftKey }) =>
        this.moveRange(shiftKey ? { factor: 1.25, about: 0 } : { shift: 0.25 }),
      Home: () => this.moveRange({ shift: -Infinity }),
      End: () => this.moveRange({ shift: Infinity }),
    });
  }

  /** @param {MouseEvent} event */
  rowUnder({ target }) {
    const line = /** @type {Element} */ (target).closest('.track');
    return line ? this.rows[Number(line.getAttribute('aria-posinset')) - 1] : undefined;
  }

  /**
   * @param {TrackRow | undefined} row
   * @param {boolean} adds Whether the threads that are picked stay so.
   */
  pick(row, adds) {
    if (!row || row.counter) return;
    const picked = new Set(this.store.state.threads);
    const isPicked = row.tracks.every((track) => picked.has(track));
    const undoes = isPicked && (adds || picked.size === row.tracks.length);
    if (!adds) picked.clear();
    for (const track of row.tracks) picked[undoes ? 'delete' : 'add'](track);
    this.store.set({ threads: [...picked].sort((a, b) => a - b) });
  }

  /** @param {number} by */
  moveCursor(by) {
    this.cursor = Math.max(0, Math.min(this.cursor + by, this.rows.length - 1));
    const least = (this.cursor + 1) * TRACK_PIXELS - this.list.clientHeight;
    this.list.scrollTop = Math.min(
      Math.max(this.list.scrollTop, least),
      this.cursor * TRACK_PIXELS,
    );
    this.drawRows();
  }

  /** @param {Parameters<typeof movedRange>[2]} change */
  moveRange(change) {
    const { range } = this.store.state;
    if (this.cells.order !== 'time') return;
    const from = range.length ? range : this.overlay.window;
    this.store.set({ range: this.cells.snap(movedRange(from, this.length, change)) }, 'range');
  }

  openGroup() {
    const { group } = this.rows[this.cursor];
    if (group !== undefined)
      this.store.set({ groups: toggled(this.store.state.groups, group) }, 'groups');
  }

  fold() {
    this.store.set({ noTimeline: +!this.store.state.noTimeline }, 'panes');
  }

  compare() {
    const { base, range } = this.store.state;
    this.store.set(
      base.length ? { base: [], range: range.length ? range : base } : { base: range, range: [] },
    );
  }

  zoom() {
    const { range, window } = this.store.state;
    const around = range.length ? movedRange(range, this.length, { factor: 1.2 }) : [];
    this.store.set({ window: around.join() === window.join() ? [] : around });
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const row = this.rowUnder(event);
    const inLane = /** @type {Element} */ (event.target).closest('.lane');
    this.tooltip.hidden = !row || !inLane || !this.painter || event.buttons !== 0;
    if (!row || !this.painter || this.tooltip.hidden) return;
    const time = this.overlay.timeAt(event.clientX);
    const head = html('b', {}, `${formatInstant(time, this.overlay.grain)} · ${row.label}`);
    const lines = this.painter.describe(row, time).map((line) => html('div', {}, line));
    this.tooltip.replaceChildren(head, ...lines);
    const left = Math.min(event.clientX + 12, innerWidth - this.tooltip.offsetWidth - 8);
    this.tooltip.style.translate = `${left}px ${event.clientY + 16}px`;
  }

  /** @param {import('./slice.js').Slice} slice */
  show(slice) {
    const { state } = this.store;
    const { cells, filter } = slice;
    this.toggle.setAttribute('aria-expanded', String(!state.noTimeline));
    this.chart.hidden = this.legend.hidden = state.noTimeline > 0;
    this.showTools(cells.order === 'time');
    if (this.element.hidden || this.chart.hidden) return;

    const window = state.window.length ? state.window : [0, this.length];
    const rows = this.memo.get('rows', [cells, state.groups.join()], () =>
      trackRows(this.profile.data, this.activity.counters, cells.trackTotals, state.groups),
    );
    const keys = [cells, filter.stacks, state.label, window.join(), state.f];
    const painter = this.memo.get('painter', keys, () =>
      this.length ? new TrackPainter(slice, this.activity, window, state.f) : undefined,
    );
    this.overlay.window = window;
    this.overlay.show(filter.range, cells.snap(state.base));
    if (rows === this.rows && painter === this.painter) {
      this.markRows();
      return;
    }
    Object.assign(this, { rows, painter, cursor: Math.min(this.cursor, rows.length - 1) });
    this.drawn.clear();
    this.sheet.replaceChildren();
    this.sheet.style.height = `${rows.length * TRACK_PIXELS}px`;
    this.list.style.setProperty('--rows', `${rows.length * TRACK_PIXELS}px`);
    this.layOut();
  }

  /** @param {boolean} timed */
  showTools(timed) {
    const { base, range, window } = this.store.state;
    const zoomed =
      range.length === 0 ||
      movedRange(range, this.length, { factor: 1.2 }).join() === window.join();
    this.zoomButton.textContent = zoomed ? 'Show all time' : 'Zoom to range';
    this.zoomButton.hidden = zoomed && window.length === 0;
    this.compareButton.hidden = !timed || range.length + base.length === 0;
    this.compareButton.textContent = base.length ? 'Stop comparing' : 'Compare…';
    const picks =
      this.profile.tracks.length > 1 ? 'Click a thread to pick it; Ctrl-click adds one.' : '';
    let hint = `Drag to select a range. ${picks}`;
    if (!timed) hint = `This ${this.length ? 'metric' : 'profile'} has no times. ${picks}`;
    else if (base.length)
      hint = range.length ? 'Comparing A with B.' : 'Now drag range B, to compare it with A.';
    else if (range.length) hint = 'Shift-drag a second range to compare the two.';
    this.hint.textContent = hint;
    this.hint.classList.toggle('asks', timed && base.length > 0 && range.length === 0);
  }

  layOut() {
    this.chart.style.setProperty(
      '--scrollbar',
      `${this.list.offsetWidth - this.list.clientWidth}px`,
    );
    this.axis.hidden = !this.length;
    if (this.length)
      this.axis.replaceChildren(...drawTicks(this.overlay.window, this.axis.clientWidth));
    this.drawRows();
  }

  drawRows() {
    const first = Math.floor(this.list.scrollTop / TRACK_PIXELS);
    const end = Math.min(
      this.rows.length,
      first + Math.ceil(this.list.clientHeight / TRACK_PIXELS) + 1,
    );
    for (const [index, line] of this.drawn) {
      if (index >= first - 20 && index < end + 20) continue;
      line.remove();
      this.drawn.delete(index);
    }
    for (let index = first; index < end; index++) {
      if (!this.drawn.has(index))
        this.drawn.set(index, this.sheet.appendChild(this.drawRow(index)));
    }
    this.markRows();
    const { f } = this.store.state;
    const chips = [...(this.painter?.legend ?? [])].map(([label, fill]) =>
      legendChip({ fill }, label),
    );
    if (this.painter?.idleFill)
      chips.push(legendChip({ fill: this.painter.idleFill, class: 'idle' }, 'fainter: idle'));
    if (f && this.cells.order === 'time')
      chips.unshift(legendChip({ class: 'selected' }, this.profile.briefOf(f)));
    this.legend.replaceChildren(...chips);
  }

  markRows() {
    const picked = new Set(this.store.state.threads);
    for (const [index, line] of this.drawn) {
      const { tracks, counter } = this.rows[index];
      const count = tracks.filter((track) => picked.has(track)).length;
      line.setAttribute('aria-selected', String(count > 0 && count === tracks.length));
      line.classList.toggle('unpicked', picked.size > 0 && count === 0 && !counter);
      line.classList.toggle('cursor', index === this.cursor);
    }
    this.list.setAttribute('aria-activedescendant', `track-${this.cursor}`);
  }

  /** @param {number} index */
  drawRow(index) {
    const row = this.rows[index];
    const { total, trackTotals } = this.cells;
    const cost = row.tracks.reduce((sum, track) => sum + trackTotals[track], 0);
    const figure = row.counter ? row.counter.format(row.counter.most) : formatPercent(cost, total);
    const twist = html('span', { class: row.open === undefined ? 'spacer' : 'twist' });
    if (row.open) twist.classList.add('open');
    const title = row.counter ? `${row.label}: at most ${figure}` : row.label;
    const name = html('span', { class: 'name' }, row.label);
    const label = html(
      'div',
      { class: 'label', title },
      twist,
      name,
      html('span', { class: 'note' }, figure),
    );
    label.style.paddingLeft = `${Math.max(0, row.depth - 1) * 12}px`;
    const lane = html('div', { class: 'lane' });
    if (this.painter) {
      lane.append(this.painter.paint(row));
    } else {
      lane.append(html('div', { class: 'share', style: `width: ${(100 * cost) / total}%` }));
    }
    const place = { 'aria-posinset': index + 1, 'aria-setsize': this.rows.length };
    const line = html(
      'div',
      { id: `track-${index}`, class: 'track', role: 'option', ...place },
      label,
      lane,
    );
    line.classList.toggle('heads', row.tracks.length > 1 || row.open !== undefined);
    line.style.top = `${index * TRACK_PIXELS}px`;
    return line;
  }
}
