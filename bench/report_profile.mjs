// Writes perf script's text for 16 busy threads: node report_profile.mjs SAMPLES HERTZ.
// They draw on 100,000 stacks of 6 to 25 frames through 10,000 functions, some far more often than
// others, and each tenth of the time has favourites of its own.

import { once } from 'node:events';

const [samples, hertz] = process.argv.slice(2).map(Number);
const THREADS = 16;
const STACKS = 100_000;
const FUNCTIONS = 10_000;

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

const stacks = Array.from({ length: STACKS }, () => {
  let text = '\t1 main (/app)\n\n';
  for (let depth = 5 + random() * 19, at = 0; depth > 0; depth--) {
    at = (at * 3 + 1 + Math.floor(random() ** 2 * 3)) % FUNCTIONS;
    text = `\t1 function${at} (/app)\n${text}`;
  }
  return text;
});

let text = '';
for (let i = 0; i < samples; i++) {
  const thread = i % THREADS;
  const time = (1000 + (i + random()) / THREADS / hertz).toFixed(6);
  const stack = Math.floor(STACKS ** random() + Math.floor((10 * i) / samples) * (STACKS / 10));
  text += `worker-${thread} 100/${100 + thread} ${time}: ${Math.round(1e9 / hertz)} cpu-clock:\n`;
  text += stacks[stack % STACKS];
  if (text.length < 60_000 && i < samples - 1) continue;
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
  text = '';
}
