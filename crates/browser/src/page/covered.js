// @ts-check
// Controls that look usable, but that a click does not reach.
import { describe, evidenceOf, isField, isLinkOrButton } from "./names.js";
import { elementsIn, lineOf, matches, styleOf, tidy } from "./tree.js";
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
