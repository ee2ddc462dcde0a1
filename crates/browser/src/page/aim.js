// @ts-check
// Finding a point at which a click reaches an element, and making sure that it did.
import { hasArea, overlap, viewport } from "./clip.js";
import { controlAround, describe } from "./names.js";
import { forget, labelsOf, lineOf, listen, matches, styleOf } from "./tree.js";

/** @typedef {{x: number, y: number}} Point */

// The middle first; then the parts that a badge or a banner may leave free.
const SPOTS = [
  [0.5, 0.5],
  [0.2, 0.5],
  [0.8, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
];
// A sticky header or footer covers some alignments and not others.
const ALIGNMENTS = /** @type {const} */ (["center", "end", "start"]);
const STILL_MS = 40;

/** @param {Point} point */
function elementAt({ x, y }) {
  let hit = document.elementFromPoint(x, y);
  while (hit?.shadowRoot) {
    const inner = hit.shadowRoot.elementFromPoint(x, y);
    if (!inner || inner === hit) break;
    hit = inner;
  }
  return hit;
}

/** @param {Element | null} hit @param {Element} target */
function reaches(hit, target) {
  const line = lineOf(hit);
  const control = controlAround(target);
  if (line.includes(control)) return true;
  // Text slotted into a component's button is hit as the component itself.
  if (hit?.shadowRoot && lineOf(control).includes(hit) && control.querySelector("slot")) return true;
  // A link inside a label takes the click for itself.
  return labelsOf(target).some(
    (label) => line.includes(label) && !line.slice(0, line.indexOf(label)).some((at) => matches(at, "a[href], button")),
  );
}

/** @param {Element} surface @returns {DOMRect[]} */
function rectanglesOf(surface) {
  const own = [...surface.getClientRects()].filter(hasArea);
  if (own.length) return own;
  const range = document.createRange();
  range.selectNodeContents(surface);
  return [...range.getClientRects()];
}

/** @param {Element} surface @returns {Point[]} */
function pointsOn(surface) {
  const shown = rectanglesOf(surface)
    .map((box) => overlap(box, viewport()))
    .filter(hasArea);
  return SPOTS.flatMap(([across, down]) =>
    shown.map(({ left, top, right, bottom }) => ({
      x: left + (right - left) * across,
      y: top + (bottom - top) * down,
    })),
  );
}

/** A pseudo-element is hit as the element that it belongs to. @param {Element} hit @param {Element} surface */
function layerOf(hit, surface) {
  if (!lineOf(surface).includes(hit)) return "";
  const layer = ["::after", "::before"].find((pseudo) => {
    const { content, position } = getComputedStyle(hit, pseudo);
    return content !== "none" && position !== "static";
  });
  return layer ? `the ${layer} of ` : "";
}

/** @param {Element} target @param {Element} surface @param {Element | null} hit @returns {import("./locate.js").Miss} */
function obstruction(target, surface, hit) {
  const it = describe(target);
  if (styleOf(surface).pointerEvents === "none") return { saw: `${it} ignores the mouse (pointer-events: none)` };
  if (lineOf(surface).some((at) => at.hasAttribute("inert"))) return { saw: `${it} is inert` };
  if (!hit) return { saw: `${it} cannot be scrolled into view` };
  const sunk = lineOf(surface).find((at) => Number(styleOf(at).zIndex) < 0);
  const why =
    sunk && lineOf(sunk).includes(hit)
      ? `lies behind the page (z-index: ${styleOf(sunk).zIndex})`
      : `is covered by ${layerOf(hit, surface)}${describe(hit)}`;
  return { saw: `${it} ${why}`, obstacle: describe(hit) };
}

/**
 * Scrolls if need be.
 * @param {Element} target @param {Element} surface @param {() => Point[]} [points]
 * @returns {Point | import("./locate.js").Miss}
 */
export function aim(target, surface, points = () => pointsOn(surface)) {
  let obstacle = null;
  for (const block of [null, ...ALIGNMENTS]) {
    if (block) surface.scrollIntoView({ block, inline: "center", behavior: "instant" });
    for (const point of points()) {
      const hit = elementAt(point);
      if (reaches(hit, target) || (!labelsOf(target).length && reaches(hit, surface))) return point;
      if (block) obstacle ??= hit;
    }
  }
  return obstruction(target, surface, obstacle);
}

/** @type {{place: string, since: number} | null} */
let lastSeen = null;

/** Whether it is where an earlier look found it. @param {Element} surface */
export function isStill(surface) {
  const place = JSON.stringify(surface.getBoundingClientRect());
  const now = performance.now();
  if (lastSeen?.place !== place) lastSeen = { place, since: now };
  return now - lastSeen.since >= STILL_MS;
}

/** @type {{target: Element, verdict: "waiting" | "hit" | "held" | "missed"} | null} */
let guard = null;

/** Swallows a click that lands elsewhere because the page moved, so that trying again is safe. @param {Event} event */
function police(event) {
  if (!guard || !event.isTrusted) return;
  forget();
  const [hit] = event.composedPath();
  if (guard.verdict === "waiting")
    guard.verdict = hit instanceof Element && reaches(hit, guard.target) ? "hit" : "missed";
  if (guard.verdict === "held" && event.type === "pointerup") {
    // Drawn anew between press and release, and not because of the press: no click will reach it.
    const { target } = guard;
    const hasTwin = () => hit instanceof Element && lineOf(hit).some((at) => at.isEqualNode(target));
    guard.verdict = !target.isConnected && hasTwin() ? "missed" : "hit";
  }
  if (guard.verdict === "missed") {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/** Runs after the page's own listeners. @param {MouseEvent} event */
function notePress(event) {
  if (guard?.verdict === "hit" && event.detail === 1 && guard.target.isConnected) guard.verdict = "held";
}

export function postGuard() {
  listen("mousedown", notePress, false);
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "dblclick"]) {
    listen(type, police, true);
  }
}

/** @param {Element} target */
export function arm(target) {
  // document.open() removes every listener.
  postGuard();
  guard = { target, verdict: "waiting" };
}

/** Whether the click was swallowed. */
export function disarm() {
  const missed = guard?.verdict === "missed";
  guard = null;
  return missed;
}
