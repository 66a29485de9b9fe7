// A table of any length. It draws only the rows in view, and is one stop for the Tab key.

import { button, html } from '../../flame/assets/dom.js';
import { onKeys } from './keys.js';

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} heading
 * @property {(row: Row) => string} text
 * @property {number} [width] In pixels. Columns without one share what is left.
 * @property {(row: Row) => string} [brief] Shown in place of the text, unless it is empty.
 * @property {(row: Row) => number} [key] Makes it a column of numbers.
 * @property {(row: Row) => number} [bar] From -1 to 1.
 * @property {boolean} [optional] Left out where the table is narrow.
 * @property {(row: Row, cell: HTMLElement) => void} [adorn]
 */

/**
 * @template Row
 * @typedef {object} TableActions
 * @property {(row: Row, gesture?: string) => void} onSelect
 * @property {boolean} [follows] Arrow keys select too, and not only Enter.
 * @property {(sort: string) => void} [onSort] Gives a value for State.sort.
 */

// As in views.css.
const ROW_PIXELS = 22;
const SPARE_ROWS = 4;
let tablesMade = 0;
// To read it at each drawing would make the browser lay out the page once more.
let windowHeight = innerHeight;
addEventListener('resize', () => (windowHeight = innerHeight));

/**
 * Sorts in place. Rows keep their order if no column has that heading.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} sort As State.sort.
 */
export function sortRows(rows, columns, sort) {
  const column = columns.find(({ heading }) => heading === sort.replace(/^-/, ''));
  if (!column) return rows;
  const sign = sort.startsWith('-') ? -1 : 1;
  const { key, text } = column;
  if (key) return rows.sort((a, b) => sign * (key(a) - key(b)));
  return rows.sort((a, b) => sign * (Number(text(a) > text(b)) - Number(text(a) < text(b))));
}

/** @template Row */
export class Table {
  /**
   * @param {string} label
   * @param {TableActions<Row>} actions
   */
  constructor(label, actions) {
    this.actions = actions;
    /** @type {Column<Row>[]} */
    this.columns = [];
    /** @type {Row[]} */
    this.rows = [];
    /** @type {(row: Row) => string} */
    this.classOf = () => '';
    this.sort = '';
    this.cursor = -1;
    this.first = 0;
    this.cursorId = `cursor-${++tablesMade}`;
    this.head = html('tr');
    this.body = html('tbody');
    this.table = html('table', { role: 'none' }, html('thead', {}, this.head), this.body);
    this.sheet = html('div', {}, this.table);
    const attributes = { class: 'table', tabindex: 0, role: 'grid', 'aria-label': label };
    this.element = html('div', attributes, this.sheet);
    this.element.addEventListener('scroll', () => this.firstInView() !== this.first && this.draw());
    addEventListener('resize', () => this.draw());
    this.body.addEventListener('click', (event) => {
      const line = /** @type {Element} */ (event.target).closest('tr');
      if (!line) return;
      this.cursor = Number(line.dataset.row);
      actions.onSelect(this.rows[this.cursor]);
    });
    const page = () => Math.max(1, Math.floor(this.element.clientHeight / ROW_PIXELS) - 2);
    onKeys(this.element, {
      ArrowDown: () => this.moveTo(this.cursor + 1),
      ArrowUp: () => this.moveTo(this.cursor - 1),
      PageDown: () => this.moveTo(this.cursor + page()),
      PageUp: () => this.moveTo(this.cursor - page()),
      Home: () => this.moveTo(0),
      End: () => this.moveTo(this.rows.length - 1),
      Enter: () => this.rows.length > 0 && actions.onSelect(this.rows[Math.max(0, this.cursor)]),
    });
  }

