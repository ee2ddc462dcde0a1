// @ts-check
// Hides parts of the page while a picture is taken. It does so by animations that change only how they are painted, so
// the DOM, the layout and the focus stay as they are, and no event or observer of the page's fires.
import { boxOf, childrenOf, elementsIn, isInput, matches, styleOf } from "./tree.js";

/**
 * Something that the page draws.
 * @typedef {{ node: Node, block: Element, text: string, kind: "text" | "secret_field" | "drawing" }} Piece
 */

const GREY = { filter: "contrast(0)", backgroundColor: "rgb(128, 128, 128)", backgroundClip: "border-box" };
/** A block with more room than this around its text is a part of the page, and not a label. */
const MOST_PADDING = 80;

/** Fields into which a secret was typed, whatever they have made of it. @type {WeakSet<Element>} */
export const secretFields = new WeakSet();
/** @type {Piece[]} */
let pieces = [];
/** @type {Animation[]} */
let masks = [];
/** @type {Set<Node>} */
const masked = new Set();

/** What the page draws, in order. The runner decides which are secret, so that the page is never handed a secret. */
export function listPieces() {
  pieces = [];
  if (document.documentElement) collect(document.documentElement, document.documentElement);
  return pieces.map(({ node, text, kind }) => ({ text, kind, masked: masked.has(node) }));
}

/** @param {Element} element @param {Element} outer The block around it. */
function collect(element, outer) {
  const { display } = styleOf(element);
  if (display === "none") return;
  const isWhole = matches(element, "input, textarea, select, img, canvas") || isSealed(element);
  const block = isWhole || !/^(inline|contents|ruby.*)$/.test(display) ? element : outer;
  if (isWhole || secretFields.has(element)) {
    const isDrawing = element instanceof HTMLCanvasElement || isSealed(element);
    const kind = secretFields.has(element) ? "secret_field" : isDrawing ? "drawing" : "text";
    pieces.push({ node: element, block: element, text: wordsOn(element), kind });
    return;
  }
  for (const part of ["::before", "::after"]) {
    const { content } = getComputedStyle(element, part);
    const text = content.replace(/attr\(([\w-]+)\)/g, (_, name) => element.getAttribute(name) ?? "");
    if (text.includes('"') || text !== content) pieces.push({ node: element, block, text, kind: "text" });
  }
  for (const node of childrenOf(element)) {
    if (node instanceof Element) collect(node, block);
    else if (node instanceof Text && node.data.trim()) pieces.push({ node, block, text: node.data, kind: "text" });
  }
}

/** A custom element that draws something which no script can read: it has a closed shadow root. @param {Element} element */
function isSealed(element) {
  return element.localName.includes("-") && !childrenOf(element).length && boxOf(element).height > 0;
}

/** @param {Element} element */
function wordsOn(element) {
  if (element instanceof HTMLSelectElement) return [...element.options].map((option) => option.label).join("\n");
  if (element instanceof HTMLImageElement) return element.naturalWidth ? "" : element.alt;
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return "";
  return isInput(element, "checkbox", "radio") ? "" : element.value || element.placeholder;
}

/**
 * False if something cannot be hidden.
 * @param {number[]} chosen Of the last list. @param {Set<HTMLInputElement>} invalid Fields that stopped their form.
 */
export function maskPieces(chosen, invalid) {
  /** @type {Map<Element, Node[]>} */
  const blocks = new Map();
  for (const { block, node } of chosen.map((index) => pieces[index])) {
    blocks.set(block, [...(blocks.get(block) ?? []), node]);
    masked.add(node);
  }
  // The browser's own bubble quotes what is wrong with an address, and lies outside the page.
  const isQuoted = [...invalid].some((field) => masked.has(field) && field.validity.typeMismatch);
  return !isQuoted && [...blocks].every(([block, nodes]) => waysToHide(block, nodes).some((way) => paint(block, way)));
}

export function unmask() {
  for (const mask of masks) mask.cancel();
  masks = [];
  masked.clear();
}

/**
 * Best first. Each covers the block's whole width, so that the picture does not tell how long the secret is.
 * @param {Element} block @param {Node[]} nodes @returns {Record<string, string>[]}
 */
function waysToHide(block, nodes) {
  const [box, vanish] = [boxOf(block), { opacity: "0" }];
  if (!(block instanceof HTMLElement)) return [vanish];
  if (matches(block, "input, textarea, select")) {
    // A new background would make the browser lay out one of its own controls anew.
    return [styleOf(block).backgroundColor.startsWith("rgb(") ? { filter: GREY.filter } : GREY, vanish];
  }
  if (matches(block, "img, canvas")) return [GREY, vanish];
  const range = document.createRange();
  const lines = nodes.flatMap((node) => {
    range.selectNodeContents(node);
    return node instanceof Text ? [...range.getClientRects()] : [];
  });
  const isUpright = Math.abs(box.width - block.offsetWidth) + Math.abs(box.height - block.offsetHeight) < 2;
  if (!lines.length || !isUpright || nodes.some((node) => !(node instanceof Text))) return [vanish];
  const top = Math.min(...lines.map((line) => line.top)) - box.top;
  const bottom = Math.max(...lines.map((line) => line.bottom)) - box.top;
  const band = { maskImage: `linear-gradient(red ${top - 2}px, #0000 0, #0000 ${bottom + 2}px, red 0)` };
  const holdsItsText =
    top > -2 && bottom < box.height + 2 && lines.every((line) => line.left >= box.left && line.right <= box.right);
  // A filter would move what is positioned inside it.
  const isLabel =
    !matches(block, "body") &&
    box.height - (bottom - top) < MOST_PADDING &&
    elementsIn(block).every((inner) => styleOf(inner).display === "inline");
  return [holdsItsText && isLabel ? GREY : band, vanish];
}

/** False if a rule of the page's with `!important` outweighs it. @param {Element} element @param {Record<string, string>} way */
function paint(element, way) {
  masks.push(Element.prototype.animate.call(element, [way, way], { duration: 1e9, fill: "both" }));
  const style = styleOf(element);
  /** @param {[string, string]} wanted */
  const holds = ([name, value]) => {
    const now = String(Reflect.get(style, name));
    return name === "maskImage" ? now.includes("rgb(255, 0, 0)") : now === value;
  };
  return Object.entries(way).every(holds);
}
