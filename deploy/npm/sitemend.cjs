#!/usr/bin/env node
// Runs sitemend. On first use it fetches the release's archive, so that installing needs no script.
const { execFileSync, spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** @param {{ url: string, sha256: string }} archive @param {string} binary */
async function fetchBinary({ url, sha256 }, binary) {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(`${url} answers ${reply.status}`);
  const bytes = Buffer.from(await reply.arrayBuffer());
  if (createHash("sha256").update(bytes).digest("hex") !== sha256) throw new Error(`${url} has another checksum`);
  // Another first run may be unpacking too.
  fs.mkdirSync(path.dirname(binary), { recursive: true });
  const folder = fs.mkdtempSync(`${binary}-`);
  execFileSync("tar", ["-xzf", "-", "--strip-components=1", "-C", folder], { input: bytes });
  fs.renameSync(path.join(folder, "sitemend"), binary);
  fs.rmSync(folder, { recursive: true });
}

async function main() {
  const platform = `${process.platform}-${process.arch}`;
  const archive = require("./package.json").archives[platform];
  if (!archive) throw new Error(`this release has no build for ${platform}`);
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache");
  const binary = path.join(cache, "sitemend", "npm", archive.sha256, "sitemend");
  if (!fs.existsSync(binary)) await fetchBinary(archive, binary);
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  // A terminal sends Ctrl-C to both, and a second one would cut the clean-up short.
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => child.kill());
  child.on("exit", (code, signal) => process.exit(signal ? 128 + os.constants.signals[signal] : code));
}

main().catch((error) => {
  console.error(`sitemend: ${error.message}`);
  process.exit(3);
});