  /**
   * @param {Column<Row>[]} columns
   * @param {Row[]} rows
   * @param {string} [sort] How they are sorted. A new order starts at the top.
   */
  show(columns, rows, sort = '') {
    const headings = (/** @type {Column<Row>[]} */ all) => all.map((c) => c.heading).join();
    if (headings(columns) !== headings(this.columns)) {
      this.head.replaceChildren(...columns.map((column) => this.drawHeading(column)));
    }
    columns.forEach(({ heading }, i) => {
      const order = sort === heading ? 'ascending' : sort === `-${heading}` ? 'descending' : 'none';
      this.head.children[i].setAttribute('aria-sort', order);
    });
    if (sort !== this.sort) this.element.scrollTop = 0;
    Object.assign(this, { columns, rows, sort, cursor: Math.min(this.cursor, rows.length - 1) });
    this.sheet.style.height = `${(rows.length + 1) * ROW_PIXELS}px`;
    this.element.setAttribute('aria-rowcount', String(rows.length + 1));
    this.draw();
  }

  /** @param {Column<Row>} column */
  drawHeading(column) {
    const { heading, key, width } = column;
    const { onSort } = this.actions;
    const [first, second] = key ? [`-${heading}`, heading] : [heading, `-${heading}`];
    const sorts = () => onSort?.(this.sort === first ? second : first);
    const content = onSort ? button(heading, `Sort by ${heading}`, sorts) : heading;
    const cell = html('th', { role: 'columnheader', class: this.classOfColumn(column) }, content);
    if (width) cell.style.width = `${width}px`;
    return cell;
  }

  /** @param {Column<Row>} column */
  classOfColumn({ key, width, optional }) {
    return (key ? 'number' : width ? 'text' : 'name') + (optional ? ' optional' : '');
  }

  /**
   * Puts the cursor on a row, and scrolls there.
   * @param {number} index -1 for none.
   * @param {number} [margin] The rows to show on either side.
   */
  reveal(index, margin = 0) {
    this.cursor = index;
    if (index >= 0) {
      const { clientHeight, scrollTop } = this.element;
      const least = (index + 2 + margin) * ROW_PIXELS - clientHeight;
      this.element.scrollTop = Math.min(Math.max(scrollTop, least), (index - margin) * ROW_PIXELS);
    }
    this.draw();
  }

  /** @param {number} index */
  moveTo(index) {
    if (this.rows.length === 0) return;
    this.reveal(Math.max(0, Math.min(index, this.rows.length - 1)));
    if (this.actions.follows) this.actions.onSelect(this.rows[this.cursor], 'arrows');
  }

  firstInView() {
    // A short table is drawn whole, which spares the browser a layout.
    if (this.rows.length * ROW_PIXELS <= windowHeight) return 0;
    return Math.max(0, Math.floor(this.element.scrollTop / ROW_PIXELS) - SPARE_ROWS);
  }

  draw() {
    this.first = this.firstInView();
    const count = Math.ceil(windowHeight / ROW_PIXELS) + SPARE_ROWS;
    const shown = this.rows.slice(this.first, this.first + count);
    this.sheet.style.paddingTop = `${this.first * ROW_PIXELS}px`;
    this.body.replaceChildren(...shown.map((row, i) => this.drawRow(row, this.first + i)));
    this.element.setAttribute('aria-activedescendant', this.cursor < 0 ? '' : this.cursorId);
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  drawRow(row, index) {
    const line = html('tr', { role: 'row', 'aria-rowindex': index + 2, 'data-row': index });
    line.className = this.classOf(row);
    if (index === this.cursor) {
      line.id = this.cursorId;
      line.classList.add('cursor');
    }
    for (const column of this.columns) {
      const { text, brief, key, bar, adorn } = column;
      const attributes = { role: 'gridcell', class: this.classOfColumn(column) };
      const cell = html('td', attributes, brief?.(row) || text(row));
      if (!key) cell.title = text(row);
      const length = bar?.(row);
      if (length) {
        cell.style.setProperty('--bar', `${Math.min(1, Math.abs(length)) * 100}%`);
        cell.classList.add(length < 0 ? 'less' : 'more');
      }
      adorn?.(row, cell);
      line.append(cell);
    }
    return line;
  }
}
