// Beside every view: the selected function with its callers, callees and costliest lines, or else
// the costliest functions.

import { formatCount, formatPercent, formatValue } from '../../flame/assets/describe.js';
import { button, html } from '../../flame/assets/dom.js';
import { changeColumns, costColumns, functionsIn, nameColumn } from './function_table.js';
import { linesOf } from './source.js';
import { toggled } from './state.js';
import { Table } from './table.js';

/** @typedef {import('./costs.js').Call} Call */
/** @typedef {import('./slice.js').Slice} Slice */
/** @typedef {import('./source.js').Line} Line */

const LEADING_FUNCTIONS = 40;
const LEADING_LINES = 4;

export class Details {
  /**
   * @param {import('./slice.js').Profile} profile
   * @param {import('./state.js').Store} store
   */
  constructor(profile, store) {
    this.profile = profile;
    this.store = store;
    /** @type {Table<number>} */
    this.leaders = new Table('Costliest functions', { onSelect: (f) => store.set({ f }) });
    /** @type {Table<Call>[]} */
    this.calls = ['Callers', 'Callees'].map(
      (label) =>
        new Table(label, { onSelect: (/** @type {Call} */ { other }) => store.set({ f: other }) }),
    );
    /** @type {Table<Line>} */
    this.lines = new Table('Costliest lines', { onSelect: () => store.set({ view: 'source' }) });
    this.name = html('h2');
    this.facts = html('div', { class: 'facts' });
    this.actions = {
      focus: button('Focus', 'Keep only the samples that pass through it (f)', () => this.focus()),
      ignore: button('Ignore', 'Drop the samples that pass through it (x)', () => this.ignore()),
      hide: button('Hide', 'Give its cost to its callers (h)', () => this.hide()),
    };
    const close = button('×', 'Select nothing (Esc)', () => store.set({ f: 0 }));
    close.setAttribute('aria-label', 'Select nothing');
    this.head = html(
      'div',
      { class: 'head' },
      html('div', { class: 'title' }, this.name, close),
      this.facts,
      html('div', { class: 'actions' }, ...Object.values(this.actions)),
    );
    const tables = [this.leaders, this.lines, ...this.calls].map(({ element }) => element);
    this.element = html(
      'aside',
      { id: 'details', 'aria-label': 'Selected function' },
      this.head,
      ...tables,
    );
    /** @type {{slice?: Slice, f?: number}} */
    this.shown = {};
  }

  focus() {
    const { f, focus } = this.store.state;
    this.store.set({ focus: f === focus ? 0 : f, finding: 0 });
  }

  ignore() {
    const { f, ignore } = this.store.state;
    if (f) this.store.set({ ignore: toggled(ignore, f) });
  }

  hide() {
    const { f, hide } = this.store.state;
    if (f) this.store.set({ hide: toggled(hide, f) });
  }

  /** @param {Slice} slice */
  show(slice) {
    const { f, focus, hide, ignore, noDetails } = this.store.state;
    this.element.hidden = noDetails > 0;
    if (this.element.hidden || (slice === this.shown.slice && f === this.shown.f)) return;
    const hadFocus = this.element.contains(document.activeElement);
    this.shown = { slice, f };
    this.head.hidden = !f;
    this.leaders.element.hidden = f > 0;
    for (const { element } of [this.lines, ...this.calls]) element.hidden = !f;
    if (f) {
      this.actions.focus.setAttribute('aria-pressed', String(f === focus));
      this.actions.ignore.setAttribute('aria-pressed', String(ignore.includes(f)));
      this.actions.hide.setAttribute('aria-pressed', String(hide.includes(f)));
      this.showFunction(slice, f);
    } else {
      this.showLeaders(slice);
    }
    if (hadFocus && document.activeElement?.closest('#details [hidden], body:focus')) {
      (f ? this.calls[0] : this.leaders).element.focus();
    }
  }

