// The report's timeline and filters. What the page shows is checked against its own command line.

import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import * as support from './support.mjs';

const { dragRange, frame, namesOf, perfSample, rowsOf, run, visit, write } = support;

/** @typedef {import('playwright-core').Page} Page */

const browser = await support.launch();
after(() => browser.close());

/** Two processes for two seconds: one parses and then renders, and the other hashes throughout. */
const PHASES = Array.from({ length: 200 }, (_, i) => {
  const time = 500 + i / 100;
  const work = i < 100 ? `parse;${'walk;'.repeat(1 + (i % 3))}lex` : "render;it's (odd)";
  const library = perfSample('pool 20/21', time, 'run;hash;memcpy', 1e7).replace(
    '/opt/app',
    '/lib/libc.so.6',
  );
  return (
    perfSample('app 10/10', time, `main;${work}`, 1e7) +
    (i % 2 ? library : perfSample('pool 20/22', time, 'run;hash', 1e7))
  );
});
write('phases.perf', PHASES.join(''));
const report = run('fg-convert', 'phases.html', ['phases.perf']);

/**
 * Runs the command under the table of functions, and compares its numbers with the table's.
 * @param {Page} page
 */
async function agreesWithItsCommand(page) {
  const command = await page.locator('#command').innerText();
  /** @type {{total: number, functions: {name: string, self: number, inclusive: number}[]}} */
  const { total, functions } = JSON.parse(support.shell(command.replace(/-t top$/, '-t json')));
  /** @param {number} cost */
  const share = (cost) => (cost ? `${((100 * cost) / total).toFixed(2)}%` : '');
  const rows = (await rowsOf(page, 'Functions')).map((row) => row.split('|'));
  assert.ok(rows.length > 0);
  assert.deepEqual(
    rows.map(([, self, , all, name]) => [name, self, all].join()).sort(),
    functions
      .map(({ name, self, inclusive }) => [name, share(self), share(inclusive)].join())
      .sort(),
    command,
  );
}

test('a range narrows every view, and Back widens them again', () =>
  visit(browser, report, {}, async (page) => {
    assert.match(
      await page.locator('#facts').innerText(),
      /recorded for 1\.99 s · 3 threads in 2 processes/,
    );
    await dragRange(page, 0.6, 0.9);
    for (const key of '123457') {
      await page.keyboard.press(key);
      const text = (await page.locator('#view').textContent()) ?? '';
      assert.ok(text.includes('render') && !text.includes('parse'), `view ${key}`);
    }
    for (let i = 0; i < 6; i++) await page.goBack();
    assert.equal(await frame(page, 'parse').count(), 1);
  }));

test('each filter gives what its command line gives', () =>
  visit(browser, `${report}#view=functions`, {}, async (page) => {
    /** @type {(name: string, key: string) => Promise<void>} */
    const filter = async (name, key) => {
      await page.locator('[aria-label="Functions"]').getByText(name, { exact: true }).click();
      await page.keyboard.press(key);
      await agreesWithItsCommand(page);
    };
    await dragRange(page, 0.21, 0.77);
    await agreesWithItsCommand(page);
    await filter('lex', 'h');
    await filter('walk', 'r');
    await filter('hash', 'm');
    await filter("it's (odd)", 'x');
    await filter('parse', 'f');
    await page.keyboard.press('u');
    await page.locator('.track .name', { hasText: 'pool 21' }).click();
    await filter('run', 'h');
    await filter('hash', 'h');
    await filter('memcpy', 'h');
    assert.deepEqual(await namesOf(page), ['[hidden]']);
  }));

test('filters apply after those that the report was written with', () => {
  const path = run('fg-convert', 'focused.html', [
    'phases.perf',
    '--focus',
    'main',
    '--from',
    '0.5',
  ]);
  return visit(browser, `${path}#view=functions`, {}, async (page) => {
    await dragRange(page, 0.1, 0.5);
    await page.locator('[aria-label="Functions"]').getByText('lex').click();
    await page.keyboard.press('f');
    await agreesWithItsCommand(page);
  });
});

