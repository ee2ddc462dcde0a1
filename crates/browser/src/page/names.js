// @ts-check
// Roles, accessible names and labels, and elements in words.
import { childrenOf, isInput, labelsOf, lineOf, matches, memo, styleOf, tidy } from "./tree.js";
import { captionOf, textOf } from "./visible.js";

const TAG_ROLES = new Map(
  Object.entries({
    article: "article",
    aside: "complementary",
    blockquote: "blockquote",
    button: "button",
    caption: "caption",
    code: "code",
    dd: "definition",
    details: "group",
    dialog: "dialog",
    dt: "term",
    em: "emphasis",
    fieldset: "group",
    figure: "figure",
    form: "form",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    hr: "separator",
    img: "img",
    li: "listitem",
    main: "main",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    optgroup: "group",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    search: "search",
    strong: "strong",
    summary: "button",
    svg: "img",
    table: "table",
    tbody: "rowgroup",
    td: "cell",
    textarea: "textbox",
    tfoot: "rowgroup",
    thead: "rowgroup",
    time: "time",
    tr: "row",
    ul: "list",
  }),
);
const INPUT_ROLES = new Map(
  Object.entries({
    button: "button",
    checkbox: "checkbox",
    file: "button",
    hidden: "",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    submit: "button",
  }),
);
const NAMED_BY_CONTENT =
  /^(button|cell|checkbox|columnheader|gridcell|heading|link|menuitem\w*|option|radio|row|rowheader|switch|tab|tooltip|treeitem)$/;
const FIELD_ROLES = /^(checkbox|combobox|listbox|radio|searchbox|slider|spinbutton|switch|textbox)$/;

export const roleOf = memo((element) => {
  const written = tidy(element.getAttribute("role")).toLowerCase().split(" ")[0];
  if (written) return written === "image" ? "img" : written;
  if (element instanceof HTMLInputElement)
    return INPUT_ROLES.get(element.type) ?? (element.list ? "combobox" : "textbox");
  if (element instanceof HTMLSelectElement) return element.multiple || element.size > 1 ? "listbox" : "combobox";
  if (matches(element, "a[href], area[href]")) return "link";
  if (matches(element, "[contenteditable]:not([contenteditable=false])")) return "textbox";
  if (matches(element, "th")) return element.getAttribute("scope") === "row" ? "rowheader" : "columnheader";
  if (matches(element, "section:is([aria-label], [aria-labelledby])")) return "region";
  if (matches(element, ":is(header, footer):not(:is(article, aside, main, nav, section) *)")) {
    return element.localName === "header" ? "banner" : "contentinfo";
  }
  return TAG_ROLES.get(element.localName) ?? "";
});

/** @param {Element} element */
export function isLinkOrButton(element) {
  return /^(link|button|menuitem|tab)$/.test(roleOf(element));
}

/** @param {Element} element */
export function isField(element) {
  if (isInput(element, "submit", "button", "reset", "image")) return false;
  return matches(element, "input, select, textarea") || FIELD_ROLES.test(roleOf(element));
}

/** What a screen reader says for the content. @param {Element} element @param {Element} named @returns {string} */
function spoken(element, named) {
  const parts = childrenOf(element).map((node) => {
    if (node instanceof Text) return node.data;
    if (!(node instanceof Element) || node === named || matches(node, "select, textarea, script, style")) return "";
    const { display, visibility } = styleOf(node);
    const hidden = display === "none" || (visibility !== "visible" && styleOf(element).visibility === "visible");
    if (hidden || node.getAttribute("aria-hidden") === "true") return "";
    const own = node.getAttribute("aria-label") || node.getAttribute("alt");
    const words = own || (isInput(node, "submit", "button") ? captionOf(node) : spoken(node, named));
    return display === "inline" && !own && node.localName !== "br" ? words : ` ${words} `;
  });
  return parts.join("");
}

/** Every label that the page gives an element, the strongest first. */
export const labelTextsOf = memo((element) => {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = tidy(element.getAttribute("aria-labelledby")).split(" ");
  const sources = ids.flatMap((id) => (id && root.getElementById(id)) || []);
  const referred = sources.map((source) => source.getAttribute("aria-label") || spoken(source, element)).join(" ");
  const labels = labelsOf(element).map((label) => spoken(label, element));
  return [referred, element.getAttribute("aria-label"), ...labels].map(tidy).filter(Boolean);
});

export const nameOf = memo((element) => {
  const [label] = labelTextsOf(element);
  if (label) return label;
  if (isInput(element, "submit", "button", "reset")) return tidy(captionOf(element));
  const caption = element.querySelector(":scope > :is(legend, caption, figcaption, title)");
  const content = NAMED_BY_CONTENT.test(roleOf(element)) ? spoken(element, element) : caption?.textContent;
  const written = ["alt", "title", "placeholder"].map((name) => element.getAttribute(name));
  return [content, ...written].map(tidy).find(Boolean) ?? "";
});

/** For text inside a link or button, that link or button. @param {Element} element */
export function controlAround(element) {
  return isField(element) ? element : (lineOf(element).find(isLinkOrButton) ?? element);
}

/** A button in a link and in no form only gives the link its look. @param {Element} element */
export function linkAround(element) {
  return element instanceof HTMLButtonElement && !element.form ? element.closest("a[href]") : null;
}

/** @param {Element} element */
function attributesOf(element) {
  return Object.fromEntries(element.getAttributeNames().map((name) => [name, element.getAttribute(name) ?? ""]));
}

/** The shape of `evidence::Element`. @param {Element} element */
export function evidenceOf(element) {
  const form = /** @type {HTMLInputElement} */ (element).form;
  return {
    tag: element.localName.toLowerCase(),
    attributes: attributesOf(element),
    name: nameOf(element) || (isField(element) ? "" : tidy(textOf(element)).slice(0, 200)),
    page: location.pathname + location.search,
    form: form instanceof HTMLFormElement ? attributesOf(form) : null,
    is_checked: element instanceof HTMLInputElement && element.checked,
  };
}

/** Such as `button "Send" <button id="send">`. @param {Element} element */
export function describe(element) {
  const words = nameOf(element) || (isField(element) ? "" : tidy(textOf(element) || element.textContent));
  const telling = ["id", "name", "type", "href", "data-testid", "class"].filter((name) => element.getAttribute(name));
  const attributes = telling.slice(0, 3).map((name) => ` ${name}="${shorten(element.getAttribute(name) ?? "")}"`);
  const tag = `<${element.localName}${attributes.join("")}>`;
  return [roleOf(element), words && `"${shorten(words)}"`, tag].filter(Boolean).join(" ");
}

/** Drops whole words only: part of a secret would slip past redaction. @param {string} text */
function shorten(text) {
  return text.length > 60 ? `${text.slice(0, 61).replace(/\S*$/, "")}…` : text;
}
