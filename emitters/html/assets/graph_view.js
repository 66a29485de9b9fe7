// The call graph: as Graphviz laid it out for the whole profile, or drawn here for a part of it.

import { unpack } from '../../flame/assets/data.js';
import { formatPercent, formatValue } from '../../flame/assets/describe.js';
import { svg } from '../../flame/assets/dom.js';
import { LabelFitter } from '../../flame/assets/label.js';
import { OutermostSums } from './costs.js';
import { functionsIn } from './function_table.js';
import { layOutGraph } from './graph_layout.js';
import { drawnGraphs, GraphPane } from './graph_pane.js';

/** @typedef {import('./graph_layout.js').Arrow} Arrow */
/** @typedef {import('./graph_layout.js').Spot} Spot */
/** @typedef {import('./slice.js').Slice} Slice */

const GRAPH_FUNCTIONS = 30;
const GRAPH_ARROWS = 45;
const LEAST_NODE_SHARE = 0.005;
const LINE_PIXELS = 13;
const WIDEST_NAME = 190;
const GRAPH_FONT = '10px sans-serif';

/**
 * As the default colormap of dot/theme.cc: from dark blue through green to red.
 * @param {number} share
 */
const heatOf = (share) => `hsl(${240 * (1 - share)} ${80 + 20 * share}% ${25 + 17 * share}%)`;

/**
 * The functions with the most cost of their own, and then those that lead to the most. One that
 * passes all of its cost on to one callee says little, and comes last.
 * @param {Slice} slice
 * @param {number} selected
 */
function chooseFunctions(slice, selected) {
  const { self, total } = slice.costs;
  const all = functionsIn(slice).filter(
    (of) => total[of] > 0 && total[of] >= slice.total * LEAST_NODE_SHARE,
  );
  const peers = new Map();
  for (const of of all) peers.set(total[of], (peers.get(total[of]) ?? 0) + 1);
  /** @param {number} of */
  const merit = (of) =>
    6 * self[of] + (total[of] * (slice.profile.own[of] ? 1 : 0.4)) / peers.get(total[of]);
  const chosen = all.sort((a, b) => merit(b) - merit(a)).slice(0, GRAPH_FUNCTIONS);
  return total[selected] > 0 && selected && !chosen.includes(selected)
    ? [...chosen, selected]
    : chosen;
}

/**
 * The calls among some functions. One that mostly goes through others is bridged.
 * @param {Slice} slice
 * @param {number[]} functions
 */
function callsAmong({ frames, profile, total }, functions) {
  const { depth, end, name, width } = frames;
  const count = functions.length;
  const boxOfName = profile.functionOfName.map((of) => functions.indexOf(of));
  const [all, direct] = [0, 1].map(() => new OutermostSums(frames, count * count));
  // By depth, the nearest box at or under it, and whether it is right there.
  const nearest = [-1];
  const isThere = [false];
  for (let frame = 1; frame < name.length; frame = width[frame] > 0 ? frame + 1 : end[frame]) {
    const row = depth[frame];
    const [from, to] = [nearest[row - 1], boxOfName[name[frame]]];
    nearest[row] = to < 0 ? from : to;
    isThere[row] = to >= 0;
    if (from < 0 || to < 0 || from === to) continue;
    all.add(from * count + to, frame);
    if (isThere[row - 1]) direct.add(from * count + to, frame);
  }
  const called = new Set();
  return [...all.sums.entries()]
    .filter(([, cost]) => cost > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([key, cost]) => ({
      from: Math.floor(key / count),
      to: key % count,
      weight: cost / total,
      bridged: direct.sums[key] < cost / 2,
    }))
    .filter(({ to, weight }, rank) => {
      const isHeaviest = !called.has(to);
      called.add(to);
      return isHeaviest || (rank < GRAPH_ARROWS && weight >= LEAST_NODE_SHARE);
    });
}

/**
 * @param {Spot[]} route
 * @param {boolean} upward
 * @param {Arrow & {bridged: boolean}} arrow
 * @param {string} label
 */
function drawArrow(route, upward, { weight, bridged }, label) {
  /** @type {(box: Spot, other: Spot) => number} */
  const port = (box, other) =>
    box.x +
    (upward && box.width ? 8 : 0) +
    Math.max(-0.35, Math.min(0.35, (other.x - box.x) / 900)) * box.width;
  const head = 6;
  let d = '';
  const ends = route.slice(1).map((spot, i) => {
    const last = route[i];
    const [x0, y0] = [port(last, spot), last.y + last.height / 2 + (upward && i === 0 ? head : 0)];
    const [x1, y1] = [
      port(spot, last),
      spot.y - spot.height / 2 - (!upward && i === route.length - 2 ? head : 0),
    ];
    d += `${i === 0 ? 'M' : 'L'}${x0} ${y0}C${x0} ${(y0 + y1) / 2} ${x1} ${(y0 + y1) / 2} ${x1} ${y1}`;
    return { x0, y0, x1, y1 };
  });
  const { x0, y0, x1, y1 } = ends[upward ? 0 : ends.length - 1];
  const tip = upward ? `M${x0 - 4} ${y0}h8l-4 -${head}z` : `M${x1 - 4} ${y1}h8l-4 ${head}z`;
  const stroke = { 'stroke-width': 0.8 + 3.2 * weight, 'stroke-dasharray': bridged ? '2 3' : '' };
  const text = svg('text', { x: (x0 + x1) / 2 + 5, y: (y0 + y1) / 2 + 4 }, label);
  return svg(
    'g',
    { class: 'arrow' },
    svg('path', { d, class: 'line', ...stroke }),
    svg('path', { d: tip }),
    text,
  );
}

