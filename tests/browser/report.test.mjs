import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import * as support from './support.mjs';

const { brightness, click, convert, frame, namesOf, perfSample, rowsOf, run, visit, write } =
  support;

/** @typedef {import('playwright-core').Page} Page */

const PERF = [
  perfSample('app 10', 1, 'main;eval', 1e6),
  perfSample('app 10', 1, 'main;eval;apply;eval;apply;lookup', 4e6),
  perfSample('pool 11', 1, 'run;lookup', 3e6),
  perfSample('pool 12', 1, 'run;hash', 2e6),
  perfSample('pool 12', 1, 'run;grow', 7, 'page-faults'),
].join('');

const source = write('app.c', 'int work(void) {\n  return a < b;\n  work();\n}\n');
const CALLGRIND = `events: Ir Dr
fl=${source}
fn=main
1 10 1
cfn=work
calls=3 1
1 90 2
fn=work
2 90 2
`;

/** @type {import('playwright-core').Browser} */
let browser;
const report = convert(PERF, 'report.html');

/** @type {(page: Page, name: string) => Promise<void>} */
const openTab = (page, name) => page.getByRole('tab', { name, exact: true }).click();

/** @type {(page: Page) => Promise<string | null>} */
const selected = (page) => page.locator('#details h2').textContent();

/** @type {(page: Page, table: string, name: string) => Promise<void>} */
const clickRow = (page, table, name) =>
  page.locator(`[aria-label="${table}"]`).getByText(name, { exact: true }).first().click();

