// @ts-check
// The document as it is drawn: open shadow roots entered, slots filled.

/**
 * A form's fields shadow the form's own properties by name, even in an isolated world.
 * @template {Node} T @template {keyof T} K @param {T} node @param {K} name @returns {T[K]}
 */
function builtIn(node, name) {
  return Reflect.get(Object.getPrototypeOf(node), name, node);
}

/** In a sandbox that allows no scripts, ours still run, but no timer or listener does. */
export const SCRIPTED = !matchMedia("(scripting: none)").matches;

/** @param {string} type @param {(event: any) => void} listener @param {boolean} first Before the page's own. */
export function listen(type, listener, first) {
  if (SCRIPTED) addEventListener(type, listener, first);
}

/** @param {Element} element @param {string} selector */
export function matches(element, selector) {
  return Element.prototype.matches.call(element, selector);
}

/** @param {Element} element @returns {Element | null} */
export function parentOf(element) {
  const parent = builtIn(element, "assignedSlot") ?? builtIn(element, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** @param {Element} element @returns {Node[]} */
export function childrenOf(element) {
  const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return slotted.length ? slotted : [...builtIn(builtIn(element, "shadowRoot") ?? element, "childNodes")];
}

/** The element, then its ancestors. @param {Element | null} element */
export function lineOf(element) {
  const line = [];
  for (let at = element; at; at = parentOf(at)) line.push(at);
  return line;
}

/** @param {Element | null} scope `null` is the whole document. */
export function elementsIn(scope) {
  /** @type {Element[]} */
  const found = [];
  /** @param {Node} node */
  const visit = (node) => {
    if (!(node instanceof Element)) return;
    if (node !== scope) found.push(node);
    childrenOf(node).forEach(visit);
  };
  const top = scope ?? document.documentElement;
  if (top) visit(top);
  return found;
}

/** @param {string | null | undefined} text */
export function tidy(text) {
  return (text ?? "")
    .replace(/[\u200b\u00ad]/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** The form in which names are compared. @param {string | null | undefined} text */
export function fold(text) {
  return tidy(text).normalize().toLowerCase();
}

/** @type {Map<Element, unknown>[]} */
const memos = [];

/**
 * Remembers answers until `forget`, so that one look at a page costs time in proportion to its size.
 * @template T @param {(element: Element) => T} compute @returns {(element: Element) => T}
 */
export function memo(compute) {
  /** @type {Map<Element, T>} */
  const known = new Map();
  memos.push(known);
  return (element) => {
    if (!known.has(element)) known.set(element, compute(element));
    return /** @type {T} */ (known.get(element));
  };
}

export function forget() {
  for (const known of memos) known.clear();
}

export const styleOf = memo((element) => getComputedStyle(element));
export const boxOf = memo((element) => element.getBoundingClientRect());

/** @param {Element} element @param {string[]} types @returns {element is HTMLInputElement} */
export function isInput(element, ...types) {
  return element instanceof HTMLInputElement && types.includes(element.type);
}

/** Everything in the document, listed once for each look. */
export const everything = memo((root) => [root, ...elementsIn(root)]);

// Asking each control for its `labels` walks the whole document each time.
const labelsByControl = memo((root) => {
  /** @type {Map<Element, HTMLLabelElement[]>} */
  const found = new Map();
  for (const label of everything(root).filter((element) => element instanceof HTMLLabelElement)) {
    if (label.control) found.set(label.control, [...(found.get(label.control) ?? []), label]);
  }
  return found;
});

/** @param {Element} element */
export function labelsOf(element) {
  return labelsByControl(document.documentElement).get(element) ?? [];
}
