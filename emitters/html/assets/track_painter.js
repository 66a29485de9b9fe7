// Draws the lanes of the timeline, and says what is at a point of one.

import { formatTime } from '../../flame/assets/describe.js';
import { svg } from '../../flame/assets/dom.js';
import { lastUntil } from './tracks.js';
import { stacksThrough } from './trees.js';

/** @typedef {import('./tracks.js').TrackRow} TrackRow */

// A lane is drawn in these units, and stretched to its size.
const LANE_BINS = 480;
const LANE_HEIGHT = 20;
const STATE_HEIGHT = 5;
const SAMPLES_PER_BIN = 6;
const MOST_JOINED_BINS = 5;
// Layers of activity, from the bottom. The kinds of code and the states lie between the two.
const SELECTED_LAYER = 0;
const FIRST_COLOR_LAYER = 1;

export class TrackPainter {
  /**
   * @param {import('./slice.js').Slice} slice
   * @param {import('./tracks.js').Activity} activity
   * @param {number[]} window From and to.
   * @param {number} selected The function whose samples stand out.
   */
  constructor({ profile, cells, filter }, activity, window, selected) {
    const { colors } = profile.data;
    this.profile = profile;
    this.cells = cells;
    this.filter = filter;
    this.activity = activity;
    this.from = window[0];
    this.to = window[1];
    this.binsPerNanosecond = LANE_BINS / (this.to - this.from);
    this.selected = selected
      ? stacksThrough(profile.shape, profile.namesOf([selected]))
      : undefined;
    this.colors = [...colors.kinds, ...colors.states];
    this.layerOfName = Uint8Array.from(
      profile.functionOfName,
      (of) => FIRST_COLOR_LAYER + profile.kind[of],
    );
    /** 0 for a row that has no state. */
    this.layerOfRow = profile.stateOfRow?.map((state) =>
      state < 0 ? 0 : FIRST_COLOR_LAYER + colors.kinds.length + state,
    );
    /** @type {Map<string, string>} The colours that were used, by their label. */
    this.legend = new Map();
    /** One that was used for idle time. */
    this.idleFill = '';
    /** The most in any bin so far. The row of all threads is drawn first. */
    this.peak = 0;
  }

  /** @param {number} time */
  binOf(time) {
    return Math.max(0, Math.min(LANE_BINS, (time - this.from) * this.binsPerNanosecond));
  }

  /** @param {TrackRow} row */
  paint({ tracks, counter }) {
    const viewBox = `0 0 ${LANE_BINS} ${LANE_HEIGHT}`;
    const lane = svg('svg', { viewBox, preserveAspectRatio: 'none', 'aria-hidden': 'true' });
    if (counter) {
      lane.append(this.drawCounter(counter));
      return lane;
    }
    const states = tracks.length === 1 ? this.drawStates(tracks[0]) : [];
    const height = LANE_HEIGHT - (states.length > 0 ? STATE_HEIGHT + 1 : 0);
    if (this.cells.order === 'time') lane.append(...this.drawCosts(tracks, height));
    lane.append(...states, this.drawMarks(tracks));
    return lane;
  }

