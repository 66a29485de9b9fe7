// What was profiled, what the reader should beware of, and what fgkit found.

import { formatCount, formatTime } from '../../flame/assets/describe.js';
import { html } from '../../flame/assets/dom.js';

/** @typedef {import('./report_data.js').Finding} Finding */
/** @typedef {import('./report_data.js').Note} Note */

/** @type {Record<string, string>} */
const SEVERITY_WORDS = { 'data-loss': 'Lost', estimate: 'Estimated', info: 'Note' };

/**
 * @param {number} count
 * @param {string} noun
 */
export const plural = (count, noun) =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : noun.endsWith('s') ? 'es' : 's'}`;

/**
 * Phrases on when, where and for how long.
 * @param {import('./report_data.js').ReportData} data
 */
export function factsOf({ about, clock, threads }) {
  const date = new Date(about.started / 1e6).toISOString().replace(/T(.*)\..*/, ' $1 UTC');
  const length = about.elapsed || clock?.length;
  const processes = new Set(threads.pid).size;
  return [
    about.subtitle,
    about.command !== about.title && about.command,
    about.started > 0 && date,
    about.host && `on ${about.host}${about.cpus ? ` (${plural(about.cpus, 'CPU')})` : ''}`,
    length && `${about.elapsed ? 'ran for' : 'recorded for'} ${formatTime(length)}`,
    about.ending,
    threads.name.length > 1 &&
      plural(threads.name.length, 'thread') +
        (processes > 1 ? ` in ${plural(processes, 'process')}` : ''),
  ].filter((fact) => typeof fact === 'string' && fact !== '');
}

/**
 * The first note, which opens to show all.
 * @param {Note[]} notes
 */
export function drawNotes(notes) {
  const [first, ...others] = notes.map(({ severity, text }) => [
    html('b', { class: `tag ${severity}` }, SEVERITY_WORDS[severity]),
    html('span', {}, text),
  ]);
  if (!first) return '';
  const more = html('span', { class: 'more' }, others.length ? `${others.length} more` : '');
  const rest = others.map((parts) => html('p', {}, ...parts));
  return html('details', { id: 'notes' }, html('summary', {}, ...first, more), ...rest);
}

export class Findings {
  /**
   * @param {Finding[]} findings
   * @param {(index: number) => void} onChoose
   */
  constructor(findings, onChoose) {
    this.onChoose = onChoose;
    const rows = findings.map((finding, i) => this.draw(finding, i));
    this.element = html('section', { id: 'findings', 'aria-label': 'Findings' }, ...rows);
  }

  /** @param {number} open */
  show(open) {
    [...this.element.children].forEach((row, i) => {
      const opens = i === open && row.getAttribute('aria-expanded') !== 'true';
      row.setAttribute('aria-expanded', String(i === open));
      if (opens) row.scrollIntoView({ block: 'nearest' });
    });
  }

  /**
   * @param {Finding} finding
   * @param {number} index
   */
  draw({ summary, advice }, index) {
    const row = html(
      'button',
      { type: 'button', title: 'Show the advice, and focus the views on this' },
      html('b', { class: 'tag' }, 'Finding'),
      html('span', { class: 'summary' }, summary, ' ', html('span', { class: 'advice' }, advice)),
    );
    row.addEventListener('click', () => this.onChoose(index));
    return row;
  }
}
