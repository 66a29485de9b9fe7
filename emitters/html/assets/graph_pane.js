// Shows a call graph's SVG, to pan, enlarge and walk through. Each function in it has its id in
// `data-function`.

import { button, html } from '../../flame/assets/dom.js';
import { onKeys } from './keys.js';

const SIZE_STEP = 1.3;
// A graph is fitted to the pane only as far as its letters stay legible.
const LEAST_FITTED = 0.8;
const MOST_FITTED = 1.25;

/** The graphs that came laid out with the page, by choice. */
export const drawnGraphs = () => [
  .../** @type {NodeListOf<SVGSVGElement>} */ (document.querySelectorAll('#drawn figure > svg')),
];

/** @param {Element} element */
function centreOf(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

export class GraphPane {
  /**
   * @param {import('./state.js').Store} store
   * @param {(node: Element) => number} functionOf
   */
  constructor(store, functionOf) {
    this.store = store;
    this.functionOf = functionOf;
    /** @type {SVGSVGElement | undefined} */
    this.picture = undefined;
    this.scale = 1;
    this.selected = 0;
    /** @type {{x: number, y: number} | undefined} What stays in place when the size changes. */
    this.anchor = undefined;
    const label = 'Call graph. Arrow keys move among functions, + and - change the size.';
    const attributes = { class: 'graph', tabindex: 0, role: 'application', 'aria-label': label };
    this.scroller = html('div', attributes);
    this.note = html('span', { class: 'note' });
    const tools = [
      button('−', 'Shrink (-)', () => this.resize(1 / SIZE_STEP)),
      button('+', 'Enlarge (+)', () => this.resize(SIZE_STEP)),
      button('Fit', 'Show it all (0)', () => this.fit()),
    ];
    const bar = html('div', { class: 'bar' }, this.note, ...tools);
    this.element = html('div', { class: 'stack' }, bar, this.scroller);
    this.listen();
  }

  listen() {
    const { scroller } = this;
    let dragged = 0;
    scroller.addEventListener('pointerdown', () => (dragged = 0));
    scroller.addEventListener('pointermove', ({ buttons, movementX, movementY, target }) => {
      if (buttons !== 1 || target === scroller) return;
      dragged += Math.abs(movementX) + Math.abs(movementY);
      scroller.scrollBy(-movementX, -movementY);
    });
    scroller.addEventListener('click', ({ target }) => {
      const node = /** @type {Element} */ (target).closest('[data-function]');
      if (node && dragged < 5) this.store.set({ f: this.functionOf(node) });
    });
    scroller.addEventListener('dblclick', (event) => this.resize(SIZE_STEP ** 2, event));
    scroller.addEventListener('wheel', (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.resize(event.deltaY < 0 ? 1.1 : 1 / 1.1, event);
    });
    onKeys(scroller, {
      '+': () => this.resize(SIZE_STEP),
      '=': () => this.resize(SIZE_STEP),
      '-': () => this.resize(1 / SIZE_STEP),
      0: () => this.fit(),
      ArrowLeft: () => this.walk(-1, 0),
      ArrowRight: () => this.walk(1, 0),
      ArrowUp: () => this.walk(0, -1),
      ArrowDown: () => this.walk(0, 1),
    });
  }

  nodes() {
    return [...this.scroller.querySelectorAll('[data-function]')];
  }

  /**
   * @param {number} factor
   * @param {{x: number, y: number}} [at] By default the selected function if in view, else the middle.
   */
  resize(factor, at) {
    const pane = this.scroller.getBoundingClientRect();
    const chosen = [...this.scroller.querySelectorAll('.chosen')]
      .map(centreOf)
      .find(({ x, y }) => x > pane.left && x < pane.right && y > pane.top && y < pane.bottom);
    this.anchor = at ?? chosen ?? centreOf(this.scroller);
    this.store.set({ size: Math.max(10, Math.round(100 * this.scale * factor)) }, 'size');
  }

  fit() {
    if (!this.picture) return;
    const { width, height } = this.picture.viewBox.baseVal;
    const { offsetWidth, offsetHeight } = this.scroller;
    this.resize((0.98 * Math.min(offsetWidth / width, offsetHeight / height)) / this.scale);
  }

  /**
   * Selects the nearest function in a direction.
   * @param {number} dx
   * @param {number} dy
   */
  walk(dx, dy) {
    const from = this.scroller.querySelector('.chosen');
    const start = from && centreOf(from);
    /** @param {Element} node */
    const distance = (node) => {
      const { x, y } = centreOf(node);
      if (!start) return y;
      const ahead = (x - start.x) * dx + (y - start.y) * dy;
      const aside = Math.abs((x - start.x) * dy + (y - start.y) * dx);
      return ahead > 2 ? ahead + (dx ? 4 : 1) * aside : Infinity;
    };
    const [next] = this.nodes()
      .filter((node) => distance(node) < Infinity)
      .sort((a, b) => distance(a) - distance(b));
    if (next) this.store.set({ f: this.functionOf(next) }, 'arrows');
  }

  /**
   * @param {SVGSVGElement} picture
   * @param {boolean[] | undefined} matches By function.
   * @param {string} note
   * @param {number} [start] The function to open at, if none is selected; by default the topmost.
   */
  show(picture, matches, note, start) {
    const { f, size } = this.store.state;
    const { scroller } = this;
    const isNew = picture.parentNode !== scroller;
    if (isNew) scroller.replaceChildren(picture);
    const anchor = this.anchor ?? centreOf(scroller);
    const before = picture.getBoundingClientRect();
    const { width, height } = picture.viewBox.baseVal;
    const fitted = Math.min(
      MOST_FITTED,
      Math.max(LEAST_FITTED, (scroller.offsetWidth - 20) / width),
    );
    this.scale = size ? Math.min(size, 500) / 100 : fitted;
    picture.style.width = `${width * this.scale}px`;
    picture.style.height = `${height * this.scale}px`;
    const after = picture.getBoundingClientRect();
    const growth = after.width / before.width;
    scroller.scrollBy(
      after.x + (anchor.x - before.x) * growth - anchor.x,
      after.y + (anchor.y - before.y) * growth - anchor.y,
    );
    if (isNew) {
      const nodes = this.nodes().sort((a, b) => centreOf(a).y - centreOf(b).y);
      const first = nodes.find((node) => this.functionOf(node) === start);
      scroller.scrollTop = 0;
      (first ?? nodes[0])?.scrollIntoView({
        block: first ? 'center' : 'nearest',
        inline: 'center',
      });
    }

    for (const node of this.nodes()) {
      const of = this.functionOf(node);
      node.classList.toggle('chosen', of === f);
      node.classList.toggle('unmatched', Boolean(matches) && !matches?.[of]);
    }
    const chosen = scroller.querySelector('.chosen');
    // Another tab's turn resets the scrolling.
    if (!this.anchor && (isNew || f !== this.selected || scroller.scrollTop === 0)) {
      const place = isNew || scroller.scrollTop === 0 ? 'center' : 'nearest';
      const { top, bottom } = scroller.getBoundingClientRect();
      const y = chosen ? centreOf(chosen).y : top;
      chosen?.scrollIntoView({
        block: y > top && y < bottom ? 'nearest' : place,
        inline: 'nearest',
      });
    }
    this.note.textContent = f && !chosen ? `${note} The selected function is not in it.` : note;
    Object.assign(this, { picture, selected: f, anchor: undefined });
  }
}
