// @ts-check
// Loaded into every Node process of a suite. It acts only in Playwright Test, and in the driver of Playwright for Python.
const fs = require("node:fs");
const path = require("node:path");

const { log, recorder } = require("./recorder.cjs");

const CONFIG_ENDINGS = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"];

/** Takes an option out of the command line, and returns its value. @param {string[]} names */
function takeOption(...names) {
  const at = process.argv.findIndex((/** @type {string} */ word) => names.includes(word.split("=")[0]));
  if (at < 0) return undefined;
  const [word] = process.argv.splice(at, 1);
  return word.includes("=") ? word.slice(word.indexOf("=") + 1) : process.argv.splice(at, 1)[0];
}

/** A Playwright that is installed for the whole machine cannot be imported by its name. @param {string} folder @param {string} runner */
function lendPackage(folder, runner) {
  const modules = path.join(folder, "node_modules");
  const lacks = (/** @type {string} */ name) => {
    try {
      return !require.resolve(name, { paths: [folder] });
    } catch {
      return true;
    }
  };
  if (lacks("playwright")) {
    fs.mkdirSync(modules, { recursive: true });
    fs.symlinkSync(runner, path.join(modules, "playwright"));
  }
  if (!lacks("@playwright/test")) return;
  const lent = path.join(modules, "@playwright", "test");
  fs.mkdirSync(lent, { recursive: true });
  const manifest = { exports: { import: "./index.mjs", default: "./index.cjs" } };
  fs.writeFileSync(path.join(lent, "package.json"), JSON.stringify(manifest));
  fs.writeFileSync(path.join(lent, "index.cjs"), 'module.exports = require("playwright/test");');
  fs.writeFileSync(path.join(lent, "index.mjs"), 'export * from "playwright/test"; export { default } from "playwright/test";');
}

/** The user's configuration is wrapped by one beside it, since its paths start from its folder. @param {string} program */
function wrapConfiguration(program) {
  const named = path.resolve(takeOption("-c", "--config") ?? ".");
  takeOption("--reporter");
  takeOption("--retries");
  const isFolder = fs.existsSync(named) && fs.statSync(named).isDirectory();
  const own = isFolder
    ? CONFIG_ENDINGS.map((ending) => path.join(named, `playwright.config${ending}`)).find(fs.existsSync)
    : named;
  const folder = own ? path.dirname(own) : named;
  const isRunner = fs.existsSync(path.join(path.dirname(program), "test.js"));
  const runner = path.dirname(isRunner ? program : require.resolve("playwright/package.json", { paths: [program] }));
  process.env.SITEMEND_SUITE_RUNNER = runner;
  lendPackage(folder, runner);
  const wrapper = path.join(folder, `.sitemend.config${own ? path.extname(own) : ".mjs"}`);
  const imported = own ? `import own from ${JSON.stringify(`./${path.basename(own)}`)};` : "const own = {};";
  fs.writeFileSync(wrapper, `${imported}\nexport default globalThis.sitemendConfiguration(own);\n`);
  process.argv.splice(3, 0, `--config=${wrapper}`);
}

/** The driver speaks JSON on its standard streams, each message after its length. */
function watchDriver() {
  const { sent, received } = recorder(process.env.SITEMEND_SUITE_WORKER ?? "");
  /** @param {(message: any) => void} take */
  const reader = (take) => {
    let held = Buffer.alloc(0);
    return (/** @type {Uint8Array} */ chunk) => {
      held = Buffer.concat([held, chunk]);
      while (held.length >= 4 && held.length >= 4 + held.readUInt32LE(0)) {
        const end = 4 + held.readUInt32LE(0);
        const message = JSON.parse(held.subarray(4, end).toString());
        held = held.subarray(end);
        take(message);
      }
    };
  };
  const [emit, write] = [process.stdin.emit.bind(process.stdin), process.stdout.write.bind(process.stdout)];
  const fromClient = reader((message) => {
    sent(message);
    const [length, body] = [Buffer.alloc(4), Buffer.from(JSON.stringify(message))];
    length.writeUInt32LE(body.length);
    emit("data", Buffer.concat([length, body]));
  });
  const toClient = reader(received);
  process.stdin.emit = (/** @type {string} */ name, /** @type {any[]} */ ...values) =>
    name === "data" ? fromClient(values[0]) : emit(name, ...values);
  process.stdout.write = (/** @type {Uint8Array} */ chunk, /** @type {any[]} */ ...rest) => {
    toClient(chunk);
    return write(chunk, ...rest);
  };
}

Object.assign(globalThis, {
  sitemendConfiguration: (/** @type {any} */ own) => require("./configuration.cjs")(own),
});
if (require("node:worker_threads").isMainThread && process.argv[1] && fs.existsSync(process.argv[1])) {
  const program = fs.realpathSync(process.argv[1]);
  if (process.argv[2] === "run-driver") {
    watchDriver();
  } else if (process.argv[2] === "test" && /playwright([\\/]test)?[\\/]cli\.js$/.test(program)) {
    try {
      wrapConfiguration(program);
    } catch (error) {
      log({ event: "error", message: `its configuration cannot be wrapped: ${error}` });
      process.exit(1);
    }
  }
}
