// Compares two ranges of time. They may differ in length, so what is compared is shares.

/** @typedef {import('../../flame/assets/data.js').Frames} Frames */
/** @typedef {import('../../flame/assets/data.js').Shape} Shape */

// In the order of Verdict.
const SHARE_VERDICTS = [
  'no clear change',
  'larger share',
  'smaller share',
  'only in B',
  'only in A',
];
// A flame graph makes hundreds of comparisons at once, so the usual two would cry wolf.
const STANDARD_ERRORS = 3;

/**
 * Values are percentages.
 * @type {import('../../flame/assets/data.js').Scale}
 */
export const SHARE_SCALE = {
  unit: { kind: 'share', scale: 1, word: '' },
  whole: 100,
  span: 100,
  reversed: false,
  partial: false,
  verdicts: SHARE_VERDICTS,
  sides: ['A', 'B'],
};

/**
 * @param {import('../../flame/assets/data.js').Style} style
 * @param {import('./report_data.js').Colors} colors
 */
export const comparisonStyle = (style, colors) => ({
  ...style,
  swatches: colors.changes,
  legend: [1, 2, 3, 4, 0].map((i) => ({ label: SHARE_VERDICTS[i], swatch: 3 * i + 2 })),
});

export class ShareJudge {
  /**
   * @param {number} samplesA 0 where costs are exact.
   * @param {number} samplesB
   */
  constructor(samplesA, samplesB) {
    this.samplesA = samplesA;
    this.samplesB = samplesB;
  }

  /**
   * How far two percentages can differ by the chance of sampling.
   * @param {number} a
   * @param {number} b
   */
  margin(a, b) {
    const { samplesA, samplesB } = this;
    if (samplesA === 0 || samplesB === 0) return 0;
    const pooled = (a * samplesA + b * samplesB) / (samplesA + samplesB);
    const variance = Math.max(0, pooled * (100 - pooled)) * (1 / samplesA + 1 / samplesB);
    return STANDARD_ERRORS * Math.sqrt(variance);
  }

  /**
   * An index into SHARE_VERDICTS.
   * @param {number} a
   * @param {number} b
   */
  verdict(a, b) {
    if (Math.abs(b - a) <= Math.max(this.margin(a, b), 0.01 * Math.max(a, b))) return 0;
    return a === 0 ? 3 : b === 0 ? 4 : b > a ? 1 : 2;
  }

  /**
   * @param {Shape} shape
   * @param {Float64Array[]} totals The widths, the shares in A and those in B.
   * @param {Float64Array[]} selves Likewise.
   * @returns {Frames}
   */
  frames(shape, [width, before, after], [self, selfBefore, selfAfter]) {
    const margin = new Float32Array(width.length);
    const verdict = new Uint8Array(width.length);
    const swatch = new Uint8Array(width.length);
    for (
      let frame = 0;
      frame < width.length;
      frame = width[frame] > 0 ? frame + 1 : shape.end[frame]
    ) {
      const a = before[frame];
      const b = after[frame];
      margin[frame] = this.margin(a, b);
      verdict[frame] = this.verdict(a, b);
      const ratio = a > b ? a / b : b / a;
      swatch[frame] = 3 * verdict[frame] + Number(ratio > 1.1) + Number(ratio > 1.5);
    }
    const changes = { before, after, selfBefore, selfAfter, margin, verdict, swatch };
    return { ...shape, width, self, changes };
  }
}
