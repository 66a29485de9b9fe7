// Lays out a small directed graph in layers, for the call graphs that depend on what the reader picks.

/** @typedef {{width: number, height: number}} Size */
/** @typedef {{from: number, to: number, weight: number}} Arrow */

/**
 * A box, or a point at which an arrow crosses a layer.
 * @typedef {Size & {layer: number, x: number, y: number, above: Tie[], below: Tie[]}} Spot
 * @typedef {{spot: Spot, weight: number}} Tie
 */

const BOX_GAP = 16;
const LAYER_GAP = 34;
const GRAPH_MARGIN = 12;
const LAYOUT_SWEEPS = 12;

/**
 * Gives each box a layer below its callers'. The lightest arrow of a cycle points up.
 * @param {number} count
 * @param {Arrow[]} arrows The heaviest first.
 */
function assignLayers(count, arrows) {
  const layers = new Array(count).fill(0);
  const below = layers.map(() => new Set());
  /** @type {number[][]} */
  const downward = [];
  for (const { from, to } of arrows) {
    const [upper, lower] = below[to].has(from) ? [to, from] : [from, to];
    downward.push([upper, lower]);
    below.forEach((reached, box) => {
      if (box === upper || reached.has(upper))
        for (const other of [lower, ...below[lower]]) reached.add(other);
    });
  }
  downward.sort((a, b) => below[b[0]].size - below[a[0]].size);
  for (const [upper, lower] of downward) layers[lower] = Math.max(layers[lower], layers[upper] + 1);
  return layers;
}

/**
 * Sorts a layer by where its spots would like to be, and puts them as near there as they fit.
 * @param {Spot[]} layer
 * @param {(spot: Spot) => Tie[]} tiesOf
 */
function settleLayer(layer, tiesOf) {
  for (const spot of layer) {
    const ties = tiesOf(spot);
    const weight = ties.reduce((sum, tie) => sum + tie.weight, 0);
    if (weight > 0) spot.x = ties.reduce((sum, tie) => sum + tie.spot.x * tie.weight, 0) / weight;
  }
  layer.sort((a, b) => a.x - b.x);
  // Neighbours that would overlap join in a block, which lies at the mean of their wishes.
  /** @type {{spots: Spot[], width: number, left: number}[]} */
  const blocks = [];
  for (const spot of layer) {
    let block = {
      spots: [spot],
      width: spot.width + BOX_GAP,
      left: spot.x - (spot.width + BOX_GAP) / 2,
    };
    for (
      let last;
      (last = blocks[blocks.length - 1]) && last.left + last.width > block.left;
      blocks.pop()
    ) {
      const spots = [...last.spots, ...block.spots];
      const wishes = last.left * last.spots.length + (block.left - last.width) * block.spots.length;
      block = { spots, width: last.width + block.width, left: wishes / spots.length };
    }
    blocks.push(block);
  }
  for (const { spots, left } of blocks) {
    let x = left;
    for (const spot of spots) {
      spot.x = x + (spot.width + BOX_GAP) / 2;
      x += spot.width + BOX_GAP;
    }
  }
}

/**
 * Gives the centre of each box, and for each arrow the spots that it joins, from top to bottom.
 * @param {Size[]} sizes At least one.
 * @param {Arrow[]} arrows The heaviest first. None is a loop.
 */
export function layOutGraph(sizes, arrows) {
  /** @type {Spot[][]} */
  const layers = [];
  /** @type {(size: Size, layer: number) => Spot} */
  const addSpot = (size, layer) => {
    const spot = { ...size, layer, x: 0, y: 0, above: [], below: [] };
    (layers[layer] ??= []).push(spot);
    return spot;
  };
  const boxes = assignLayers(sizes.length, arrows).map((layer, i) => addSpot(sizes[i], layer));
  const routes = arrows.map(({ from, to, weight }) => {
    const [upper, lower] = [boxes[from], boxes[to]].sort((a, b) => a.layer - b.layer);
    const route = [upper];
    for (let layer = upper.layer + 1; layer <= lower.layer; layer++) {
      const last = route[route.length - 1];
      const spot = layer < lower.layer ? addSpot({ width: 0, height: 0 }, layer) : lower;
      last.below.push({ spot, weight: weight + 0.05 });
      spot.above.push({ spot: last, weight: weight + 0.05 });
      route.push(spot);
    }
    return route;
  });
  for (let sweep = 0; sweep < LAYOUT_SWEEPS; sweep++) {
    const down = sweep % 2 === 0;
    const isLate = sweep >= LAYOUT_SWEEPS - 4;
    for (const layer of down ? layers : [...layers].reverse()) {
      settleLayer(layer, ({ above, below }) =>
        isLate ? [...above, ...below] : down ? above : below,
      );
    }
  }

  const spots = layers.flat();
  const left = Math.min(...spots.map(({ x, width }) => x - width / 2)) - GRAPH_MARGIN;
  let top = GRAPH_MARGIN;
  for (const layer of layers) {
    const height = Math.max(...layer.map((spot) => spot.height));
    for (const spot of layer)
      Object.assign(spot, { x: spot.x - left, y: top + height / 2, height: spot.height || height });
    top += height + LAYER_GAP;
  }
  const width = Math.max(...spots.map((spot) => spot.x + spot.width / 2)) + 3 * GRAPH_MARGIN;
  return { boxes, routes, width, height: top - LAYER_GAP + GRAPH_MARGIN };
}