test('two ranges are compared by their shares', () =>
  visit(browser, report, {}, async (page) => {
    await dragRange(page, 0.05, 0.45);
    await page.keyboard.down('Shift');
    await dragRange(page, 0.6, 0.8);
    await page.keyboard.up('Shift');
    const titleOf = (/** @type {string} */ name) =>
      frame(page, name).locator('xpath=../*[1]').textContent();
    assert.match((await titleOf('parse')) ?? '', /A 50\.00%, B 0\.00%.*only in A/);
    assert.match((await titleOf('hash')) ?? '', /no clear change/);
    await page.keyboard.press('5');
    assert.match((await rowsOf(page, 'Functions')).join('\n'), /\+50\.00 pt\|render/);
    assert.match(support.shell(await page.locator('#command').innerText()), /new .* render/);
  }));

test('the keyboard picks threads and ranges', () =>
  visit(browser, `${report}#view=functions`, {}, async (page) => {
    for (const key of ['t', 'ArrowDown', 'Enter', '+', '+', 'End']) await page.keyboard.press(key);
    assert.deepEqual((await namesOf(page)).sort(), ["it's (odd)", 'main', 'render']);
    await page.keyboard.press('?');
    assert.match(await page.getByRole('dialog').innerText(), /Narrow or widen the range/);
  }));

test('the flame chart puts frames at their times', () =>
  visit(browser, `${report}#view=chart&threads=0`, {}, async (page) => {
    const [all, render] = await Promise.all(
      ['main', 'render'].map((name) => support.boxOf(frame(page, name))),
    );
    assert.ok(Math.abs((render.x - all.x) / all.width - 0.5) < 0.01);
    await support.click(frame(page, 'render'));
    assert.match(await page.locator('#command').innerText(), /--from 1 --to 1\.99/);
  }));

test('a trace is cut in proportion, and shows its marks and counters', () => {
  const thread = { pid: 1, tid: 1 };
  const events = [
    { ph: 'X', name: 'load', ts: 1e6, dur: 4e5, ...thread },
    { ph: 'X', name: 'draw', ts: 1.4e6, dur: 6e5, ...thread },
    { ph: 'i', name: 'first paint', ts: 1.5e6, ...thread },
    { ph: 'C', name: 'queue', ts: 1.2e6, args: { value: 42 }, ...thread },
  ];
  write('trace.json', JSON.stringify(events));
  return visit(
    browser,
    `${run('fg-convert', 'trace.html', ['trace.json'])}#view=functions`,
    {},
    async (page) => {
      for (const [row, text] of [
        [0, 'Mark: first paint'],
        [1, '42'],
      ]) {
        await support.hover(page.locator('.lane').nth(Number(row)));
        assert.ok((await page.locator('.tip').innerText()).includes(String(text)));
      }
      await dragRange(page, 0.3, 0.5);
      await agreesWithItsCommand(page);
    },
  );
});

test('waits have the colours of their states, and no folder is named', () => {
  /** @type {(seconds: number, stack: string) => string} */
  const wait = (seconds, stack) => perfSample('app 10/10', seconds, stack, 1e8, 'offcpu-time');
  const waits = wait(1, 'main;update;pthread_mutex_lock') + wait(2, 'main;pause_a_bit;nanosleep');
  const path = support.convert(waits, 'waits.html');
  assert.doesNotMatch(support.read(path), /\/opt\/app/);
  return visit(browser, path, {}, async (page) => {
    const view = page.locator('#view');
    /** @param {string} state */
    const chip = (state) => view.locator('.fg-legend span', { hasText: state }).locator('rect');
    for (const [name, state] of [
      ['update', 'lock'],
      ['pause_a_bit', 'sleep'],
      ['main', 'mixed'],
    ]) {
      const fill = await frame(view, name).getAttribute('fill');
      assert.equal(fill, await chip(state).getAttribute('fill'));
    }
  });
});
