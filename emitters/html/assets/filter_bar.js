// What is picked and filtered, each with a way to undo it, and the command that does the same.

import { formatPercent, formatValue } from '../../flame/assets/describe.js';
import { button, html } from '../../flame/assets/dom.js';
import { commandLine } from './command.js';
import { plural } from './heading.js';
import { NO_FILTERS, toggled } from './state.js';
import { formatRange } from './time_axis.js';
import { picker } from './toolbar.js';
import { trackLabel } from './tracks.js';

/** @typedef {import('./slice.js').Slice} Slice */
/** @typedef {import('./state.js').State} State */

const MOST_LABELS = 200;

export class FilterBar {
  /**
   * @param {import('./slice.js').Profile} profile
   * @param {import('./state.js').Store} store
   */
  constructor(profile, store) {
    this.profile = profile;
    this.store = store;
    this.mine = button('My code', 'Give library and kernel costs to your own functions (m)', () =>
      this.toggle('mine'),
    );
    this.fold = button('Fold recursion', 'Merge the calls of a function to itself (r)', () =>
      this.toggle('fold'),
    );
    this.labels = picker('Label', (label) => store.set({ label }));
    this.labels.hidden = !profile.data.threads.labels;
    this.chips = html('span', { class: 'chips' });
    this.summary = html('span', { id: 'summary', class: 'note', role: 'status' });
    const parts = [this.mine, this.fold, this.labels, this.chips, this.summary];
    this.element = html('div', { id: 'filters' }, ...parts);

    this.command = html('code', { id: 'command' });
    this.copyButton = button('Copy', 'Copy the command that gives this view (y)', () =>
      this.copy(),
    );
    this.footer = html('footer', {}, this.command, this.copyButton);
    /** @type {Slice | undefined} */
    this.slice = undefined;
  }

  /** @param {'mine' | 'fold'} flag */
  toggle(flag) {
    this.store.set({ [flag]: +!this.store.state[flag] });
  }

  async copy() {
    getSelection()?.selectAllChildren(this.command);
    try {
      await navigator.clipboard.writeText(this.command.textContent ?? '');
      this.copyButton.textContent = 'Copied';
    } catch {
      this.copyButton.textContent = document.execCommand('copy') ? 'Copied' : 'Press Ctrl+C';
    }
  }

  /** @param {Slice} slice */
  show(slice) {
    const { state } = this.store;
    this.command.textContent = this.command.title = commandLine(slice, state);
    this.copyButton.textContent = 'Copy';
    if (slice.cells !== this.slice?.cells) this.fillLabels(slice);
    this.labels.value = String(state.label);
    this.mine.setAttribute('aria-pressed', String(state.mine > 0));
    this.fold.setAttribute('aria-pressed', String(state.fold > 0));
    if (slice === this.slice) return;
    this.slice = slice;
    this.chips.replaceChildren(...this.drawChips(slice, state));
    const { choice, scale } = slice;
    /** @param {Slice} part */
    const size = ({ total }) => formatValue(scale.unit, total);
    this.summary.textContent = [
      slice.base && `A has ${size(slice.base)}, B ${size(slice)}; their shares are compared`,
      !slice.base &&
        slice.selects &&
        `${size(slice)}, ${formatPercent(slice.total, choice.scale.whole)} of all; shares are of this`,
      choice.graph && choice.estimated && !slice.isWhole && 'estimated from a call graph',
    ]
      .filter(Boolean)
      .join(' · ');
  }

  /**
   * @param {Slice} slice
   * @param {State} state
   */
  drawChips({ cells, filter }, { base, focus, hide, ignore, threads }) {
    const { profile, store } = this;
    /** @type {[string, Partial<State>][]} */
    const chips = [];
    if (cells.snap(base).length) chips.push([`A: ${formatRange(cells.snap(base))}`, { base: [] }]);
    if (filter.range.length)
      chips.push([`${base.length ? 'B' : 'Time'}: ${formatRange(filter.range)}`, { range: [] }]);
    if (threads.length === 1)
      chips.push([`Thread: ${trackLabel(profile.data.threads, threads[0])}`, { threads: [] }]);
    if (threads.length > 1) chips.push([plural(threads.length, 'thread'), { threads: [] }]);
    if (focus) chips.push([`Focus: ${profile.briefOf(focus)}`, { focus: 0, finding: 0 }]);
    for (const of of ignore)
      chips.push([`Ignore: ${profile.briefOf(of)}`, { ignore: toggled(ignore, of) }]);
    for (const of of hide)
      chips.push([`Hide: ${profile.briefOf(of)}`, { hide: toggled(hide, of) }]);
    const drawn = chips.map(([text, undo]) =>
      button(text, `Remove ${text}`, () => store.set(undo)),
    );
    for (const chip of drawn) chip.className = 'chip';
    if (chips.length > 1)
      drawn.push(button('Clear', 'Remove all filters (u)', () => store.set(NO_FILTERS)));
    return drawn;
  }

  /**
   * Lists the labels that have a cost, by key and then by cost.
   * @param {Slice} slice
   */
  fillLabels({ cells }) {
    const { labels, labelsOfRow } = this.profile.data.threads;
    if (!labels || !labelsOfRow) return;
    const byRow = new Float64Array(labelsOfRow.length);
    cells.value.forEach((value, cell) => (byRow[cells.row?.[cell] ?? 0] += value));
    const costs = new Float64Array(labels.length);
    labelsOfRow.forEach((own, row) => own.forEach((label) => (costs[label] += byRow[row])));
    const options = [...labels.keys()]
      .filter((label) => costs[label] > 0 || label === this.store.state.label - 1)
      .sort((a, b) => costs[b] - costs[a])
      .slice(0, MOST_LABELS)
      .sort((a, b) => labels[a][0].localeCompare(labels[b][0]))
      .map(
        (label) =>
          new Option(
            `${labels[label].join('=')} · ${formatPercent(costs[label], cells.total)}`,
            String(label + 1),
          ),
      );
    this.labels.replaceChildren(new Option('Any label', '0'), ...options);
    this.labels.hidden = options.length === 0;
  }
}
