// Forms and buttons name their API call in `data-request`, and what follows it in `data-then`.

import { announce } from "./dress.js";
import { go, refresh } from "./pages.js";
import { Refusal, request } from "./session.js";

/**
 * Shows that `control` is at work, ignores a second press meanwhile, and puts a failure next to it.
 * @param {HTMLElement} control
 * @param {() => Promise<void>} work
 */
async function busyWith(control, work) {
  if (control.ariaBusy === "true") return;
  const home = control.closest("form, section:has(.problem), .page");
  const alert = home?.querySelector(".problem");
  alert?.replaceChildren();
  control.ariaBusy = "true";
  announce("Working…");
  try {
    await work();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    alert?.replaceChildren(message);
    alert?.scrollIntoView({ block: "nearest" });
    if (error instanceof Refusal && error.status === 401) await refresh();
  }
  control.ariaBusy = null;
  // A button that has done its work is often gone, and the keyboard's place with it.
  if (!control.isConnected && home?.isConnected && document.activeElement === document.body) {
    /** @type {HTMLElement | null} */ (home.querySelector("a.button, button"))?.focus({ preventScroll: true });
  }
}

/**
 * @param {HTMLElement} source A button, or a form.
 * @param {HTMLElement} control What was pressed.
 */
export function send(source, control) {
  return busyWith(control, async () => {
    const [method, path] = (source.dataset.request ?? "").split(" ");
    const body = source instanceof HTMLFormElement ? JSON.stringify(await fields(source)) : source.dataset.body;
    const reply = await (await request(path, { method, body })).json();
    source.closest("dialog")?.close();
    await (source.dataset.then === "open" ? go(`/runs/${reply.run}`) : refresh());
  });
}

/**
 * @param {HTMLFormElement} form
 * @returns {Promise<Record<string, unknown>>}
 */
async function fields(form) {
  /** @type {Record<string, unknown>} */
  const body = {};
  for (const element of form.querySelectorAll("[name]:enabled:not([data-as=nothing])")) {
    const field = /** @type {HTMLInputElement} */ (element);
    const { name, type, value } = field;
    if ((type === "radio" || type === "checkbox") && !field.checked) continue;
    if (field.dataset.as === "item") body[name] = [body[name] ?? [], value].flat();
    else if (type === "checkbox") body[name] = true;
    else if (field.files?.length) body[name] = await upload(field.files[0], Number(field.dataset.largest));
    else body[name] = type === "text" ? value.trim() : value;
  }
  return body;
}

/**
 * @param {File} file
 * @param {number} largest In bytes. A browser cannot read a refusal that comes while it is still sending.
 * @returns {Promise<string>} The site's folder.
 */
async function upload(file, largest) {
  if (file.size > largest) throw new Refusal(`the archive is larger than ${largest >> 20} MB`, 413);
  const response = await request(`/api/uploads?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file });
  return (await response.json()).site;
}

/** @param {HTMLElement} button */
export function download(button) {
  return busyWith(button, async () => {
    const response = await request(button.dataset.download ?? "");
    const link = document.createElement("a");
    link.download = response.headers.get("Content-Disposition")?.split('"')[1] ?? "";
    // A blob has the cockpit's origin, so it must never be of a type that a browser would render.
    link.href = URL.createObjectURL(new Blob([await response.arrayBuffer()], { type: "application/octet-stream" }));
    link.click();
    URL.revokeObjectURL(link.href);
    announce(`Downloaded ${link.download}`);
  });
}

/** @param {HTMLFormElement} form Its fields are the page's query. */
export function search(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value !== "");
  const query = new URLSearchParams(filled.map(([name, value]) => [name, String(value)]));
  return go(location.pathname + (query.size ? `?${query}` : ""), true);
}
