// Brings the page up to date in place, so that focus, selections, typed text and open folds survive.

/** These hold what the reader or the script has done since the element appeared. */
const OWN_ATTRIBUTES = ["open", "src", "aria-busy", "tabindex"];

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
export function morph(shown, fresh) {
  if (shown.hasAttribute("data-keep")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const children = [...fresh.childNodes];
  const wanted = new Set(children.map(key));
  for (const child of [...shown.childNodes]) if (!wanted.has(key(child))) child.remove();
  let next = shown.firstChild;
  for (const child of children) {
    if (!next || key(next) !== key(child)) {
      shown.insertBefore(child, next);
      continue;
    }
    if (next instanceof Element && child instanceof Element) morph(next, child);
    else if (next.nodeValue !== child.nodeValue) next.nodeValue = child.nodeValue;
    next = next.nextSibling;
  }
  while (next) {
    const surplus = next;
    next = next.nextSibling;
    surplus.remove();
  }
}

/**
 * Nodes with one key are the same thing at different times.
 * @param {Node} node
 * @returns {string}
 */
function key(node) {
  if (!(node instanceof HTMLElement)) return node.nodeName;
  const identity = node instanceof HTMLOptionElement ? node.value : (node.dataset.src ?? node.id);
  return `${node.nodeName} ${identity} ${node.hasAttribute("data-keep")}`;
}
