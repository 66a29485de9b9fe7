// All that the reader has chosen. It lives in the URL, so that links, reloads and Back restore it.

import { readAddress, writeAddress } from '../../flame/assets/address.js';

/** @type {number[]} */
const NO_NUMBERS = [];

const START = {
  metric: 0,
  view: '',
  /** The tracks that were picked; none for all. */
  threads: NO_NUMBERS,
  /** One more than the index of the label that was picked. */
  label: 0,
  /** From and to, in nanoseconds; or nothing. So are the next two. */
  range: NO_NUMBERS,
  /** The range that `range` is compared with. */
  base: NO_NUMBERS,
  /** What the timeline shows. */
  window: NO_NUMBERS,
  /** The selected function. */
  f: 0,
  focus: 0,
  ignore: NO_NUMBERS,
  hide: NO_NUMBERS,
  fold: 0,
  mine: 0,
  /** The frame that fills the width of the flame graph. */
  z: 0,
  /** The names that lead to that frame in the inverted one. */
  path: NO_NUMBERS,
  /** The band and the frame that fill the width of a flame chart without times. */
  band: NO_NUMBERS,
  /** The frame under the call tree's cursor. */
  row: 0,
  s: '',
  case: 0,
  /** The heading of a column, after a minus sign if the largest comes first. */
  sort: '',
  /** The rows of the call tree that were opened or closed, and likewise the timeline's. */
  rows: NO_NUMBERS,
  groups: NO_NUMBERS,
  /** The size of the call graph, in percent; 0 to fit. */
  size: 0,
  /** One more than the index of the finding that is open. */
  finding: 0,
  noTimeline: 0,
  noDetails: 0,
};

/** @typedef {typeof START} State */

/** Frames are numbered anew when a filter changes the shape of the tree. */
const NO_FRAMES = { z: 0, path: NO_NUMBERS, band: NO_NUMBERS, row: 0, rows: NO_NUMBERS };

/** The change that shows the whole profile again. */
export const NO_FILTERS = {
  threads: NO_NUMBERS,
  label: 0,
  range: NO_NUMBERS,
  base: NO_NUMBERS,
  focus: 0,
  ignore: NO_NUMBERS,
  hide: NO_NUMBERS,
  fold: 0,
  mine: 0,
  finding: 0,
};

/**
 * @param {number[]} list
 * @param {number} member
 */
export const toggled = (list, member) =>
  list.includes(member) ? list.filter((other) => other !== member) : [...list, member];

/** @returns {State} */
function readState() {
  const fields = readAddress();
  /** @param {string} text */
  const isNumber = (text) => /^\d{1,16}$/.test(text);
  const entries = Object.entries(START).map(([key, start]) => {
    const text = fields.get(key) ?? '';
    if (typeof start === 'string') return [key, text];
    if (typeof start === 'number') return [key, isNumber(text) ? Number(text) : 0];
    return [key, text.split('-').filter(isNumber).map(Number)];
  });
  return Object.fromEntries(entries);
}

export class Store {
  /**
   * @param {(state: State) => State} repair Replaces whatever the report has no use for.
   * @param {(state: State) => void} onChange
   */
  constructor(repair, onChange) {
    this.repair = repair;
    this.onChange = onChange;
    this.state = START;
    /** @type {string | undefined} */
    this.gesture = undefined;
    addEventListener('hashchange', () => this.restore());
  }

  restore() {
    this.gesture = undefined;
    this.state = this.repair(readState());
    this.onChange(this.state);
  }

  /**
   * @param {Partial<State>} change
   * @param {string} [gesture] Back undoes a run of changes by one gesture, such as typing, at once.
   */
  set(change, gesture) {
    const next = { ...this.state, ...change };
    const shapeOf = (/** @type {State} */ { hide, mine, fold }) => [mine, fold, hide].join();
    this.state = this.repair(
      shapeOf(next) === shapeOf(this.state) ? next : { ...next, ...NO_FRAMES },
    );
    const fields = Object.entries(this.state).map(([key, value]) => [
      key,
      Array.isArray(value) ? value.join('-') : value,
    ]);
    writeAddress(Object.fromEntries(fields), !gesture || gesture !== this.gesture);
    this.gesture = gesture;
    this.onChange(this.state);
  }
}
