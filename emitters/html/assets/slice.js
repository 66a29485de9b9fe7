// The profile, and the part of it that the reader has picked.

import { readShape, unpackIndexes } from '../../flame/assets/data.js';
import { findNames } from '../../flame/assets/search.js';
import { Cells } from './cells.js';
import { comparisonStyle, SHARE_SCALE, ShareJudge } from './compare.js';
import { costsOfGraph, costsOfStacks } from './costs.js';
import { stacksThrough, sumUpward, TreeBuilder } from './trees.js';

/** @typedef {import('../../flame/assets/data.js').Frames} Frames */
/** @typedef {import('../../flame/assets/data.js').Shape} Shape */
/** @typedef {import('./state.js').State} State */

// As in CodeKind.
const KERNEL_KIND = 2;

/** Remembers the last result of each computation. */
export class Memo {
  constructor() {
    /** @type {Map<string, {keys: unknown[], value: any}>} */
    this.last = new Map();
  }

  /**
   * @template T
   * @param {string} name
   * @param {unknown[]} keys What the result depends on.
   * @param {() => T} compute
   * @returns {T}
   */
  get(name, keys, compute) {
    let last = this.last.get(name);
    if (!last || last.keys.some((key, i) => key !== keys[i])) {
      this.last.set(name, (last = { keys, value: compute() }));
    }
    return last.value;
  }
}

export class Profile {
  /** @param {import('./report_data.js').ReportData} data */
  constructor(data) {
    const { functions, stacks } = data;
    this.data = data;
    this.memo = new Memo();
    this.shape = readShape(stacks);
    this.style = stacks.style;
    this.functionOfName = unpackIndexes(stacks.functionOfName);
    this.count = functions.label.length;
    /** One name for each function, though it may look different where it is inlined. */
    this.nameOfFunction = new Int32Array(this.count);
    this.functionOfName.forEach((of, name) => (this.nameOfFunction[of] ||= of && name));
    this.module = unpackIndexes(functions.module);
    this.file = unpackIndexes(functions.file);
    this.kind = unpackIndexes(functions.kind);
    this.own = unpackIndexes(functions.own);
    this.tracks = [...data.threads.name.keys()];
    const { labels = [], labelsOfRow } = data.threads;
    /** An index into the colours of states, or -1. */
    this.stateOfRow = labelsOfRow?.map((own) => {
      const state = own.map((i) => labels[i]).find(([key]) => key === 'state');
      return data.colors.states.findIndex(({ label }) => label === state?.[1]);
    });
  }

  /** @param {number} of */
  labelOf(of) {
    return this.data.functions.label[of];
  }

  /** @param {number} of */
  briefOf(of) {
    return this.data.functions.rowLabel[of] || this.labelOf(of);
  }

  /** @param {number} of */
  nameOf(of) {
    return this.data.functions.name[of] || this.labelOf(of);
  }

  /**
   * The paths of a function's module and file; either may be empty.
   * @param {number} of
   */
  placesOf(of) {
    return [this.module[of], this.file[of]].map((place) => this.data.functions.places[place]);
  }

  /**
   * By name, whether it is one of these functions'.
   * @param {number[]} functions
   */
  namesOf(functions) {
    return this.memo.get('names', [functions.join()], () =>
      Array.from(this.functionOfName, (of) => of > 0 && functions.includes(of)),
    );
  }

  /** @param {number} metric */
  cellsOf(metric) {
    const { cells, choices } = this.data;
    return this.memo.get(
      `cells ${metric}`,
      [],
      () => new Cells(cells[metric], choices[metric].scale.unit),
    );
  }

  /**
   * The states that a metric's costs are in. None if flame graphs tell the kinds of code instead.
   * @param {Cells} cells
   */
  statesOf(cells) {
    return this.memo.get('states', [cells], () => {
      const { stateOfRow } = this;
      if (!stateOfRow || !cells.row || !this.data.colors.byState) return [];
      const states = new Set([...new Set(cells.row)].map((row) => stateOfRow[row]));
      return [...states].filter((state) => state >= 0).sort((a, b) => a - b);
    });
  }

