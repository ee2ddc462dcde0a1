// @ts-check
// Whether a person can get to see a rectangle, scrolling if need be.
import { boxOf, lineOf, matches, memo, styleOf } from "./tree.js";

/** @typedef {{left: number, top: number, right: number, bottom: number}} Box */

// Text for screen readers is left in a box of one pixel.
const SMALLEST = 2;
// An element placed this far past all other content was put there to hide it.
const FAR = 2000;

/** @param {Box} a @param {Box} b @returns {Box} */
export function overlap(a, b) {
  const [left, top] = [Math.max(a.left, b.left), Math.max(a.top, b.top)];
  return { left, top, right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom) };
}

/** @param {Box} box */
export function hasArea(box) {
  return box.right - box.left >= SMALLEST && box.bottom - box.top >= SMALLEST;
}

/** @returns {Box} */
export function viewport() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/** What `clip` and `clip-path` leave of an element; `null` if they leave all. */
const cutOf = memo((element) => {
  const { clip, clipPath, position } = styleOf(element);
  if (clip === "auto" && clipPath === "none") return null;
  const { left, top, right, bottom, width, height } = boxOf(element);
  const edges = /^rect\((.*)\)/.exec(clip)?.[1].split(/,? /).map(Number.parseFloat);
  if (edges && /absolute|fixed/.test(position)) {
    const [t, r, b, l] = edges.map((edge, side) => (Number.isNaN(edge) ? [0, width, height, 0][side] : edge));
    return { left: left + l, top: top + t, right: left + r, bottom: top + b };
  }
  const insets = /^inset\(([^()]*?)(?: round.*)?\)/.exec(clipPath)?.[1].split(" ");
  if (insets) {
    const [t, r = t, b = t, l = r] = insets;
    /** @param {string} length @param {number} whole */
    const px = (length, whole) => Number.parseFloat(length) * (length.endsWith("%") ? whole / 100 : 1);
    const across = { left: left + px(l, width), right: right - px(r, width) };
    return { ...across, top: top + px(t, height), bottom: bottom - px(b, height) };
  }
  const corners = /^polygon\((.*)\)/.exec(clipPath)?.[1].split(", ");
  const flat = corners && [0, 1].some((axis) => new Set(corners.map((at) => at.split(" ")[axis])).size === 1);
  return flat || /^(circle|ellipse)\(0(px|%)?[ )]/.test(clipPath) ? { left, top, right: left, bottom: top } : null;
});

/** The element whose `overflow` belongs to the window. */
function windowScroller() {
  const root = document.documentElement;
  return styleOf(root).overflow === "visible" ? (document.body ?? root) : root;
}

const traitsOf = memo((element) => {
  const style = styleOf(element);
  const boxless = style.display === "contents";
  const clips = !boxless && style.display !== "inline" && element !== windowScroller();
  const paints = /paint|strict|content/.test(style.contain);
  const holdsFixed = paints || [style.transform, style.translate, style.filter].some((value) => value !== "none");
  const overflow = [style.overflowX, style.overflowY].map((value) => (paints && value === "visible" ? "clip" : value));
  return {
    position: boxless ? "static" : style.position,
    overflow: clips && overflow.some((value) => value !== "visible") ? overflow : null,
    holdsFixed,
    onTop: matches(element, ":modal, :popover-open"),
  };
});

/** Where `box` can appear once `element` has clipped or scrolled it. @param {Box} box @param {Element} element @param {string[]} overflow */
function through(box, element, overflow) {
  const frame = boxOf(element);
  const shown = { ...box };
  const axes = /** @type {const} */ ([
    ["left", "right", element.scrollWidth - element.clientWidth],
    ["top", "bottom", element.scrollHeight - element.clientHeight],
  ]);
  axes.forEach(([start, end, travel], axis) => {
    if (overflow[axis] === "visible") return;
    const reach = /auto|scroll/.test(overflow[axis]) ? travel : 0;
    const size = Math.min(box[end], frame[end] + reach) - Math.max(box[start], frame[start] - reach);
    shown[start] = reach ? frame[start] : Math.max(box[start], frame[start]);
    shown[end] = Math.min(shown[start] + size, frame[end]);
  });
  return shown;
}

/** @param {Element} element */
function isFarAway(element) {
  const [box, body] = [boxOf(element), boxOf(document.body ?? document.documentElement)];
  const [right, bottom] = [Math.max(body.right, innerWidth - scrollX), Math.max(body.bottom, innerHeight - scrollY)];
  return box.left > right + FAR || box.top > bottom + FAR;
}

/**
 * Why `rectangle` is out of sight; "" if it is not.
 * @param {Box} rectangle @param {Element} owner @param {boolean} isContent It lies inside `owner`, and is not its own box.
 */
export function outOfSight(rectangle, owner, isContent) {
  let box = overlap(rectangle, rectangle);
  if (!hasArea(box)) return "it has no size";
  let position = "static";
  let farAway = false;
  for (const element of lineOf(owner)) {
    const traits = traitsOf(element);
    const cut = cutOf(element);
    if (cut) box = overlap(box, cut);
    // A positioned element escapes the overflow of ancestors below its containing block.
    const escapes = position === "fixed" || (position === "absolute" && traits.position === "static");
    if (!escapes || traits.holdsFixed) {
      if (traits.overflow && (isContent || element !== owner)) {
        box = through(box, element, traits.overflow);
        farAway = false;
      }
      position = traits.position;
      farAway ||= position === "absolute" && isFarAway(element);
    }
    if (!hasArea(box)) return "it is clipped away";
    if (traits.onTop) break;
  }
  return farAway || !hasArea(overlap(box, position === "fixed" ? viewport() : canvasOf(document.documentElement)))
    ? "it is off the page"
    : "";
}

/** All that scrolling the window can bring into view. */
const canvasOf = memo((root) => {
  const style = styleOf(windowScroller());
  const page = document.scrollingElement ?? root;
  const width = /hidden|clip/.test(style.overflowX) ? innerWidth : Math.max(page.scrollWidth, innerWidth);
  const left = (style.direction === "rtl" ? innerWidth - width : 0) - scrollX;
  return { left, top: -scrollY, right: left + width, bottom: Math.max(page.scrollHeight, innerHeight) - scrollY };
});
