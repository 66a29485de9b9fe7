// The report on one profile. It puts the page together, and shows each state in it.

import { matchedValue } from '../../flame/assets/data.js';
import { formatPercent, formatTime } from '../../flame/assets/describe.js';
import { button, html } from '../../flame/assets/dom.js';
import { chartView } from './chart.js';
import { Details } from './details.js';
import { FilterBar } from './filter_bar.js';
import { callsView, invertedView, uprightView } from './flame_views.js';
import { functionsView } from './function_table.js';
import { graphView } from './graph_view.js';
import { drawNotes, factsOf, Findings, plural } from './heading.js';
import { bindKeys, VIEW_KEYS } from './keys.js';
import { Profile } from './slice.js';
import { sourceView } from './source.js';
import { NO_FILTERS, Store } from './state.js';
import { Timeline, TIMELINE_KEYS } from './timeline.js';
import { focusWithin, picker, SearchBox, Tabs } from './toolbar.js';
import { treeView } from './tree_view.js';

/** @typedef {import('./report_data.js').ReportData} ReportData */
/** @typedef {import('./report_data.js').ReportView} ReportView */
/** @typedef {import('./slice.js').Slice} Slice */
/** @typedef {import('./state.js').State} State */

/** @type {Record<string, [string, (profile: Profile, store: Store) => ReportView]>} */
const VIEWS = {
  flame: ['Flame graph', uprightView],
  inverted: ['Inverted', invertedView],
  chart: ['Flame chart', chartView],
  tree: ['Call tree', treeView],
  functions: ['Functions', functionsView],
  calls: ['Callers and callees', callsView],
  graph: ['Call graph', graphView],
  source: ['Source', sourceView],
};

/** The metrics that count what exists at a moment, and not what happens over time. */
const MOMENTS = new Map([
  ['heap-peak', 'when the heap was largest'],
  ['heap-unfreed', 'when its process or the recording ended'],
]);

class Report {
  /** @param {ReportData} data */
  constructor(data) {
    this.data = data;
    const profile = (this.profile = new Profile(data));
    /** @type {Store} */
    const store = (this.store = new Store(this.repair.bind(this), this.show.bind(this)));
    const labels = Object.entries(VIEWS).map(([view, [label]]) => [view, label]);
    this.tabs = new Tabs(Object.fromEntries(labels), (view) => store.set({ view }));
    this.search = new SearchBox(store, this.tabs.pane);
    this.timeline = new Timeline(profile, store);
    this.filters = new FilterBar(profile, store);
    this.details = new Details(profile, store);
    this.findings = new Findings(data.findings, (index) => this.chooseFinding(index));
    this.metrics = picker('Metric', (metric) => store.set({ metric }));
    this.metrics.append(...data.choices.map(({ label }, i) => new Option(label, String(i))));
    this.metrics.hidden = data.choices.length === 1;
    this.facts = html('p', { id: 'facts' });
    this.notes = html('div');
    this.empty = html('div', { class: 'empty' });
    this.panelButton = button('Details', 'Show or hide the side panel (d)', () =>
      this.togglePanel(),
    );

    const title = html('h1', { title: data.about.title }, data.about.title);
    const top = html('div', { class: 'bar' }, title, this.metrics, bindKeys(this.bindings()));
    const page = html(
      'div',
      { id: 'page' },
      html('header', {}, top, this.facts, this.notes, this.findings.element),
      this.timeline.element,
      html('div', { id: 'tools' }, this.filters.element, this.search.element),
      html('nav', { class: 'bar' }, this.tabs.element, this.panelButton),
      html('main', {}, this.tabs.pane, this.details.element),
      this.filters.footer,
    );
    document.body.prepend(page);
  }

