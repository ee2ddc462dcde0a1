// Shows the page that the address names, and keeps it fresh.

import { dress, forgetPictures, localiseTimes } from "./dress.js";
import { morph } from "./morph.js";
import { hasToken, Refusal, request, setToken } from "./session.js";

const RETRY_SECONDS = 3;
const main = /** @type {HTMLElement} */ (document.getElementById("main"));

/** Ends whatever belongs to the address that is shown. */
let visit = new AbortController();
/** Only the answer to the latest request may be shown. */
let latest = 0;
let timer = 0;
let isFollowing = false;
/** The next page takes the place of the shown one, and is not a later state of it. */
let isNewPage = true;

/**
 * @param {string} address
 * @param {boolean} [inPlace] It is another view of the same page.
 */
export async function go(address, inPlace = false) {
  if (inPlace) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  await (inPlace ? refresh() : open());
}

export async function open() {
  visit.abort();
  visit = new AbortController();
  isFollowing = false;
  isNewPage = true;
  await refresh();
}

export async function refresh() {
  const own = ++latest;
  clearTimeout(timer);
  document.body.classList.toggle("signed-out", !hasToken());
  if (!hasToken()) return showOwn("sign-in", "");
  try {
    const response = await request(`/view${location.pathname}${location.search}`, { signal: visit.signal });
    const template = document.createElement("template");
    template.innerHTML = await response.text();
    if (own === latest && template.content.firstElementChild) show(template.content.firstElementChild);
  } catch (error) {
    if (own === latest) fail(error instanceof Refusal ? error : new Refusal("the server does not answer", 0));
  }
}

/** @param {Refusal} refusal */
function fail(refusal) {
  if (refusal.status === 401) {
    setToken(null);
    document.body.classList.add("signed-out");
    showOwn("sign-in", "The server does not know that token.");
    return;
  }
  if (refusal.status !== 0 || isNewPage) showOwn("failure", refusal.message);
  if (refusal.status === 0) {
    document.getElementById("offline")?.removeAttribute("hidden");
    timer = setTimeout(refresh, RETRY_SECONDS * 1000);
  }
}

/**
 * @param {string} name Of a template in the shell.
 * @param {string} problem
 */
function showOwn(name, problem) {
  const template = /** @type {HTMLTemplateElement} */ (document.getElementById(name));
  const page = /** @type {Element} */ (template.content.firstElementChild?.cloneNode(true));
  page.querySelector("[role=alert]")?.append(problem);
  isNewPage = true;
  show(page);
  isNewPage = true;
}

/** @param {Element} fresh */
function show(fresh) {
  document.getElementById("offline")?.setAttribute("hidden", "");
  localiseTimes(fresh);
  const shown = main.querySelector(".page");
  if (shown && !isNewPage) morph(shown, fresh);
  else {
    forgetPictures();
    main.replaceChildren(fresh);
    if (shown) main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  isNewPage = false;
  dress(main.firstElementChild ?? fresh);
  const seconds = Number(fresh.getAttribute("data-poll"));
  if (seconds) timer = setTimeout(poll, seconds * 1000);
  const events = fresh.getAttribute("data-follow");
  if (events && !isFollowing && !document.hidden) follow(events, visit.signal);
}

function poll() {
  if (!document.hidden) refresh();
}

/**
 * Redraws whenever the run has news. `EventSource` cannot send the token.
 * @param {string} path
 * @param {AbortSignal} signal
 */
async function follow(path, signal) {
  isFollowing = true;
  const stream = await request(path, { signal }).catch(() => null);
  const reader = stream?.body?.getReader();
  // A browser has six connections to a host, so a tab in the background gives its own up.
  while (!document.hidden && (await reader?.read().catch(() => null))?.done === false) await refresh();
  reader?.cancel().catch(() => {});
  if (!signal.aborted) isFollowing = false;
}
