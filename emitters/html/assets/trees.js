// Makes other trees of the report's tree of stacks.

/** @typedef {import('../../flame/assets/data.js').Frames} Frames */
/** @typedef {import('../../flame/assets/data.js').Shape} Shape */

// Regrouping opens no group that is narrower than this part of the width.
const FINEST_SHARE = 1 / 1200;

/**
 * @param {Int32Array} parent
 * @param {Float64Array} self
 * @param {Float64Array} width Is overwritten.
 */
export function sumUpward(parent, self, width = new Float64Array(self.length)) {
  width.set(self);
  for (let frame = width.length - 1; frame > 0; frame--) {
    if (width[frame] !== 0) width[parent[frame]] += width[frame];
  }
  return width;
}

/**
 * The shape of frames that are in depth-first order.
 * @param {ArrayLike<number>} names
 * @param {ArrayLike<number>} parents
 * @returns {Shape}
 */
export function shapeOf(names, parents) {
  const parent = Int32Array.from(parents);
  const depth = new Int32Array(parent.length);
  const end = new Int32Array(parent.length);
  for (let frame = 1; frame < parent.length; frame++) depth[frame] = depth[parent[frame]] + 1;
  for (let frame = parent.length - 1; frame >= 0; frame--) {
    end[frame] ||= frame + 1;
    if (frame > 0) end[parent[frame]] ||= end[frame];
  }
  return { name: Int32Array.from(names), parent, depth, end };
}

/**
 * For each frame, whether it or one of its callers has a wanted name.
 * @param {Shape} shape
 * @param {boolean[]} wanted
 */
export function stacksThrough({ name, end }, wanted) {
  const through = new Uint8Array(name.length);
  for (let frame = 1; frame < name.length; frame++) {
    if (!wanted[name[frame]]) continue;
    through.fill(1, frame, end[frame]);
    frame = end[frame] - 1;
  }
  return through;
}

/** A tree in the making, in which a node has at most one child of each name. */
export class TreeBuilder {
  /** @param {number} most The number of nodes that it may come to have. */
  constructor(most) {
    this.name = new Int32Array(most);
    this.parent = new Int32Array(most);
    this.size = 1;
    this.slots = new Int32Array(2 ** Math.ceil(Math.log2(most * 1.5)));
  }

  /**
   * @param {number} parent
   * @param {number} name
   */
  child(parent, name) {
    const mask = this.slots.length - 1;
    const hash = Math.imul(parent, 0x9e3779b1) + Math.imul(name, 0x85ebca6b);
    let slot = (hash ^ (hash >>> 15)) & mask;
    for (let node; (node = this.slots[slot]) !== 0; slot = (slot + 1) & mask) {
      if (this.parent[node] === parent && this.name[node] === name) return node;
    }
    this.parent[this.size] = parent;
    this.name[this.size] = name;
    return (this.slots[slot] = this.size++);
  }

  /**
   * Puts the nodes in depth-first order, and gives each one's frame.
   * @param {string[]} texts By which siblings are sorted.
   */
  finish(texts) {
    const { name, parent, size } = this;
    const starts = new Int32Array(texts.length);
    const sizes = new Int32Array(size).fill(1);
    for (let node = size - 1; node > 0; node--) {
      starts[name[node]]++;
      sizes[parent[node]] += sizes[node];
    }
    const used = [...texts.keys()].filter((text) => starts[text] > 0);
    let count = 0;
    for (const text of used.sort(
      (a, b) => Number(texts[a] > texts[b]) - Number(texts[a] < texts[b]),
    )) {
      [starts[text], count] = [count, count + starts[text]];
    }
    const byName = new Int32Array(size - 1);
    for (let node = 1; node < size; node++) byName[starts[name[node]]++] = node;

    // First each node's place after its parent, then after the root.
    const frameOf = new Int32Array(size);
    const taken = new Int32Array(size);
    for (const node of byName) {
      frameOf[node] = taken[parent[node]] + 1;
      taken[parent[node]] += sizes[node];
    }
    const names = new Int32Array(size);
    const parents = new Int32Array(size).fill(-1);
    for (let node = 1; node < size; node++) {
      frameOf[node] += frameOf[parent[node]];
      names[frameOf[node]] = name[node];
      parents[frameOf[node]] = frameOf[parent[node]];
    }
    return { shape: shapeOf(names, parents), frameOf };
  }
}

