// @ts-check
// What a person can see.
import { hasArea, outOfSight, overlap } from "./clip.js";
import {
  boxOf,
  childrenOf,
  elementsIn,
  everything,
  isInput,
  labelsOf,
  lineOf,
  matches,
  memo,
  parentOf,
  styleOf,
  tidy,
} from "./tree.js";

const FAINTEST = 0.05;
const SMALLEST_TEXT = 4;

/** @type {(element: Element) => number} */
const opacityOf = memo((element) => {
  const style = styleOf(element);
  const parent = parentOf(element);
  const filter = Number(/opacity\(([\d.]+)\)/.exec(style.filter)?.[1] ?? 1);
  return Number(style.opacity) * filter * (parent ? opacityOf(parent) : 1);
});

/** @type {(element: Element) => boolean} */
export const isRendered = memo((element) => {
  const parent = parentOf(element);
  return styleOf(element).display === "contents" && parent ? isRendered(parent) : element.checkVisibility();
});

/** @param {Element} element */
function styledAway(element) {
  if (!isRendered(element)) {
    return lineOf(element).some((at) => styleOf(at).display === "none") ? "display: none" : "it is folded away";
  }
  if (styleOf(element).visibility !== "visible") return "visibility: hidden";
  return opacityOf(element) < FAINTEST ? "opacity: 0" : "";
}

/** Red, green, blue and alpha. @param {string} colour */
function channels(colour) {
  const [red, green, blue, alpha = 1] = (colour.match(/(?<![a-z])[\d.]+/g) ?? []).map(Number);
  return [red, green, blue, alpha];
}

/** @param {CSSStyleDeclaration} style */
function hasBackground(style) {
  return style.backgroundImage !== "none" || channels(style.backgroundColor)[3] > 0;
}

/** @param {Element} element */
function hasGeneratedContent(element) {
  return ["::before", "::after"].some((part) => getComputedStyle(element, part).content !== "none");
}

/** Text in the colour of a plain background, with nothing else drawn there. @param {Element} element @param {string} ink */
function blendsIn(element, ink) {
  const line = lineOf(element);
  const ground = line.find((at) => hasBackground(styleOf(at)));
  if (ground && styleOf(ground).backgroundImage !== "none") return false;
  const paper = ground ? styleOf(ground).backgroundColor : "rgb(255, 255, 255)";
  if (![ink, paper].every((colour) => colour.startsWith("rgb("))) return false;
  const behind = channels(paper);
  if (channels(ink).some((channel, index) => Math.abs(channel - behind[index]) > 4)) return false;
  if (!ground && (window !== top || styleOf(element).colorScheme.includes("dark"))) return false;
  /** @param {Element} at */
  const paints = (at) =>
    styleOf(at).boxShadow.includes("inset") ||
    hasGeneratedContent(at) ||
    (!line.includes(at) && (matches(at, "img, video, canvas, svg, iframe") || hasBackground(styleOf(at))));
  return !everything(document.documentElement).some((at) => hasArea(overlap(boxOf(at), boxOf(element))) && paints(at));
}

const showsInk = memo((element) => {
  const style = styleOf(element);
  if (styledAway(element) || Number.parseFloat(style.fontSize) < SMALLEST_TEXT) return false;
  if (style.contentVisibility === "hidden" || matches(element, "details:not([open])")) return false;
  if (element instanceof SVGElement) return style.fill !== "none" || style.stroke !== "none";
  if (style.textShadow !== "none" || Number.parseFloat(style.webkitTextStrokeWidth) > 0) return true;
  const ink = style.webkitTextFillColor || style.color;
  if (channels(ink)[3] < FAINTEST) return lineOf(element).some((at) => styleOf(at).backgroundClip === "text");
  return !blendsIn(element, ink);
});

/** One for all, since every live range slows the page's own changes. @type {Range | undefined} */
let ruler;

/** @param {Text} node @param {Element} parent */
function isLegible(node, parent) {
  if (!showsInk(parent)) return false;
  ruler ??= document.createRange();
  ruler.selectNodeContents(node);
  return [...ruler.getClientRects()].some((line) => line.height >= SMALLEST_TEXT && !outOfSight(line, parent, true));
}

