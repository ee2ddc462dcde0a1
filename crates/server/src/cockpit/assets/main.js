// The cockpit's entry: routes each click, key and form to what it means.

import { download, search, send } from "./actions.js";
import { showWhatApplies } from "./dress.js";
import { go, open, refresh } from "./pages.js";
import { adoptToken, setToken } from "./session.js";

const THEME = "sitemend.theme";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem(THEME) ?? system) === "dark" ? "light" : "dark";
  // Back at the system's own theme, it follows the system again.
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME) ?? "";
}

/** @param {string} id */
function showDialog(id) {
  /** @type {HTMLDialogElement | null} */ (document.getElementById(id))?.showModal();
}

/** @param {HTMLElement} button */
function zoom(button) {
  const [small, large] = [button.querySelector("img"), document.querySelector("#zoom img")];
  if (!small?.src || !large) return;
  Object.assign(large, { src: small.src, alt: small.alt });
  showDialog("zoom");
}

/** @param {string | null} token */
function signIn(token) {
  setToken(token);
  open();
}

/**
 * @param {HTMLAnchorElement} link
 * @param {MouseEvent} event
 */
function followLink(link, event) {
  const isModified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (isModified || link.target || link.origin !== location.origin) return;
  event.preventDefault();
  if (link.hash) document.getElementById(link.hash.slice(1))?.focus();
  else go(link.href, link.hasAttribute("data-in-place"));
}

document.addEventListener("click", (event) => {
  if (event.target instanceof HTMLDialogElement && event.target.id === "zoom") event.target.close();
  const control = event.target instanceof Element ? event.target.closest("a[href], button") : null;
  if (control instanceof HTMLAnchorElement) followLink(control, event);
  if (!(control instanceof HTMLButtonElement)) return;
  if (control.dataset.request) send(control, control);
  else if (control.dataset.download) download(control);
  else if (control.dataset.opens) showDialog(control.dataset.opens);
  else if ("zoom" in control.dataset) zoom(control);
  else if (control.id === "theme") switchTheme();
  else if (control.id === "sign-out") signIn(null);
});

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method === "dialog" || event.submitter?.getAttribute("formmethod") === "dialog") return;
  event.preventDefault();
  if (form.dataset.request) send(form, event.submitter ?? form);
  else if ("search" in form.dataset) search(form);
  else signIn(String(new FormData(form).get("token")).replace(/^.*[?&]token=/, ""));
});

document.addEventListener("input", (event) => {
  showWhatApplies();
  const form = event.target instanceof Element ? event.target.closest("form") : null;
  if (form?.dataset.search === "") search(form);
});

document.addEventListener("keydown", (event) => {
  const box = document.querySelector("input[type=search]");
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  if (event.key !== "/" || isTyping || !(box instanceof HTMLInputElement)) return;
  event.preventDefault();
  box.select();
  box.focus();
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && document.querySelector("[data-poll]")) refresh();
});

addEventListener("popstate", open);

applyTheme();
adoptToken();
open();
