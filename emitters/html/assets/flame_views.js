// The views that are flame graphs of merged stacks: upright, inverted, and around one function.

import { html } from '../../flame/assets/dom.js';
import { framesOfFunction } from './costs.js';
import { FlamePane } from './flame_pane.js';
import { pathTo, regroup } from './trees.js';

/** @typedef {import('../../flame/assets/browser.js').Picture} Picture */
/** @typedef {import('./report_data.js').ReportView} ReportView */
/** @typedef {import('./slice.js').Profile} Profile */
/** @typedef {import('./slice.js').Slice} Slice */
/** @typedef {import('./state.js').Store} Store */

// Of each side of the callers and callees, as in views.css.
const HEADING_PIXELS = 24;

/**
 * @param {import('../../flame/assets/data.js').Style} style
 * @param {boolean} icicle
 */
const hanging = (style, icicle) => ({ ...style, look: { ...style.look, icicle } });

/**
 * The function of a frame, else the one that is selected already.
 * @param {Profile} profile
 * @param {Store} store
 * @param {FlamePane} pane
 * @param {number} frame
 */
export const functionOfFrame = (profile, store, { browser }, frame) =>
  profile.functionOfName[browser.picture?.frames.name[frame] ?? 0] || store.state.f;

/**
 * Merges stacks from some of their frames on, towards the root or away from it.
 * @param {Slice} slice
 * @param {number} of The function to start from; 0 for the innermost frame of each stack.
 * @param {boolean} outward Towards the root.
 * @param {number[]} path The names that lead to the zoomed frame.
 * @returns {{picture: Picture, zoom: number}}
 */
function mergeStacks(slice, of, outward, path) {
  const { functionOfName, nameOfFunction } = slice.profile;
  const { frames, scale, style } = slice.picture;
  const { changes, end, name, parent, self, width } = frames;
  /** @type {number[]} */
  const items = [];
  if (of) {
    for (const frame of framesOfFunction(frames, functionOfName, of)) {
      if (items.length === 0 || frame >= end[items[items.length - 1]]) items.push(frame);
    }
  } else {
    for (let frame = 1; frame < self.length; frame++) if (self[frame] > 0) items.push(frame);
  }
  const plainName = slice.profile.memo.get('plain names', [], () =>
    functionOfName.map((other, i) => nameOfFunction[other] || i),
  );
  const reached = new Int32Array(outward ? name.length : 0);
  if (outward) for (const item of items) reached[item] = of ? parent[item] : item;

  /** @type {import('./trees.js').Regrouping['advance']} */
  const toCaller = (item, add) => {
    const frame = reached[item];
    if (frame === 0) return;
    reached[item] = parent[frame];
    add(item, plainName[name[frame]]);
  };
  /** @type {import('./trees.js').Regrouping['advance']} */
  const toCallees = (item, add) => {
    for (let child = item + 1; child < end[item]; child = end[child]) {
      if (width[child] > 0) add(child, plainName[name[child]]);
    }
  };
  const states = changes ? undefined : slice.states;
  const sides = !changes
    ? (states ?? []).map((state) => (of ? state.width : state.self))
    : of
      ? [changes.before, changes.after]
      : [changes.selfBefore, changes.selfAfter];
  const weights = [of ? width : self, ...sides];
  const advance = outward ? toCaller : toCallees;
  const { shape, totals, selves, zoom } = regroup(
    { names: plainName.length, rootName: nameOfFunction[of], items, weights, advance },
    path,
  );
  const byState = states?.map((state, i) => ({ ...state, width: totals[i + 1] }));
  const picture = {
    style: hanging(style, !of || !outward),
    scale: { ...scale, span: totals[0][0], reversed: outward },
    frames: changes
      ? slice.judge.frames(shape, totals, selves)
      : { ...shape, width: totals[0], self: selves[0], states: byState },
  };
  return { picture, zoom };
}

/**
 * @param {Profile} profile
 * @param {Store} store
 * @returns {ReportView}
 */
export function uprightView(profile, store) {
  /** @type {FlamePane} */
  const pane = new FlamePane('Flame graph', (frame) =>
    store.set({ z: frame, f: functionOfFrame(profile, store, pane, frame) }),
  );
  return {
    element: pane.element,
    show({ state, slice: { picture }, matches }) {
      const zoom = picture.frames.width[state.z] > 0 ? state.z : 0;
      pane.show(picture, zoom, matches?.names, profile.namesOf([state.f]));
    },
  };
}

/**
 * @param {Profile} profile
 * @param {Store} store
 * @returns {ReportView}
 */
export function invertedView(profile, store) {
  /** @type {FlamePane} */
  const pane = new FlamePane('Inverted flame graph', (frame) => {
    const frames = pane.browser.picture?.frames;
    if (frames)
      store.set({ path: pathTo(frames, frame), f: functionOfFrame(profile, store, pane, frame) });
  });
  return {
    element: pane.element,
    show({ state, slice, matches }) {
      const { picture, zoom } = slice.memo.get('inverted', [state.path.join()], () =>
        mergeStacks(slice, 0, true, state.path),
      );
      pane.show(picture, zoom, matches?.names, profile.namesOf([state.f]));
    },
  };
}

/**
 * The selected function in the middle, with its callers above it and its callees below.
 * @param {Profile} profile
 * @param {Store} store
 * @returns {ReportView}
 */
export function callsView(profile, store) {
  const sides = ['Callers', 'Callees'].map((label) => {
    /** @type {FlamePane} */
    const pane = new FlamePane(
      label,
      (frame) => store.set({ f: functionOfFrame(profile, store, pane, frame) }),
      false,
    );
    pane.element.prepend(html('h3', {}, label));
    return pane;
  });
  return {
    element: html('div', { class: 'stack sandwich' }, ...sides.map(({ element }) => element)),
    show({ state, slice, matches }) {
      const of = state.f || slice.costliest;
      sides.forEach((pane, i) => {
        const { picture } = slice.memo.get(`calls ${i}`, [of], () =>
          mergeStacks(slice, of, i === 0, []),
        );
        pane.show(picture, 0, matches?.names, profile.namesOf([of]));
        // A short side leaves its room to the other.
        const height = Number(pane.browser.surface.getAttribute('height'));
        pane.element.style.maxHeight = `${height + HEADING_PIXELS}px`;
      });
      for (const pane of sides) pane.restoreScroll();
    },
  };
}
