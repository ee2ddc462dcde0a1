const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const FILE = path.join(__dirname, "..", "data", "grannbilen.json");

const load = () => JSON.parse(fs.readFileSync(FILE, "utf8"));

function save(db) {
  fs.mkdirSync(path.dirname(FILE), { recursive: true });
  fs.writeFileSync(`${FILE}.tmp`, JSON.stringify(db, null, 2));
  fs.renameSync(`${FILE}.tmp`, FILE);
}

const hash = (password, salt) => crypto.pbkdf2Sync(password, salt, 100, 32, "sha256").toString("hex");
const byId = (rows, id) => rows.find((row) => row.id === Number(id));
const nextId = (rows) => Math.max(0, ...rows.map((row) => row.id)) + 1;

module.exports = { load, save, hash, byId, nextId };
