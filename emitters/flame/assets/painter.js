// Draws the frames of one zoom level, as flame_svg.cc draws the first.

import { matchedValue, unpackIndexes } from './data.js';
import { setAttributes, svg } from './dom.js';
import { cameOrWent, frameBadge, frameSummary } from './describe.js';
import { Folder } from './folds.js';
import { LabelFitter } from './label.js';

/** @typedef {import('./data.js').Frames} Frames */
/** @typedef {import('./data.js').Scale} Scale */
/** @typedef {import('./data.js').Style} Style */

/**
 * A frame on screen. `folded` frames are drawn as one, which zooms to `frame`: callers of the zoomed
 * frame, or a `run` that starts at `frame`.
 * @typedef {{frame: number, row: number, x: number, width: number, folded?: number, run?: boolean}} Box
 */

const FINEST_PIXELS = 0.1;
// The time of a zoom goes by the number of elements. So frames too narrow for a label share one path
// a colour, unless they are among the widest few and not mere slivers.
const ELEMENT_PIXELS = 3;
const WIDEST_FEW = 150;
const GAP = 0.8;
const LABEL_PIXELS = 24;
const BADGE_PIXELS = 80;
const PADDING = 4;
// Any frame may have one of the first rows, a wide one a few more, and a major one any row.
const USUAL_ROWS = 32;
const WIDE_ROWS = 48;
const WIDE_SHARE = 0.02;
const MAJOR_SHARE = 0.2;
// A stub on a frame shows that its cost goes on in frames that are not drawn.
const STUB = 3;
const EDGE = 4;
// A frame has the colour of the state in which it spent this much of its time, as in state_tree.cc.
const CLEAR_SHARE = 0.75;

/** @param {number} value */
const round = (value) => Math.round(value * 10) / 10;

/**
 * Adds a box to the last run if it lies next to that, else as a new run.
 * @param {Box[]} runs
 * @param {Box} box
 */
function addToRun(runs, box) {
  const last = runs[runs.length - 1];
  if (last?.row === box.row && box.x - last.x - last.width < 0.01) last.width += box.width;
  else runs.push(box);
}

/**
 * The width from which a box gets elements of its own.
 * @param {Box[]} boxes
 */
function leastElementWidth(boxes) {
  const widths = boxes.map((box) => box.width).filter((width) => width >= ELEMENT_PIXELS);
  if (widths.length <= WIDEST_FEW) return ELEMENT_PIXELS;
  widths.sort((a, b) => b - a);
  return Math.min(Math.floor(widths[WIDEST_FEW]) + 1, LABEL_PIXELS);
}

export class Painter {
  /**
   * @param {SVGSVGElement} surface
   * @param {Style} style
   * @param {Frames} frames
   * @param {Scale} scale
   * @param {Painter} [last] The one before on this surface, which may have read the same names.
   */
  constructor(surface, style, frames, scale, last) {
    this.surface = surface;
    /** @type {Style} */
    this.style = style;
    this.frames = frames;
    this.scale = scale;
    const known = last?.style.names.swatch === style.names.swatch ? last : undefined;
    /** @type {Int32Array} */
    this.qualifiers = known?.qualifiers ?? unpackIndexes(style.names.qualifiers);
    /** @type {Int32Array} */
    this.swatchOfName = known?.swatchOfName ?? unpackIndexes(style.names.swatch);
    /** @type {Int32Array} */
    this.originOfName = known?.originOfName ?? unpackIndexes(style.names.origin);
    /** @type {LabelFitter} */
    this.fitter =
      known?.fitter ??
      new LabelFitter(`${style.look.fontSize}px ${getComputedStyle(surface).fontFamily}`);
    this.rows = style.look.rows;
    /** Those of the whole graph: no zoom has fewer, so that the frames stay in place. */
    this.leastRows = this.rows;
    /** @type {Box[]} Depth first, so each row runs from left to right. */
    this.boxes = [];
    /** The share of the zoomed frame that ends in frames that are not drawn. */
    this.hidden = 0;
    /** The part of that which ends in frames that the picture does not have. */
    this.absent = 0;
    /** @type {Box[]} The frames that are too narrow or too deep, but whose callers are drawn. */
    this.omitted = [];
    /** @type {Box[]} Those that are drawn within a folded box, each with the row of that. */
    this.joined = [];
  }

