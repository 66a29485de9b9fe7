// A smoke test in Debian's Firefox, which Playwright cannot drive. A script in the page does the
// driving, and prints what it sees.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { convert, findProgram, perfSample, read, write } from './support.mjs';

const firefox = findProgram('firefox-esr');
const PREFERENCES = {
  'browser.dom.window.dump.enabled': true,
  'network.manage-offline-status': false,
  // With no name resolved, the browser's own services stay off the network.
  'network.dns.disabled': true,
  'network.connectivity-service.enabled': false,
  'network.captive-portal-service.enabled': false,
  'datareporting.policy.dataSubmissionEnabled': false,
  'browser.shell.checkDefaultBrowser': false,
};

/**
 * Runs in the report and in the SVG.
 * @param {string} next The page to go to afterwards, if any.
 */
async function drive(next) {
  /** @type {Record<string, unknown>} */
  const seen = {};
  addEventListener('error', ({ message }) => (seen.error = message));
  const all = (/** @type {string} */ selector) => [...document.querySelectorAll(selector)];
  const frames = () =>
    all('.fg-frames g > title')
      .map((title) => title.textContent?.replace(/ .*/, ''))
      .join();
  const settled = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  try {
    await settled();
    seen.whole = frames();
    const [lane] = all('.lane');
    if (lane) {
      const { x, y, width } = lane.getBoundingClientRect();
      for (const [type, part] of Object.entries({
        pointerdown: 0.6,
        pointermove: 0.8,
        pointerup: 0.9,
      })) {
        lane.dispatchEvent(
          new PointerEvent(type, { clientX: x + width * part, clientY: y + 5, bubbles: true }),
        );
      }
    } else {
      const { x, y } = all('.fg-frames g g rect').at(-1)?.getBoundingClientRect() ?? { x: 0, y: 0 };
      all('.fg-graph')[0].dispatchEvent(
        new MouseEvent('click', { clientX: x + 5, clientY: y + 5 }),
      );
    }
    seen.narrowed = frames();
    history.back();
    await new Promise((resolve) => addEventListener('hashchange', resolve));
    seen.back = frames();
    const input = /** @type {HTMLInputElement} */ (all('input')[0]);
    input.value = '[app]';
    input.dispatchEvent(new Event('input'));
    seen.matched = all('.matched, .fg-matched')[0].textContent;
    seen.views = all('[role=tab]').filter((tab) => {
      tab.dispatchEvent(new MouseEvent('click'));
      return all('#view > *')[0].clientHeight > 100;
    }).length;
    await settled();
  } catch (error) {
    seen.error = String(error);
  }
  Reflect.get(window, 'dump')(`\nseen ${JSON.stringify(seen)}\n`);
  if (next) location.href = next;
}

test(
  'the report and the SVG work in Firefox',
  { skip: !firefox && 'firefox-esr is not on PATH', timeout: 180_000 },
  async (context) => {
    const profile = Array.from({ length: 100 }, (_, i) =>
      perfSample('app 1', 1 + i / 100, i < 25 ? '[unknown]' : 'work', 1e7),
    ).join('');
    const svg = read(convert(profile, 'plain.svg')).replace(
      /<\/svg>\n$/,
      () => `<script><![CDATA[(${drive})('')]]></script></svg>`,
    );
    write('driven.svg', svg);
    const html = read(convert(profile, 'plain.html')).replace(
      '</body>',
      () => `<script>(${drive})('driven.svg')</script></body>`,
    );
    const path = write('driven.html', html);
    const home = join(dirname(path), 'firefox');
    mkdirSync(home);
    const lines = Object.entries(PREFERENCES).map(
      ([key, value]) => `user_pref("${key}", ${value});\n`,
    );
    write('firefox/user.js', lines.join(''));

    const flags = ['--headless', '--no-remote', '--profile', home, pathToFileURL(path).href];
    const child = spawn(String(firefox), flags, {
      env: { ...process.env, HOME: home },
      stdio: ['ignore', 'pipe', 'ignore'],
      detached: true,
    });
    const ended = once(child, 'close');
    context.after(async () => {
      if (child.exitCode === null) process.kill(-Number(child.pid), 'SIGKILL');
      await ended;
    });
    const pages = [];
    for await (const line of createInterface({ input: child.stdout })) {
      if (line.startsWith('seen ') && pages.push(JSON.parse(line.slice(5))) === 2) break;
    }
    child.stdout.resume();
    const whole = 'all,app,[app],work';
    const expected = { whole, narrowed: 'all,app,work', back: whole, matched: 'Matched: 25.0%' };
    assert.deepEqual(pages, [
      { ...expected, views: 8 },
      { ...expected, views: 0 },
    ]);
  },
);
