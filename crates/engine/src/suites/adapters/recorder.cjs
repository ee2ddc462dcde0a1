// @ts-check
// Sits between a Playwright client and its server. It leads every browser through the gateway, and logs what the tests do.
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const { SITEMEND_GATEWAY: gateway, SITEMEND_SUITE_LOG: logFile, SITEMEND_SUITE_ROOT: root } = process.env;
const LOGGED =
  /^(goto|click|tap|dblclick|hover|fill|type|(un)?check|selectOption|setInputFiles|press|keyboard(Press|Type|InsertText)|accept|dismiss|reload|goBack|new(Context|Request)|setViewportSize|fetch|waitForSelector|isVisible|textContent|innerText|inputValue|queryCount|title|expect|storageState)$/;
const BROWSERS = ["chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome"];
const LARGEST_UPLOAD_BYTES = 1 << 20;

/** @param {object} event */
function log(event) {
  fs.appendFileSync(logFile, `${JSON.stringify(event)}\n`);
}

/** @param {string} file */
function relative(file) {
  return path.relative(root, file);
}

/** The Chromium for a suite whose own is not installed. */
function otherChromium() {
  const onPath = BROWSERS.flatMap((name) =>
    process.env.PATH.split(":").map((/** @type {string} */ folder) => path.join(folder, name)),
  );
  return [process.env.SITEMEND_SUITE_BROWSER, ...onPath].find((file) => file && fs.existsSync(file));
}

/** Tells one saved login from another, without its cookies. @param {any} state */
function fingerprint(state) {
  const values = (state?.cookies ?? []).map((/** @type {any} */ cookie) => cookie.value);
  for (const origin of state?.origins ?? []) values.push(JSON.stringify(origin.localStorage));
  return values.length ? crypto.createHash("sha256").update(values.sort().join()).digest("hex") : undefined;
}

/** @param {any} params */
function uploads(params) {
  const read = (/** @type {string} */ file) => ({ name: file, buffer: fs.readFileSync(file) });
  const files = params.payloads ?? (params.localPaths ?? []).map(read);
  return files.map((/** @type {any} */ { name, buffer }) => ({
    name,
    buffer: Buffer.from(buffer, "base64").subarray(0, LARGEST_UPLOAD_BYTES).toString("base64"),
  }));
}

/** @param {string} worker */
function recorder(worker) {
  /** Each object's parent, and what it was made with. @type {Map<string, {parent: string, initializer: any}>} */
  const objects = new Map();
  /** @type {Map<number | string, any>} */
  const pending = new Map();
  let calls = 0;

  /** @param {string} guid */
  function contextOf(guid) {
    let found = "";
    for (let at = guid; at; at = objects.get(at)?.parent ?? "") {
      if (/^(browser|request)-context@/.test(at)) found = at;
    }
    return found;
  }

  /** @param {any} message It is changed in place. */
  function redirect({ guid, method, params }) {
    if (!/^(launch|launchPersistentContext|newContext|newRequest)$/.test(method)) return;
    params.proxy = { server: gateway };
    const browser = objects.get(guid)?.initializer;
    if (!method.startsWith("launch")) return;
    params.headless = true;
    if (browser?.name !== "chromium" || fs.existsSync(params.executablePath ?? browser.executablePath)) return;
    const executablePath = otherChromium();
    if (executablePath) Object.assign(params, { executablePath, channel: undefined });
  }

  return {
    objects,
    /** @param {any} message */
    sent(message) {
      redirect(message);
      if (LOGGED.test(message.method)) pending.set(message.id, { ...message, order: calls++, context: contextOf(message.guid) });
    },
    /** @param {any} message */
    received({ id, guid, method, params, result, error }) {
      if (method === "__create__") objects.set(params.guid, { parent: guid, initializer: params.type === "BrowserType" && params.initializer });
      if (method === "__dispose__") objects.delete(guid);
      const call = pending.get(id);
      if (!call) return;
      pending.delete(id);
      const made = result?.context?.guid ?? result?.request?.guid;
      const { storageState, viewport, postData, multipartData, ...given } = call.params;
      if (call.method === "setInputFiles" && !error) given.payloads = uploads(given);
      const location = call.metadata?.location;
      log({
        event: "call",
        worker,
        id: call.order,
        context: made ?? call.context,
        object: call.guid,
        method: call.method,
        params: made ? { viewport, state: fingerprint(storageState) } : given,
        result: { value: result?.value, values: result?.values, status: result?.response?.status, state: fingerprint(result) },
        failed: Boolean(error) || (call.method === "expect" && result?.matches === given.isNot),
        file: location && relative(location.file),
        line: location?.line,
      });
    },
  };
}

module.exports = { log, recorder, relative };