  /**
   * @param {number} zoom The frame that fills the width.
   * @param {number} pixels
   * @param {boolean[]} [matches] By name, during a search.
   * @param {boolean[]} [chosen] The names to outline.
   */
  paint(zoom, pixels, matches, chosen) {
    const rests = this.layOut(zoom, pixels, Boolean(matches));
    const { name } = this.frames;
    const folds = this.joined.filter(({ frame }) => matches?.[name[frame]]);
    const lit = new Set(
      folds.map(({ row, x }) => this.boxes.find((box) => box.row === row && x < box.x + box.width)),
    );
    const layer = svg('g');
    /** @type {Map<string, string>} */
    const slivers = new Map();
    const height = this.style.look.rowHeight - 1;
    const base = this.frames.depth[zoom];
    const least = leastElementWidth(this.boxes);
    for (const box of this.boxes) {
      const match = matches?.[name[box.frame]] || lit.has(box);
      const swatch = this.swatch(box);
      const fill = match ? this.style.look.searchColor : swatch.fill;
      if (box.width < (swatch.dashes ? ELEMENT_PIXELS : least)) {
        const width = round(Math.max(box.width * 0.85, box.width - GAP));
        const outline = `M${round(box.x)} ${this.top(box.row)}h${width}v${height}h-${width}z`;
        slivers.set(fill, (slivers.get(fill) ?? '') + outline);
        continue;
      }
      const group = this.drawBox(box, fill);
      if (match) group.classList.add('fg-match');
      else if (matches || this.frames.depth[box.frame] < base) group.classList.add('fg-faded');
      layer.append(group);
    }
    for (const [fill, d] of slivers) {
      const faded = matches && fill !== this.style.look.searchColor;
      layer.append(svg('path', { d, fill, class: faded ? 'fg-faded' : '' }));
    }
    layer.append(this.drawStubs(rests, { class: 'fg-rest' }));
    if (matches) layer.append(this.drawHiddenMatches(matches));
    if (chosen) layer.append(this.drawOutlines(chosen));
    setAttributes(this.surface, { height: this.rows * this.style.look.rowHeight + EDGE });
    this.surface.replaceChildren(layer);
  }

  /**
   * Sets the rows and boxes, and returns the runs of frames that are not drawn.
   * @param {number} zoom
   * @param {number} pixels
   * @param {boolean} searches If not, neighbours in `omitted` may be joined.
   */
  layOut(zoom, pixels, searches) {
    const { depth, end, gap, self, width } = this.frames;
    const span = zoom === 0 ? this.scale.span : width[zoom];
    const perValue = pixels / span;
    /** @type {Box[]} */
    const boxes = [];
    const { leastPixels, leastShare } = this.style.look;
    const least = Math.max(leastPixels, leastShare * pixels, FINEST_PIXELS);
    let deepest = 0;
    let deepestMajor = depth[zoom];
    /** @type {Box[]} */
    const narrow = [];
    /** @type {number[]} By depth, where the next frame may start. */
    const next = [];
    for (let frame = zoom; frame < end[zoom];) {
      const start = frame === zoom ? 0 : next[depth[frame]] + (gap ? gap[frame] : 0);
      next[depth[frame]] = start + width[frame];
      next[depth[frame] + 1] = start;
      if (width[frame] === 0 && frame !== zoom) {
        frame = end[frame];
        continue;
      }
      const x = start * perValue;
      const box = { frame, row: depth[frame], x, width: width[frame] * perValue };
      if (frame !== zoom && box.width < least) {
        if (searches) narrow.push(box);
        else addToRun(narrow, box);
        frame = end[frame];
        continue;
      }
      boxes.push(box);
      deepest = Math.max(deepest, depth[frame]);
      if (width[frame] >= span * MAJOR_SHARE) deepestMajor = Math.max(deepestMajor, depth[frame]);
      frame++;
    }

    const folder = new Folder(this.frames, boxes, span * WIDE_SHARE);
    const uncut = Math.max(deepestMajor + 1, folder.leastRows);
    const saved = this.fitRows(depth[zoom], deepest + 1, folder.wideRows, uncut);
    for (const box of [...boxes, ...narrow]) box.row -= saved;
    const placed = folder.fold(boxes, narrow, this.frames, this.rows);
    const drawn = placed.filter((box) => box.row < this.rows);
    this.boxes = this.callerBoxes(zoom, saved, pixels).concat(drawn);
    this.hidden =
      1 - drawn.reduce((sum, box) => sum + (box.run ? 0 : self[box.frame]), 0) / width[zoom];
    const cut = placed.filter((box) => box.row === this.rows);
    this.omitted = narrow.filter((box) => box.row <= this.rows).concat(cut);
    const kept = new Set(placed.length < boxes.length ? placed : []);
    this.joined = kept.size > 0 ? boxes.filter((box) => !kept.has(box)) : [];
    for (let frame = zoom; saved > 0 && frame > 0; frame = this.frames.parent[frame]) {
      if (depth[frame] <= saved) this.joined.push({ frame, row: 1, x: 0, width: pixels });
    }
    const present = this.scale.partial
      ? self.subarray(zoom, end[zoom]).reduce((a, b) => a + b, 0)
      : width[zoom];
    this.absent = 1 - present / width[zoom];
    /** @type {Box[]} */
    const rests = [];
    for (const { frame, row, x, width } of narrow) addToRun(rests, { frame, row, x, width });
    return rests.filter((box) => box.row <= this.rows && box.width >= 0.5).concat(cut);
  }

