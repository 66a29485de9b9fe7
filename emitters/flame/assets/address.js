// Keeps a view in the document's URL, so that a link, a reload or Back restores it.

export function readAddress() {
  return new URLSearchParams(location.hash.slice(1) || location.search);
}

/**
 * @param {Record<string, string | number>} fields Those that are 0 or empty are left out.
 * @param {boolean} isStep Whether Back is to return to the address before.
 */
export function writeAddress(fields, isStep) {
  const given = Object.entries(fields).filter(([, value]) => value);
  const hash = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  if (hash === location.hash.slice(1)) return;
  try {
    const address = location.href.replace(/#.*|$/, hash && `#${hash}`);
    if (isStep) history.pushState(null, '', address);
    else history.replaceState(null, '', address);
  } catch {
    // A sandboxed frame or a data: URL may not change its address.
  }
}