describe('the HTML report', () => {
  before(async () => {
    browser = await support.launch();
  });
  after(() => browser.close());

  it('lists and marks the calls through pruned functions', () => {
    const stacks = 'main;a;work 50\nmain;b;work 6\nmain;b;small;work 9\nmain;b 35\n';
    return visit(browser, convert(stacks, 'pruned.html', '-n20'), {}, async (page) => {
      await clickRow(page, 'Costliest functions', 'work');
      assert.deepEqual(await rowsOf(page, 'Callers'), ['50.00%||a', '9.00%|pruned|b', '6.00%||b']);
    });
  });

  it('sorts and filters functions, counts recursion once, and keeps both through a reload', () =>
    visit(browser, `${report}#view=functions`, {}, async (page) => {
      const rows = await rowsOf(page, 'Functions');
      assert.equal(rows.length, 6);
      assert.equal(rows[0], '7.00 ms|70.00%|7.00 ms|70.00%|lookup|app');
      assert.ok(rows.includes('1.00 ms|10.00%|5.00 ms|50.00%|eval|app'), String(rows));

      await page.getByRole('button', { name: 'Function', exact: true }).click();
      await page.getByRole('searchbox').pressSequentially('^(HASH|l|apply)');
      await page.reload();
      assert.deepEqual(await namesOf(page), ['apply', 'hash', 'lookup']);
      await page.goBack();
      assert.deepEqual(await namesOf(page), ['apply', 'eval', 'hash', 'lookup', 'main', 'run']);
      await page.goBack();
      assert.equal((await namesOf(page))[0], 'lookup');
    }));

  it('keeps a function selected across the views, with its callers in sight at 800 px', () =>
    visit(browser, report, { viewport: { width: 800, height: 600 } }, async (page) => {
      await click(frame(page.locator('#view'), 'eval').first());
      assert.deepEqual(await rowsOf(page, 'Callers'), ['50.00%|main', '40.00%|apply']);
      assert.deepEqual(await rowsOf(page, 'Callees'), ['40.00%|apply']);
      const { y, height } = await support.boxOf(page.locator('[aria-label="Callees"]'));
      assert.ok(y + height <= 600);
      for (const key of '23456781') {
        await page.keyboard.press(key);
        assert.equal(await selected(page), 'eval');
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 800);
      }
      await clickRow(page, 'Callers', 'main');
      assert.equal(await selected(page), 'main');
    }));

  it('inverts stacks, merges them around a function, and lists them as a tree', () =>
    visit(browser, `${report}#view=inverted`, {}, async (page) => {
      const titles = () => page.locator('#view .fg-frames g > title').allTextContents();
      assert.deepEqual((await titles()).slice(1, 3), [
        'lookup (7.00 ms, 70.00%)',
        'apply (4.00 ms, 40.00%)',
      ]);
      await click(frame(page, 'apply').first());
      assert.equal((await titles()).filter((title) => /^(hash|run)/.test(title)).length, 0);

      await openTab(page, 'Callers and callees');
      assert.deepEqual(
        (await titles()).map((title) => title.replace(/ .*/, '')),
        [...['apply', 'eval', 'main', 'app'], ...['apply', 'eval', 'apply', 'lookup']],
      );
      await page.keyboard.press('4');
      assert.match(await page.locator('.tree .cursor').innerText(), /40\.00%.*apply/s);
      const open = (await rowsOf(page, 'Call tree')).length;
      await page.keyboard.press('ArrowLeft');
      assert.equal((await rowsOf(page, 'Call tree')).length, open - 3);
    }));

  it('passes a long table in a few presses of Tab, and starts a new order at the top', () => {
    const profile = Array.from({ length: 700 }, (_, i) => `f${i} ${700 - i}\n`).join('');
    return visit(browser, `${convert(profile, 'long.html')}#view=functions`, {}, async (page) => {
      await page.keyboard.press('End');
      assert.equal(await selected(page), 'f699');
      assert.equal((await namesOf(page)).at(-1), 'f699');
      await page.keyboard.press('/');
      assert.ok(await page.evaluate(() => document.activeElement?.matches('input')));
      let presses = 0;
      while (!(await page.evaluate(() => document.activeElement?.closest('footer') !== null))) {
        assert.ok(++presses < 20);
        await page.keyboard.press('Tab');
      }
      await page.getByRole('button', { name: 'Function', exact: true }).click();
      assert.deepEqual((await namesOf(page)).slice(0, 2), ['f0', 'f1']);
    });
  });

  it('picks a metric and threads in every mode, and restores them from the URL', async () => {
    for (const flags of [[], ['--reverse'], ['--flamechart'], ['-n1']]) {
      await visit(browser, convert(PERF, 'mode.html', ...flags), {}, async (page) => {
        await page.locator('.track .name', { hasText: 'pool ×2' }).click();
        assert.equal(await frame(page.locator('#view'), 'main').count(), 0);
        await openTab(page, 'Functions');
        assert.deepEqual(await namesOf(page), ['lookup', 'hash', 'run']);
        await page.locator('.track .name', { hasText: 'pool 12' }).click();
        assert.equal(
          (await rowsOf(page, 'Functions'))[0],
          '2.00 ms|100.00%|2.00 ms|100.00%|hash|app',
        );
        await page.getByLabel('Metric').selectOption({ label: 'page-faults' });
        await page.reload();
        assert.deepEqual(await namesOf(page), ['grow', 'run']);
        assert.match(await page.locator('#facts').innerText(), /page-faults: 7/);
      });
    }
  });

  it('survives a URL that makes no sense', () =>
    visit(
      browser,
      `${report}#metric=9&view=__proto__&threads=7-x&range=5-1&f=99&hide=0-99&z=99&label=4`,
      {},
      async (page) => {
        assert.equal(await frame(page, 'main').count(), 1);
      },
    ));

  it('finds each function by the label that it shows', () => {
    const names = [
      'void app::Histogram<long, 64>::Add(long)',
      '[unknown]',
      'net.(*conn).serve',
      'operator new[](unsigned long)',
    ];
    const text = names.map((name, i) => perfSample('app 1', 1, `main;${name}`, 2 ** i)).join('');
    return visit(browser, `${convert(text, 'names.html')}#view=functions`, {}, async (page) => {
      const labels = await namesOf(page);
      for (const label of labels) {
        await page.getByRole('searchbox').fill(label);
        assert.deepEqual(await namesOf(page), [label]);
      }
      for (const pasted of ['Histogram::Add', '…Histogram::Add', names[0]]) {
        await page.getByRole('searchbox').fill(pasted);
        assert.equal(await page.locator('.matched').textContent(), 'Matched: 6.7%', pasted);
      }
    });
  });

  it('selects by identity in the call graph, which takes keys and keeps its place', () => {
    const text = [
      perfSample('go 1', 1, 'exit;work', 3).replaceAll('/app', '/go'),
      perfSample('cc 2', 1, 'exit;work', 97),
    ];
    return visit(
      browser,
      `${convert(text.join(''), 'namesakes.html')}#view=graph`,
      {},
      async (page) => {
        const node = page.locator('#view .node', { hasText: 'exit [go]' });
        await node.click();
        assert.equal(await selected(page), 'exit [go]');
        const before = await support.boxOf(node);
        for (let i = 0; i < 7; i++) await page.keyboard.press('+');
        const { x, y, width, height } = await support.boxOf(node);
        assert.ok(width > 3 * before.width);
        const pane = await support.boxOf(page.locator('.graph'));
        assert.ok(
          x + width / 2 > pane.x &&
            x + width / 2 < pane.x + pane.width &&
            y + height / 2 > pane.y &&
            y + height / 2 < pane.y + pane.height,
        );
        await page.keyboard.press('ArrowDown');
        assert.equal(await selected(page), 'work [go]');
        await page.keyboard.press('f');
        assert.equal(await page.locator('#view .node').count(), 2);
      },
    );
  });

  it('shows a call graph profile as recorded, with its source', () =>
    visit(browser, convert(CALLGRIND, 'calls.html', '--source'), {}, async (page) => {
      assert.match(await page.locator('#facts').innerText(), /estimated/);
      await clickRow(page, 'Costliest functions', 'work');
      assert.deepEqual(await rowsOf(page, 'Callers'), ['90.00%|3|main']);
      await openTab(page, 'Source');
      assert.ok((await rowsOf(page, 'Source')).includes('90.00%|90|90.00%|2|  return a < b;'));
      assert.equal(await page.locator('#timeline').isVisible(), false);
      await page.getByLabel('Metric').selectOption({ label: 'Dr' });
      assert.deepEqual(await rowsOf(page, 'Callers'), ['66.67%|3|main']);
    }));

  it('sums source lines for the chosen thread, to no more than their function', () => {
    /** @type {(thread: string, lines: number[], period: number) => string} */
    const at = (thread, lines, period) =>
      `${thread} 1.0: ${period} cycles:\n${lines.map((line) => `\t${line} work+0x${line} (/opt/app)\n  ${source}:${line}\n`).join('')}\n`;
    const text = at('a 1', [2, 3, 3], 60) + at('a 1', [3], 10) + at('b 2', [1], 30);
    return visit(
      browser,
      `${convert(text, 'lines.html', '--source')}#view=source`,
      {},
      async (page) => {
        const totals = async () =>
          (await rowsOf(page, 'Source')).slice(1, 4).map((row) => row.split('|')[2]);
        assert.deepEqual(await totals(), ['30.00%', '60.00%', '10.00%']);
        const tints = await page
          .locator('.source td.name')
          .evaluateAll((cells) =>
            cells.slice(1, 4).map((cell) => getComputedStyle(cell).backgroundColor),
          );
        assert.equal(new Set(tints).size, 3);
        await page.locator('.track .name', { hasText: 'b 2' }).click();
        assert.deepEqual(await totals(), ['100.00%', '', '']);
      },
    );
  });

  it('leads with its findings, and focuses on the one that is chosen', () => {
    const stacks =
      'main;load_rows;std::vector<int>::push_back;std::vector<int>::_M_realloc_insert;memmove 4000\nmain;solve 6000\n';
    return visit(browser, convert(stacks, 'findings.html'), {}, async (page) => {
      await page.locator('#findings button', { hasText: 'load_rows' }).click();
      assert.equal(await selected(page), 'load_rows');
      assert.match(await page.locator('#findings .advice').innerText(), /reserve/);
      assert.equal(await frame(page, 'solve').count(), 0);
    });
  });

  it('opens a difference with one sentence, and shows both its sides', async () => {
    write('before.folded', 'main;kept;spin 5000\nmain;old;spin 3000\n');
    write('after.folded', 'main;kept;spin 4900\nmain;added 2100\n');
    const path = run('fg-diff', 'diff.html', ['before.folded', 'after.folded']);
    await visit(browser, path, {}, async (page) => {
      assert.match(await page.locator('h1').innerText(), /^old is gone: 3,000 of 8,000$/);
      const flame = page.locator('#view');
      const badged = await flame
        .locator('g:has(> .fg-badge:text-is("gone")) > title')
        .allTextContents();
      assert.deepEqual(
        badged.map((title) => title.replace(/ .*/, '')),
        ['old'],
      );
      const drawn = () => Promise.all(['old', 'added'].map((name) => frame(flame, name).count()));
      assert.deepEqual(await drawn(), [1, 1]);
      await support.hover(frame(flame, 'old'));
      assert.match(
        (await page.getByRole('tooltip').textContent()) ?? '',
        /Before 3,000.*After 0.*gone/,
      );
      await page.getByRole('searchbox').fill('added');
      assert.equal(
        await page.locator('.matched').textContent(),
        'Matched: 0.0% before, 30.0% after',
      );
      await clickRow(page, 'Functions', 'added');
      await page.getByLabel('Show').selectOption({ label: 'Before' });
      assert.deepEqual(await drawn(), [1, 0]);
      await openTab(page, 'Call graph');
      assert.equal(await page.locator('.node.chosen').getAttribute('data-name'), 'added');
    });
  });

  it('has a dark scheme, and pictures with scripts off', async () => {
    const path = convert('main;heavy 95\nmain;light 5\n', 'labels.html');
    await visit(browser, `${path}#view=graph`, { colorScheme: 'dark' }, async (page) => {
      assert.ok((await brightness(page, await page.screenshot())) < 0.3);
      const label = page.locator('#view [data-name="light"] text').first();
      assert.equal(
        await label.evaluate((text) => getComputedStyle(text).fill),
        'rgb(255, 255, 255)',
      );
    });
    await visit(browser, report, { javaScriptEnabled: false }, async (page) => {
      assert.equal(await page.locator('svg:visible').count(), 2);
      assert.equal(await page.locator('input, button, select').count(), 0);
    });
  });

  it('keeps hostile names as text', () => {
    const profile = support.HOSTILE_NAMES.map((name) => `${name} 1\n`).join('');
    const title = support.HOSTILE_NAMES[2];
    return visit(browser, convert(profile, 'hostile.html', '--title', title), {}, async (page) => {
      assert.equal(await page.title(), title);
      for (const key of '1234678m5m') await page.keyboard.press(key);
      assert.deepEqual((await namesOf(page)).sort(), [...support.HOSTILE_NAMES].sort());
      assert.equal(await page.locator('img').count(), 0);
      assert.equal(await page.locator('script').count(), 1);
    });
  });
});