  /** @param {State} state */
  search({ s, case: matchCase }) {
    return this.memo.get('search', [s, matchCase], () => {
      if (!s) return null;
      const { brief, text } = this.style.names;
      const headings = [...text.keys()].filter((name) => name > 0 && !this.functionOfName[name]);
      const entries = this.memo.get('entries', [], () => [
        ...this.data.functions.label.map((label, of) => {
          const name = this.nameOfFunction[of];
          const framed = name ? [text[name], brief[name]] : [];
          const spellings = of ? [label, this.briefOf(of), ...framed] : [];
          return { spellings, whole: this.nameOf(of), places: this.placesOf(of) };
        }),
        ...headings.map((name) => ({ spellings: [text[name]], places: [] })),
      ]);
      const { matches, named } = findNames(s, !matchCase, entries);
      const names = Array.from(this.functionOfName, (of) => matches[of]);
      headings.forEach((name, i) => (names[name] = matches[this.count + i]));
      const functions = matches.slice(0, this.count);
      return { functions, names, named: named.filter((of) => of < this.count) };
    });
  }

  /**
   * By frame, whether --focus and --ignore keep the stack that ends there; nothing if all are kept.
   * @param {State} state
   */
  keptStacks({ focus, ignore }) {
    return this.memo.get('kept', [focus, ignore.join()], () => {
      if (!focus && ignore.length === 0) return undefined;
      const focused = focus ? stacksThrough(this.shape, this.namesOf([focus])) : undefined;
      const kept = stacksThrough(this.shape, this.namesOf(ignore));
      for (let i = 0; i < kept.length; i++) kept[i] = kept[i] ? 0 : focused ? focused[i] : 1;
      return kept;
    });
  }

  /**
   * The tree as --hide, --my-code and --fold-recursion leave it, and where each stack ends in it.
   * @param {State} state
   * @returns {{shape: Shape, ends?: Int32Array}}
   */
  reshaped({ hide, mine, fold }) {
    return this.memo.get('shape', [hide.join(), mine, fold], () => {
      if (hide.length === 0 && !mine && !fold) return { shape: this.shape };
      const { name, parent } = this.shape;
      const { functionOfName, kind, module, own } = this;
      const hidden = this.namesOf(hide);
      const placeholder = this.nameOfFunction[mine ? 2 : 1];
      const tree = new TreeBuilder(name.length + functionOfName.length);
      const nodes = new Int32Array(name.length);
      const inKernel = new Uint8Array(name.length);
      for (let frame = 1; frame < name.length; frame++) {
        const of = functionOfName[name[frame]];
        const caller = nodes[parent[frame]];
        const isHidden = hidden[name[frame]];
        inKernel[frame] = inKernel[parent[frame]] || +(!isHidden && kind[of] === KERNEL_KIND);
        // Without modules, only its way in shows that a frame is the kernel's.
        const isForeign = mine && !(own[of] && (!inKernel[frame] || module[of]));
        const repeats = fold && functionOfName[tree.name[caller]] === of;
        const goes = of > 0 && (isHidden || isForeign || repeats);
        nodes[frame] = goes ? caller : tree.child(caller, name[frame]);
      }
      for (let frame = 1; frame < name.length; frame++) {
        const node = nodes[frame];
        if (!functionOfName[tree.name[node]]) nodes[frame] = tree.child(node, placeholder);
      }
      const { shape, frameOf } = tree.finish(this.style.names.text);
      return { shape, ends: nodes.map((node) => frameOf[node]) };
    });
  }

  /** @param {State} state */
  slice(state) {
    const { metric, threads, label, range, base, focus, ignore, hide, mine, fold } = state;
    const key = JSON.stringify([
      metric,
      threads,
      label,
      range,
      base,
      focus,
      ignore,
      hide,
      mine,
      fold,
    ]);
    return this.memo.get('slice', [key], () => new Slice(this, state, 'range'));
  }
}

