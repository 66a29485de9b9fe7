// The costs of functions and calls: as recorded, or summed from stacks.

import { unpack } from '../../flame/assets/data.js';

/** @typedef {import('../../flame/assets/data.js').Frames} Frames */

/** @typedef {{other: number, cost: number | undefined, count?: number, bridged?: boolean}} Call */

/**
 * Functions are numbered from 1; 0 stands for the root and for processes.
 * @typedef {object} Costs
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {(of: number) => Call[]} callers
 * @property {(of: number) => Call[]} callees
 */

/**
 * Sums the costs of frames by a key. A frame inside another of its key is not counted again.
 */
export class OutermostSums {
  /**
   * @param {Frames} frames
   * @param {number} keys
   */
  constructor({ end, width }, keys) {
    this.end = end;
    this.width = width;
    this.sums = new Float64Array(keys);
    this.countedUntil = new Int32Array(keys);
  }

  /**
   * Frames must come in their order.
   * @param {number} key
   * @param {number} frame
   */
  add(key, frame) {
    if (frame < this.countedUntil[key]) return;
    this.sums[key] += this.width[frame];
    this.countedUntil[key] = this.end[frame];
  }
}

/**
 * The frames of a function that have a cost, in their order.
 * @param {Frames} frames
 * @param {Int32Array} functionOfName
 * @param {number} of
 */
export function framesOfFunction({ end, name, width }, functionOfName, of) {
  const found = [];
  for (let frame = 1; frame < name.length; frame = width[frame] > 0 ? frame + 1 : end[frame]) {
    if (width[frame] > 0 && functionOfName[name[frame]] === of) found.push(frame);
  }
  return found;
}

/**
 * A function or a call counts once a stack, however it recurses.
 * @param {Frames} frames
 * @param {Int32Array} functionOfName
 * @param {number} count The number of functions, with function 0.
 * @returns {Costs}
 */
export function costsOfStacks(frames, functionOfName, count) {
  const { end, name, parent, width } = frames;
  const self = new Float64Array(count);
  const total = new OutermostSums(frames, count);
  for (let frame = 1; frame < name.length; frame = width[frame] > 0 ? frame + 1 : end[frame]) {
    const of = functionOfName[name[frame]];
    self[of] += frames.self[frame];
    total.add(of, frame);
  }

  let last = { of: 0, found: /** @type {number[]} */ ([]) };
  /** @param {number} of */
  function framesOf(of) {
    if (of !== last.of) last = { of, found: framesOfFunction(frames, functionOfName, of) };
    return last.found;
  }

  /** @param {number[]} callers */
  function childrenOf(callers) {
    const children = [];
    for (const caller of callers) {
      for (let child = caller + 1; child < end[caller]; child = end[child]) children.push(child);
    }
    return Int32Array.from(children).sort();
  }

  /** @type {(callees: Iterable<number>, otherOf: (callee: number) => number) => Call[]} */
  const calls = (callees, otherOf) => {
    const costs = new OutermostSums(frames, count);
    for (const callee of callees) costs.add(functionOfName[name[otherOf(callee)]], callee);
    const found = [];
    for (let other = 1; other < count; other++) {
      if (costs.sums[other]) found.push({ other, cost: costs.sums[other] });
    }
    return found;
  };

  return {
    self,
    total: total.sums,
    callers: (of) => calls(framesOf(of), (frame) => parent[frame]),
    callees: (of) => calls(childrenOf(framesOf(of)), (frame) => frame),
  };
}

/**
 * @param {import('./report_data.js').PackedGraph} packed
 * @param {number} functions How many there are.
 * @returns {Costs}
 */
export function costsOfGraph(packed, functions) {
  const { caller, callee, cost, count } = packed;
  const [callers, callees, costs, counts] = [caller, callee, cost, count].map(unpack);
  const bridged = unpack(packed.bridged);
  /** @param {number} value */
  const recorded = (value) => (value > 0 ? value - 1 : undefined);
  /** @type {(ends: Float64Array, others: Float64Array, of: number) => Call[]} */
  const calls = (ends, others, of) =>
    [...ends.keys()]
      .filter((i) => ends[i] === of)
      .map((i) => ({
        other: others[i],
        cost: recorded(costs[i]),
        count: recorded(counts[i]),
        bridged: bridged[i] > 0,
      }));
  const [self, total] = [packed.self, packed.total].map((text) => {
    const column = new Float64Array(functions);
    column.set(unpack(text));
    return column;
  });
  return {
    self,
    total,
    callers: (of) => calls(callees, callers, of),
    callees: (of) => calls(callers, callees, of),
  };
}
