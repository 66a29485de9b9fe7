// The flame chart: each thread's stacks in the order of time.

import { formatTime, NANOSECONDS } from '../../flame/assets/describe.js';
import { html } from '../../flame/assets/dom.js';
import { FlamePane } from './flame_pane.js';
import { functionOfFrame } from './flame_views.js';
import { onKeys } from './keys.js';
import { drawTicks, movedRange } from './time_axis.js';
import { trackLabel } from './tracks.js';
import { shapeOf, sumUpward } from './trees.js';

/** @typedef {import('./slice.js').Slice} Slice */
/** @typedef {(start: number, end: number, cell: number) => void} SpanVisitor */

// As in ThreadState.
const RUNNING = 0;
const MOST_BANDS = 4;
const MOST_ROWS = 64;
// A band with more cells than this shows only the stack in the middle of each of its columns.
const MOST_SPANS = 1500;
const TIME_COLUMNS = 500;
const ORDER_COLUMNS = 20000;

/**
 * Gives each cell its stretch of time, as analysis/timeline.cc does: a sample lasts until the next
 * unless the thread was idle between them, and the cells of one step share it.
 * @param {import('./cells.js').Cells} cells
 * @param {number} first
 * @param {number} end
 * @param {SpanVisitor} visit
 */
function forEachSpan(cells, first, end, visit) {
  const { gap, nanosecondsPerValue, step, time, value } = cells;
  for (let next = first; first < end; first = next) {
    let [sum, length] = [0, 0];
    for (; next < end && time[next] === time[first]; next++) {
      sum += value[next];
      length = step < gap ? length + cells.extentOf(next) : Math.max(length, cells.extentOf(next));
    }
    if (length === step && nanosecondsPerValue) length = Math.min(step, sum * nanosecondsPerValue);
    const room = next < end ? (time[next] - time[first]) * step : Infinity;
    if (room <= length * (cells.length?.[first] || step >= gap ? 1 : 1.5)) length = room;
    const start = time[first] * step;
    for (let cell = first, done = 0; cell < next; cell++) {
      visit(start + (length * done) / sum, start + (length * (done += value[cell])) / sum, cell);
    }
  }
}

/**
 * One thread's frames. A frame goes on for as long as the stacks that follow it share it.
 * @param {Slice} slice
 * @param {number} track
 * @param {number[]} window In nanoseconds or, for cells that have only an order, in their values.
 */
function chartOf({ cells, ends, filter, frames, profile, states }, track, [from, to]) {
  const timed = cells.order === 'time';
  const first = timed
    ? cells.firstAt(track, (from - 2 * cells.gap) / cells.step - cells.longest)
    : cells.first[track];
  const last = timed
    ? Math.min(cells.firstAt(track, to / cells.step) + 1, cells.first[track + 1])
    : cells.first[track + 1];
  const columns = timed ? TIME_COLUMNS : ORDER_COLUMNS;
  const column = last - first > Math.max(MOST_SPANS, columns) ? (to - from) / columns : 0;
  /** @param {number} time */
  const place = (time) => {
    const offset = Math.max(from, Math.min(time, to)) - from;
    return column ? Math.round(offset / column) * column : offset;
  };
  const [names, parents, starts, stops, selves] = [[0], [-1], [0], [to - from], [0]];
  const open = [0];
  /** @type {[number, number, number][]} A node, a state, and a time that ends in the two. */
  const spent = [];
  /** @type {SpanVisitor} */
  const add = (begin, finish, cell) => {
    const [start, stop] = [place(begin), place(finish)];
    const stack = cells.frame[cell];
    if (
      stop <= start ||
      filter.stacks?.[stack] === 0 ||
      filter.rows?.[cells.row?.[cell] ?? 0] === false
    )
      return;
    const path = [];
    for (let frame = ends ? ends[stack] : stack; frame > 0; frame = frames.parent[frame]) {
      if (profile.functionOfName[frames.name[frame]]) path.push(frames.name[frame]);
    }
    path.reverse().forEach((name, i) => {
      const node = open[i + 1];
      if (names[node] === name && start - stops[node] <= (to - from) * 1e-9) {
        stops[node] = stop;
        return;
      }
      open.length = i + 1;
      open.push(names.push(name) - 1);
      parents.push(open[i]);
      starts.push(start);
      stops.push(stop);
      selves.push(0);
    });
    open.length = path.length + 1;
    selves[open[path.length]] += stop - start;
    const state = profile.stateOfRow?.[cells.row?.[cell] ?? 0] ?? -1;
    if (states) spent.push([open[path.length], state, stop - start]);
  };
  if (timed) {
    forEachSpan(cells, first, last, add);
  } else {
    for (let cell = first, done = 0; cell < last; cell++)
      add(done, (done += cells.value[cell]), cell);
  }

  const width = Float64Array.from(stops, (stop, node) => stop - starts[node]);
  const gap = new Float64Array(names.length);
  const free = [...starts];
  selves[0] = width[0];
  for (let node = 1; node < names.length; node++) {
    gap[node] = starts[node] - free[parents[node]];
    free[parents[node]] = stops[node];
    if (parents[node] === 0) selves[0] -= width[node];
  }
  const self = Float64Array.from(selves);
  const shape = shapeOf(names, parents);
  const byState = states?.map((entry) => {
    const own = new Float64Array(names.length);
    for (const [node, state, time] of spent) if (state === entry.state) own[node] += time;
    return { ...entry, width: sumUpward(shape.parent, own) };
  });
  return { frames: { ...shape, width, gap, self, states: byState }, starts, column };
}

/**
 * @param {Slice} slice
 * @param {number[]} window Empty for cells that have only an order.
 */
