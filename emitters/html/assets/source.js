// The costs of a function's source lines.

import { unpack } from '../../flame/assets/data.js';
import { formatPercent } from '../../flame/assets/describe.js';
import { html } from '../../flame/assets/dom.js';
import { costColumns } from './function_table.js';
import { Table } from './table.js';

/** @typedef {import('./slice.js').Slice} Slice */

/**
 * A line of source or, with no number, a heading.
 * @typedef {{number: number, text: string, file: string, self: number, total: number}} Line
 */

/**
 * Charges each stack to one line: that of the function's innermost call. So the lines add up to the
 * function, even where it recurses. The first cost is that of no known line.
 * @param {Slice} slice
 * @param {Record<'parent' | 'of' | 'line', string>} places
 * @param {number} of
 */
function sumLines(slice, places, of) {
  const { cells, ends, frames, profile } = slice;
  const [parent, owner, line] = profile.memo.get('places', [places], () =>
    [places.parent, places.of, places.line].map(unpack),
  );
  const innermost = new Int32Array(parent.length).fill(-1);
  for (let node = 1; node < parent.length; node++) {
    innermost[node] = owner[node] === of ? line[node] : innermost[parent[node]];
  }
  /** @type {Map<number, {self: number, total: number}>} */
  const sums = new Map();
  cells.scan(slice.filter, (cell, value) => {
    const number = innermost[cells.place?.[cell] ?? 0];
    if (number < 0) return;
    const sum = sums.get(number) ?? { self: 0, total: 0 };
    sums.set(number, sum);
    sum.total += value;
    const leaf = ends ? ends[cells.frame[cell]] : cells.frame[cell];
    if (profile.functionOfName[frames.name[leaf]] === of) sum.self += value;
  });
  return sums;
}

/**
 * A call graph records the cost of each call, and recursive ones contain one another. This shrinks
 * the calls until the lines add up to no more than the function.
 * @param {Line[]} lines
 * @param {number} self The function's.
 * @param {number} total
 */
function fitCalls(lines, self, total) {
  const calls = lines.reduce((sum, line) => sum + line.total - line.self, 0);
  if (calls <= total - self || calls === 0) return false;
  const factor = Math.max(0, total - self) / calls;
  for (const line of lines) line.total = line.self + (line.total - line.self) * factor;
  return true;
}

/**
 * The lines of a function, and what is to be said of their costs.
 * @param {Slice} slice
 * @param {number} of
 */
export function linesOf(slice, of) {
  return slice.memo.get('lines', [of], () => {
    const { listings = [], places } = slice.choice.sources ?? {};
    /** @type {Line[]} */
    const lines = [];
    if (!slice.costs.total[of] || !listings.some((listing) => listing.of === of))
      return { lines, note: '' };
    const sums = places && sumLines(slice, places, of);
    /** @type {(text: string) => Line} */
    const remark = (text) => ({ number: 0, text, file: '', self: 0, total: 0 });
    let index = 0;
    for (const listing of listings) {
      if (listing.of === of) lines.push(remark(listing.heading));
      const file = listing.heading.replace(/: the source.*/, '').replace(/.*\//, '');
      listing.lines.forEach(([number, text, self, total], i) => {
        index++;
        if (listing.of !== of) return;
        if (i > 0 && number > listing.lines[i - 1][0] + 1) lines.push(remark('⋯'));
        lines.push({
          number,
          text,
          file,
          ...(sums ? (sums.get(index) ?? { self: 0, total: 0 }) : { self, total }),
        });
      });
    }
    if (sums?.has(0)) lines.push({ ...remark('at no known line'), ...sums.get(0) });
    if (sums) return { lines, note: '' };
    if (!slice.isWhole) {
      return {
        lines: [],
        note: 'This profile records its lines only as a whole. Clear the filters to see them.',
      };
    }
    const fitted = fitCalls(lines, slice.costs.self[of], slice.costs.total[of]);
    return { lines, note: fitted ? 'The costs of recursive calls are estimates.' : '' };
  });
}

/**
 * @param {import('./slice.js').Profile} profile
 * @returns {import('./report_data.js').ReportView}
 */
export function sourceView(profile) {
  /** @type {Table<Line>} */
  const table = new Table('Source', { onSelect: () => table.draw() });
  table.element.classList.add('source');
  table.classOf = ({ number }) => (number ? '' : 'remark');
  const summary = html('div', { class: 'bar note' });
  return {
    element: html('div', { class: 'stack' }, summary, table.element),
    show({ state, slice }) {
      const of = state.f || slice.costliest;
      const { lines, note } = linesOf(slice, of);
      const name = profile.briefOf(of);
      const share = formatPercent(slice.costs.total[of], slice.scale.whole, 2);
      table.element.hidden = lines.length === 0;
      summary.textContent = !slice.choice.sources
        ? 'This report holds no source code. Write it with --source to see what each line costs.'
        : lines.length > 0
          ? `The lines of ${name}, which has ${share} in all. ${note}`
          : note ||
            `The report has no lines of ${name}. It holds those of the costliest functions that have debug information.`;
      const most = lines.reduce((cost, { total }) => Math.max(cost, total), 0);
      /** @type {import('./table.js').Column<Line>[]} */
      const columns = [
        costColumns(slice, 'Self', (/** @type {Line} */ line) => line.self)[1],
        ...costColumns(slice, 'Total', (/** @type {Line} */ line) => line.total),
        {
          heading: 'Line',
          width: 56,
          key: ({ number }) => number,
          text: ({ number }) => (number ? String(number) : ''),
        },
        {
          heading: 'Source',
          text: ({ text }) => text,
          adorn: ({ total }, cell) =>
            cell.style.setProperty('--heat', String(total && 0.06 + (0.54 * total) / most)),
        },
      ];
      const isNew = lines !== table.rows;
      table.show(columns, lines);
      if (isNew || table.element.scrollTop === 0)
        table.reveal(
          lines.findIndex(({ total }) => total === most),
          5,
        );
    },
  };
}
