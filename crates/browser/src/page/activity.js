// @ts-check
// Whether the page may still change by itself.
import { elementsIn, matches, SCRIPTED } from "./tree.js";

let changes = 0;
/** @type {MutationObserver | null} */
let observer = null;

/** Asks timers.js. With no answer, anything may be pending. @param {string} channel */
export function scheduledWork(channel) {
  if (!SCRIPTED) return { due: null, pending: false };
  let answer = "Infinity 1";
  /** @param {Event} event */
  const hear = (event) => {
    answer = String(/** @type {CustomEvent} */ (event).detail);
  };
  addEventListener(`${channel}-answer`, hear);
  dispatchEvent(new Event(channel));
  removeEventListener(`${channel}-answer`, hear);
  const [due, pending] = answer.split(" ").map(Number);
  return { due: Number.isFinite(due) ? due : null, pending: pending !== 0 };
}

/** @param {(Document | ShadowRoot)[]} roots */
export function runningAnimations(roots) {
  return roots.flatMap((root) => root.getAnimations()).filter((animation) => animation.playState === "running");
}

/** @param {string} channel */
export function activityOf(channel) {
  const elements = elementsIn(null);
  const roots = [document, ...elements.flatMap((element) => element.shadowRoot ?? [])];
  // Started only now, because most pages are never asked.
  observer ??= new MutationObserver(() => changes++);
  for (const root of roots)
    observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  const animations = runningAnimations(roots);
  const ends = animations.map((at) => Number(at.effect?.getComputedTiming().endTime) - Number(at.currentTime));
  const { due, pending } = scheduledWork(channel);
  /** @param {Element} element */
  const runsByItself = (element) =>
    element instanceof HTMLMediaElement
      ? !element.paused
      : matches(element, "meta[http-equiv=refresh i], iframe, frame, object, embed, marquee, animate, set");
  return {
    timer_ms: due,
    animation_ms: ends.filter(Number.isFinite).sort((a, b) => a - b)[0] ?? null,
    pending: pending || animations.length > 0 || document.readyState !== "complete" || elements.some(runsByItself),
    changes,
  };
}