/**
 * @param {Slice} slice
 * @param {number[]} functions
 */
function drawGraph(slice, functions) {
  const { costs, profile, scale } = slice;
  const { brief, qualifiers } = profile.style.names;
  const scopes = unpack(qualifiers);
  const fitter = new LabelFitter(GRAPH_FONT);
  const texts = functions.map((of) => {
    const name = profile.nameOfFunction[of];
    const label = {
      text: profile.labelOf(of),
      brief: brief[name] || profile.style.names.text[name],
      qualifiers: scopes[name],
    };
    /** @param {number} cost */
    const say = (cost) =>
      `${formatPercent(cost, scale.whole)} · ${formatValue({ ...scale.unit, word: '' }, cost)}`;
    const own = costs.self[of] > 0 ? [`self ${say(costs.self[of])}`] : [];
    return [
      fitter.whole(label, WIDEST_NAME) || fitter.cut(label, WIDEST_NAME),
      say(costs.total[of]),
      ...own,
    ];
  });
  const sizes = texts.map((lines) => ({
    width: Math.max(...lines.map((line) => fitter.width(line))) + 16,
    height: lines.length * LINE_PIXELS + 8,
  }));
  const arrows = callsAmong(slice, functions);
  const { boxes, routes, width, height } = layOutGraph(sizes, arrows);
  const picture = svg('svg', {
    class: 'made',
    viewBox: `0 0 ${width} ${height}`,
    style: `font: ${GRAPH_FONT}`,
  });
  arrows.forEach((arrow, i) => {
    const label = formatPercent(arrow.weight * slice.total, scale.whole);
    picture.append(drawArrow(routes[i], routes[i][0] !== boxes[arrow.from], arrow, label));
  });
  boxes.forEach(({ x, y, width, height }, i) => {
    const of = functions[i];
    const fill = heatOf(Math.min(1, costs.total[of] / scale.whole));
    const top = y - height / 2;
    const lines = texts[i].map((line, row) =>
      svg('text', { x, y: top + (row + 1) * LINE_PIXELS + 1 }, line),
    );
    const box = svg('rect', { x: x - width / 2, y: top, width, height, rx: 2, fill });
    picture.append(
      svg(
        'g',
        { class: 'node', 'data-function': of },
        svg('title', {}, profile.labelOf(of)),
        box,
        ...lines,
      ),
    );
  });
  return picture;
}

/**
 * @param {import('./slice.js').Profile} profile
 * @param {import('./state.js').Store} store
 * @returns {import('./report_data.js').ReportView}
 */
export function graphView(profile, store) {
  const drawn = drawnGraphs();
  const functionOfId = unpack(profile.data.functionOfId);
  const pane = new GraphPane(store, (node) => {
    const id = Number(node.getAttribute('data-function'));
    return node.closest('.made') ? id : functionOfId[id];
  });
  return {
    element: pane.element,
    show({ state, slice, matches }) {
      const hint = 'Click a function to select it. Drag to pan, Ctrl-scroll to zoom.';
      const whole = slice.isWhole ? drawn[state.metric] : undefined;
      const ids = [...(whole?.querySelectorAll('[data-function]') ?? [])].map(pane.functionOf);
      if (whole && (!slice.costs.total[state.f] || !state.f || ids.includes(state.f))) {
        pane.show(whole, matches?.functions, hint);
        return;
      }
      // Selecting one of its functions must not change the graph under the pointer.
      const last = slice.memo.get('graphed', [], () => ({
        functions: /** @type {number[]} */ ([]),
      }));
      if (!last.functions.includes(state.f)) last.functions = chooseFunctions(slice, state.f);
      const { functions } = last;
      const picture = slice.memo.get('graph', [functions.join()], () =>
        functions.length > 0 ? drawGraph(slice, functions) : svg('svg', { viewBox: '0 0 1 1' }),
      );
      const note = `${functions.length} functions${slice.base ? ' of range B' : ''}. A dotted call goes through others.`;
      pane.show(picture, matches?.functions, `${note} ${hint}`);
    },
  };
}
