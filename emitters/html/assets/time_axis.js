// The timeline's axis, and the ranges that are dragged on it.

import { formatTime } from '../../flame/assets/describe.js';
import { html } from '../../flame/assets/dom.js';

const TICK_PIXELS = 90;
const GRIP_PIXELS = 5;
const LEAST_DRAG_PIXELS = 3;

/**
 * A time with as many digits as it takes to tell it from one that is `step` away.
 * @param {number} time
 * @param {number} step
 * @param {number} [largest] Of the times that it is shown with, which share its unit.
 */
export function formatInstant(time, step, largest = time) {
  const [size, unit] = largest >= 1e9 ? [1e9, 's'] : largest >= 1e6 ? [1e6, 'ms'] : [1e3, 'µs'];
  const digits = Math.max(0, Math.min(9, Math.ceil(-Math.log10(step / size) - 1e-9)));
  return `${Number((time / size).toFixed(digits))} ${unit}`;
}

/** @param {number[]} range */
export function formatRange([from, to]) {
  const ends = [from, to].map((time) => formatInstant(time, (to - from) / 100, to));
  return `${ends[0].replace(/ .*/, '')}–${ends[1]}`;
}

/**
 * Labels at round times, as children for an element that spans `window`.
 * @param {number[]} window
 * @param {number} pixels
 */
export function drawTicks([from, to], pixels) {
  const least = ((to - from) * TICK_PIXELS) / Math.max(pixels, TICK_PIXELS);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const ticks = [];
  for (let i = Math.ceil(from / step); i * step < to - least / 2; i++) {
    const tick = html('span', { class: 'tick' }, formatInstant(i * step, step, to));
    tick.style.left = `${(100 * (i * step - from)) / (to - from)}%`;
    ticks.push(tick);
  }
  return ticks;
}

/**
 * A range moved by, and scaled to, parts of its length. It stays within the recording.
 * @param {number[]} range
 * @param {number} length Of the recording.
 * @param {{shift?: number, factor?: number, about?: number}} change `about` is the part that stays.
 */
export function movedRange([from, to], length, { shift = 0, factor = 1, about = 0.5 }) {
  const size = Math.min(length, Math.max(100, (to - from) * factor));
  const start = from + (to - from) * (shift + about) - size * about;
  const left = Math.max(0, Math.min(start, length - size));
  return size >= length ? [] : [Math.round(left), Math.round(left + size)];
}

export class RangeOverlay {
  /**
   * @param {import('./state.js').Store} store
   * @param {(range: number[]) => number[]} snap
   */
  constructor(store, snap) {
    this.store = store;
    this.snap = snap;
    this.window = [0, 1];
    this.element = html('div', { class: 'ranges' });
  }

  /** @param {number} clientX */
  timeAt(clientX) {
    const { left, width } = this.element.getBoundingClientRect();
    const [from, to] = this.window;
    return from + (to - from) * Math.max(0, Math.min(1, (clientX - left) / width));
  }

  /** The nanoseconds in a pixel. */
  get grain() {
    return (this.window[1] - this.window[0]) / this.element.clientWidth;
  }

  /**
   * Follows the pointer until it is released. An end of the range can be dragged; with Shift, the
   * new range is compared with the old one.
   * @param {PointerEvent} down
   * @param {() => void} onClick Called instead, if the pointer does not move.
   */
  drag(down, onClick) {
    const { range, base } = this.store.state;
    const start = this.timeAt(down.clientX);
    const compares = down.shiftKey && range.length > 0;
    const held = compares
      ? -1
      : range.findIndex((end) => Math.abs(end - start) < GRIP_PIXELS * this.grain);
    const kept = compares && base.length === 0 ? range : base;
    const round = 10 ** Math.max(0, Math.floor(Math.log10(this.grain)));
    /** @param {number} time */
    const rounded = (time) =>
      (time >= this.window[1] ? Math.ceil : Math.round)(time / round) * round;
    const anchor = held < 0 ? rounded(start) : range[1 - held];
    /** @type {number[] | undefined} */
    let dragged;
    const listening = new AbortController();
    /** @param {PointerEvent} event */
    const follow = ({ clientX, type }) => {
      if (
        type !== 'pointercancel' &&
        (dragged || Math.abs(clientX - down.clientX) >= LEAST_DRAG_PIXELS)
      ) {
        dragged = this.snap([anchor, rounded(this.timeAt(clientX))].sort((a, b) => a - b));
        this.show(dragged, kept);
      }
      if (type === 'pointermove') return;
      listening.abort();
      if (dragged) this.store.set({ range: dragged, base: kept });
      else if (type === 'pointerup') onClick();
    };
    for (const type of /** @type {const} */ (['pointermove', 'pointerup', 'pointercancel'])) {
      addEventListener(type, follow, { signal: listening.signal });
    }
  }

  /**
   * @param {number[]} range
   * @param {number[]} base
   */
  show(range, base) {
    const [from, to] = this.window;
    /** @type {(ends: number[], kind: string, name: string) => HTMLElement[]} */
    const draw = (ends, kind, name) => {
      if (ends.length === 0 || ends[1] < from || ends[0] > to) return [];
      const label = html('span', {}, name + formatTime(ends[1] - ends[0]));
      const band = html('div', { class: kind }, label);
      const [left, right] = ends.map((end) => Math.max(0, Math.min(1, (end - from) / (to - from))));
      band.style.left = `${100 * left}%`;
      band.style.width = `${100 * (right - left)}%`;
      if (left > 0.8) label.style.right = '0';
      return [band];
    };
    const alone = base.length === 0;
    this.element.replaceChildren(
      ...draw(base, 'base', 'A · '),
      ...draw(range, alone ? 'range alone' : 'range', alone ? '' : 'B · '),
    );
  }
}
