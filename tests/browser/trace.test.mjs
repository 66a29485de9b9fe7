// Loads our Chrome traces and speedscope files in speedscope, and reads back what it made of them.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { convert, launch, read, visit } from './support.mjs';

const SPEEDSCOPE = fileURLToPath(
  new URL('../../node_modules/speedscope/dist/release/index.html', import.meta.url),
);
const browser = await launch();
after(() => browser.close());

/**
 * @typedef {object} Export
 * @property {{ frames: { name: string }[] }} shared
 * @property {{ name: string, events: { type: string, frame: number, at: number }[] }[]} profiles
 */

/**
 * For each of speedscope's tracks, the cost that it gives to each stack.
 * @param {string} trace
 */
async function loadInSpeedscope(trace) {
  /** @type {Record<string, Record<string, number>>} */
  const tracks = {};
  await visit(browser, SPEEDSCOPE, {}, async (page) => {
    /** @type {string[]} */
    const warnings = [];
    page.on('console', (message) => /frame|match/i.test(message.text()) && warnings.push(message.text()));
    await page.locator('input[type=file]').setInputFiles(trace);
    const download = page.waitForEvent('download');
    await page.getByText('Export').click();
    /** @type {Export} */
    const { shared, profiles } = JSON.parse(read(await (await download).path()));
    assert.deepEqual(warnings, []);

    for (const { name, events } of profiles) {
      /** @type {string[]} */
      const stack = [];
      tracks[name] = {};
      events.forEach(({ type, frame, at }, i) => {
        const elapsed = stack.length > 0 ? at - events[i - 1].at : 0;
        const path = stack.join(';');
        if (elapsed > 0) tracks[name][path] = (tracks[name][path] ?? 0) + elapsed;
        if (type === 'O') stack.push(shared.frames[frame].name);
        else stack.pop();
      });
    }
  });
  return tracks;
}

/**
 * One sample of perf script.
 * @param {string} thread
 * @param {string} time
 * @param {string} stack From the root.
 */
function sample(thread, time, stack) {
  const frames = stack.split(';').map((name) => `\t1 ${name} (/bin/app)\n`);
  return `${thread} ${time}: 500250 cpu-clock:\n${frames.reverse().join('')}\n`;
}

test('speedscope finds each thread, with its stacks and without its idle time', async () => {
  const perf = [
    sample('app 7/7', '1413.678429', 'main;walk;walk'),
    sample('pool 7/8', '1413.678500', 'run;hash'),
    sample('app 7/7', '1413.678906', 'main;walk'),
    sample('app 7/7', '1413.679417', 'main;draw'),
    sample('app 7/7', '1413.900000', 'main;draw'),
  ];
  assert.deepEqual(await loadInSpeedscope(convert(perf.join(''), 'timed.json')), {
    'app (pid 7), app (tid 7)': { 'main;walk;walk': 477, 'main;walk': 511, 'main;draw': 1000.5 },
    'app (pid 7), pool (tid 8)': { 'run;hash': 500.25 },
  });
});

test('speedscope shows a profile without times as synthetic, with every weight', async () => {
  assert.deepEqual(await loadInSpeedscope(convert('a;b 30\na 5\na;b;c 7\n', 'untimed.json')), {
    'profile (pid 1), all threads (synthetic order) (tid 1)': { 'a;b': 30, a: 5, 'a;b;c': 7 },
  });
});

test('speedscope reads our files in its own format to the same costs', async () => {
  const perf = [
    sample('app 7/7', '1413.678429', 'main;walk;walk'),
    sample('pool 7/8', '1413.678500', 'run;hash'),
    sample('app 7/7', '1413.678906', 'main;walk'),
    sample('app 7/7', '1413.900000', 'main;walk'),
  ];
  const flags = ['-t', 'speedscope'];
  assert.deepEqual(await loadInSpeedscope(convert(perf.join(''), 'own-timed.json', ...flags)), {
    'app 7': { 'main;walk;walk': 500250, 'main;walk': 1000500 },
    'pool 8': { 'run;hash': 500250 },
  });
  assert.deepEqual(await loadInSpeedscope(convert('a;b 30\na 5\n', 'own.json', ...flags)), {
    'all threads (synthetic order)': { 'a;b': 30, a: 5 },
  });
});
