// The table of functions, and the columns that other tables share with it.

import { formatPercent, formatValue } from '../../flame/assets/describe.js';
import { html, svg } from '../../flame/assets/dom.js';
import { plural } from './heading.js';
import { sortRows, Table } from './table.js';

/** @typedef {import('./slice.js').Profile} Profile */
/** @typedef {import('./slice.js').Slice} Slice */
/**
 * @template Row
 * @typedef {import('./table.js').Column<Row>} Column
 */

/**
 * A cost and its share.
 * @template Row
 * @param {Slice} slice
 * @param {string} heading
 * @param {(row: Row) => number | undefined} costOf
 * @returns {Column<Row>[]}
 */
export function costColumns({ scale }, heading, costOf) {
  /** @type {(row: Row) => number} */
  const key = (row) => costOf(row) ?? 0;
  /** @type {(format: (cost: number) => string) => (row: Row) => string} */
  const known = (format) => (row) => (key(row) ? format(key(row)) : '');
  const unit = { ...scale.unit, word: '' };
  const width = Math.max(70, 18 + 7 * formatValue(unit, scale.whole).length);
  return [
    { heading, key, width, optional: true, text: known((cost) => formatValue(unit, cost)) },
    {
      heading: `${heading} %`,
      key,
      width: 72,
      text: known((cost) => formatPercent(cost, scale.whole, 2)),
      bar: (row) => key(row) / scale.whole,
    },
  ];
}

/**
 * The shares of a cost in two ranges, and their difference. One that chance can explain is faint.
 * @template Row
 * @param {Slice} slice Has a base.
 * @param {string} heading
 * @param {(part: Slice, row: Row) => number} costOf
 * @returns {Column<Row>[]}
 */
export function changeColumns(slice, heading, costOf) {
  const [a, b] = [slice.base ?? slice, slice].map(
    (part) => (/** @type {Row} */ row) => part.percentOf(costOf(part, row)),
  );
  /** @type {(row: Row) => number} */
  const change = (row) => b(row) - a(row);
  /** @type {(side: string, key: (row: Row) => number) => Column<Row>} */
  const share = (side, key) => ({
    heading: `${heading} ${side}`,
    key,
    width: 72,
    optional: true,
    text: (row) => (key(row) ? formatPercent(key(row), 100, 2) : ''),
  });
  return [
    share('A', a),
    share('B', b),
    {
      heading: `${heading} Δ`,
      key: (row) => Math.abs(change(row)),
      width: 84,
      text: (row) =>
        change(row) ? `${change(row) > 0 ? '+' : ''}${change(row).toFixed(2)} pt` : '',
      bar: (row) => (slice.judge.verdict(a(row), b(row)) ? change(row) / 100 : 0),
      adorn: (row, cell) => cell.classList.toggle('note', !slice.judge.verdict(a(row), b(row))),
    },
  ];
}

/**
 * A function's name, after the colour of its kind of code.
 * @template Row
 * @param {Profile} profile
 * @param {string} heading
 * @param {(row: Row) => number} functionOf
 * @returns {Column<Row>}
 */
export const nameColumn = (profile, heading, functionOf) => ({
  heading,
  text: (row) => profile.labelOf(functionOf(row)),
  brief: (row) => profile.briefOf(functionOf(row)),
  adorn(row, cell) {
    const text = html('span', {}, html('bdi', { dir: 'ltr' }, cell.textContent ?? ''));
    cell.replaceChildren(html('div', { class: 'named' }, kindDot(profile, functionOf(row)), text));
  },
});

/**
 * @param {Profile} profile
 * @param {number} of
 */
export function kindDot({ data, kind }, of) {
  const dot = svg('circle', { cx: 4, cy: 4, r: 4, fill: data.colors.kinds[kind[of]].fill });
  return svg('svg', { class: 'dot themed', width: 8, height: 8 }, dot);
}

/**
 * The functions that have a cost in the slice or its base.
 * @param {Slice} slice
 */
export function functionsIn({ costs: { total }, base }) {
  const before = base?.costs.total;
  const found = [];
  for (let of = 1; of < total.length; of++) if (total[of] > 0 || before?.[of]) found.push(of);
  return found;
}

/**
 * @param {Profile} profile
 * @param {import('./state.js').Store} store
 * @returns {import('./report_data.js').ReportView}
 */
export function functionsView(profile, store) {
  /** @type {Table<number>} */
  const table = new Table('Functions', {
    onSelect: (f, gesture) => store.set({ f }, gesture),
    onSort: (sort) => store.set({ sort }),
    follows: true,
  });
  const count = html('div', { class: 'bar note' });
  let last = { f: 0, sort: '', s: '' };
  return {
    element: html('div', { class: 'stack' }, table.element, count),
    show({ state, slice, matches }) {
      const { costs, base } = slice;
      const columnsOf = (/** @type {string} */ heading, /** @type {'self' | 'total'} */ cost) =>
        base
          ? changeColumns(slice, heading, (part, /** @type {number} */ of) => part.costs[cost][of])
          : costColumns(slice, heading, (/** @type {number} */ of) => costs[cost][of]);
      /** @type {Column<number>[]} */
      const columns = [
        ...columnsOf('Self', 'self'),
        ...columnsOf('Total', 'total'),
        nameColumn(profile, 'Function', (of) => of),
      ];
      if (!base) {
        const text = (/** @type {number} */ of) => profile.placesOf(of)[0].replace(/.*\//, '');
        columns.push({ heading: 'Module', width: 130, optional: true, text });
      }
      const isKnown = columns.some(({ heading }) => heading === state.sort.replace(/^-/, ''));
      const sort = isKnown ? state.sort : base ? '-Self Δ' : '-Self %';
      const all = slice.memo.get('functions', [], () =>
        functionsIn(slice).sort((a, b) => costs.total[b] - costs.total[a]),
      );
      const rows = slice.memo.get('rows', [sort, matches], () =>
        sortRows(
          all.filter((of) => !matches || matches.functions[of]),
          columns,
          sort,
        ),
      );
      table.classOf = (of) => (of === state.f ? 'chosen' : '');
      table.cursor = rows.indexOf(state.f);
      if (state.s !== last.s) table.element.scrollTop = 0;
      table.show(columns, rows, sort);
      const resorted = last.sort !== '' && (sort !== last.sort || state.s !== last.s);
      if (!resorted && (state.f !== last.f || table.element.scrollTop === 0))
        table.reveal(table.cursor);
      last = { f: state.f, sort, s: state.s };
      count.textContent =
        (rows.length < all.length ? `${rows.length} of ` : '') + plural(all.length, 'function');
    },
  };
}
