// The report on a difference: one sentence, then its flame graphs, its table and its call graph.

import { readFrames, unpack } from '../../flame/assets/data.js';
import { html } from '../../flame/assets/dom.js';
import { describeMatches, entriesOf, findNames } from '../../flame/assets/search.js';
import { FlamePane } from './flame_pane.js';
import { drawnGraphs, GraphPane } from './graph_pane.js';
import { bindKeys, VIEW_KEYS } from './keys.js';
import { Store } from './state.js';
import { sortRows, Table } from './table.js';
import { focusWithin, picker, SearchBox, Tabs } from './toolbar.js';

/** @typedef {import('../../flame/assets/data.js').Packed} Packed */
/** @typedef {import('./state.js').State} State */

/**
 * What diff_report.cc writes. Here a function's number is one more than its id.
 * @typedef {object} DiffData
 * @property {string} title
 * @property {string} subtitle
 * @property {string} headline
 * @property {string[]} caption
 * @property {{label: string, flame: import('../../flame/assets/data.js').FlameData, nameIds: Packed}[]} choices
 *   `nameIds` gives the function's number for each of the flame graph's names.
 * @property {{headings: string[], functions: Packed, rows: [string, number?][][]}} table
 *   A cell is its text, or that and a number to sort by.
 */

class DiffReport {
  /** @param {DiffData} data */
  constructor(data) {
    this.data = data;
    /** @type {Store} */
    const store = (this.store = new Store(this.repair.bind(this), this.show.bind(this)));
    this.sides = data.choices.map(({ flame, nameIds }) => ({
      picture: { ...flame, frames: readFrames(flame.frames) },
      functionOfName: unpack(nameIds),
    }));
    this.functionOfRow = unpack(data.table.functions).map((id) => id + 1);
    this.tabs = new Tabs({ flame: 'Flame graph', graph: 'Call graph' }, (view) =>
      store.set({ view }),
    );
    this.search = new SearchBox(store, this.tabs.pane);
    this.picker = picker('Show', (metric) => store.set({ metric, z: 0 }));
    this.picker.append(...data.choices.map(({ label }, i) => new Option(label, String(i))));
    this.flame = new FlamePane('Flame graph', (frame) => {
      const { picture, functionOfName } = this.sides[store.state.metric];
      store.set({
        z: frame,
        f: functionOfName[picture.frames.name[frame]] || store.state.f,
      });
    });
    this.drawing = drawnGraphs()[0];
    this.graph = new GraphPane(store, (node) => Number(node.getAttribute('data-function')) + 1);
    /** @type {Table<number>} */
    this.table = new Table('Functions', {
      onSelect: (row, gesture) => store.set({ f: this.functionOfRow[row], z: 0 }, gesture),
      onSort: (sort) => store.set({ sort }),
      follows: true,
    });
    this.selected = 0;

    const keys = bindKeys({
      Anywhere: [
        this.tabs.binding,
        this.search.binding,
        ['Esc', 'Undo the zoom, search, then selection', () => this.stepOut()],
      ],
      'In a view': VIEW_KEYS,
    });
    const top = html(
      'div',
      { class: 'bar' },
      html('h1', { class: 'sentence' }, data.headline),
      keys,
    );
    const lines = [[data.title, data.subtitle].filter(Boolean).join(' · '), ...data.caption];
    const page = html(
      'div',
      { id: 'page', class: 'diff' },
      html('header', {}, top, ...lines.map((line) => html('p', { class: 'note' }, line))),
      html('nav', { class: 'bar' }, this.tabs.element, this.picker, this.search.element),
      html('main', {}, this.tabs.pane, this.table.element),
    );
    document.body.prepend(page);
  }

  /** @param {State} state */
  repair(state) {
    const view = state.view === 'graph' ? 'graph' : 'flame';
    return { ...state, view, metric: state.metric < this.sides.length ? state.metric : 0 };
  }

  stepOut() {
    const { s, z } = this.store.state;
    this.store.set(z ? { z: 0 } : s ? { s: '' } : { f: 0 });
  }

  /** @param {State} state */
  show(state) {
    const { picture, functionOfName } = this.sides[state.metric];
    const { rows } = this.data.table;
    // A row's label may say more than its frames do, and a frame's less.
    const entries = entriesOf(picture.style.names);
    const rowEntries = rows.map(([[label]]) => ({ spellings: [label], places: [] }));
    const found = state.s
      ? findNames(state.s, !state.case, [...entries, ...rowEntries])
      : undefined;
    /** @type {boolean[] | undefined} */
    const functions = found && [];
    found?.matches.forEach((match, i) => {
      if (functions && match)
        functions[functionOfName[i] ?? this.functionOfRow[i - entries.length]] = true;
    });
    const names = functions && Array.from(functionOfName, (of) => Boolean(functions[of]));
    const zoom = picture.frames.width[state.z] > 0 ? state.z : 0;
    this.search.show(
      state,
      names ? describeMatches(picture, { matches: names, named: found?.named ?? [] }, zoom) : '',
    );
    this.picker.value = String(state.metric);
    this.picker.hidden = state.view !== 'flame';
    this.tabs.show(state.view, (state.view === 'flame' ? this.flame : this.graph).element);
    if (state.view === 'flame') {
      this.flame.show(
        picture,
        zoom,
        names,
        Array.from(functionOfName, (of) => of > 0 && of === state.f),
      );
    } else {
      this.graph.show(
        this.drawing,
        functions,
        'Click a function to select it. Drag to pan, Ctrl-scroll to zoom.',
        this.functionOfRow[0],
      );
    }
    this.showTable(state, functions);
  }

  /**
   * @param {State} state
   * @param {boolean[] | undefined} matches By function.
   */
  showTable({ f, sort }, matches) {
    const { headings, rows } = this.data.table;
    /** @type {import('./table.js').Column<number>[]} */
    const columns = headings.map((heading, i) => ({
      heading,
      text: (row) => rows[row][i][0],
      key: rows[0]?.[i].length > 1 ? (row) => rows[row][i][1] ?? 0 : undefined,
      width: i === 0 ? undefined : /change|Calls/.test(heading) ? 150 : 96,
      optional: /before|after/.test(heading),
    }));
    const shown = [...rows.keys()].filter((row) => !matches || matches[this.functionOfRow[row]]);
    sortRows(shown, columns, sort);
    this.table.classOf = (row) =>
      this.functionOfRow[row] === f ? 'chosen' : rows[row][1][0] === 'same' ? 'note' : '';
    this.table.cursor = shown.findIndex((row) => this.functionOfRow[row] === f);
    this.table.show(columns, shown, sort);
    if (f !== this.selected) this.table.reveal(this.table.cursor);
    this.selected = f;
  }
}

/** @param {DiffData} data */
export function main(data) {
  const report = new DiffReport(data);
  report.store.restore();
  if (parent === window) focusWithin(report.tabs.pane);
}