/**
 * Items that are to be grouped by name, level after level. An item is a frame's number.
 * @typedef {object} Regrouping
 * @property {number} names How many there are.
 * @property {number} rootName
 * @property {number[]} items
 * @property {Float64Array[]} weights By item. The first is the width.
 * @property {(item: number, add: (item: number, name: number) => void) => void} advance
 *   Adds what an item becomes on the next level.
 */

/**
 * Builds only what a flame graph needs to show the frame that the names in `path` lead to, so that
 * the time follows the size of the picture. The widest sibling comes first.
 * @param {Regrouping} regrouping
 * @param {number[]} path
 */
export function regroup({ names, rootName, items, weights, advance }, path) {
  /** @typedef {{name: number, parent: number, depth: number, head: number, sums: number[]}} Group */
  // The items of a group are a linked list, which ends in frame 0.
  const link = new Int32Array(weights[0].length);
  /** @type {(name: number, parent: number, depth: number) => Group} */
  const newGroup = (name, parent, depth) => ({
    name,
    parent,
    depth,
    head: 0,
    sums: weights.map(() => 0),
  });
  /** @type {(group: Group, item: number) => void} */
  const join = (group, item) => {
    link[item] = group.head;
    group.head = item;
    for (let i = 0; i < weights.length; i++) group.sums[i] += weights[i][item];
  };
  const pending = [newGroup(rootName, -1, 0)];
  for (const item of items) join(pending[0], item);

  /** @type {Group[]} */
  const done = [];
  const selves = weights.map(() => /** @type {number[]} */ ([]));
  /** @type {Group[]} */
  const lastOfName = new Array(names);
  let zoom = 0;
  let wanted = path.length;
  for (let group; (group = pending.pop());) {
    const { depth, sums } = group;
    const frame = done.push(group) - 1;
    if (depth <= wanted) zoom = frame;
    if (sums[0] < done[zoom].sums[0] * FINEST_SHARE) {
      for (const self of selves) self.push(0);
      continue;
    }
    /** @type {Group[]} */
    const children = [];
    /** @type {(item: number, name: number) => void} */
    const add = (item, name) => {
      let child = lastOfName[name];
      if (child?.parent !== frame)
        children.push((child = lastOfName[name] = newGroup(name, frame, depth + 1)));
      join(child, item);
    };
    for (let item = group.head, next; item !== 0; item = next) {
      next = link[item];
      advance(item, add);
    }
    children.sort((a, b) => a.sums[0] - b.sums[0] || b.name - a.name);
    selves.forEach((self, i) => {
      const rest = children.reduce((left, child) => left - child.sums[i], sums[i]);
      self.push(rest > sums[i] * 1e-9 ? rest : 0);
    });
    const onPath = depth < wanted && children.find(({ name }) => name === path[depth]);
    if (!onPath) wanted = Math.min(wanted, depth);
    for (const child of onPath ? [onPath] : children) pending.push(child);
  }
  return {
    shape: shapeOf(
      done.map(({ name }) => name),
      done.map(({ parent }) => parent),
    ),
    totals: weights.map((_, i) => Float64Array.from(done, ({ sums }) => sums[i])),
    selves: selves.map((self) => Float64Array.from(self)),
    zoom,
  };
}

/**
 * The names that lead from the root to a frame.
 * @param {Shape} shape
 * @param {number} frame
 */
export function pathTo({ name, parent }, frame) {
  const path = [];
  for (; frame > 0; frame = parent[frame]) path.push(name[frame]);
  return path.reverse();
}