  /**
   * Adds a track's cells to each layer's bins. Cells that lie in one bin, or that share their
   * stretch of time, are summed first and spread together.
   * @param {number} track
   * @param {Float64Array[]} layers
   */
  addTrack(track, layers) {
    const { cells, selected, layerOfName, layerOfRow, from, binsPerNanosecond } = this;
    const { frame, gap, length, row, step, time, value } = cells;
    const { rows, stacks } = this.filter;
    const { name } = this.profile.shape;
    const sums = new Float64Array(layers.length);
    const areShort = Math.max(gap, step) * binsPerNanosecond < 0.25;
    const last = cells.firstAt(track, this.to / step);
    for (let cell = cells.firstAt(track, (from - 2 * gap) / step - cells.longest); cell < last;) {
      const steps = length ? length[cell] : 0;
      let start = (time[cell] * step - from) * binsPerNanosecond;
      let bins = cells.extentOf(cell) * binsPerNanosecond;
      let until = time[cell];
      if (areShort && bins < 1) {
        [start, bins] = [Math.floor(start), 1];
        until = Math.max(until, ((start + 1) / binsPerNanosecond + from) / step - 1);
      }
      const longest = Math.max(steps, 1 / binsPerNanosecond / step);
      do {
        const stack = frame[cell];
        const labels = row ? row[cell] : 0;
        let layer = (layerOfRow && layerOfRow[labels]) || layerOfName[name[stack]];
        if (selected && selected[stack]) layer = SELECTED_LAYER;
        if ((stacks && !stacks[stack]) || (rows && !rows[labels])) layer = layers.length - 1;
        sums[layer] += value[cell++];
      } while (
        cell < last &&
        time[cell] <= until &&
        (!length || (bins > 1 ? length[cell] === steps : length[cell] < longest))
      );

      const end = Math.min(start + bins, LANE_BINS);
      for (let layer = 0; layer < sums.length; layer++) {
        for (let bin = Math.max(0, Math.floor(start)); sums[layer] > 0 && bin < end; bin++) {
          layers[layer][bin] +=
            (sums[layer] * (Math.min(end, bin + 1) - Math.max(start, bin))) / bins;
        }
        sums[layer] = 0;
      }
    }
  }

  /**
   * Each layer's cost in each bin.
   * @param {number[]} tracks
   */
  sumLayers(tracks) {
    const { cells, binsPerNanosecond } = this;
    const count = FIRST_COLOR_LAYER + this.colors.length + 1;
    const layers = Array.from({ length: count }, () => new Float64Array(LANE_BINS));
    for (const track of tracks) this.addTrack(track, layers);
    // Bins that hold a sample or two would show chance, not activity.
    const joined = Math.min(
      MOST_JOINED_BINS,
      Math.ceil(SAMPLES_PER_BIN * cells.gap * binsPerNanosecond),
    );
    for (let bin = 0; joined > 1 && bin < LANE_BINS; bin += joined) {
      for (const sums of layers) {
        const part = sums.subarray(bin, bin + joined);
        part.fill(part.reduce((sum, value) => sum + value) / joined);
      }
    }
    return layers;
  }

  /**
   * A full lane is a thread that is never idle, or the lane's busiest moment if that is more.
   * @param {number[]} tracks
   * @param {number} height
   */
  drawCosts(tracks, height) {
    const layers = this.sumLayers(tracks);
    const tops = new Float64Array(LANE_BINS);
    for (const sums of layers) sums.forEach((sum, bin) => (tops[bin] += sum));
    const { nanosecondsPerValue } = this.cells;
    const busy = nanosecondsPerValue && 1 / (nanosecondsPerValue * this.binsPerNanosecond);
    const own = Math.max(...tops);
    this.peak = Math.max(this.peak, own);
    // A thread can seem busier than that only where its samples overlap.
    const full =
      busy && tracks.length === 1
        ? busy
        : Math.max(busy || this.peak / this.profile.tracks.length, own);
    const unit = (height - 1) / full;
    // From the top down, each layer covers the foot of the one before.
    return [...layers.entries()].reverse().flatMap(([layer, sums]) => {
      if (!sums.some((sum) => sum > 0)) return [];
      let d = `M0 ${height}`;
      let level = height;
      for (let bin = 0; bin < LANE_BINS; bin++) {
        const top =
          height -
          (sums[bin] > 0 ? Math.max(1, Math.round(Math.min(full, tops[bin]) * unit * 4) / 4) : 0);
        if (top !== level) d += `H${bin}V${(level = top)}`;
        tops[bin] -= sums[bin];
      }
      const path = svg('path', { d: `${d}H${LANE_BINS}V${height}z` });
      const color = this.colors[layer - FIRST_COLOR_LAYER];
      if (color && !this.selected) {
        this.legend.set(color.label, color.fill);
        path.setAttribute('fill', color.fill);
      } else {
        path.setAttribute(
          'class',
          color ? 'other' : layer === SELECTED_LAYER ? 'selected' : 'left-out',
        );
      }
      return [path];
    });
  }

