// @ts-check
// Points the user's configuration of Playwright Test at the copy. It runs in the runner and in each of its workers.
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");

const { log, recorder } = require("./recorder.cjs");

const gateway = new URL(process.env.SITEMEND_GATEWAY);
const LOOPBACK = /^(localhost|127\.[\d.]+|\[?::1\]?)$/;
/** The ports on which the suite expects its site. @type {Set<number>} */
const sitePorts = new Set();

/** An address on this machine stays, since tests may spell it out, and the proxy leads it to the copy. @param {string} [address] */
function atTheCopy(address) {
  const url = new URL(address || gateway, gateway);
  if (url.protocol !== "http:" || !LOOPBACK.test(url.hostname)) return new URL(url.pathname, gateway).href;
  sitePorts.add(Number(url.port || 80));
  return address || gateway.origin;
}

/** Node's own `fetch` takes no proxy. */
function redirectSockets() {
  const connect = net.Socket.prototype.connect;
  /** @this {any} @param {any[]} values */
  net.Socket.prototype.connect = function (...values) {
    const to = Array.isArray(values[0]) ? values[0][0] : values[0];
    if (sitePorts.has(Number(to?.port)) && LOOPBACK.test(to.host ?? "localhost")) {
      Object.assign(to, { host: gateway.hostname, port: Number(gateway.port) });
    }
    return connect.apply(this, values);
  };
}

/** @param {any} runner */
function watchConnection(runner) {
  const connection = runner.chromium._connection;
  if (!connection?.onmessage || !connection.dispatch) throw new Error("sitemend cannot follow this version of Playwright");
  const worker = String(process.pid);
  const { objects, sent, received } = recorder(worker);
  const [send, dispatch] = [connection.onmessage, connection.dispatch.bind(connection)];
  objects.set(runner.chromium._guid, { parent: "", initializer: runner.chromium._initializer });
  let running = "";
  connection.onmessage = (/** @type {any} */ message) => {
    let test = "";
    try {
      test = runner.test.info().testId;
    } catch {
      // No test runs during the global set-up.
    }
    if (test !== running) log({ event: "begin", worker, test });
    running = test;
    sent(message);
    send(message);
  };
  connection.dispatch = (/** @type {any} */ message) => {
    received(message);
    dispatch(message);
  };
}

/** @param {any} own */
module.exports = (own) => {
  const runner = require(path.join(process.env.SITEMEND_SUITE_RUNNER, "test.js"));
  watchConnection(runner);
  redirectSockets();
  const servers = [own.webServer ?? []].flat();
  for (const { url, port } of servers) atTheCopy(url ?? (port && `http://localhost:${port}`));
  const baseURL = own.use?.baseURL ?? (servers[0]?.port && `http://localhost:${servers[0].port}`);
  // Their pictures would be thrown away with the copy.
  const pointed = (/** @type {any} */ use) => ({ ...use, baseURL: atTheCopy(use?.baseURL ?? baseURL), trace: "off", video: "off", screenshot: "off" });
  const canRun = (/** @type {any} */ project) => {
    const use = { ...own.use, ...project.use };
    const browser = use.browserName ?? use.defaultBrowserType ?? "chromium";
    const isThere = browser === "chromium" || fs.existsSync(use.launchOptions?.executablePath ?? runner[browser].executablePath());
    if (!isThere) log({ event: "warning", message: `its project "${project.name}" is left out, since ${browser} is not installed` });
    return isThere;
  };
  const only = JSON.parse(process.env.SITEMEND_SUITE_ONLY).map((/** @type {string} */ part) =>
    new RegExp(part.replace(/[^\w\s›]/g, "\\$&").replace(/ › /g, " "), "i"),
  );
  const projects = own.projects?.filter(canRun);
  const isSetUp = (/** @type {any} */ project) => projects.some((/** @type {any} */ other) => other.dependencies?.includes(project.name));
  return {
    ...own,
    use: pointed(own.use),
    projects: projects?.map((/** @type {any} */ project) => ({
      ...project,
      use: pointed(project.use),
      retries: 0,
      ...(only.length && !isSetUp(project) && { grep: only }),
    })),
    ...(only.length && !projects && { grep: only }),
    webServer: undefined,
    reporter: [["line"], [path.join(__dirname, "reporter.cjs")]],
    retries: 0,
    maxFailures: 0,
    forbidOnly: true,
    // A picture that is missing would be written, and so be the baseline of nothing.
    updateSnapshots: "none",
  };
};
