// Brings a flame graph's SVG to life, as a document or inlined in a page.

import { readAddress, writeAddress } from './address.js';
import { readFrames } from './data.js';
import { html, svg } from './dom.js';
import { FlameView } from './view.js';

/**
 * Replaces the still picture around the running script with a live one.
 * @param {import('./data.js').FlameData} data
 */
export function main(data) {
  const root = document.currentScript?.closest('svg');
  if (!root) return;
  // The address and the keyboard are ours only when the document is.
  const alone = root.parentNode === document;
  const host = html('div');
  for (const still of root.querySelectorAll(':scope > g, :scope > foreignObject')) still.remove();
  root.append(svg('foreignObject', { width: '100%', height: '100%' }, host));
  root.removeAttribute('viewBox');
  root.setAttribute('role', 'group');
  if (data.style.look.fluid) root.style.width = '100%';

  const picture = { ...data, frames: readFrames(data.frames) };
  /** @type {import('./view.js').ViewState | undefined} What the address holds. */
  let last;
  const view = new FlameView(host, picture, data.heading, () => {
    const growth = host.offsetHeight - Number(root.getAttribute('height'));
    if (host.offsetHeight > 0) root.setAttribute('height', String(host.offsetHeight));
    if (!alone) return;
    // Rows are added at the top, and would push the zoomed frame out of the window.
    if (growth > 0 && view.state.zoom > 0 && !data.style.look.icicle) scrollBy(0, growth);
    const { zoom, search, ignoreCase } = view.state;
    // Back undoes a zoom or a whole search, not one letter of it.
    const isStep = last !== undefined && (zoom !== last.zoom || !search !== !last.search);
    writeAddress({ z: zoom, s: search, i: Number(ignoreCase) }, isStep);
    last = { ...view.state };
  });
  const restore = () => {
    const fields = readAddress();
    last = undefined;
    view.update({
      zoom: Number(fields.get('z')),
      search: fields.get('s') ?? '',
      ignoreCase: fields.has('i'),
    });
  };
  if (!alone) {
    view.update({});
  } else {
    restore();
    addEventListener('hashchange', restore);
    document.addEventListener('keydown', (event) => view.shortcut(event));
    if (parent === window) view.browser.graph.focus({ preventScroll: true });
  }
}
