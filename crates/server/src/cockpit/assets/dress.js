// What the server's HTML leaves to the browser: local times, screenshots, parts that depend on a field, and speech.

import { request } from "./session.js";

const MINUTE = 60_000;
const relative = new Intl.RelativeTimeFormat("en", { style: "short" });
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @type {Map<string, Promise<string>>} */
const pictures = new Map();

const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting && target instanceof HTMLImageElement) showPicture(target);
    }
  },
  { rootMargin: "2400px" },
);

/** @param {HTMLImageElement} image */
async function showPicture(image) {
  nearby.unobserve(image);
  const path = image.dataset.src ?? "";
  const load = async () => URL.createObjectURL(await (await request(path)).blob());
  const picture = pictures.get(path) ?? load();
  pictures.set(path, picture);
  try {
    image.src = await picture;
  } catch {
    pictures.delete(path);
  }
}

export function forgetPictures() {
  nearby.disconnect();
  for (const picture of pictures.values()) picture.then(URL.revokeObjectURL, () => {});
  pictures.clear();
}

/** @param {Element} page Before it is shown. */
export function localiseTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    if (Number.isNaN(at.getTime())) continue;
    const minutes = Math.round((at.getTime() - Date.now()) / MINUTE);
    time.title = absolute.format(at);
    if (minutes === 0) time.textContent = "just now";
    else if (Math.abs(minutes) < 60) time.textContent = relative.format(minutes, "minute");
    else if (Math.abs(minutes) < 12 * 60) time.textContent = relative.format(Math.round(minutes / 60), "hour");
    else time.textContent = time.title;
  }
}

/** `data-when="FIELD VALUE…"` is shown only while the field has one of those values. */
export function showWhatApplies() {
  for (const part of document.querySelectorAll("[data-when]")) {
    const [name, ...values] = (part.getAttribute("data-when") ?? "").split(" ");
    const field = part.closest("form")?.elements.namedItem(name);
    part.toggleAttribute("hidden", !(field && "value" in field && values.includes(String(field.value))));
  }
  for (const field of document.querySelectorAll("[data-when] :is(input, select, textarea)")) {
    field.toggleAttribute("disabled", field.closest("[hidden]") !== null);
  }
}

/** @param {string} words For screen readers. */
export function announce(words) {
  const announcer = document.getElementById("announcer");
  if (announcer && announcer.textContent !== words) announcer.textContent = words;
}

/** @param {Element} page Once it is shown. */
export function dress(page) {
  document.title = `${page.getAttribute("data-title")} · sitemend`;
  for (const image of page.querySelectorAll("img[data-src]:not([src])")) nearby.observe(image);
  showWhatApplies();
  announce(page.querySelector("[data-announce]")?.getAttribute("data-announce") ?? "");
  const section = location.pathname.startsWith("/runs/") ? "/" : location.pathname;
  for (const link of document.querySelectorAll(".frame nav a")) {
    link.ariaCurrent = link.getAttribute("href") === section ? "page" : null;
  }
}
