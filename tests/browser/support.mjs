// Runs our commands and opens what they write in Chromium.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';

/** @typedef {import('playwright-core').Page} Page */
/** @typedef {import('playwright-core').Locator} Locator */

const BIN = process.env.FGKIT_BIN ?? fileURLToPath(new URL('../../build/bin', import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'fgkit-browser-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

/**
 * Writes a file into the tests' own folder, and returns its path.
 * @param {string} name
 * @param {string | Buffer} content
 */
export function write(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** @param {string} path */
export const read = (path) => readFileSync(path, 'utf8');

/**
 * Runs one of our commands in that folder, and returns the path of its output.
 * @param {string} command
 * @param {string} output
 * @param {string[]} flags
 * @param {string | Buffer} [input]
 */
export function run(command, output, flags, input) {
  execFileSync(join(BIN, command), [...flags, '-o', output], { cwd: folder, input, stdio: 'pipe' });
  return join(folder, output);
}

/**
 * @param {string | Buffer} profile
 * @param {string} output
 * @param {string[]} flags
 */
export const convert = (profile, output, ...flags) => run('fg-convert', output, flags, profile);

/**
 * Runs a command line in that folder, with our commands on the PATH, and returns its output.
 * @param {string} line
 */
export function shell(line) {
  const env = { ...process.env, PATH: BIN + delimiter + process.env.PATH };
  return execFileSync('bash', ['-c', line], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });
}

/**
 * perf script's text for one sample.
 * @param {string} thread
 * @param {number} seconds
 * @param {string} stack From the root, with semicolons.
 * @param {number} period
 */
export function perfSample(thread, seconds, stack, period, event = 'cpu-clock') {
  const frames = stack.split(';').map((name) => `\t1 ${name} (/opt/app)\n`);
  return `${thread} ${seconds.toFixed(6)}: ${period} ${event}:\n${frames.reverse().join('')}\n`;
}

/** @param {string[]} names The first that is on the PATH is taken. */
export const findProgram = (...names) =>
  names
    .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((path) => join(path, name)))
    .find(existsSync);

export function launch() {
  const executablePath = findProgram('chromium', 'chromium-browser', 'google-chrome');
  assert.ok(executablePath, 'chromium is not on PATH');
  return chromium.launch({ executablePath });
}

/**
 * Opens a file for `use`, then checks that it raised no error or dialog and asked for nothing but
 * files.
 * @param {import('playwright-core').Browser} browser
 * @param {string} path May end in a fragment.
 * @param {import('playwright-core').BrowserContextOptions} options
 * @param {(page: Page) => Promise<void>} use
 */
export async function visit(browser, path, options, use) {
  const context = await browser.newContext({ viewport: { width: 1200, height: 800 }, ...options });
  /** @type {string[]} */
  const faults = [];
  try {
    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
    page.on('request', (request) => /^file:/.test(request.url()) || faults.push(request.url()));
    page.on('dialog', (dialog) => {
      faults.push(`dialog: ${dialog.message()}`);
      dialog.dismiss();
    });
    const [file, ...fragment] = path.split('#');
    await page.goto([pathToFileURL(file).href, ...fragment].join('#'));
    await use(page);
  } finally {
    await context.close();
    assert.deepEqual(faults, []);
  }
}

/**
 * The rectangles of the frames with this name.
 * @param {Page | Locator | import('playwright-core').Frame} within
 * @param {string} name
 */
export const frame = (within, name) =>
  within.locator(`xpath=.//*[local-name()='title' and starts-with(., '${name} (')]/../*[2]`);

/** @param {Locator} locator */
export async function boxOf(locator) {
  const box = await locator.boundingBox();
  assert.ok(box, 'it is not drawn');
  return box;
}

/**
 * Moves the mouse to the middle of a frame.
 * @param {Locator} locator
 */
export async function hover(locator) {
  await locator.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await boxOf(locator);
  await locator.page().mouse.move(x + width / 2, y + height / 2);
}

/**
 * Clicks a frame, and takes the mouse away again.
 * @param {Locator} locator
 */
export async function click(locator) {
  const { mouse } = locator.page();
  await hover(locator);
  await mouse.down();
  await mouse.up();
  await mouse.move(0, 0);
}

/**
 * Drags over a report's timeline.
 * @param {Page} page
 * @param {number} from From 0 to 1.
 * @param {number} to
 */
export async function dragRange(page, from, to) {
  const { x, y, width } = await boxOf(page.locator('.ranges'));
  await page.mouse.move(x + width * from, y + 28);
  await page.mouse.down();
  await page.mouse.move(x + width * to, y + 28);
  await page.mouse.up();
}

/** @type {(page: Page, table: string) => Promise<string[]>} */
export const rowsOf = (page, table) =>
  page
    .locator(`[aria-label="${table}"] tbody tr`)
    .evaluateAll((rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.textContent).join('|')),
    );

/** @type {(page: Page) => Promise<string[]>} */
export const namesOf = (page) => page.locator('[aria-label="Functions"] td.name').allTextContents();

/**
 * The mean brightness of a screenshot, from 0 to 1.
 * @param {Page} page An HTML page with scripts on.
 * @param {Buffer} png
 */
export function brightness(page, png) {
  return page.evaluate(async (bytes) => {
    const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const context = new OffscreenCanvas(image.width, image.height).getContext('2d');
    if (!context) return NaN;
    context.drawImage(image, 0, 0);
    const { data } = context.getImageData(0, 0, image.width, image.height);
    const sum = data.reduce((total, value, i) => (i % 4 < 3 ? total + value : total), 0);
    return sum / (data.length * 0.75 * 255);
  }, Array.from(png));
}

/** Names that would run or break something if they were taken for markup or code. */
export const HOSTILE_NAMES = [
  '</script><script>alert(1)</script>',
  ']]><script>alert(2)</script>',
  '</title></noscript><img src=x onerror=alert(3)>',
  '"onmouseover="alert(4)',
  "'),alert(5)//",
  '<!--<script>',
  '${alert(6)}`\\',
  'A & vector<int> {title} :scope',
  '__proto__',
];
