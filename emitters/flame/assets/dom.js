// Makes elements in SVG and HTML documents alike. Text is only ever added as
// text nodes, so no name can become markup.

/** @typedef {Record<string, string | number>} Attributes */

/**
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const key in attributes) element.setAttribute(key, String(attributes[key]));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/1999/xhtml', tag);
  setAttributes(element, attributes);
  element.append(...children);
  return /** @type {HTMLElementTagNameMap[Tag]} */ (element);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  setAttributes(element, attributes);
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {string} hint
 * @param {() => void} action
 */
export function button(label, hint, action) {
  const element = html('button', { type: 'button', title: hint }, label);
  element.addEventListener('click', action);
  return element;
}

/**
 * An entry of a legend.
 * @param {Attributes} look Of its square.
 * @param {string} label
 */
export function legendChip(look, label) {
  const square = svg('rect', { x: 0.5, y: 0.5, width: 11, height: 11, rx: 2, ...look });
  return html('span', {}, svg('svg', { width: 12, height: 12 }, square), label);
}

/** @param {string} text */
export function literalPattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
