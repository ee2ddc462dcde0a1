// The token, and requests that carry it. It lives in this origin's storage, which previews on other ports cannot read.

const KEY = "sitemend.token";

export class Refusal extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer.
   */
  constructor(message, status) {
    super(message.charAt(0).toUpperCase() + message.slice(1) + (/[.?!]$/.test(message) ? "" : "."));
    this.status = status;
  }
}

/** @returns {boolean} */
export const hasToken = () => localStorage.getItem(KEY) !== null;

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token.trim().replace(/[^!-~]/g, "?"));
}

/** Takes the token out of the address, so that it is not bookmarked or shared. */
export function adoptToken() {
  const url = new URL(location.href);
  const token = url.searchParams.get("token");
  if (token === null) return;
  setToken(token);
  url.searchParams.delete("token");
  history.replaceState(null, "", url);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
export async function request(path, options = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(KEY)}` };
  const response = await fetch(path, { ...options, headers, credentials: "omit" }).catch(() => {
    throw new Refusal("the server does not answer", 0);
  });
  if (response.ok) return response;
  const document = await response.json().catch(() => null);
  throw new Refusal(document?.error?.message ?? `the server answered ${response.status}`, response.status);
}
