// The command line that gives what the page shows.

import { literalPattern } from '../../flame/assets/dom.js';
import { PATTERN_SYNTAX } from '../../flame/assets/search.js';

/** @typedef {import('./slice.js').Profile} Profile */
/** @typedef {import('./slice.js').Slice} Slice */
/** @typedef {import('./state.js').State} State */

/** @param {string[]} words */
const shellLine = (words) =>
  words
    .map((word) =>
      /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`,
    )
    .join(' ');

/**
 * A value for a flag that finds this function alone. Flags take a label that reads as no plain
 * name for what it is; a plain one needs anchors.
 * @param {Profile} profile
 * @param {number} of
 */
function patternOf(profile, of) {
  const label = profile.labelOf(of);
  const name = profile.nameOfFunction[of];
  const { brief, text } = profile.style.names;
  // An anchored pattern is also tried without template arguments, which may be far shorter.
  const short = profile.briefOf(of);
  const shares = (/** @type {number} */ other, /** @type {number} */ i) =>
    other !== of && (brief[i] || text[i]) === short;
  if (short === brief[name] && label === text[name] && !profile.functionOfName.some(shares)) {
    return PATTERN_SYNTAX.test(short) ? short : `^${literalPattern(short)}$`;
  }
  const isPlain = !PATTERN_SYNTAX.test(label) && (!name || label === text[name]);
  return isPlain ? `^${literalPattern(label)}$` : label;
}

/**
 * @param {import('./report_data.js').Threads} threads
 * @param {number[]} picked
 */
function threadFlags({ name, pid, tid }, picked) {
  if (picked.length === 0) return [];
  /** @param {string[]} ids */
  const listOf = (ids) => {
    const list = new Set(picked.map((track) => ids[track]));
    const isExact = ids.filter((id) => list.has(id)).length === picked.length;
    return { list: list.has('') ? '' : [...list].join(), isExact };
  };
  const [processes, threads] = [listOf(pid), listOf(tid)];
  if (processes.list && processes.isExact) return ['--process', processes.list];
  const names = [...new Set(picked.map((track) => literalPattern(name[track])))];
  const byName = ['--thread', names.length > 1 ? `^(${names.join('|')})$` : `^${names[0]}$`];
  const isLong = picked.length > names.length + 3;
  if (!threads.list || (isLong && listOf(name).isExact)) return byName;
  const within = !threads.isExact && processes.list ? ['--process', processes.list] : [];
  return [...within, '--thread', threads.list];
}

/**
 * @param {import('./report_data.js').Clock | undefined} clock
 * @param {number[]} range
 */
function timeFlags(clock, range) {
  if (!clock || range.length === 0) return [];
  const [from, to] = range.map((time) => {
    const nanoseconds = BigInt(Math.round(time)) + BigInt(clock.fromFirstSample ? 0 : clock.origin);
    const seconds = String(nanoseconds)
      .padStart(10, '0')
      .replace(/\d{9}$/, '.$&');
    return (clock.fromFirstSample ? '' : '@') + seconds.replace(/\.?0*$/, '');
  });
  return ['--from', from, '--to', to];
}

/**
 * @param {Profile} profile
 * @param {State} state
 */
function outputFlags(profile, { view, f }) {
  const named = f ? patternOf(profile, f) : '.';
  /** @type {Record<string, string[]>} */
  const flags = {
    flame: ['-o', 'flame.svg'],
    inverted: ['--reverse', '-o', 'inverted.svg'],
    chart: ['--flamechart', '-o', 'chart.svg'],
    tree: ['-t', 'tree'],
    functions: ['-t', 'top'],
    calls: ['--peek', named],
    graph: ['-t', 'graph', '-o', 'graph.svg'],
    source: ['--list', named],
  };
  return flags[view];
}

/**
 * @param {Slice} slice
 * @param {State} state
 */
export function commandLine(slice, state) {
  const { profile } = slice;
  const { about, choices, clock, threads } = profile.data;
  const event = choices.length > 1 ? ['--event', slice.choice.label] : [];
  const [key, value] = threads.labels?.[state.label - 1] ?? [];
  /** @type {(flag: string, functions: number[]) => string[]} */
  const each = (flag, functions) =>
    functions.flatMap((of) => (of ? [flag, patternOf(profile, of)] : []));
  const filters = [
    ...threadFlags(threads, state.threads),
    ...(value === undefined ? [] : ['--tagfocus', `${key}=^${literalPattern(value)}$`]),
    ...each('--focus', [state.focus]),
    ...each('--ignore', state.ignore),
    ...each('--hide', state.hide),
    ...(state.mine ? ['--my-code'] : []),
    ...(state.fold ? ['--fold-recursion'] : []),
  ];
  const inputs = about.inputs.map((path) => (path.startsWith('-') ? `./${path}` : path));
  const read = ['fg-convert', ...(inputs.length ? inputs : ['PROFILE']), ...about.flags, ...event];
  /** @type {(part: Slice, output: string[]) => string} */
  const convert = (part, output) => {
    const relative = part.selects ? ['--relative'] : [];
    const flags = [...timeFlags(clock, part.filter.range), ...filters, ...relative, ...output];
    if (about.flags.length === 0 || part.isWhole) return shellLine([...read, ...flags]);
    // The page filters what the first flags left. In one command the two would mix.
    const idle = about.flags.filter((flag) => flag === '--idle');
    const second = ['fg-convert', ...event, ...idle, ...flags];
    return `${shellLine([...read, '-t', 'native'])} | ${shellLine(second)}`;
  };
  const output = outputFlags(profile, state);
  if (!slice.base || !['flame', 'inverted', 'functions'].includes(state.view)) {
    return convert(slice, output);
  }
  const sides = [slice.base, slice].map((part) => `<(${convert(part, ['-t', 'native'])})`);
  return `fg-diff ${sides.join(' ')} ${shellLine([...event, '--normalize', ...output])}`;
}