  /**
   * Sets the number of rows, and returns how many to save by folding callers
   * into one row, which comes before growing the picture.
   * @param {number} callers
   * @param {number} allRows
   * @param {number} wideRows Those that the wide frames need.
   * @param {number} majorRows
   */
  fitRows(callers, allRows, wideRows, majorRows) {
    const { rows, maxRows } = this.style.look;
    const foldable = Math.max(0, callers - 2);
    const wanted = Math.max(
      Math.min(allRows, USUAL_ROWS),
      Math.min(wideRows - foldable, WIDE_ROWS),
      majorRows - foldable,
    );
    this.rows = Math.max(callers === 0 ? rows : this.leastRows, Math.min(wanted, maxRows));
    if (callers === 0) this.leastRows = this.rows;
    return Math.min(foldable, Math.max(0, wideRows - this.rows));
  }

  /**
   * @param {number} zoom
   * @param {number} saved
   * @param {number} pixels
   */
  callerBoxes(zoom, saved, pixels) {
    const { depth, parent } = this.frames;
    /** @type {Box[]} */
    const callers = [];
    for (let frame = parent[zoom]; frame >= 0; frame = parent[frame]) {
      const row = frame === 0 ? 0 : depth[frame] - saved;
      const folded = row === 1 && saved > 0 ? saved + 1 : 0;
      if (frame === 0 || row > 0) callers.push({ frame, row, x: 0, width: pixels, folded });
    }
    return callers.reverse();
  }

