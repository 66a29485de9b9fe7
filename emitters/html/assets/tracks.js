// The rows of the timeline, and what happened in them beside the costs.

import { unpack } from '../../flame/assets/data.js';
import { formatValue } from '../../flame/assets/describe.js';

/** @typedef {import('./report_data.js').ReportData} ReportData */

/**
 * @typedef {object} Series A counter's readings.
 * @property {string} name
 * @property {string} pid
 * @property {Float64Array} time
 * @property {number[]} value
 * @property {number} least At most 0.
 * @property {number} most
 * @property {(value: number) => string} format
 */

/**
 * @typedef {object} TrackRow
 * @property {string} label
 * @property {number} depth
 * @property {number[]} tracks None for a counter.
 * @property {Series} [counter]
 * @property {number} [group] Of a row that opens: its first track.
 * @property {boolean} [open]
 */

// With more threads than this, groups start closed and the costliest thread comes first.
const FEW_TRACKS = 12;

/**
 * @param {import('./report_data.js').Threads} threads
 * @param {number} track
 */
export const trackLabel = ({ name, pid, tid }, track) =>
  [name[track], tid[track] || pid[track]].filter(Boolean).join(' ') || 'unnamed thread';

/**
 * The last of `sorted[low]` to `sorted[high - 1]` that is at most `time`; else `low - 1`.
 * @param {ArrayLike<number>} sorted
 * @param {number} time
 */
export function lastUntil(sorted, time, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sorted[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/**
 * @param {import('./report_data.js').Counter} counter
 * @returns {Series}
 */
function readCounter({ name, pid, unit, gap, value }) {
  const time = unpack(gap);
  for (let i = 1; i < time.length; i++) time[i] += time[i - 1];
  const kind = unit === 'bytes' ? 'bytes' : unit === 'nanoseconds' ? 'time' : 'count';
  return {
    name,
    pid,
    time,
    value,
    least: value.reduce((least, other) => Math.min(least, other), 0),
    most: value.reduce((most, other) => Math.max(most, other)),
    format: (reading) =>
      (reading < 0 ? '-' : '') +
      formatValue({ kind, scale: 1, word: unit === 'count' ? '' : unit }, Math.abs(reading)),
  };
}

export class Activity {
  /** @param {ReportData} data */
  constructor({ activity, colors }) {
    this.marks = activity?.marks ?? [];
    this.counters = activity?.counters.map(readCounter) ?? [];
    const { count = '', gap = '', length = '', state = '' } = activity?.states ?? {};
    /** Where each track's states start, and last where they all end. */
    this.first = [0];
    this.start = unpack(gap);
    this.end = unpack(length);
    /** An index into the colours of states, plus their number if the thread was idle. */
    this.state = unpack(state);
    let run = 0;
    for (const size of unpack(count)) {
      for (let time = 0, last = run + size; run < last; run++) {
        this.start[run] += time;
        time = this.end[run] += this.start[run];
      }
      this.first.push(run);
    }
    this.stateColors = colors.states;
  }

  /** @param {number} state */
  colorOf(state) {
    const { length } = this.stateColors;
    return { ...this.stateColors[state % length], idle: state >= length };
  }

  /**
   * The run of a track's state at a time, or -1.
   * @param {number} track
   * @param {number} time
   */
  runAt(track, time) {
    const first = this.first[track] ?? 0;
    const run = lastUntil(this.start, time, first, this.first[track + 1] ?? 0);
    return run >= first && time < this.end[run] ? run : -1;
  }
}

/**
 * @param {ReportData} data
 * @param {Series[]} counters
 * @param {number[]} totals The cost of each track.
 * @param {number[]} switched The groups that the reader has opened or closed.
 * @returns {TrackRow[]}
 */
export function trackRows({ threads }, counters, totals, switched) {
  const all = [...totals.keys()];
  const few = all.length <= FEW_TRACKS;
  /** @type {Map<string, {tracks: number[], total: number, counters: Series[]}>} */
  const groups = new Map();
  for (const track of all) {
    const group = groups.get(threads.group[track]) ?? { tracks: [], total: 0, counters: [] };
    groups.set(threads.group[track], group);
    group.tracks.push(track);
    group.total += totals[track];
  }
  const byPid = new Map(all.map((track) => [threads.pid[track], groups.get(threads.group[track])]));
  const loose = counters.filter((counter) => {
    const group = groups.size > 1 && counter.pid ? byPid.get(counter.pid) : undefined;
    group?.counters.push(counter);
    return !group;
  });
  /** @type {(tracks: number[], series: Series[], depth: number) => TrackRow[]} */
  const members = (tracks, series, depth) => [
    ...series.map((counter) => ({ label: counter.name, depth, tracks: [], counter })),
    ...(few ? tracks : [...tracks].sort((a, b) => totals[b] - totals[a])).map((track) => ({
      label: trackLabel(threads, track),
      depth,
      tracks: [track],
    })),
  ];
  if (all.length === 1) return [...members(all, [], 0), ...members([], loose, 0)];

  const label = groups.size === 1 && threads.pid[0] ? threads.group[0] : 'All threads';
  const top = { label, depth: 0, tracks: all };
  if (groups.size === 1) return [top, ...members(all, loose, 1)];
  const sorted = [...groups].sort((a, b) => b[1].total - a[1].total);
  const rest = sorted.flatMap(([name, { tracks, counters: series }], rank) => {
    const [group] = tracks;
    if (tracks.length === 1 && series.length === 0) {
      const label = threads.pid[group] ? name : trackLabel(threads, group);
      return [{ label, depth: 1, tracks }];
    }
    const open = (few || (rank === 0 && tracks.length <= FEW_TRACKS)) !== switched.includes(group);
    const label = tracks.length > 1 ? `${name || 'unnamed'} ×${tracks.length}` : name;
    return [{ label, depth: 1, tracks, group, open }, ...(open ? members(tracks, series, 2) : [])];
  });
  return [top, ...members([], loose, 1), ...rest];
}
