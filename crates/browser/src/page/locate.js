// @ts-check
// From a locator to the elements that it means.
import { controlAround, describe, isField, isLinkOrButton, labelTextsOf, nameOf, roleOf } from "./names.js";
import { boxOf, childrenOf, elementsIn, fold, isInput, matches, tidy } from "./tree.js";
import { isRendered, surfaceOf, textOf, whyHidden } from "./visible.js";

/**
 * @typedef {object} Query
 * @property {"name" | "field" | "label" | "role" | "text" | "placeholder" | "testid" | "css" | "xpath"} by
 * @property {string | null} text
 * @property {string | null} role
 * @property {number | null} nth
 * @property {string | null} holding Only matches that show this text.
 * @property {boolean} last
 * @property {Query | null} within
 * @property {string} words The locator as the user would say it.
 *
 * @typedef {Element[] | null} Scope Every match of a `within`; `null` is the whole document.
 *
 * @typedef {object} Miss Why there is nothing to act on.
 * @property {string} saw
 * @property {string[]} [nearest]
 * @property {string} [obstacle]
 * @property {Element} [culprit]
 * @property {boolean} [absent] Nothing visible matches, so another frame may hold the match.
 * @property {boolean} [hopeless] Waiting cannot help.
 * @property {{text: string, words: string}[]} [candidates] To be ranked by likeness.
 */

const MOST_LISTED = 10;
const MOST_CANDIDATES = 500;

/** @param {Scope} scope */
function contentsOf(scope) {
  return scope ? [...new Set(scope.flatMap(elementsIn))] : elementsIn(null);
}

/** @param {string} label */
function withoutMarks(label) {
  return fold(label).replace(/^[*\s]+|(\s*([:*：]|\((required|optional)\)))+$/g, "");
}

/**
 * Those whose name is `wanted`; failing that, but for a mark such as ":" or "*"; failing that, those that hold it.
 * @param {Element[]} elements @param {(element: Element) => (string | null)[]} namesOf @param {string} wanted
 */
function best(elements, namesOf, wanted) {
  const [exact, bare] = [fold(wanted), withoutMarks(wanted)];
  const named = elements.map((element) => ({ element, names: namesOf(element).map(fold) }));
  /** @type {((name: string) => boolean)[]} */
  const tests = [
    (name) => name === exact,
    (name) => !!bare && withoutMarks(name) === bare,
    (name) => name.includes(exact),
  ];
  for (const test of tests) {
    const found = named.filter(({ names }) => names.some(test));
    if (found.length) return found.map(({ element }) => element);
  }
  return [];
}

/** @param {Element} element */
function writtenText(element) {
  return matches(element, "head, head *, script, style, noscript, textarea") ? "" : (element.textContent ?? "");
}

/** The innermost elements that hold the text. @param {Element[]} elements @param {string} wanted @param {(element: Element) => string} read */
function byText(elements, wanted, read) {
  const text = fold(wanted);
  const holders = new Set(/** @type {Node[]} */ (elements.filter((element) => fold(read(element)).includes(text))));
  const innermost = elements.filter((at) => holders.has(at) && !childrenOf(at).some((child) => holders.has(child)));
  return best(innermost, (element) => [read(element)], wanted);
}

/** Labels that are tied to nothing still name the field right after them, as a person reads it. @param {Element} field */
function looseLabels(field) {
  const before = field.previousElementSibling;
  const label = before instanceof HTMLLabelElement && !before.control ? before.textContent : null;
  return [label, field.getAttribute("title"), field.getAttribute("placeholder")];
}

/** A checkbox made with ARIA is named by its content. @param {Element} field */
function fieldNames(field) {
  return matches(field, "[role]:not(input, textarea)") ? [nameOf(field)] : labelTextsOf(field);
}

/** An `aria-label` replaces the words on a button, but those are what a person goes by. @param {Element} element */
function spokenAndShown(element) {
  const differ = isLinkOrButton(element) && (labelTextsOf(element).length || element.querySelector("[aria-hidden]"));
  return differ ? [nameOf(element), textOf(element)] : [nameOf(element)];
}

/** @param {(() => Element[])[]} searches */
function firstOf(...searches) {
  for (const search of searches) {
    const found = search();
    if (found.length) return found;
  }
  return [];
}

/** @param {string} path @param {Element | null} scope */
function byXPath(path, scope) {
  const relative = scope && path.startsWith("/") ? `.${path}` : path;
  const result = document.evaluate(relative, scope ?? document, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
  return nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? [])));
}

