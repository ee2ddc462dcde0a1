// @ts-check
// Reading and setting form controls.
import { describe, isField, roleOf } from "./names.js";
import { elementsIn, fold, isInput, matches } from "./tree.js";

/** @typedef {import("./locate.js").Miss} Miss */

// Keys typed into these land in segments whose order depends on the locale.
const PICKERS = ["date", "time", "datetime-local", "month", "week", "color", "range"];
const TYPED = ["text", "email", "password", "search", "tel", "url", "number"];

/** The field that a label or a wrapper stands for. @param {Element} element */
export function fieldFor(element) {
  if (isField(element)) return element;
  const labelled = element.closest("label")?.control;
  const inside = elementsIn(element).filter((at) => isField(at) && !isInput(at, "hidden"));
  return labelled ?? (inside.length === 1 ? inside[0] : element);
}

/** @param {Element} element @returns {boolean | null} `null` if it cannot be checked. */
export function checkedOf(element) {
  if (isInput(element, "checkbox", "radio")) return element.checked;
  const checkable = /checkbox|radio|switch/.test(roleOf(element));
  return checkable ? element.getAttribute("aria-checked") === "true" : null;
}

/** What its form would send. @param {Element} element @returns {string[]} */
export function valuesOf(element) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map((option) => option.value);
  if (element instanceof HTMLTextAreaElement || element instanceof HTMLOutputElement) return [element.value];
  if (element instanceof HTMLInputElement) {
    if (element.files) return [...element.files].map((file) => file.name);
    return checkedOf(element) === false ? [] : [element.value];
  }
  return element instanceof HTMLElement && element.isContentEditable ? [element.innerText.replace(/\n$/, "")] : [];
}

/** Why this kind of step cannot use the element; "" if it can. @param {Element} element @param {string} use */
export function unfit(element, use) {
  if (use === "fill") {
    const editable = element instanceof HTMLElement && element.isContentEditable;
    if (editable || matches(element, "textarea") || isInput(element, ...TYPED, ...PICKERS)) {
      return matches(element, "[readonly], [aria-readonly=true]") ? "is read-only" : "";
    }
    if (matches(element, "select")) return "";
    if (matches(element, "[type=file i]")) return "takes a file: use upload";
    return checkedOf(element) === null ? "is not a field that takes text" : "takes no text: use check";
  }
  if (use === "select" && !matches(element, "select")) return "is not a <select>: click it, then click the option";
  if (use === "upload" && !isInput(element, "file")) return "is not a file field";
  if (use.endsWith("check") && checkedOf(element) === null) return "is not a checkbox or a radio button";
  if (use === "uncheck" && roleOf(element) === "radio" && checkedOf(element)) return "is a radio button: check another";
  return "";
}

/** @param {Element} element */
export function takeFocus(element) {
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
  const { activeElement } = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  return !!activeElement?.contains(element) && (activeElement === element || matches(activeElement, ":read-write"));
}

/** @param {Element} element */
export function announce(element) {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Selects the old text so that typing replaces it, or sets a picker. @param {Element} element @param {string} value @returns {{type: boolean} | Miss} */
export function beginFill(element, value) {
  if (!takeFocus(element)) return { saw: `${describe(element)} does not keep the focus` };
  if (element instanceof HTMLInputElement && PICKERS.includes(element.type)) {
    element.value = value.trim();
    if (value.trim() && !element.value) {
      const example = { date: "2031-03-04", time: "14:30", month: "2031-03", week: "2031-W10" }[element.type];
      return { saw: `${describe(element)} takes values such as ${example ?? "2031-03-04T14:30"}`, hopeless: true };
    }
    announce(element);
    return { type: false };
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) element.select();
  else getSelection()?.selectAllChildren(element);
  return { type: value !== "" || valuesOf(element)[0] !== "" };
}

/** @param {HTMLSelectElement} list @param {string[]} wanted @returns {Miss | null} */
export function choose(list, wanted) {
  if (wanted.length > 1 && !list.multiple) return { saw: `${describe(list)} takes only one option` };
  const options = [...list.options].filter((option) => !option.hidden);
  /** @type {HTMLOptionElement[]} */
  const chosen = [];
  for (const text of wanted) {
    const whole =
      options.find((option) => option.label === text) ??
      options.find((option) => option.value === text) ??
      options.find((option) => fold(option.label) === fold(text));
    const found = whole ? [whole] : options.filter((option) => fold(option.label).includes(fold(text)));
    if (found.length !== 1) {
      const nearest = (found.length ? found : options)
        .slice(0, 20)
        .map((at) => `option "${at.label}" (value "${at.value}")`);
      return { saw: `${describe(list)} has ${found.length ? "several options like" : "no option"} "${text}"`, nearest };
    }
    if (found[0].matches(":disabled")) return { saw: `the option "${found[0].label}" is disabled` };
    chosen.push(found[0]);
  }
  takeFocus(list);
  list.selectedIndex = -1;
  for (const option of chosen) option.selected = true;
  return null;
}