function bandsOf(slice, window) {
  const { cells, filter, profile } = slice;
  const toRoot = profile.memo.get('to root', [], () => new Int32Array(profile.shape.name.length));
  /** @type {(track: number, rows?: boolean[]) => number} */
  const costOf = (track, rows) => {
    const cost = new Float64Array(1);
    cells.sumByFrame({ ...filter, tracks: [track], range: window, rows }, cost, toRoot);
    return cost[0];
  };
  // In wall-clock time, a thread that only waits costs as much as any other.
  const running =
    slice.states &&
    profile.stateOfRow?.map((state, row) => state === RUNNING && filter.rows?.[row] !== false);
  const busy = filter.tracks
    .map((track) => ({
      track,
      cost: costOf(track, filter.rows),
      ran: running ? costOf(track, running) : 0,
    }))
    .filter(({ cost }) => cost > 0)
    .sort((a, b) => b.ran - a.ran || b.cost - a.cost);
  const bands = busy.slice(0, MOST_BANDS).map(({ track }) => {
    const [from, to] = window.length ? window : [0, cells.trackTotals[track]];
    const { frames, starts, column } = chartOf(slice, track, [from, to]);
    const { names } = profile.style;
    const text = [trackLabel(profile.data.threads, track), ...names.text.slice(1)];
    const unit = window.length ? NANOSECONDS : slice.scale.unit;
    // With room for all rows none are folded, and a function stays in one row over time.
    const rows = Math.min(
      MOST_ROWS,
      frames.depth.reduce((most, depth) => Math.max(most, depth)) + 1,
    );
    const look = { ...profile.style.look, icicle: true, rows };
    const picture = {
      style: { ...slice.style, names: { ...names, text }, look },
      scale: { ...slice.scale, unit, whole: to - from, span: to - from },
      frames,
    };
    return { picture, from, starts, column };
  });
  return { bands, threads: busy.length };
}

/**
 * @param {import('./slice.js').Profile} profile
 * @param {import('./state.js').Store} store
 * @returns {import('./report_data.js').ReportView}
 */
export function chartView(profile, store) {
  const length = profile.data.clock?.length ?? 0;
  /** @type {ReturnType<typeof bandsOf>['bands']} */
  let shown = [];
  /** @type {number[]} */
  let window = [];
  const panes = Array.from({ length: MOST_BANDS }, (_, i) => {
    /** @type {FlamePane} */
    const pane = new FlamePane('Flame chart', (frame) => {
      const f = functionOfFrame(profile, store, pane, frame);
      const start = shown[i].from + shown[i].starts[frame];
      const range = [start, start + shown[i].picture.frames.width[frame]].map(Math.round);
      if (window.length) store.set({ f, range: frame ? range : [] });
      else store.set({ f, band: frame ? [i, frame] : [] });
    });
    return pane;
  });
  const note = html('span', { class: 'note' });
  const axis = html('div', { class: 'axis' });
  const bands = html('div', { class: 'bands' }, axis, ...panes.map(({ element }) => element));
  const element = html('div', { class: 'stack' }, html('div', { class: 'bar' }, note), bands);
  /** @param {Parameters<typeof movedRange>[2]} change */
  const move = (change) =>
    window.length > 0 && store.set({ range: movedRange(window, length, change) }, 'range');
  onKeys(element, {
    '+': () => move({ factor: 0.5 }),
    '=': () => move({ factor: 0.5 }),
    '-': () => move({ factor: 2 }),
    Backspace: () => move({ factor: 2 }),
    '[': () => move({ shift: -0.25 }),
    ']': () => move({ shift: 0.25 }),
  });
  bands.addEventListener('wheel', (event) => {
    const { left, width } = axis.getBoundingClientRect();
    const pans = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && !event.metaKey && !pans) return;
    event.preventDefault();
    const about = (event.clientX - left) / width;
    move(pans ? { shift: event.deltaX / width } : { factor: event.deltaY < 0 ? 0.8 : 1.25, about });
  });

  return {
    element,
    show({ state, slice, matches }) {
      const { order } = slice.cells;
      window =
        [slice.filter.range, state.window, [0, length]].find((ends) => ends.length > 0) ?? [];
      if (order !== 'time') window = [];
      const made = slice.memo.get('chart', [window.join()], () =>
        order === 'none' ? { bands: [], threads: 0 } : bandsOf(slice, window),
      );
      shown = made.bands;
      const column = window.length && Math.max(...shown.map((band) => band.column));
      note.textContent = [
        order === 'none' &&
          'A flame chart needs times, and these costs have none. For folded stacks in the order of their file, write the report with --flamechart.',
        order === 'input' && 'In the order of the input, which has no times.',
        made.threads > shown.length &&
          `The ${shown.length} busiest of ${made.threads} threads; pick others in the timeline.`,
        slice.cells.coarse &&
          order === 'time' &&
          `Within each ${formatTime(slice.cells.step)}, stacks are merged.`,
        column > 0 && `One stack stands for each ${formatTime(column)}.`,
        order === 'time' && 'Click a frame or Ctrl-scroll to zoom.',
      ]
        .filter(Boolean)
        .join(' ');
      axis.hidden = window.length === 0;
      if (window.length) axis.replaceChildren(...drawTicks(window, axis.clientWidth));
      panes.forEach((pane, i) => {
        pane.element.hidden = i >= shown.length;
        if (i >= shown.length) return;
        const { picture } = shown[i];
        const zoom =
          state.band[0] === i && picture.frames.width[state.band[1]] > 0 ? state.band[1] : 0;
        pane.show(picture, zoom, matches?.names, profile.namesOf([state.f]));
      });
    },
  };
}