  /** @param {Slice} slice */
  showLeaders(slice) {
    const { self } = slice.costs;
    const cost = slice.base
      ? changeColumns(slice, 'Self', (part, /** @type {number} */ of) => part.costs.self[of])[2]
      : costColumns(slice, 'Self', (/** @type {number} */ of) => self[of])[1];
    const keys = new Float64Array(self.length);
    const costly = functionsIn(slice).filter((of) => (keys[of] = cost.key?.(of) ?? 0) > 0);
    const least = keys.slice().sort().at(-LEADING_FUNCTIONS) ?? 0;
    const all = costly.filter((of) => keys[of] >= least);
    const heading = slice.base ? 'Largest changes' : 'Costliest functions';
    const columns = [cost, nameColumn(this.profile, heading, (/** @type {number} */ of) => of)];
    this.leaders.show(columns, all.sort((a, b) => keys[b] - keys[a]).slice(0, LEADING_FUNCTIONS));
  }

  /**
   * @param {Slice} slice
   * @param {number} of
   */
  showFunction(slice, of) {
    const { profile } = this;
    /** @type {(part: Slice, side: string) => HTMLElement} */
    const costsIn = ({ costs, scale }, side) => {
      /** @param {number} cost */
      const say = (cost) => [
        html('b', {}, formatPercent(cost, scale.whole)),
        ` ${formatValue(scale.unit, cost)}`,
      ];
      const [self, total] = [say(costs.self[of]), say(costs.total[of])];
      return html(
        'p',
        { class: 'costs' },
        html('span', {}, `${side}Self `, ...self),
        html('span', {}, 'Total ', ...total),
      );
    };
    const where = [
      profile.data.colors.kinds[profile.kind[of]].label,
      ...profile.placesOf(of),
    ].filter(Boolean);
    this.name.textContent = profile.briefOf(of);
    this.name.title = profile.nameOf(of);
    this.facts.replaceChildren(
      html(
        'p',
        { class: 'note', title: where.join('\n') },
        where.map((place) => place.replace(/.*\//, '')).join(' · '),
      ),
      ...(slice.base ? [costsIn(slice.base, 'A: '), costsIn(slice, 'B: ')] : [costsIn(slice, '')]),
    );
    this.showCalls(this.calls[0], 'Callers', slice, slice.costs.callers(of));
    this.showCalls(this.calls[1], 'Callees', slice, slice.costs.callees(of));

    const lines = linesOf(slice, of).lines.filter(({ number, total }) => number && total > 0);
    /** @type {import('./table.js').Column<Line>[]} */
    const columns = [
      costColumns(slice, 'Total', (/** @type {Line} */ line) => line.total)[1],
      {
        heading: 'Costliest lines',
        text: ({ file, number, text }) => `${file}:${number}  ${text.trim()}`,
        brief: ({ number, text }) => text && `${number}: ${text.trim()}`,
      },
    ];
    this.lines.element.hidden = lines.length === 0;
    this.lines.show(columns, lines.sort((a, b) => b.total - a.total).slice(0, LEADING_LINES));
  }

  /**
   * @param {Table<Call>} table
   * @param {string} heading
   * @param {Slice} slice
   * @param {Call[]} calls
   */
  showCalls(table, heading, slice, calls) {
    const columns = costColumns(
      slice,
      slice.base ? 'B' : 'Cost',
      (/** @type {Call} */ call) => call.cost,
    ).slice(1);
    if (calls.some(({ count }) => count !== undefined)) {
      const most = calls.reduce((count, call) => Math.max(count, call.count ?? 0), 0);
      columns.push({
        heading: 'Calls',
        width: Math.max(48, 18 + 7 * formatCount(most).length),
        key: ({ count }) => count ?? 0,
        text: ({ count }) => (count === undefined ? '' : formatCount(count)),
      });
    }
    if (calls.some(({ bridged }) => bridged)) {
      columns.push({ heading: 'Via', width: 60, text: ({ bridged }) => (bridged ? 'pruned' : '') });
    }
    const title = calls.length > 0 ? heading : `No ${heading.toLowerCase()}`;
    columns.push(nameColumn(this.profile, title, (/** @type {Call} */ { other }) => other));
    table.cursor = -1;
    table.element.scrollTop = 0;
    // The tables share the panel's height, and a short one keeps all of its rows.
    table.element.style.setProperty('--rows', String(calls.length + 1));
    table.show(
      columns,
      calls.sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0)),
    );
  }
}
