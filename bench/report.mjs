// Prints, in milliseconds, how long a picture or report takes to open; the slowest and the median
// time from a click on a frame until the zoomed graph has been drawn; and, if it has a timeline, the
// same from the end of a drag until the narrowed page has been drawn.

import { launch, visit, write } from '../tests/browser/support.mjs';

const TURNS = 20;

/** Runs in the page: resolves with its clock once the next frame has been drawn. */
const nextPaint = () =>
  new Promise((resolve) =>
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))),
  );

/**
 * Runs in the page: clicks the root on odd turns, else another labelled frame each time.
 * @param {number} turn
 */
function clickFrame(turn) {
  const labels = document.querySelectorAll('.fg-frames title + rect + text');
  const { x, y, height } =
    labels[turn % 2 ? 0 : (turn + 1) % labels.length].getBoundingClientRect();
  const start = performance.now();
  const click = new MouseEvent('click', { clientX: x, clientY: y + height / 2 });
  document.querySelector('.fg-graph')?.dispatchEvent(click);
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
}

/**
 * Runs in the page: drags a range, of from a twentieth to nine tenths of the time.
 * @param {number} turn
 */
function dragRange(turn) {
  const lane = /** @type {Element} */ (document.querySelector('.lane'));
  const { x, y, width } = lane.getBoundingClientRect();
  const length = 0.05 + (0.85 * ((turn * 7) % 20)) / 19;
  const from = (1 - length) * (turn % 2 ? 0.2 : 0.7);
  /** @type {(type: string, part: number) => void} */
  const send = (type, part) =>
    void lane.dispatchEvent(
      new PointerEvent(type, { clientX: x + width * part, clientY: y + 5, bubbles: true }),
    );
  send('pointerdown', from);
  const start = performance.now();
  send('pointerup', from + length);
  return new Promise((resolve) => {
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
  });
}

/**
 * The slowest and the median time.
 * @param {import('playwright-core').Page} page
 * @param {(turn: number) => Promise<number>} action
 */
async function timeTurns(page, action) {
  const times = [];
  for (let turn = 0; turn < TURNS; turn++) {
    // A person is not quicker than this, and meanwhile the browser finishes the turn before.
    await page.waitForTimeout(100);
    times.push(await page.evaluate(action, turn));
  }
  times.sort((a, b) => b - a);
  return [times[0], times[TURNS / 2]];
}

const browser = await launch();
// Chromium goes on starting for a while, and on two cores that would be taken for our time.
await visit(browser, write('blank.html', ''), {}, (page) => page.waitForTimeout(1000));
await visit(browser, process.argv[2], {}, async (page) => {
  const opened = await page.evaluate(nextPaint);
  const timed = (await page.locator('.lane svg').count()) > 0;
  const ranges = timed ? await timeTurns(page, dragRange) : [];
  await page.keyboard.press('u');
  const zooms = await timeTurns(page, clickFrame);
  console.log([opened, ...zooms, ...ranges].map(Math.round).join(' '));
});
await browser.close();