export class Slice {
  /**
   * @param {Profile} profile
   * @param {State} state
   * @param {'range' | 'base'} role Making one spoils the frames of the last with this role.
   */
  constructor(profile, state, role) {
    const { labelsOfRow } = profile.data.threads;
    this.profile = profile;
    this.memo = new Memo();
    this.choice = profile.data.choices[state.metric];
    const cells = (this.cells = profile.cellsOf(state.metric));
    /** @type {import('./cells.js').CellFilter} */
    this.filter = {
      tracks: state.threads.length ? state.threads : profile.tracks,
      range: cells.snap(state.range),
      rows: state.label ? labelsOfRow?.map((all) => all.includes(state.label - 1)) : undefined,
      stacks: profile.keptStacks(state),
    };
    const { range, rows, stacks } = this.filter;
    const { shape, ends } = profile.reshaped(state);
    this.ends = ends;
    /** Whether samples were left out. Then what is left is 100%. */
    this.selects = Boolean(state.threads.length || range.length || rows || stacks);
    this.isWhole = !this.selects && !ends;

    // Fresh memory costs more than the sums do, so a slice takes over that of the last in its role.
    const [self, width] = profile.memo.get(`sums of ${role}`, [shape], () =>
      [0, 1].map(() => new Float64Array(shape.name.length)),
    );
    cells.sumByFrame(this.filter, self.fill(0), ends);
    /** @type {Frames} */
    this.frames = { ...shape, self, width: sumUpward(shape.parent, self, width) };
    this.total = this.frames.width[0];
    const whole = this.selects ? this.total : this.choice.scale.whole;
    this.scale = { ...this.choice.scale, whole, span: this.total };
    /** @type {number} */
    this.samples = cells.total && (this.choice.samples * this.total) / cells.total;

    const compares = range.length > 0 && state.base.length > 0;
    /** @type {Slice | undefined} Range A, if this is range B. */
    this.base = compares
      ? new Slice(profile, { ...state, range: state.base, base: [] }, 'base')
      : undefined;
    /** @type {ShareJudge} */
    this.judge = new ShareJudge(this.base?.samples ?? 0, this.samples);
  }

  get costs() {
    return this.memo.get('costs', [], () => {
      const { count, functionOfName } = this.profile;
      return this.isWhole && this.choice.graph
        ? costsOfGraph(this.choice.graph, count)
        : costsOfStacks(this.frames, functionOfName, count);
    });
  }

  /** The function with the most self cost, which stands in where none is selected. */
  get costliest() {
    const { self } = this.costs;
    return self.reduce((best, cost, of) => (of > 0 && cost > self[best] ? of : best), 1);
  }

  /** @param {number} cost */
  percentOf(cost) {
    return this.scale.whole && (100 * cost) / this.scale.whole;
  }

  /** By state, what ends in each frame and what passes through it. */
  get states() {
    return this.memo.get('states', [], () => {
      const { cells, ends, frames, profile } = this;
      const { row } = cells;
      const { stateOfRow } = profile;
      const used = profile.statesOf(cells);
      if (!row || !stateOfRow || used.length === 0) return undefined;
      /** @type {Float64Array[]} */
      const selves = [];
      cells.scan(this.filter, (cell, value) => {
        const self = (selves[stateOfRow[row[cell]]] ??= new Float64Array(frames.self.length));
        self[ends ? ends[cells.frame[cell]] : cells.frame[cell]] += value;
      });
      return used
        .filter((state) => selves[state])
        .map((state) => ({
          state,
          label: profile.data.colors.states[state].label,
          swatch: profile.style.swatches.length + state,
          self: selves[state],
          width: sumUpward(frames.parent, selves[state]),
        }));
    });
  }

  /** Colours tell states where the costs have them, else the kinds of code. */
  get style() {
    const { states } = this;
    const { data, style } = this.profile;
    if (!states) return style;
    const legend = states.length > 1 ? [...states, { label: 'mixed', swatch: 0 }] : states;
    return { ...style, swatches: [...style.swatches, ...data.colors.states], legend };
  }

  /**
   * What a flame graph draws: these frames, or their difference from the base's.
   * @returns {import('../../flame/assets/browser.js').Picture}
   */
  get picture() {
    return this.memo.get('picture', [], () => {
      const { base, frames, profile } = this;
      if (!base)
        return { style: this.style, scale: this.scale, frames: { ...frames, states: this.states } };
      const selves = [0, 1, 2].map(() => new Float64Array(frames.self.length));
      const [perA, perB] = [base.percentOf(1), this.percentOf(1)];
      for (let frame = 0; frame < frames.self.length; frame++) {
        const a = base.frames.self[frame] * perA;
        const b = frames.self[frame] * perB;
        if (a === 0 && b === 0) continue;
        selves[0][frame] = Math.max(a, b);
        selves[1][frame] = a;
        selves[2][frame] = b;
      }
      const totals = selves.map((self) => sumUpward(frames.parent, self));
      return {
        style: comparisonStyle(profile.style, profile.data.colors),
        scale: { ...SHARE_SCALE, span: totals[0][0] },
        frames: this.judge.frames(frames, totals, selves),
      };
    });
  }
}