/** The words on a button made with `<input>`. @param {HTMLInputElement} input */
export function captionOf(input) {
  return input.getAttribute("value") ?? { submit: "Submit", reset: "Reset" }[input.type] ?? "";
}

/**
 * Blocks are on lines of their own. What was typed into fields is left out: it is not the site's answer.
 * @type {(element: Element) => string}
 */
export const textOf = memo((element) => {
  const { display } = styleOf(element);
  if (display === "none" || element.localName === "textarea") return "";
  if (element.localName === "br") return "\n";
  if (isInput(element, "submit", "button", "reset")) return whyHidden(element) ? "" : ` ${captionOf(element)} `;
  if (element instanceof HTMLSelectElement) {
    const shown = element.multiple || element.size > 1 ? element.options : element.selectedOptions;
    return whyHidden(element) ? "" : ` ${[...shown].map((option) => option.label).join("\n")} `;
  }
  const parts = childrenOf(element).map((node) => {
    if (node instanceof Element) return textOf(node);
    if (!(node instanceof Text) || !node.data) return "";
    return !node.data.trim() || isLegible(node, element) ? node.data.replace(/\s+/g, " ") : "";
  });
  const edge =
    display === "table-cell" || element.localName === "button"
      ? " "
      : /^(inline|contents|ruby)/.test(display)
        ? ""
        : "\n";
  return edge + parts.join("") + edge;
});

/**
 * The visible text of the first element whose source holds `wanted`. On a large page that is far quicker than all of it.
 * @param {string} wanted
 */
export function textAround(wanted) {
  /** @param {string | null} text */
  const squeezed = (text) => (text ?? "").replace(/\s+/g, "").toLowerCase();
  const part = squeezed(wanted);
  /** @param {Element} element @returns {Element} */
  const innermost = (element) => {
    const holder = childrenOf(element).find(
      (node) => node instanceof Element && squeezed(node.textContent).includes(part),
    );
    return holder instanceof Element ? innermost(holder) : element;
  };
  const holder = document.body && innermost(document.body);
  return holder && holder !== document.body ? tidy(textOf(holder)) : "";
}

/** "" for an element that a person can see. @type {(element: Element) => string} */
export const whyHidden = memo((element) => {
  const styled = styledAway(element);
  if (styled) return styled;
  const reason = outOfSight(boxOf(element), element, false);
  // A box with no size may still show what floats in it or spills out.
  /** @param {Node} node */
  const shows = (node) =>
    node instanceof Element ? !whyHidden(node) : node instanceof Text && isLegible(node, element);
  if (reason && !childrenOf(element).some(shows)) return reason;
  return isBlank(element) ? "its text cannot be read" : "";
});

/** It has words, none of them legible, and nothing else to show. @param {Element} element */
function isBlank(element) {
  /** @param {Element} at */
  const draws = (at) =>
    matches(at, "img, svg, video, canvas, iframe, input, select, textarea, progress, meter") ||
    hasBackground(styleOf(at)) ||
    styleOf(at).borderWidth !== "0px" ||
    hasGeneratedContent(at);
  if (matches(element, "select, input") || !element.textContent?.trim() || textOf(element).trim()) return false;
  return ![element, ...elementsIn(element)].some(draws);
}

/**
 * What a person aims at to use an element: itself, or the label or styled box that stands in for a hidden control.
 * @param {Element} element @returns {Element | null}
 */
export function surfaceOf(element) {
  if (!whyHidden(element)) return element;
  if (!matches(element, "input[type=checkbox i], input[type=radio i], input[type=file i], select")) return null;
  // A click on a list's label does not open the list.
  const label = labelsOf(element).find((label) => element.localName !== "select" && !whyHidden(label));
  const parent = parentOf(element);
  if (label || !parent || styledAway(parent)) return label ?? null;
  if (isRendered(element) && styleOf(element).opacity === "0" && !outOfSight(boxOf(element), element, false)) {
    return element;
  }
  if (!isInput(element, "file")) return null;
  // A script may open the file chooser from a button beside it.
  const buttons = [...parent.querySelectorAll("button[type=button], [role=button], :not(form *):is(button)")];
  return buttons.find((button) => !whyHidden(button)) ?? null;
}