  /**
   * Each bin has the colour of the state that fills most of it.
   * @param {number} track
   */
  drawStates(track) {
    const { first, start, end, state, stateColors } = this.activity;
    if (!(first[track] < first[track + 1])) return [];
    const count = 2 * stateColors.length;
    const times = new Float64Array(LANE_BINS * count);
    for (let run = first[track]; run < first[track + 1]; run++) {
      const [left, right] = [this.binOf(start[run]), this.binOf(end[run])];
      for (let bin = Math.floor(left); bin < right; bin++) {
        times[bin * count + state[run]] += Math.min(right, bin + 1) - Math.max(left, bin);
      }
    }
    /** @type {Map<number, string>} */
    const outlines = new Map();
    for (let bin = 0; bin < LANE_BINS; bin++) {
      const here = times.subarray(bin * count, (bin + 1) * count);
      const most = here.indexOf(Math.max(...here));
      const box = `M${bin} ${LANE_HEIGHT}h1v-${STATE_HEIGHT}h-1z`;
      if (here[most] > 0) outlines.set(most, (outlines.get(most) ?? '') + box);
    }
    return [...outlines].map(([shown, d]) => {
      const { label, fill, idle } = this.activity.colorOf(shown);
      if (idle) this.idleFill ||= fill;
      else this.legend.set(label, fill);
      return svg('path', { d, fill, class: idle ? 'idle' : '' });
    });
  }

  /**
   * The top row also has the marks that belong to no thread.
   * @param {number[]} tracks
   */
  marksOf(tracks) {
    const own = new Set(tracks);
    const hasAll = tracks.length === this.profile.tracks.length;
    return this.activity.marks.filter(
      ([time, track]) => time >= this.from && time <= this.to && (hasAll || own.has(track)),
    );
  }

  /** @param {number[]} tracks */
  drawMarks(tracks) {
    const bins = new Set(
      this.marksOf(tracks).map(([time]) => Math.round(2 * this.binOf(time)) / 2),
    );
    const flags = [...bins].map((bin) => `M${bin - 2} 0h4l-1.7 5v9h-.6v-9z`);
    return svg('path', { d: flags.join(''), class: 'mark' });
  }

  /** @param {import('./tracks.js').Series} counter */
  drawCounter({ time, value, least, most }) {
    const unit = (LANE_HEIGHT - 2) / (most - least || 1);
    const first = Math.max(0, lastUntil(time, this.from));
    let d = `M${this.binOf(time[first])} ${LANE_HEIGHT}`;
    for (let i = first; i < time.length && time[i] <= this.to; i++) {
      const top = LANE_HEIGHT - 1 - (value[i] - least) * unit;
      d += `H${this.binOf(time[i]).toFixed(1)}V${top.toFixed(1)}`;
    }
    return svg('path', { d: `${d}H${LANE_BINS}V${LANE_HEIGHT}z`, class: 'counter' });
  }

  /**
   * Lines for a tooltip.
   * @param {TrackRow} row
   * @param {number} time
   */
  describe({ tracks, counter }, time) {
    if (counter) {
      const reading = lastUntil(counter.time, time);
      return reading < 0 ? [] : [counter.format(counter.value[reading])];
    }
    const { activity, cells, profile } = this;
    const near = 3 / this.binsPerNanosecond;
    const marks = this.marksOf(tracks).filter(([at]) => Math.abs(at - time) <= near);
    const lines = marks.slice(0, 4).map(([, , name]) => `Mark: ${name}`);
    if (marks.length > 4) lines.push(`and ${marks.length - 4} more marks`);
    if (tracks.length > 1) return lines;
    const [track] = tracks;
    const run = activity.runAt(track, time);
    if (run >= 0) {
      const { label, idle } = activity.colorOf(activity.state[run]);
      const length = formatTime(activity.end[run] - activity.start[run]);
      lines.push(`${label}${idle ? ' (idle)' : ''} for ${length}`);
    }
    const cell = cells.firstAt(track, time / cells.step) - 1;
    const isThere =
      cell >= cells.first[track] &&
      cells.time[cell] * cells.step + 1.5 * cells.extentOf(cell) > time;
    if (cells.order === 'time' && !cells.coarse && isThere) {
      lines.push(
        `in ${profile.briefOf(profile.functionOfName[profile.shape.name[cells.frame[cell]]])}`,
      );
    }
    return lines;
  }
}
