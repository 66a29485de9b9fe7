// The call tree: the flame graph's frames as rows that open and close.

import { html } from '../../flame/assets/dom.js';
import { framesOfFunction } from './costs.js';
import { changeColumns, costColumns, kindDot } from './function_table.js';
import { onKeys } from './keys.js';
import { toggled } from './state.js';
import { Table } from './table.js';

/** @typedef {import('../../flame/assets/data.js').Frames} Frames */

// A frame starts open if a callee has this share of the whole.
const OPEN_SHARE = 0.1;
const MOST_MATCHES_SHOWN = 50;
const INDENT_PIXELS = 12;

/**
 * @param {Frames} frames
 * @param {number} frame
 */
function calleesOf({ end, width }, frame) {
  const callees = [];
  for (let child = frame + 1; child < end[frame]; child = end[child]) {
    if (width[child] > 0) callees.push(child);
  }
  return callees.sort((a, b) => width[b] - width[a]);
}

/**
 * The widest frames that a search finds, and that are in no other one.
 * @param {Frames} frames
 * @param {boolean[]} matches By name.
 */
function widestMatches({ end, name, width }, matches) {
  const found = [];
  for (let frame = 1; frame < name.length;) {
    if (width[frame] > 0 && matches[name[frame]]) found.push(frame);
    frame = width[frame] > 0 && !matches[name[frame]] ? frame + 1 : end[frame];
  }
  return found.sort((a, b) => width[b] - width[a]).slice(0, MOST_MATCHES_SHOWN);
}

/**
 * @param {Frames} frames
 * @param {number[]} switched The frames that the reader has opened or closed.
 * @param {number[]} wanted Frames whose callers start open.
 */
function treeRows(frames, switched, wanted) {
  const { parent, width } = frames;
  const leading = new Set();
  for (let frame of wanted) while ((frame = parent[frame]) > 0) leading.add(frame);
  /** @type {Map<number, {open?: boolean, indent: number}>} */
  const rows = new Map();
  const pending = calleesOf(frames, 0)
    .reverse()
    .map((frame) => [frame, 0]);
  for (let next; (next = pending.pop());) {
    const [frame, indent] = next;
    const callees = calleesOf(frames, frame);
    const usually = leading.has(frame) || width[callees[0]] >= width[0] * OPEN_SHARE;
    const open = callees.length > 0 ? usually !== switched.includes(frame) : undefined;
    rows.set(frame, { open, indent });
    if (open) for (const callee of callees.reverse()) pending.push([callee, indent + 1]);
  }
  return rows;
}

/**
 * @param {import('./slice.js').Profile} profile
 * @param {import('./state.js').Store} store
 * @returns {import('./report_data.js').ReportView}
 */
export function treeView(profile, store) {
  const { functionOfName, style } = profile;
  /** @type {Frames | undefined} */
  let frames;
  /** @type {ReturnType<typeof treeRows>} */
  let rows = new Map();
  /** @param {number} frame */
  const functionOf = (frame) => functionOfName[frames?.name[frame] ?? 0];
  /** @type {Table<number>} */
  const table = new Table('Call tree', {
    onSelect: (frame, gesture) =>
      store.set({ row: frame, f: functionOf(frame) || store.state.f }, gesture),
    follows: true,
  });
  /** @param {number} frame */
  const toggle = (frame) =>
    store.set(
      { row: frame, f: functionOf(frame) || store.state.f, rows: toggled(store.state.rows, frame) },
      'rows',
    );
  onKeys(table.element, {
    ArrowRight() {
      const frame = table.rows[table.cursor];
      if (rows.get(frame)?.open === false) toggle(frame);
      else table.moveTo(table.cursor + 1);
    },
    ArrowLeft() {
      const frame = table.rows[table.cursor];
      if (rows.get(frame)?.open) toggle(frame);
      else table.moveTo(table.rows.indexOf(frames?.parent[frame] ?? 0));
    },
  });
  table.element.setAttribute('role', 'treegrid');
  table.element.classList.add('tree');

  /** @type {import('./table.js').Column<number>} */
  const names = {
    heading: 'Function',
    text: (frame) =>
      profile.labelOf(functionOf(frame)) || style.names.text[frames?.name[frame] ?? 0],
    brief: (frame) => profile.briefOf(functionOf(frame)),
    adorn(frame, cell) {
      const { open, indent = 0 } = rows.get(frame) ?? {};
      const twist = html('span', {
        class: open === undefined ? 'spacer' : open ? 'twist open' : 'twist',
      });
      twist.addEventListener('click', (event) => {
        event.stopPropagation();
        if (open !== undefined) toggle(frame);
      });
      if (open !== undefined) cell.setAttribute('aria-expanded', String(open));
      cell.style.setProperty('--indent', `${indent * INDENT_PIXELS}px`);
      cell.prepend(twist, functionOf(frame) ? kindDot(profile, functionOf(frame)) : '');
    },
  };
  /** @type {number[]} The frames that were led to. They stay open while the reader walks on. */
  let led = [];
  let last = -1;
  return {
    element: table.element,
    show({ state, slice, matches }) {
      const shown = slice.picture.frames;
      if (shown.name !== frames?.name) led = [];
      frames = shown;
      const { name, width } = shown;
      let cursor = state.row;
      if (!cursor || !(width[cursor] > 0) || (functionOf(cursor) || state.f) !== state.f) {
        const own = state.f ? framesOfFunction(shown, functionOfName, state.f) : [];
        cursor = own.reduce((best, frame) => (width[frame] > width[best] ? frame : best), own[0]);
      }
      const found = matches ? widestMatches(shown, matches.names) : [];
      rows = treeRows(shown, state.rows, [...led, ...found]);
      if (cursor && !rows.has(cursor)) {
        led.push(cursor);
        // Its callers open again, which the URL learns of at the next change.
        const closed = state.rows.filter((frame) => frame >= cursor || shown.end[frame] <= cursor);
        state.rows = closed;
        rows = treeRows(shown, closed, [...led, ...found]);
      }
      const columnsOf = (/** @type {string} */ heading, /** @type {'self' | 'width'} */ cost) =>
        slice.base
          ? changeColumns(
              slice,
              heading,
              (part, /** @type {number} */ frame) => part.frames[cost][frame],
            )
          : costColumns(slice, heading, (/** @type {number} */ frame) => shown[cost][frame]);
      table.classOf = (frame) =>
        (state.f && functionOf(frame) === state.f ? 'chosen' : '') +
        (matches?.names[name[frame]] ? ' match' : '');
      const order = [...rows.keys()];
      table.cursor = order.indexOf(cursor);
      table.show([...columnsOf('Total', 'width'), ...columnsOf('Self', 'self'), names], order);
      const target = found[0] && !order.includes(cursor) ? found[0] : cursor;
      if (target !== last || table.element.scrollTop === 0) table.reveal(order.indexOf(target), 2);
      last = target;
      // Deep rows would run off to the right, so the outdent follows the row under the cursor.
      const room = Math.max(60, table.element.clientWidth * 0.25);
      const outdent = Math.max(0, (rows.get(target)?.indent ?? 0) * INDENT_PIXELS - room);
      table.element.style.setProperty('--outdent', `${outdent}px`);
    },
  };
}