/** @param {Query} query @param {Scope} scope @param {boolean} visible Otherwise hidden ones count too. */
function matching(query, scope, visible) {
  const text = query.text ?? "";
  const all = contentsOf(scope);
  /** @param {Element[]} elements */
  const usable = (elements) => (visible ? elements.filter(surfaceOf) : elements);
  /** @param {(element: Element) => unknown} kind @param {(element: Element) => (string | null)[]} namesOf */
  const named = (kind, namesOf) => {
    // Names first, because telling what is visible costs far more.
    const part = withoutMarks(text);
    const alike = all.filter((element) => kind(element) && namesOf(element).some((name) => fold(name).includes(part)));
    return best(usable(alike), namesOf, text);
  };
  const showing = () => byText([...new Set([...(scope ?? []), ...all])], text, visible ? textOf : writtenText);
  const pressable = () => named(isLinkOrButton, spokenAndShown);
  const labelled = () => named(isField, fieldNames);
  const loosely = () => named((element) => isField(element) || matches(element, "iframe, frame"), looseLabels);
  switch (query.by) {
    case "name":
      return firstOf(pressable, showing);
    case "field":
      return firstOf(labelled, loosely, pressable);
    case "label":
      return firstOf(labelled, () => named(Boolean, labelTextsOf), loosely);
    case "role": {
      const role = fold(query.role).replace(/^image$/, "img");
      /** @param {Element} element */
      const hasRole = (element) => roleOf(element) === role;
      return query.text === null ? usable(all.filter(hasRole)) : named(hasRole, spokenAndShown);
    }
    case "text":
      return showing();
    case "placeholder":
      return named(Boolean, (element) => [element.getAttribute("placeholder")]);
    case "testid":
      return usable(all.filter((element) => element.getAttribute("data-testid") === text));
    case "css": {
      const direct = new Set((scope ?? [document]).flatMap((root) => [...root.querySelectorAll(text)]));
      return usable(all.filter((at) => direct.has(at) || (at.getRootNode() !== document && matches(at, text))));
    }
    case "xpath":
      return usable([...new Set((scope ?? [null]).flatMap((root) => byXPath(text, root)))]);
  }
}

/** What the user may have meant. @param {Query} query @param {Scope} scope */
function candidatesFor(query, scope) {
  /** @param {Element} element */
  const textFor = (element) => {
    if (query.by === "testid") return element.getAttribute("data-testid");
    if (query.by === "placeholder") return element.getAttribute("placeholder");
    if (query.by === "label" || query.by === "field")
      return isField(element) && (nameOf(element) || element.getAttribute("name"));
    if (query.by === "css" || query.by === "xpath") return element.getAttribute("id") || element.getAttribute("name");
    if (isLinkOrButton(element) || roleOf(element) === query.role) return nameOf(element) || tidy(textOf(element));
    const hasWords = childrenOf(element).some((node) => node instanceof Text && node.data.trim());
    return hasWords && controlAround(element) === element && tidy(textOf(element)).slice(0, 200);
  };
  const found = [];
  for (const element of contentsOf(scope)) {
    const text = textFor(element);
    if (text && surfaceOf(element)) found.push({ text, words: describe(element) });
    if (found.length === MOST_CANDIDATES) break;
  }
  return found;
}

/** Some pages fade content in only once it is scrolled to. @param {Element} element */
function coax(element) {
  if (isRendered(element) && whyHidden(element) === "opacity: 0" && boxOf(element).bottom > innerHeight) {
    element.scrollIntoView({ block: "center", behavior: "instant" });
  }
}

/** @param {Query} query @param {Scope} scope @returns {Miss} */
function absence(query, scope) {
  const hidden = matching(query, scope, false).filter((at) => at !== document.body && at !== document.documentElement);
  if (!hidden.length)
    return { saw: `nothing matches ${query.words}`, absent: true, candidates: candidatesFor(query, scope) };
  const [culprit] = hidden;
  coax(culprit);
  const reason = isInput(culprit, "hidden") ? "type=hidden" : whyHidden(culprit) || "its text cannot be read";
  return { saw: `${describe(culprit)} is there but hidden (${reason})`, absent: true, culprit };
}

/** The visible matches, at least one. @param {Query} query @returns {Element[] | Miss} */
export function locateAll(query) {
  const scope = query.within && locateAll(query.within);
  if (scope && !Array.isArray(scope)) return scope;
  try {
    const all = matching(query, scope, true);
    if (!all.length) return absence(query, scope);
    const found = query.holding ? all.filter((at) => fold(textOf(at)).includes(fold(query.holding))) : all;
    if (!found.length) return { saw: `no ${query.words} shows "${query.holding}"`, absent: true };
    if (query.last) return found.slice(-1);
    if (query.nth === null) return found;
    if (query.nth < found.length) return [found[query.nth]];
    const saw = `only ${found.length} visible, and nth counts from 0`;
    return { saw, absent: true, nearest: found.slice(0, MOST_LISTED).map(describe) };
  } catch (error) {
    if (!["SyntaxError", "TypeError"].includes(/** @type {Error} */ (error).name) || !/css|xpath/.test(query.by))
      throw error;
    return { saw: `${query.words} is not a valid selector`, hopeless: true };
  }
}

/** @param {Query} query @returns {Element | Miss} */
export function locate(query) {
  const found = locateAll(query);
  if (!Array.isArray(found)) return found;
  if (found.length === 1) return found[0];
  const nearest = found.slice(0, MOST_LISTED).map((element, nth) => `nth ${nth}: ${describe(element)}`);
  const listed = [...found.slice(0, 3).map(describe), ...(found.length > 3 ? ["…"] : [])].join(", ");
  const saw = `${found.length} visible elements match ${query.words} (${listed}); choose one with nth or within`;
  return { saw, nearest };
}
