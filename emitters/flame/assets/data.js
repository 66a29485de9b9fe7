// What flame_data.cc writes, and how to read it back.

/**
 * Unsigned integers as text: see packed_numbers.h.
 * @typedef {string} Packed
 */

/**
 * @typedef {object} Unit
 * @property {'time' | 'bytes' | 'count' | 'share'} kind
 * @property {number} scale Nanoseconds, bytes, things or percent for each stored unit.
 * @property {string} word Follows a count.
 */

/**
 * @typedef {object} Look
 * @property {number} rowHeight
 * @property {number} fontSize
 * @property {number} rows The least number of rows to make room for.
 * @property {number} maxRows
 * @property {number} leastPixels Narrower frames are not drawn.
 * @property {number} leastShare Likewise, as a share of the width.
 * @property {boolean} icicle
 * @property {boolean} fluid Whether the width follows the window.
 * @property {string} nameType
 * @property {string} searchColor
 */

/**
 * @typedef {object} Names
 * @property {string[]} text
 * @property {string[]} brief Empty where it is the same as the text.
 * @property {Packed} qualifiers How many of the brief form's may be dropped.
 * @property {Packed} swatch
 * @property {Packed} origin Index into origins.
 * @property {string[]} origins A module and a kind of code.
 */

/**
 * @typedef {object} Swatch
 * @property {string} fill
 * @property {string} dashes The outline's pattern; empty for no outline.
 */

/**
 * Frames in depth-first order.
 * @typedef {object} PackedFrames
 * @property {Packed} name
 * @property {Packed} rise Rows climbed back since the frame before.
 * @property {Packed} width
 * @property {Packed} self
 * @property {Packed} [gap] In a flame chart.
 * @property {Record<keyof Changes, Packed>} [changes] In a difference.
 */

/**
 * All of a picture but its frames.
 * @typedef {object} Style
 * @property {Look} look
 * @property {Names} names
 * @property {Swatch[]} swatches
 * @property {{label: string, swatch: number}[]} legend
 */

/**
 * @typedef {object} Scale
 * @property {Unit} unit
 * @property {number} whole The value that is 100%.
 * @property {number} span The value that fills the width.
 * @property {boolean} reversed If so, a frame's own share is not a self cost.
 * @property {boolean} partial Whether the narrowest frames were left out.
 * @property {string[]} [verdicts] In a difference, the word for each verdict.
 * @property {string[]} [sides] And for its sides, if they are not before and after.
 */

/**
 * @typedef {object} Heading
 * @property {string} title
 * @property {string} subtitle
 * @property {string[]} caption
 */

/**
 * What a partial picture knows of the frames that it lacks. Its names include some with no frame.
 * @typedef {object} Totals
 * @property {Packed} total By name: the cost of all stacks that have a frame with its text.
 * @property {Packed} [before] In a difference, where `total` is the cost after.
 * @property {number} unlisted The most that this is for any name that is left out.
 */

/**
 * @typedef {{style: Style, scale: Scale, heading: Heading, frames: PackedFrames,
 *   totals?: Totals}} FlameData
 */

/**
 * @typedef {object} Changes
 * @property {ArrayLike<number>} swatch
 * @property {ArrayLike<number>} verdict
 * @property {Float64Array} before
 * @property {Float64Array} after
 * @property {Float64Array} selfBefore
 * @property {Float64Array} selfAfter
 * @property {ArrayLike<number>} margin
 * @property {ArrayLike<number>} [onBothSides] Whether the function is, even if this frame is not.
 */

/**
 * @typedef {object} Shape
 * @property {Int32Array} name
 * @property {Int32Array} depth
 * @property {Int32Array} parent -1 for the root.
 * @property {Int32Array} end One past the frame's last descendant.
 */

/**
 * Callees are packed against their caller's left, but for the `gap` before each.
 * @typedef {Shape & {width: Float64Array, self: Float64Array, gap?: Float64Array,
 *   changes?: Changes, states?: StateWidths[]}} Frames
 */

/**
 * Each frame's time in one state.
 * @typedef {{label: string, swatch: number, width: Float64Array}} StateWidths
 */

const LAST_DIGITS = 40;
const MORE_DIGITS = 94;

// A profile can have a million frames, and each loop over them runs only once or twice. So they are
// plain loops over typed arrays: a callback for each element takes several times as long.

/**
 * Returns how many numbers there are.
 * @param {Packed} text
 * @param {Float64Array | Int32Array} numbers Has room for one a character.
 */
function unpackInto(text, numbers) {
  let count = -1;
  let value = 0;
  let factor = 1;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code >= MORE_DIGITS) {
      value = (value + code - MORE_DIGITS) * 32;
      continue;
    }
    const digit = code - LAST_DIGITS;
    value += digit < 20 ? digit : digit - 5;
    if (count < 0) factor = value;
    else numbers[count] = value * factor;
    count++;
    value = 0;
  }
  return Math.max(count, 0);
}

/** @param {Packed} text */
export function unpack(text) {
  const numbers = new Float64Array(text.length);
  return numbers.subarray(0, unpackInto(text, numbers));
}

/**
 * For numbers that index other arrays, which integers do in a fraction of the time.
 * @param {Packed} text
 */
export function unpackIndexes(text) {
  const numbers = new Int32Array(text.length);
  return numbers.subarray(0, unpackInto(text, numbers));
}

/**
 * @param {{name: Packed, rise: Packed}} packed
 * @returns {Shape}
 */
export function readShape(packed) {
  const name = unpackIndexes(packed.name);
  const rise = unpackIndexes(packed.rise);
  const depth = new Int32Array(name.length);
  const parent = new Int32Array(name.length).fill(-1);
  const end = new Int32Array(name.length).fill(name.length);
  for (let frame = 1; frame < name.length; frame++) {
    let caller = frame - 1;
    for (let i = 0; i < rise[frame]; i++) {
      end[caller] = frame;
      caller = parent[caller];
    }
    parent[frame] = caller;
    depth[frame] = depth[caller] + 1;
  }
  return { name, depth, parent, end };
}

/**
 * @param {PackedFrames} packed
 * @returns {Frames}
 */
export function readFrames(packed) {
  /** @type {Frames} */
  const frames = {
    ...readShape(packed),
    width: unpack(packed.width),
    gap: packed.gap ? unpack(packed.gap) : undefined,
    self: unpack(packed.self),
  };
  if (packed.changes) {
    const columns = Object.entries(packed.changes).map(([key, column]) => [key, unpack(column)]);
    frames.changes = Object.fromEntries(columns);
  }
  return frames;
}

/**
 * Sums `values` over the matching frames from `top` upward. A match inside
 * another is not counted again.
 * @param {Frames} frames
 * @param {ArrayLike<boolean>} matches By name.
 * @param {Float64Array} values By frame.
 * @param {number} top
 */
export function matchedValue({ name, end, width }, matches, values, top) {
  let sum = 0;
  for (let frame = Math.max(top, 1); frame < end[top];) {
    if (matches[name[frame]] || width[frame] === 0) {
      sum += values[frame];
      frame = end[frame];
    } else {
      frame++;
    }
  }
  return sum;
}