  /** @returns {Record<string, import('./keys.js').Binding[]>} */
  bindings() {
    const { details, filters, store, timeline } = this;
    return {
      Anywhere: [
        this.tabs.binding,
        this.search.binding,
        ['t', 'Go to the timeline', () => this.enterTimeline()],
        ['T', 'Show or hide the timeline', () => timeline.fold()],
        ['d', 'Show or hide the side panel', () => this.togglePanel()],
        ['y', 'Copy the command line', () => filters.copy()],
        ['Esc', 'Undo the zoom, search, selection, then range', () => this.stepOut()],
      ],
      Filters: [
        ['f', 'Focus on the selected function', () => details.focus()],
        ['x', 'Ignore its samples', () => details.ignore()],
        ['h', 'Hide it', () => details.hide()],
        ['m', 'My code', () => filters.toggle('mine')],
        ['r', 'Fold recursion', () => filters.toggle('fold')],
        ['c', 'Compare the range with another', () => timeline.compare()],
        ['z', 'Zoom the timeline to the range', () => timeline.zoom()],
        ['u', 'Remove all filters', () => store.set(NO_FILTERS)],
      ],
      'In a view': [...VIEW_KEYS, ['+ - [ ]', 'In the flame chart, zoom and pan']],
      'In the timeline': TIMELINE_KEYS,
    };
  }

  togglePanel() {
    this.store.set({ noDetails: +!this.store.state.noDetails }, 'panes');
  }

  enterTimeline() {
    if (this.store.state.noTimeline) this.timeline.fold();
    this.timeline.list.focus();
  }

  stepOut() {
    const { band, base, f, path, range, s, view, z } = this.store.state;
    if (z && view === 'flame') this.store.set({ z: 0 });
    else if (path.length && view === 'inverted') this.store.set({ path: [] });
    else if (band.length && view === 'chart') this.store.set({ band: [] });
    else if (s) this.store.set({ s: '' });
    else if (f) this.store.set({ f: 0, row: 0 });
    else if (range.length || base.length) this.store.set({ range: [], base: [] });
  }

  /** @param {number} index */
  chooseFinding(index) {
    const { metric, focus } = this.data.findings[index];
    if (this.store.state.finding === index + 1) this.store.set({ finding: 0, focus: 0 });
    else
      this.store.set({
        ...NO_FILTERS,
        finding: index + 1,
        metric,
        focus,
        f: focus,
        z: 0,
        path: [],
      });
  }

  /**
   * A URL may hold anything, or come from another report.
   * @param {State} state
   * @returns {State}
   */
  repair(state) {
    const { choices, clock, firstView, threads } = this.data;
    const { count, tracks } = this.profile;
    /** @type {(value: number, limit: number) => number} */
    const below = (value, limit) => (value < limit ? value : 0);
    /** @param {number[]} ends */
    const within = (ends) =>
      ends.length === 2 && ends[0] < ends[1] && ends[0] < (clock?.length ?? 0) ? ends : [];
    const picked = [...new Set(state.threads)].filter((track) => track < tracks.length);
    return {
      ...state,
      metric: below(state.metric, choices.length),
      view: Object.hasOwn(VIEWS, state.view) ? state.view : firstView,
      threads: picked.length < tracks.length ? picked : [],
      label: below(state.label, (threads.labels?.length ?? 0) + 1),
      range: within(state.range),
      base: within(state.base),
      window: within(state.window),
      f: below(state.f, count),
      focus: below(state.focus, count),
      ignore: state.ignore.filter((of) => below(of, count)),
      hide: state.hide.filter((of) => below(of, count)),
    };
  }

  /** @param {State} state */
  show(state) {
    const { profile, store } = this;
    const slice = profile.slice(state);
    const matches = profile.search(state);
    profile.memo.get('heading', [slice.choice], () => this.showHeading(slice));
    this.metrics.value = String(state.metric);
    this.findings.show(state.finding - 1);
    this.panelButton.setAttribute('aria-pressed', String(!state.noDetails));
    this.search.show(state, matches ? this.describeMatches(slice, matches) : '');
    this.filters.show(slice);
    this.timeline.show(slice);
    this.details.show(slice);

    const hadFocus = this.tabs.pane.contains(document.activeElement);
    const view = profile.memo.get(`view ${state.view}`, [], () =>
      VIEWS[state.view][1](profile, store),
    );
    const emptiness = this.whyEmpty(slice, state);
    this.empty.textContent = emptiness;
    this.tabs.show(state.view, emptiness ? this.empty : view.element);
    if (!emptiness) view.show({ state, slice, matches });
    if (hadFocus && !this.tabs.pane.contains(document.activeElement)) focusWithin(this.tabs.pane);
  }

