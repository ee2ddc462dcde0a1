// @ts-check
// Controls that look usable but that a click does not reach, and text that is drawn over.
import { describe, evidenceOf, isField, isLinkOrButton } from "./names.js";
import { boxOf, childrenOf, elementsIn, fold, lineOf, matches, styleOf, tidy } from "./tree.js";
import { surfaceOf, textOf, whyHidden } from "./visible.js";

const MOST_TRIED = 300;

/** @param {CSSStyleDeclaration} style */
function isClear(style) {
  const isTransparent = /^rgba\(.*, 0(\.0[0-4]\d*)?\)$/.test(style.backgroundColor) && style.backgroundImage === "none";
  return Number(style.opacity) < 0.05 || (isTransparent && style.backdropFilter === "none");
}

/** A banner, a backdrop or another control is there to be seen and dealt with. @param {Element} hit @param {Element} control */
export function isUnseen(hit, control) {
  const line = lineOf(control);
  if (line.includes(hit)) {
    const layers = ["::before", "::after"].map((part) => getComputedStyle(hit, part));
    const isLayer = (/** @type {CSSStyleDeclaration} */ style) =>
      style.content !== "none" &&
      /absolute|fixed/.test(style.position) &&
      style.pointerEvents !== "none" &&
      isClear(style);
    return line.some((at) => Number(styleOf(at).zIndex) < 0) || (layers.some(isLayer) && !isLinkOrButton(hit));
  }
  const above = lineOf(hit).filter((at) => !line.includes(at));
  if (above.some((at) => isField(at) || isLinkOrButton(at) || matches(at, "label, [onclick]"))) return false;
  if (line.some((at) => Number(styleOf(at).zIndex) < 0) || whyHidden(hit) === "opacity: 0") return true;
  const isBlank =
    !tidy(textOf(hit)) && !matches(hit, "img, svg, svg *, canvas, video, iframe, :has(img, svg, canvas, video)");
  return isBlank && above.every((at) => isClear(styleOf(at))) && above.some((at) => styleOf(at).position !== "static");
}

/** It does not scroll, so it finds a cover only within the window. In the shape of `evidence::Blocked`. */
export function blockedControls() {
  const controls = elementsIn(null).filter((at) => (isLinkOrButton(at) || isField(at)) && surfaceOf(at) === at);
  return controls.slice(0, MOST_TRIED).flatMap((control) => {
    const line = lineOf(control);
    if (styleOf(control).pointerEvents === "none" || line.some((at) => at.hasAttribute("inert"))) {
      return [{ name: evidenceOf(control).name, obstacle: "" }];
    }
    const [box] = control.getClientRects();
    const root = /** @type {Document | ShadowRoot} */ (control.getRootNode());
    const hit = box && root.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    const isCovered = hit && !lineOf(hit).includes(control) && isUnseen(hit, control);
    return isCovered ? [{ name: evidenceOf(control).name, obstacle: describe(hit) }] : [];
  });
}

/** Nothing shows through it. @param {Element} element */
function isOpaque(element) {
  const isSolid = (/** @type {Element} */ at) => styleOf(at).opacity === "1" && styleOf(at).mixBlendMode === "normal";
  return styleOf(element).backgroundColor.startsWith("rgb(") && lineOf(element).every(isSolid);
}

/** A person can scroll text out from under a bar, or close a dialog. @param {Element} cover @param {Element} holder */
function staysOver(cover, holder) {
  const above = lineOf(cover).filter((at) => !lineOf(holder).includes(at));
  const passing = "dialog, [popover], [role$=dialog], [role=menu], [role=listbox], [role=tooltip]";
  if (above.some((at) => matches(at, passing))) return false;
  const box = boxOf(cover);
  const fillsWindow = box.width >= innerWidth && box.height >= innerHeight;
  /** @param {Element} at */
  const scrolls = (at) =>
    !lineOf(cover).includes(at) && at.scrollHeight > at.clientHeight + 1 && styleOf(at).overflowY !== "visible";
  return fillsWindow || !(above.some((at) => /fixed|sticky/.test(styleOf(at).position)) || lineOf(holder).some(scrolls));
}

/** What is drawn over an element's first line of text, if that lies within the window. @param {Element} holder */
function coverOf(holder) {
  const writer = [holder, ...elementsIn(holder)].find((at) => ownText(at) && tidy(textOf(at)));
  if (!writer) return undefined;
  const range = document.createRange();
  range.selectNodeContents(/** @type {Node} */ (ownText(writer)));
  const [line] = range.getClientRects();
  const root = /** @type {Document | ShadowRoot} */ (writer.getRootNode());
  const stack = line ? root.elementsFromPoint(line.left + line.width / 2, line.top + line.height / 2) : [];
  return stack.slice(0, Math.max(stack.indexOf(writer), 0)).find((at) => {
    const { left, right, top, bottom } = boxOf(at);
    const spans = left <= line.left + 1 && right >= line.right - 1 && top <= line.top + 2 && bottom >= line.bottom - 2;
    return spans && isOpaque(at) && staysOver(at, writer);
  });
}

/** @param {Element} element */
function ownText(element) {
  return childrenOf(element).find((node) => node instanceof Text && node.data.trim());
}

/** What covers `wanted`, if it is covered wherever it stands; else "". @param {string} wanted */
export function coverOver(wanted) {
  const part = fold(wanted);
  /** @param {Element} element @returns {Generator<Element>} */
  function* holders(element) {
    const children = childrenOf(element).filter((node) => node instanceof Element);
    const inner = children.filter((child) => fold(child.textContent).includes(part) && !matches(child, "script, style"));
    for (const child of inner) yield* holders(child);
    if (!inner.length && fold(textOf(element)).includes(part)) yield element;
  }
  let cover;
  for (const holder of document.body && fold(document.body.textContent).includes(part) ? holders(document.body) : []) {
    cover = coverOf(holder);
    if (!cover) return "";
  }
  return cover ? describe(cover) : "";
}
