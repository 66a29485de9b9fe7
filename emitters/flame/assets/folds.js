// Folds recursion and runs of frames that only pass cost on, as scene.cc does.

/** @typedef {import('./data.js').Frames} Frames */
/** @typedef {import('./painter.js').Box} Box */

const PASSED_ON_SHARE = 0.9;
const OWN_SHARE = 0.05;
const TELLING_SHARE = 0.004;

/**
 * @typedef {object} FoldNote
 * @property {Box} box
 * @property {FoldNote | undefined} caller
 * @property {FoldNote} [heaviest] Of its callees.
 * @property {boolean} repeats Its name is also a caller's.
 * @property {boolean} recurs
 * @property {boolean} foldable
 * @property {number} rows That it needs with what stands on it in the telling rows.
 * @property {number} foldedRows The same, with recursion folded.
 * @property {number} row
 * @property {Box} [fold] The box that its callees may join.
 * @property {number} place In that box, from 1.
 */

export class Folder {
  /**
   * @param {Frames} frames
   * @param {Box[]} boxes Depth first from the zoomed frame, each in the row of its depth.
   * @param {number} wide The value from which a frame is never cut off.
   */
  constructor(frames, boxes, wide) {
    const { end, name, self, width } = frames;
    /** @type {FoldNote[]} */
    this.notes = [];
    /** @type {FoldNote[]} */
    const path = [];
    /** @type {number[]} */
    const open = [];
    /** @type {number[]} */
    const widths = [];
    /** How many rows have frames that would be wide if they were one. */
    this.wideRows = 0;
    let tellingRows = 0;
    for (const { frame, row } of boxes) {
      widths[row] = (widths[row] ?? 0) + width[frame];
      if (widths[row] >= wide) this.wideRows = Math.max(this.wideRows, row + 1);
      if (widths[row] >= width[boxes[0].frame] * TELLING_SHARE) tellingRows = Math.max(tellingRows, row + 1);
    }
    for (const box of boxes) {
      while (path.length > 0 && end[path[path.length - 1].box.frame] <= box.frame) {
        open[name[path[path.length - 1].box.frame]]--;
        path.pop();
      }
      const caller = path[path.length - 1];
      if (caller && width[box.frame] < wide) {
        const top = Math.min(box.row + 1, tellingRows);
        caller.rows = caller.foldedRows = Math.max(caller.rows, top - caller.row);
        continue;
      }
      const repeats = open[name[box.frame]] > 0;
      open[name[box.frame]] = (open[name[box.frame]] ?? 0) + 1;
      const sizes = { rows: 1, foldedRows: 1, row: box.row, place: 1 };
      const note = { box, caller, repeats, recurs: false, foldable: false, ...sizes };
      if (caller && box.width > (caller.heaviest?.box.width ?? 0)) caller.heaviest = note;
      this.notes.push(note);
      path.push(note);
    }
    for (const note of this.notes) {
      const { box, caller, heaviest } = note;
      if (!caller?.caller || !heaviest) continue;
      note.recurs = note.repeats && heaviest.repeats;
      note.foldable =
        note.recurs ||
        (box.width >= caller.box.width * PASSED_ON_SHARE &&
          heaviest.box.width >= box.width * PASSED_ON_SHARE &&
          self[box.frame] <= width[box.frame] * OWN_SHARE);
    }
    for (const { caller, recurs, rows, foldedRows } of [...this.notes].reverse()) {
      if (!caller) continue;
      caller.rows = Math.max(caller.rows, rows + 1);
      const joins = recurs && caller.recurs;
      caller.foldedRows = Math.max(caller.foldedRows, foldedRows + (joins ? 0 : 1));
    }
    /** The rows that the wide frames need when all is folded that can be. */
    this.leastRows = 0;
    for (const note of this.notes) {
      const { caller } = note;
      if (caller) note.row = caller.row + (note.foldable && caller.foldable ? 0 : 1);
      this.leastRows = Math.max(this.leastRows, note.row + 1);
    }
  }

  /**
   * Folds as much as it takes to fit `rows`, and moves all that lies above the folds.
   * Returns the boxes that remain; those that stand for several frames get `folded` and `run`.
   * @param {Box[]} boxes Those of the constructor; all may have moved down alike.
   * @param {Box[]} rests
   * @param {Frames} frames
   * @param {number} rows
   */
  fold(boxes, rests, { parent }, rows) {
    /** @type {Set<Box>} */
    const joined = new Set();
    /** @type {Map<number, number>} */
    const rowOf = new Map();
    for (const note of this.notes) {
      const { box, caller } = note;
      note.row = caller ? caller.row + 1 : box.row;
      note.fold = note.foldable ? box : undefined;
      const needed = note.recurs && caller?.recurs ? note.rows : note.foldedRows;
      if (caller?.fold && note.foldable && note.row + needed > rows) {
        note.row--;
        note.fold = caller.fold;
        note.place = caller.place + 1;
        note.fold.folded = Math.max(note.fold.folded ?? 0, note.place);
        note.fold.run = true;
        joined.add(box);
      }
      rowOf.set(box.frame, note.row);
    }
    if (joined.size === 0) return boxes;
    for (const box of [...boxes, ...rests]) {
      box.row = rowOf.get(box.frame) ?? Number(rowOf.get(parent[box.frame])) + 1;
      rowOf.set(box.frame, box.row);
    }
    return boxes.filter((box) => !joined.has(box));
  }
}
