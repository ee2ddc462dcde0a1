// @ts-check
// Everything that a scan wants to know of a document, in the shape of `survey::Survey`.
import { aim } from "./aim.js";
import { isUnseen } from "./covered.js";
import { valuesOf } from "./fields.js";
import { handleOf, openerOf, revealedBy } from "./handles.js";
import { describe, evidenceOf, isField, isLinkOrButton } from "./names.js";
import { everything, isInput, lineOf, matches, styleOf, tidy } from "./tree.js";
import { surfaceOf, textOf } from "./visible.js";

const MOST_LINKS = 5000;
const MOST_CONTROLS = 200;
const BUTTON = "button, input:is([type=submit i], [type=button i], [type=image i], [type=reset i])";
const SCRIPTED_CONTROL =
  "[role=button], [onclick], a:is([href=''], [href='#'], [href^='javascript:' i], [data-toggle], [data-bs-toggle])";
const IDLE_LINK = "a:is([href='#'], [href^='javascript:' i], :not([href], [name]))";

/** @param {string} written */
function addressOf(written) {
  const url = URL.parse(written, document.baseURI);
  return url?.origin === location.origin ? url.href.slice(url.origin.length) : (url?.href ?? "");
}

/** @param {Element} element */
function controlOf(element) {
  const { tag, attributes, name } = evidenceOf(element);
  const visible = !!surfaceOf(element);
  const options = element instanceof HTMLSelectElement ? [...element.options] : [];
  // Its own `href` has the query in the encoding of the page.
  const isLink = element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement;
  const isTyped = element instanceof HTMLInputElement || element instanceof HTMLButtonElement;
  return {
    tag,
    attributes,
    name,
    visible,
    handle: handleOf(element),
    kind: isTyped ? element.type : tag,
    disabled: matches(element, ":disabled, [aria-disabled=true], a.disabled"),
    opener: visible ? null : openerOf(element),
    address: "href" in attributes ? addressOf(isLink ? element.href : attributes.href) : "",
    value: (valuesOf(element)[0] ?? "").slice(0, 500),
    options: options
      .filter((at) => !at.matches(":disabled, [hidden]"))
      .map((at) => at.value)
      .slice(0, 50),
    reveals: visible && !isField(element) ? revealedBy(element) : null,
  };
}

/** Each form with its controls, and with those after it that look as if they had slipped out. @param {Element[]} all */
function formsIn(all) {
  /** @type {Map<Element, Element[]>} */
  const members = new Map(all.filter((at) => at instanceof HTMLFormElement).map((form) => [form, []]));
  /** @type {Element[] | undefined} */
  let latest;
  /** @type {Element[]} */
  let loose = [];
  for (const element of all) {
    if (members.has(element)) [latest, loose] = [members.get(element), []];
    if (!matches(element, `input, select, textarea, button, form ${IDLE_LINK}`)) continue;
    const around = lineOf(element).find((at) => members.has(at));
    const owner = /** @type {HTMLInputElement} */ (element).form ?? around;
    if (owner) members.get(owner)?.push(element);
    else if (!matches(element, BUTTON)) loose.push(element);
    else if (
      matches(element, "[type=submit i], [form]") ||
      (!element.hasAttribute("type") && !latest?.some((at) => matches(at, BUTTON)))
    ) {
      latest?.push(...loose.splice(0), element);
    }
  }
  return members;
}

/** @param {Element} form @param {Element[]} members */
function formOf(form, members) {
  const { attributes } = evidenceOf(form);
  const isButton = (/** @type {Element} */ at) => matches(at, `${BUTTON}, a`);
  const member = (/** @type {Element} */ at) => ({
    ...controlOf(at),
    stray: /** @type {HTMLInputElement} */ (at).form === null,
  });
  return {
    attributes,
    address: addressOf(attributes.action || location.href),
    fields: members
      .filter((at) => !isButton(at))
      .slice(0, MOST_CONTROLS)
      .map(member),
    buttons: members.filter(isButton).slice(0, MOST_CONTROLS).map(member),
  };
}

/** A button outside any form, with the fields in its nearest box. @param {Element} button */
function looseForm(button) {
  const boxes = lineOf(button).slice(1, 4);
  const box = boxes.find((at) => at.querySelector("input, textarea"));
  if (!box || matches(box, "form, form *, :has(form), body")) return [];
  const fields = [...box.querySelectorAll("input, select, textarea")].filter(isField).slice(0, MOST_CONTROLS);
  return [
    { address: addressOf(location.href), fields: fields.map(controlOf), buttons: [controlOf(button)], is_loose: true },
  ];
}

/** It scrolls, so it comes last. @param {Element[]} all */
function coveredIn(all) {
  if (all.some((at) => matches(at, ":modal, [aria-modal=true]") && surfaceOf(at))) return [];
  const isUsable = (/** @type {Element} */ at) =>
    (isLinkOrButton(at) || (isField(at) && !isInput(at, "checkbox", "radio"))) &&
    !isInput(at, "file") &&
    surfaceOf(at) === at &&
    !matches(at, ":disabled, [inert] *, [aria-hidden=true] *") &&
    styleOf(at).pointerEvents !== "none";
  const usable = all.filter(isUsable);
  // Buttons first: a page with a thousand links has its form at the end.
  usable.sort((a, b) => Number(matches(a, "a")) - Number(matches(b, "a")));
  return usable.slice(0, MOST_CONTROLS).flatMap((control) => {
    const miss = aim(control, control);
    if (!("saw" in miss) || !miss.obstacle) return [];
    control.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const [box = control.getBoundingClientRect()] = control.getClientRects();
    const hit = document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
    return hit && isUnseen(hit, control)
      ? [{ control: controlOf(control), obstacle: describe(hit), saw: miss.saw }]
      : [];
  });
}

export function survey() {
  const all = document.documentElement ? everything(document.documentElement) : [];
  const isAction = (/** @type {Element} */ at) => {
    const { form, type } = /** @type {HTMLButtonElement} */ (at);
    return matches(at, `${BUTTON}, ${SCRIPTED_CONTROL}`) && !(form && /submit|image|reset/.test(type));
  };
  const forms = [...formsIn(all)].slice(0, MOST_CONTROLS);
  const taken = new Set(forms.flatMap(([, members]) => members));
  const loose = all.filter((at) => matches(at, BUTTON) && !taken.has(at) && surfaceOf(at)).slice(0, MOST_CONTROLS);
  const headings = ["h1", "h2"].flatMap((tag) => all.filter((at) => matches(at, tag) && surfaceOf(at)));
  return {
    links: all
      .filter((at) => matches(at, "a[href], area[href]"))
      .slice(0, MOST_LINKS)
      .map(controlOf),
    buttons: all
      .filter((at) => isAction(at) && surfaceOf(at))
      .slice(0, MOST_CONTROLS)
      .map(controlOf),
    forms: [...forms.map(([form, members]) => formOf(form, members)), ...loose.flatMap(looseForm)],
    anchors: all.flatMap((at) => [at.getAttribute("id"), matches(at, "a") && at.getAttribute("name")]).filter(Boolean),
    heading: headings.length ? tidy(textOf(headings[0])).slice(0, 200) : "",
    covered: coveredIn(all),
  };
}
