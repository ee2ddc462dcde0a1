// @ts-check
// From an element to a locator that finds it again, and to what brings it into sight.
import { isField, isLinkOrButton, labelTextsOf, nameOf } from "./names.js";
import { everything, fold, lineOf, matches, memo, parentOf, tidy } from "./tree.js";
import { isRendered, surfaceOf } from "./visible.js";

/** @typedef {{by: string, text: string, nth: number | null}} Handle */

const LONGEST_NAME = 80;
const TOGGLE = "summary, [aria-expanded], [aria-haspopup], [data-toggle], [data-bs-toggle]";
const TARGET_ATTRIBUTES = ["aria-controls", "data-target", "data-bs-target", "popovertarget", "commandfor", "href"];

/** @param {Element} element @returns {[string, string]} */
function wordsFor(element) {
  if (!isField(element)) return ["name", isLinkOrButton(element) ? nameOf(element) : ""];
  const [label] = labelTextsOf(element);
  return label ? ["label", label] : ["placeholder", tidy(element.getAttribute("placeholder"))];
}

const namesakes = memo((root) => {
  /** @type {Map<string, Element[]>} */
  const found = new Map();
  for (const element of everything(root).filter((at) => isField(at) || isLinkOrButton(at))) {
    const key = fold(wordsFor(element).join(" "));
    if (!found.get(key)?.push(element)) found.set(key, [element]);
  }
  return found;
});

/** The outermost of the element and its ancestors that is not drawn. @param {Element} element */
function foldAround(element) {
  return lineOf(element).findLast((at) => !isRendered(at) || getComputedStyle(at).visibility !== "visible");
}

/** Of each element among those with its tag; hidden inputs do not count, since a fix may add one. */
const places = memo((root) => {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const counted = [...root.querySelectorAll(":not(input[type=hidden])")];
  const next = (/** @type {string} */ tag) => counts.set(tag, (counts.get(tag) ?? 0) + 1).get(tag);
  return new Map(counted.map((element) => [element, next(element.localName)]));
});

/** Words where it has any: a fix may change names, types and addresses. @param {Element} element @returns {Handle} */
export function handleOf(element) {
  const [by, text] = wordsFor(element);
  if (/[\p{L}\p{N}]/u.test(text) && text.length <= LONGEST_NAME) {
    const hiding = surfaceOf(element) ? undefined : foldAround(element);
    const alike = namesakes(document.documentElement).get(fold(`${by} ${text}`)) ?? [];
    const rivals = alike.filter((at) => at === element || surfaceOf(at) || hiding?.contains(at));
    return { by, text, nth: rivals.length > 1 ? rivals.indexOf(element) : null };
  }
  const id = element.getAttribute("id");
  if (id && document.getElementById(id) === element) return { by: "css", text: `#${CSS.escape(id)}`, nth: null };
  const step = element.localName === "input" ? "input[not(@type='hidden')]" : element.localName;
  return { by: "xpath", text: `(//${step})[${places(document.documentElement).get(element)}]`, nth: null };
}

/** The element that a toggle names. @param {Element} toggle */
function namedBy(toggle) {
  const ids = TARGET_ATTRIBUTES.map((name) => toggle.getAttribute(name)?.replace(/^#/, ""));
  return ids.map((id) => id && document.getElementById(id)).find(Boolean) || null;
}

const togglesByTarget = memo((root) => {
  const toggles = everything(root).filter((at) => isLinkOrButton(at) && namedBy(at) && surfaceOf(at));
  return new Map(toggles.reverse().map((toggle) => [/** @type {Element} */ (namedBy(toggle)), toggle]));
});

/** @param {Element} element */
export function openerOf(element) {
  const hiding = foldAround(element);
  if (!hiding) return null;
  const parent = parentOf(hiding);
  const summary = parent && matches(parent, "details:not([open])") && parent.querySelector("summary");
  // The toggle of a panel that is already open does not show a field that is hidden by itself.
  const around = hiding === element && isField(element) ? [element] : lineOf(hiding);
  const named = around.flatMap((at) => togglesByTarget(document.documentElement).get(at) ?? []);
  const before = hiding === element ? null : hiding.previousElementSibling;
  const toggle = summary || named.find((at) => !lineOf(at).includes(/** @type {Element} */ (namedBy(at)))) || before;
  if (!toggle || !surfaceOf(toggle)) return null;
  const clicks = toggle !== before || matches(toggle, `${TOGGLE}, button, [onclick]`);
  return clicks || matches(hiding, "li > *, nav *") ? { handle: handleOf(toggle), hovers: !clicks } : null;
}

/** The hidden menu, panel or dialog that a toggle stands for. @param {Element} toggle */
export function revealedBy(toggle) {
  const declares = toggle
    .getAttributeNames()
    .some((name) => /^data-(.*-)?(toggle|target)$|^aria-(expanded|controls|haspopup)$/.test(name));
  const isHint = /tooltip|popover/.test(
    toggle.getAttribute("data-toggle") ?? toggle.getAttribute("data-bs-toggle") ?? "",
  );
  const target = declares && !isHint && (namedBy(toggle) ?? toggle.nextElementSibling);
  return target && !isRendered(target) && matches(target, ":not(script, style, template, input):has(*)")
    ? handleOf(target)
    : null;
}
