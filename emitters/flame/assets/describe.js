// The words and numbers that go with a frame, as in describe.cc.

/** @typedef {import('./data.js').Changes} Changes */
/** @typedef {import('./data.js').Frames} Frames */
/** @typedef {import('./data.js').Scale} Scale */
/** @typedef {import('./data.js').Unit} Unit */

// Indexes into Scale.verdicts.
const SAME = 0;
const NEW = 3;
const GONE = 4;

/** @param {number} count */
export function formatCount(count) {
  if (count >= 2 ** 62 || (count < 1 && count > 0)) return String(Number(count.toPrecision(4)));
  if (count < 1000) return String(Number(count.toPrecision(6)));
  return count.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ',');
}

/**
 * Three significant digits.
 * @param {number} value
 * @param {number} step
 * @param {string[]} suffixes
 */
function formatScaled(value, step, suffixes) {
  let rank = 0;
  for (; value >= 999.5 && rank + 1 < suffixes.length; rank++) value /= step;
  const whole = rank === 0 && Number.isInteger(value);
  return `${value.toFixed(whole || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2)} ${suffixes[rank]}`;
}

/**
 * @param {Unit} unit
 * @param {number} stored
 */
export function formatValue({ kind, scale, word }, stored) {
  const value = stored * scale;
  if (kind === 'time') return value ? formatScaled(value, 1000, ['ns', 'µs', 'ms', 's']) : '0 s';
  if (kind === 'bytes') return formatScaled(value, 1024, ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB']);
  if (kind === 'share') return `${value.toFixed(2)}%`;
  return word ? `${formatCount(value)} ${word}` : formatCount(value);
}

/** @type {Unit} */
export const NANOSECONDS = { kind: 'time', scale: 1, word: '' };

/** @param {number} nanoseconds */
export const formatTime = (nanoseconds) => formatValue(NANOSECONDS, nanoseconds);

/**
 * A share that is neither none nor all never reads as either.
 * @param {number} part
 * @param {number} whole
 */
export function formatPercent(part, whole, decimals = 1) {
  const percent = whole ? (100 * part) / whole : 0;
  const step = 10 ** -decimals;
  if (percent > 0 && percent < step / 2) return `<${step.toFixed(decimals)}%`;
  if (decimals === 1 && percent >= 99.95 && percent < 100) return '>99.9%';
  return `${percent.toFixed(decimals)}%`;
}

/**
 * @param {Scale} scale
 * @param {number} value
 */
function costAndShare({ unit, whole }, value) {
  const cost = formatValue(unit, value);
  return unit.kind === 'share' ? cost : `${cost}, ${formatPercent(value, whole, 2)}`;
}

/**
 * @param {Changes} changes
 * @param {Scale} scale
 * @param {number} frame
 */
function absoluteChange(
  { before, after, margin, verdict, onBothSides },
  { unit, verdicts = [] },
  frame,
) {
  const here = verdict[frame] >= NEW && onBothSides?.[frame] ? ' here' : '';
  const delta = after[frame] - before[frame];
  const interval = margin[frame] > 0 ? ` ±${formatValue(unit, margin[frame])}` : '';
  const size = formatValue(unit, Math.abs(delta));
  return `${delta < 0 ? '-' : '+'}${size}${interval}, ${verdicts[verdict[frame]]}${here}`;
}

/**
 * For a tooltip, after the name.
 * @param {Frames} frames
 * @param {Scale} scale
 * @param {number} frame
 */
export function frameSummary({ changes, self, width }, scale, frame) {
  if (changes) {
    const before = formatValue(scale.unit, changes.before[frame]);
    const after = formatValue(scale.unit, changes.after[frame]);
    const [first, second] = scale.sides ?? ['before', 'after'];
    return `${first} ${before}, ${second} ${after}; ${absoluteChange(changes, scale, frame)}`;
  }
  const total = costAndShare(scale, width[frame]);
  return self[frame] && !scale.reversed
    ? `${total}; self ${costAndShare(scale, self[frame])}`
    : total;
}

/**
 * Whether a frame's function is on only one side of a difference.
 * @param {Frames} frames
 * @param {number} frame
 */
export const cameOrWent = ({ changes }, frame) =>
  Boolean(changes?.onBothSides && changes.verdict[frame] >= NEW && !changes.onBothSides[frame]);

/**
 * For the right end of a wide frame: its share, or its change.
 * @param {Frames} frames
 * @param {Scale} scale
 * @param {number} frame
 */
export function frameBadge({ changes, width }, scale, frame) {
  if (!changes) return formatPercent(width[frame], scale.whole);
  const [before, after] = [changes.before[frame], changes.after[frame]];
  if (changes.verdict[frame] === SAME) return '';
  if (before === 0 || after === 0) {
    if (changes.onBothSides?.[frame]) return after === 0 ? '-100%' : 'new here';
    return scale.verdicts?.[before === 0 ? NEW : GONE] ?? '';
  }
  return `${after < before ? '' : '+'}${((100 * (after - before)) / before).toFixed(1)}%`;
}

/**
 * The rows of the tooltip.
 * @param {Frames} frames
 * @param {Scale} scale
 * @param {number} frame
 * @param {number} zoom
 */
export function frameFacts({ changes, end, self, states = [], width }, scale, frame, zoom) {
  if (changes) {
    /** @type {(totals: Float64Array, selves: Float64Array) => string} */
    const side = (totals, selves) =>
      `${formatValue(scale.unit, totals[frame])} (self ${formatValue(scale.unit, selves[frame])})`;
    return [
      [scale.sides?.[0] ?? 'Before', side(changes.before, changes.selfBefore)],
      [scale.sides?.[1] ?? 'After', side(changes.after, changes.selfAfter)],
      ['Change', absoluteChange(changes, scale, frame)],
    ];
  }
  const inView = zoom > 0 && zoom < frame && frame < end[zoom];
  const ofView = inView ? ` (${formatPercent(width[frame], width[zoom])} of this view)` : '';
  const total = ['Total', costAndShare(scale, width[frame]) + ofView];
  const own = scale.reversed ? [] : [['Self', costAndShare(scale, self[frame])]];
  const shares = states
    .filter((state) => state.width[frame] > 0)
    .sort((a, b) => b.width[frame] - a.width[frame])
    .map((state) => `${state.label} ${formatPercent(state.width[frame], width[frame])}`);
  return [total, ...own, ...(shares.length > 0 ? [['State', shares.join(', ')]] : [])];
}