  /**
   * Empty if there is something to show.
   * @param {Slice} slice
   * @param {State} state
   */
  whyEmpty({ cells, choice, filter, picture, selects }, { f, view }) {
    const moment = cells.order === 'time' && cells.total > 0 && MOMENTS.get(choice.label);
    const missesMoment = filter.range.length > 0 && !(picture.frames.width[0] > 0);
    if (moment && (missesMoment || view === 'chart')) {
      const [first, last] = cells.span.map(formatTime);
      const when = first === last ? `at ${first}` : `between ${first} and ${last}`;
      const why = view === 'chart' ? 'It has no order in time.' : 'What you picked has none of it.';
      const other = this.data.choices.some(({ label }) => label === 'heap-allocated');
      const advice = other ? 'Choose heap-allocated to see what was allocated when.' : '';
      return `${choice.label} is what was live ${moment}, ${when}. ${why} ${advice}`;
    }
    if (!(picture.frames.width[0] > 0))
      return selects
        ? `What you picked has no ${choice.label}. Remove a filter, or press u.`
        : 'This metric has no cost.';
    const isAbsent =
      view === 'calls' &&
      f &&
      !matchedValue(picture.frames, this.profile.namesOf([f]), picture.frames.width, 0);
    return isAbsent ? `${this.profile.briefOf(f)} is in none of these stacks.` : '';
  }

  /** @param {Slice} slice */
  showHeading({ cells, choice }) {
    this.facts.textContent = [...factsOf(this.data), ...choice.heading.caption].join(' · ');
    const text = `Time is coarsened to steps of ${formatTime(cells.step)}, to keep this file small. Ranges snap to those steps, and their sums are exact.`;
    const coarse = cells.coarse && cells.order === 'time' ? [{ severity: 'info', text }] : [];
    const { notes } = this.data.about;
    const grave = notes.filter(({ severity }) => severity === 'data-loss');
    this.notes.replaceChildren(drawNotes([...grave, ...coarse, ...notes.slice(grave.length)]));
  }

  /**
   * @param {Slice} slice
   * @param {NonNullable<ReturnType<Profile['search']>>} matches
   */
  describeMatches(slice, { functions, names, named }) {
    const { profile } = this;
    /** @type {(part: Slice, wanted: number[], all: boolean[]) => string} */
    const share = ({ costs, frames, scale }, wanted, all) => {
      // One function has a number of its own, which estimated stacks may not add up to.
      const cost =
        wanted.length === 1 ? costs.total[wanted[0]] : matchedValue(frames, all, frames.width, 0);
      return formatPercent(cost, scale.whole);
    };
    const { total } = slice.costs;
    const found = [...functions.keys()].filter((of) => functions[of] && total[of] > 0);
    if (slice.base)
      return `Matched: ${share(slice.base, [], names)} of A, ${share(slice, [], names)} of B`;
    const hasHeading = names.some((match, name) => match && !profile.functionOfName[name]);
    const all = `Matched: ${share(slice, hasHeading ? [] : found, names)}`;
    if (found.length < 2) return all;
    const exact = named.filter((of) => total[of] > 0);
    const alone = exact.length > 0 && exact.length < found.length;
    const rest = alone ? `; this very name ${share(slice, exact, profile.namesOf(exact))}` : '';
    return `${all} in ${plural(found.length, 'function')}${rest}`;
  }
}

/** @param {ReportData} data */
export function main(data) {
  const report = new Report(data);
  report.store.restore();
  if (parent === window) focusWithin(report.tabs.pane);
}
