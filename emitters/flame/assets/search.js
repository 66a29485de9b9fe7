// Finds the names that a search box's text stands for, as analysis/filters/printed_names.cc does.

import { matchedValue, unpack } from './data.js';
import { formatPercent } from './describe.js';
import { literalPattern } from './dom.js';

/**
 * @typedef {object} SearchEntry
 * @property {string[]} spellings As the page may show it; some may be empty.
 * @property {string[]} places The paths of its module and file.
 * @property {string} [whole] With its arguments.
 */

/**
 * @typedef {object} Found
 * @property {boolean[]} matches By entry.
 * @property {number[]} named The entries of which the text is the very name.
 */

/** What would make a name mean something else as a regular expression. */
export const PATTERN_SYNTAX = /[\\^$*+?()[\]{}|]/;
const DISTINCTION = / \[…(.*)…\]$| \[([^[]*)\]$| \(([^(]*)\)$| #\d+$| in .*$/;

/** @param {import('./data.js').Names} names */
export function entriesOf({ text, brief, origin, origins }) {
  const originOf = unpack(origin);
  return text.map((name, i) => ({
    spellings: i > 0 ? [name, brief[i]] : [],
    places: [origins[originOf[i]].replace(/^[^·/]* · /, '')],
  }));
}

/**
 * The entries with this name; failing that, those that show so without outer scopes or cut with "…".
 * @param {string} text
 * @param {SearchEntry[]} entries
 */
function entriesSpelled(text, entries) {
  /** @param {(spelling: string) => boolean} test */
  const passing = (test) =>
    [...entries.keys()].filter(
      (i) => entries[i].spellings.some(test) || test(entries[i].whole ?? ''),
    );
  const whole = passing((spelling) => spelling === text);
  if (whole.length > 0 || !/[\p{L}\d]/u.test(text)) return whole;
  const start = text.startsWith('…') ? '' : '(^|::|[./\\\\ ])';
  const part = new RegExp(
    start + literalPattern(text.replace(/^…|…$/g, '')) + (text.endsWith('…') ? '' : '$'),
  );
  return passing((spelling) => part.test(spelling));
}

/**
 * The entries that some output could print as `text`, perhaps with what tells namesakes apart.
 * @param {string} text
 * @param {SearchEntry[]} entries
 */
function entriesPrintedAs(text, entries) {
  /** @type {string[]} */
  const details = [];
  let found = entriesSpelled(text, entries);
  for (let suffix; found.length === 0 && (suffix = DISTINCTION.exec(text));) {
    details.push(suffix[2] ?? suffix[3] ?? '');
    text = text.slice(0, suffix.index);
    found = entriesSpelled(text, entries);
  }
  /** @type {(entry: SearchEntry, detail: string) => boolean} */
  const fits = ({ places }, detail) =>
    !detail ||
    (/\.\w+(:\d+)?$/.test(detail) && !places[1] && !/\.so\b/.test(detail)) ||
    places.some((place) => place === detail || place.endsWith(`/${detail}`));
  return found.filter((i) => details.every((detail) => fits(entries[i], detail)));
}

/**
 * `Grid::fill` for `void Grid<int>::fill(char) const`.
 * @param {string} name
 */
function bareName(name) {
  let bare = name.replace(/\)( const| volatile| &&?)+$/, ')');
  for (let last = ''; bare !== last;)
    bare = (last = bare).replace(/(?<=[^ :.])(<[^<>]*>|\([^()]*\))/g, '');
  return bare.replace(/^.* /, '');
}

/**
 * A name as any output prints it finds its function. Other text is a regular expression, or plain
 * text where it is not one or finds nothing; failing that, it is looked for in modules and files.
 * @param {string} text
 * @param {boolean} ignoreCase
 * @param {SearchEntry[]} entries
 * @returns {Found}
 */
export function findNames(text, ignoreCase, entries) {
  const name = text.trim() || text;
  let named = entriesPrintedAs(name, entries);
  /** @param {(entry: SearchEntry) => boolean} test */
  const result = (test) => {
    const matches = entries.map(test);
    for (const i of named) matches[i] = true;
    return { matches, named };
  };
  // `[unknown]` is no class of letters, even in a profile that lacks it.
  if ((named.length > 0 && PATTERN_SYNTAX.test(name)) || /^\[[^[\]^\\-]{4,}\]$/.test(name))
    return result(() => false);

  const patterns = [text, literalPattern(name)].flatMap((source) => {
    try {
      return [new RegExp(source, ignoreCase ? 'i' : '')];
    } catch {
      return [];
    }
  });
  /** @type {((entry: SearchEntry) => string[])[]} */
  const fields = [
    ({ spellings }) => spellings,
    ({ whole = '' }) => [whole],
    ({ places }) => places,
  ];
  for (const field of fields) {
    for (const pattern of patterns) {
      const found = result((entry) =>
        field(entry).some((value) => value !== '' && pattern.test(value)),
      );
      if (found.matches.includes(true)) return found;
    }
  }
  if (/[>)]( const)?$|>::/.test(name)) named = entriesSpelled(bareName(name), entries);
  return result(() => false);
}

/**
 * The share of some names, or in a difference their two shares. Where the picture lacks its
 * narrowest frames, that is sure only for one function, whose total came with the picture: of
 * several, it is not known how often they call each other.
 * @param {import('./browser.js').Picture} picture
 * @param {boolean[]} matches
 */
function shareOf({ frames, scale, style, totals }, matches) {
  const { text } = style.names;
  const texts = new Set(text.filter((_, name) => matches[name]));
  // Totals are by text, and so say nothing of one namesake among several.
  const known = text.some((other, name) => name > 0 && !matches[name] && texts.has(other))
    ? undefined
    : totals;
  /** @type {(values: Float64Array, packed: string | undefined, whole: number) => string} */
  const share = (values, packed, whole) => {
    const drawn = matchedValue(frames, matches, values, 0);
    const most = unpack(packed ?? '').reduce(
      (cost, total, name) => (matches[name] ? Math.max(cost, total) : cost),
      drawn,
    );
    return formatPercent(Math.min(most, whole), whole);
  };
  const sure = !scale.partial || (known !== undefined && texts.size === 1);
  if (!frames.changes) return { sure, words: share(frames.width, known?.total, scale.whole) };
  const { before, after } = frames.changes;
  return {
    sure,
    words: `${share(before, known?.before, before[0])} before, ${share(after, known?.total, after[0])} after`,
  };
}

/**
 * What a search found, in words.
 * @param {import('./browser.js').Picture} picture
 * @param {Found} found
 * @param {number} zoom
 */
export function describeMatches(picture, { matches, named }, zoom) {
  const { frames, scale, totals } = picture;
  if (totals?.unlisted && !matches.includes(true)) {
    return `Matched: no function over ${formatPercent(totals.unlisted, scale.whole, 2).replace('<', '')}`;
  }
  const inView = formatPercent(
    matchedValue(frames, matches, frames.width, zoom),
    frames.width[zoom],
  );
  const ofView =
    zoom && !frames.changes ? ` (${scale.partial ? 'at least ' : ''}${inView} of this view)` : '';
  const all = shareOf(picture, matches);
  if (all.sure) return `Matched: ${all.words}${ofView}`;
  const exact = shareOf(
    picture,
    matches.map((_, name) => named.includes(name)),
  );
  return `Matched: ${exact.sure ? `${exact.words}; with similar names, ` : ''}at least ${all.words}${ofView}`;
}
