import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import * as support from './support.mjs';

const { boxOf, click, convert, frame, hover, read, visit, write } = support;

const PROFILE = `main;parse;lex 2000
main;parse 1000
main;render;paint;paint;blend 4000
main;render;paint 2000
main;render;Layout 900
main;idle;speck 0.5
main;idle 99.5
`;

/** @type {import('playwright-core').Browser} */
let browser;
const svg = convert(PROFILE, 'flame.svg', '--countname', 'samples');

/** @param {import('playwright-core').Locator} locator */
const widthOf = async (locator) => Math.round((await boxOf(locator)).width);

/** @type {(actual: number, expected: number) => void} */
const near = (actual, expected) =>
  assert.ok(Math.abs(actual - expected) <= 2, `${actual} is not near ${expected}`);

describe('flame graphs', () => {
  before(async () => {
    browser = await support.launch();
  });
  after(() => browser.close());

  it('zooms on a click, reveals narrow frames, and resets', () =>
    visit(browser, svg, {}, async (page) => {
      const reset = page.getByRole('button', { name: 'Reset zoom' });
      near(await widthOf(frame(page, 'parse')), 0.3 * 1180);
      assert.equal(await frame(page, 'speck').count(), 0);
      assert.equal(await reset.isVisible(), false);

      await click(frame(page, 'parse'));
      near(await widthOf(frame(page, 'parse')), 1180);
      near(await widthOf(frame(page, 'lex')), (1180 * 2) / 3);
      assert.equal(await frame(page, 'render').count(), 0);

      await reset.click();
      await click(frame(page, 'idle'));
      near(await widthOf(frame(page, 'speck')), 5);
      await click(frame(page, 'all'));
      near(await widthOf(frame(page, 'render')), 0.69 * 1180);
    }));

  it('tells self and total in a tooltip', () =>
    visit(browser, svg, {}, async (page) => {
      await hover(frame(page, 'parse'));
      const text = await page.getByRole('tooltip').textContent();
      assert.match(text ?? '', /^parse.*Total 3,000 samples, 30\.00%Self 1,000 samples, 10\.00%$/);
      await page.mouse.move(0, 0);
      assert.equal(await page.getByRole('tooltip').isVisible(), false);
    }));

  it('searches as one types, and counts nested matches once', () =>
    visit(browser, svg, {}, async (page) => {
      const matched = () => page.getByRole('status').textContent();
      await page.keyboard.press('/');
      await page.keyboard.type('^(paint|lex)$');
      assert.equal(await matched(), 'Matched: 80.0%');
      assert.equal(await page.locator('.fg-match').count(), 3);

      await page.keyboard.press('Control+f');
      await page.keyboard.type('layout');
      assert.equal(await matched(), 'Matched: 0.0%');
      await page.keyboard.press('Control+i');
      assert.equal(await matched(), 'Matched: 9.0%');
      await click(frame(page, 'render'));
      assert.equal(await matched(), 'Matched: 9.0% (13.0% of this view)');

      await page.getByRole('searchbox').fill('paint(');
      assert.match((await matched()) ?? '', /^Matched: 0.0%/);
      await page.keyboard.press('Escape');
      assert.equal(await page.locator('.fg-matched').textContent(), '');
    }));

  it('works from the keyboard alone', () =>
    visit(browser, svg, {}, async (page) => {
      const status = page.locator('.fg-status');
      for (const key of ['ArrowUp', 'ArrowUp', 'ArrowLeft']) await page.keyboard.press(key);
      assert.match((await status.textContent()) ?? '', /^Function: parse \(3,000 samples/);
      await page.keyboard.press('Enter');
      near(await widthOf(frame(page, 'parse')), 1180);
      await page.keyboard.press('Backspace');
      assert.match((await status.textContent()) ?? '', /^Function: main /);
      await page.keyboard.press('Escape');
      assert.equal(await page.evaluate(() => location.hash), '');
    }));

  it('restores its view from the URL, and survives a wrong one', async () => {
    let hash = '';
    await visit(browser, svg, {}, async (page) => {
      await click(frame(page, 'render'));
      await page.getByRole('searchbox').fill('b.*d');
      hash = await page.evaluate(() => location.hash);
    });
    await visit(browser, svg + hash, {}, async (page) => {
      near(await widthOf(frame(page, 'render')), 1180);
      assert.equal(await page.evaluate(() => document.querySelector('input')?.value), 'b.*d');
      for (const wrong of ['z=-1', 'z=99999', 'z=1.5', 'z=x&s=%']) {
        await page.evaluate((fragment) => void (location.hash = fragment), wrong);
        await page.waitForFunction(() => !location.hash.includes('z='));
        near(await widthOf(frame(page, 'render')), 0.69 * 1180);
      }
    });
  });

  it('undoes a zoom and a search with Back', () =>
    visit(browser, svg, {}, async (page) => {
      await click(frame(page, 'render'));
      await page.getByRole('searchbox').pressSequentially('blend');
      await page.goBack();
      assert.equal(await page.locator('.fg-matched').textContent(), '');
      near(await widthOf(frame(page, 'render')), 1180);
      await page.goBack();
      near(await widthOf(frame(page, 'render')), 0.69 * 1180);
    }));

  it('finds a name as any output prints it', () => {
    const profile =
      'main;app::Histogram<long>::Add 10\nmain;[unknown] 20\nmain;net.(*conn).serve 70\n';
    return visit(browser, convert(profile, 'names.svg'), {}, async (page) => {
      for (const [pasted, share] of Object.entries({
        'Histogram::Add': 10,
        'void app::Histogram<long>::Add(long) const': 10,
        '[unknown]': 20,
        '…(*conn).serve': 70,
      })) {
        await page.getByRole('searchbox').fill(pasted);
        assert.equal(await page.getByRole('status').textContent(), `Matched: ${share}.0%`, pasted);
      }
    });
  });

  it('gives the true share of a function whose frames are too narrow for the file', () => {
    // Long names fill the file sooner.
    const narrow = Array.from(
      { length: 4000 },
      (_, i) => `main;${'x'.repeat(900)}${i};fault;retry;fault 1\n`,
    );
    const path = convert(`main;fault 1000\nmain;work 5000\n${narrow.join('')}`, 'partial.svg');
    return visit(browser, path, {}, async (page) => {
      for (const [name, share] of Object.entries({ fault: '50.0%', retry: '40.0%' })) {
        await page.getByRole('searchbox').fill(name);
        assert.equal(await page.getByRole('status').textContent(), `Matched: ${share}`);
      }
      assert.match(
        (await page.locator('.fg-legend').textContent()) ?? '',
        /too narrow for this file/,
      );
    });
  });

  it('lights the stub under a match that is too deep to draw', () => {
    const tower = Array.from({ length: 90 }, (_, i) => `level${i}`).join(';');
    return visit(
      browser,
      `${convert(`wide 990\n${tower} 10\n`, 'stub.svg')}#s=level89`,
      {},
      async (page) => {
        near(await widthOf(page.locator('.fg-hidden-match')), 12);
      },
    );
  });

  it('follows the window unless it has a width', async () => {
    await visit(browser, svg, { viewport: { width: 1600, height: 600 } }, async (page) => {
      near(await widthOf(frame(page, 'main')), 1580);
      await page.setViewportSize({ width: 700, height: 600 });
      await page.waitForFunction(
        () => document.querySelector('.fg-frames g g rect')?.getAttribute('width') === '679.2',
      );
      assert.equal((await boxOf(frame(page, 'main'))).height, 17);
    });
    await visit(browser, convert(PROFILE, 'fixed.svg', '--width', '640'), {}, async (page) => {
      near(await widthOf(frame(page, 'main')), 620);
    });
  });

  it('reads the same with scripts off, and shows no control', async () => {
    const more =
      'main;app::Table<int, std::less<int>>::insert 500\nmain;net/http.(*conn).serve.func1 750\n';
    const path = convert(PROFILE + more, 'same.svg');
    /** @type {string[][]} */
    const seen = [];
    for (const javaScriptEnabled of [false, true]) {
      await visit(browser, path, { javaScriptEnabled }, async (page) => {
        const texts = await page.locator('g > title, g > title ~ text').allTextContents();
        seen.push([...texts, String(Math.round((await boxOf(frame(page, 'blend'))).y))]);
        assert.equal(await page.locator('input, button').count(), javaScriptEnabled ? 3 : 0);
      });
    }
    assert.ok(seen[0].includes('insert') && seen[0].includes('serve.func1'), String(seen[0]));
    assert.deepEqual(seen[1], seen[0]);
  });

  it('reaches the top of a stack that is deeper than the picture', async () => {
    const tower = Array.from({ length: 90 }, (_, i) => `level${i}`).join(';');
    await visit(browser, convert(`wide 990\n${tower} 10\n`, 'deep.svg'), {}, async (page) => {
      assert.equal(await frame(page, 'level89').count(), 0);
      await click(frame(page, 'level30'));
      near(await widthOf(frame(page, 'level89')), 1180);
      await page.getByText('… 30 callers').click();
      near(await widthOf(frame(page, 'level29')), 1180);
    });
  });

  it('folds a wide tower as the still picture does, and keeps its top', async () => {
    const run = Array.from({ length: 60 }, (_, i) => `level${i}`).join(';');
    const tower = `main;${run};${'eval;apply;'.repeat(40)}top 16\nwide 84\n`;
    const path = convert(tower, 'tower.svg');
    for (const javaScriptEnabled of [false, true]) {
      await visit(browser, path, { javaScriptEnabled }, async (page) => {
        const labels = await page.locator('text:visible').allTextContents();
        assert.ok(labels.includes('top'), String(labels));
        assert.deepEqual(
          labels.filter((label) => /^… \d+ frames$/.test(label)),
          ['… 20 frames', '… 77 frames'],
        );
      });
    }
  });

  it('keeps a flame chart in order when zoomed', async () => {
    const chart = convert('main;b 2\nmain 1\nmain;a 1\nother 4\n', 'chart.svg', '--flamechart');
    await visit(browser, chart, {}, async (page) => {
      await click(frame(page, 'main'));
      near((await boxOf(frame(page, 'b'))).x, 10);
      near((await boxOf(frame(page, 'a'))).x, 10 + 0.75 * 1180);
    });
  });

  it('cuts no label inside brackets without a mark, before or after a zoom', async () => {
    const names = [
      '<[a_long_crate_name::a_long_module_name::Cell] as ops::Shape>::area',
      '<a_long_crate_name::a_long_module_name::Grid as ops::Shape>::fill',
      'void a_long_company_name.a_long_package_name.Sorter.merge(int, int)',
    ];
    const stacks = names.map((name) => `main;${name} 8\n`).join('');
    const path = convert(`${stacks}main;rest 76\n`, 'cut.svg');
    await visit(browser, path, {}, async (page) => {
      for (const isZoomed of [false, true]) {
        if (isZoomed) await click(frame(page, 'main'));
        const labels = await page.locator('.fg-graph text').allTextContents();
        for (const label of [/^(….*>::)?area$/, /^(Grid::)?fill$/, /^(Sorter\.)?merge$/]) {
          const isShown = labels.some((text) => label.test(text));
          assert.ok(isShown, `${label} in ${labels}`);
        }
      }
    });
  });

  it('keeps hostile names as text, alone and inlined', async () => {
    const profile = support.HOSTILE_NAMES.map((name) => `main;${name} 1\n`).join('');
    const [title] = support.HOSTILE_NAMES;
    const flags = ['--title', '--subtitle', '--countname', '--nametype', '--notes', '--fonttype'];
    const path = convert(profile, 'hostile.svg', ...flags.flatMap((flag) => [flag, title]));
    for (const file of [
      path,
      write('hostile.html', `<!DOCTYPE html><meta charset=utf-8>${read(path)}`),
    ]) {
      await visit(browser, file, {}, async (page) => {
        assert.equal(await page.locator('.fg-title').textContent(), title);
        const shown = [];
        await page.locator('.fg-graph').focus();
        for (const key of ['ArrowUp', 'ArrowUp']) await page.keyboard.press(key);
        while (shown.length < support.HOSTILE_NAMES.length) {
          shown.push(await page.locator('.fg-name').textContent());
          await page.keyboard.press('ArrowRight');
        }
        assert.deepEqual(shown, [...support.HOSTILE_NAMES].sort());
        assert.equal(await page.locator('img').count(), 0);
      });
    }
  });
});
