// The costs of one metric, by track, time and stack.

import { unpack, unpackIndexes } from '../../flame/assets/data.js';

/**
 * Which cells count.
 * @typedef {object} CellFilter
 * @property {number[]} tracks
 * @property {number[]} range In nanoseconds; empty for all time.
 * @property {boolean[]} [rows] Whether each row does.
 * @property {Uint8Array} [stacks] Whether each of the report's frames does.
 */

/**
 * @param {Int32Array} frame
 * @param {Float64Array} value
 * @param {number} first
 * @param {number} end
 * @param {Uint8Array | undefined} kept
 * @param {Int32Array | undefined} ends
 * @param {Float64Array} sums
 */
function addCells(frame, value, first, end, kept, ends, sums) {
  for (let cell = first; cell < end; cell++) {
    const stack = frame[cell];
    if (!kept || kept[stack]) sums[ends ? ends[stack] : stack] += value[cell];
  }
}

export class Cells {
  /**
   * @param {import('./report_data.js').PackedCells} packed
   * @param {import('../../flame/assets/data.js').Unit} unit
   */
  constructor(packed, unit) {
    const { order, step, gap, coarse } = packed;
    this.order = order;
    this.step = step;
    this.gap = gap;
    this.coarse = coarse;
    /** 0 for a metric that is no time. */
    this.nanosecondsPerValue = unit.kind === 'time' ? unit.scale : 0;
    /** Where each track's cells start, and last where they all end. */
    this.first = [0];
    for (const count of unpackIndexes(packed.count))
      this.first.push(this.first[this.first.length - 1] + count);
    const size = this.first[this.first.length - 1];
    this.time = packed.time ? unpack(packed.time) : new Float64Array(size);
    this.frame = packed.frame ? unpackIndexes(packed.frame) : new Int32Array(size);
    this.value = unpack(packed.value ?? '');
    /** In steps; 0 for a cell within one. */
    this.length = packed.length ? unpack(packed.length) : undefined;
    this.row = packed.row ? unpackIndexes(packed.row) : undefined;
    this.place = packed.place ? unpackIndexes(packed.place) : undefined;
    this.longest = this.length?.reduce((most, length) => Math.max(most, length), 1) ?? 1;
    this.trackTotals = this.first.slice(1).map((end, track) => this.decode(this.first[track], end));
    this.total = this.trackTotals.reduce((sum, total) => sum + total, 0);
  }

  /**
   * Turns one track's differences into times and frames, and returns its cost.
   * @param {number} first
   * @param {number} end
   */
  decode(first, end) {
    const { time, frame, value } = this;
    let total = first < end ? value[first] : 0;
    for (let i = first + 1; i < end; i++) {
      if (time[i] === 0) frame[i] += frame[i - 1];
      time[i] += time[i - 1];
      total += value[i];
    }
    return total;
  }

  /** When the first and the last cell start, in nanoseconds. */
  get span() {
    const first = this.time.reduce((least, time) => Math.min(least, time), Infinity);
    const last = this.time.reduce((most, time) => Math.max(most, time), 0);
    return [first * this.step, last * this.step];
  }

  /**
   * The nearest range of whole steps, within which sums are exact; none if the cells have no times.
   * @param {number[]} range
   */
  snap(range) {
    if (range.length === 0 || this.order !== 'time') return [];
    const [from, to] = range.map((time) => Math.round(time / this.step));
    return [from * this.step, Math.max(to, from + 1) * this.step];
  }

  /**
   * The first of a track's cells that starts at or after a step.
   * @param {number} track
   * @param {number} step
   */
  firstAt(track, step) {
    let [low, high] = [this.first[track], this.first[track + 1]];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.time[middle] < step) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /**
   * How many nanoseconds a cell stands for.
   * @param {number} cell
   */
  extentOf(cell) {
    const { gap, step } = this;
    if (this.length?.[cell] || step >= gap) return (this.length?.[cell] || 1) * step;
    return Math.max(step, this.value[cell] * this.nanosecondsPerValue || gap);
  }

  /**
   * Adds each cell's cost to its frame, or to the frame that `ends` gives for that.
   * @param {CellFilter} filter
   * @param {Float64Array} sums
   * @param {Int32Array} [ends]
   */
  sumByFrame(filter, sums, ends) {
    const { frame, value, length } = this;
    const { tracks, range, rows, stacks } = filter;
    if (length || rows) {
      this.scan(filter, (cell, part) => (sums[ends ? ends[frame[cell]] : frame[cell]] += part));
      return;
    }
    // A call for each of a million samples would take most of the time that a range has.
    const [from, to] = range.length ? range.map((end) => end / this.step) : [0, Infinity];
    for (const track of tracks) {
      addCells(
        frame,
        value,
        this.firstAt(track, from),
        this.firstAt(track, to),
        stacks,
        ends,
        sums,
      );
    }
  }

  /**
   * Visits cells by track and time, with the part of their cost that lies in the range.
   * @param {CellFilter} filter
   * @param {(cell: number, value: number) => void} visit
   */
  scan({ tracks, range, rows, stacks }, visit) {
    const { time, frame, value, length, row } = this;
    const [from, to] = range.length ? range.map((end) => end / this.step) : [0, Infinity];
    for (const track of tracks) {
      const end = this.firstAt(track, to);
      for (let i = this.firstAt(track, from - this.longest + 1); i < end; i++) {
        if ((stacks && !stacks[frame[i]]) || (rows && !rows[row ? row[i] : 0])) continue;
        const steps = length ? length[i] || 1 : 1;
        const inside = Math.min(time[i] + steps, to) - Math.max(time[i], from);
        if (inside > 0) visit(i, inside === steps ? value[i] : (value[i] * inside) / steps);
      }
    }
  }
}