  /** @param {number} row */
  top(row) {
    const { icicle, rowHeight } = this.style.look;
    return icicle ? row * rowHeight : EDGE + (this.rows - 1 - row) * rowHeight;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  boxAt(x, y) {
    const { icicle, rowHeight } = this.style.look;
    const row = icicle
      ? Math.floor(y / rowHeight)
      : this.rows - 1 - Math.floor((y - EDGE) / rowHeight);
    return this.boxes.find((box) => box.row === row && box.x <= x && x < box.x + box.width);
  }

  /** @param {Box} box */
  swatch({ frame, folded }) {
    const { changes, name, states, width } = this.frames;
    if (folded) return this.style.swatches[0];
    let swatch = changes ? changes.swatch[frame] : this.swatchOfName[name[frame]];
    if (states && swatch !== 0 && !this.style.swatches[swatch].dashes) {
      const clear = states.find((state) => state.width[frame] >= CLEAR_SHARE * width[frame]);
      swatch = clear?.swatch ?? 0;
    }
    return this.style.swatches[swatch];
  }

  /**
   * @param {Box} box
   * @param {string} fill
   */
  drawBox(box, fill) {
    const { look, names } = this.style;
    const y = this.top(box.row);
    const x = round(box.x);
    const rect = svg('rect', {
      x,
      y,
      width: round(box.width - GAP),
      height: look.rowHeight - 1,
      rx: 2,
      fill,
    });
    const { dashes } = this.swatch(box);
    if (dashes) setAttributes(rect, { class: 'fg-outlined', 'stroke-dasharray': dashes });
    const baseline = round(y + (look.rowHeight - 1) / 2 + look.fontSize * 0.35);
    /** @param {string} text */
    const label = (text) => svg('text', { x: x + PADDING, y: baseline }, text);
    if (box.folded) {
      const words = `… ${box.folded} ${box.run ? 'frames' : 'callers'}`;
      const fits = this.fitter.width(words) <= box.width - 1.5 * PADDING;
      return svg('g', {}, rect, label(fits ? words : '…'));
    }

    const name = this.frames.name[box.frame];
    const summary = frameSummary(this.frames, this.scale, box.frame);
    const group = svg('g', {}, svg('title', {}, `${names.text[name]} (${summary})`), rect);
    if (box.width < LABEL_PIXELS || look.rowHeight < look.fontSize) return group;
    const { text, badge } = this.fitLabel(box);
    if (text) group.append(label(text));
    if (badge) {
      const right = round(box.x + box.width - PADDING - 1);
      group.append(svg('text', { x: right, y: baseline, class: 'fg-badge' }, badge));
    }
    return group;
  }

  /** @param {Box} box */
  fitLabel({ frame, width }) {
    const name = this.frames.name[frame];
    const text = this.style.names.text[name];
    const brief = this.style.names.brief[name] || text;
    const label = { text, brief, qualifiers: this.qualifiers[name] };
    const room = width - 1.5 * PADDING;
    const mustShow = cameOrWent(this.frames, frame);
    const badge =
      width >= BADGE_PIXELS * (mustShow ? 0.8 : 1)
        ? frameBadge(this.frames, this.scale, frame)
        : '';
    const left = room - this.fitter.width(badge) - 2 * PADDING;
    const beside = badge && this.fitter.whole(label, left);
    if (beside || (badge && mustShow))
      return { text: beside || this.fitter.cut(label, left), badge };
    return { text: this.fitter.whole(label, room) || this.fitter.cut(label, room), badge: '' };
  }

  /**
   * Lights the stub of each frame that is not drawn, as wide as the matches in and above it.
   * @param {boolean[]} matches
   */
  drawHiddenMatches(matches) {
    const { width } = this.frames;
    /** @type {Box[]} */
    const runs = [];
    for (const box of this.omitted) {
      const share = matchedValue(this.frames, matches, width, box.frame) / width[box.frame];
      if (share > 0) addToRun(runs, { ...box, width: box.width * share });
    }
    for (const run of runs) run.width = Math.max(1, run.width);
    return this.drawStubs(runs, { class: 'fg-hidden-match', fill: this.style.look.searchColor });
  }

  /** @param {boolean[]} chosen */
  drawOutlines(chosen) {
    const height = this.style.look.rowHeight - 2;
    const outlines = this.boxes
      .filter(
        ({ frame, folded, width }) => !folded && width >= 1 && chosen[this.frames.name[frame]],
      )
      .map(
        ({ row, x, width }) =>
          `M${round(x)} ${this.top(row) + 0.5}h${round(width - GAP)}v${height}H${round(x)}z`,
      );
    return svg('path', { d: outlines.join(''), class: 'fg-chosen' });
  }

  /**
   * @param {Box[]} rests
   * @param {import('./dom.js').Attributes} look
   */
  drawStubs(rests, look) {
    const { icicle, rowHeight } = this.style.look;
    const outlines = rests.map(({ row, x, width }) => {
      const y = this.top(row) + (icicle ? 0 : rowHeight - 1 - STUB);
      return `M${round(x)} ${y}h${round(width)}v${STUB}h-${round(width)}z`;
    });
    return svg('path', { d: outlines.join(''), ...look });
  }
}
