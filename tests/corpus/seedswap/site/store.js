const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const FILE = path.join(__dirname, "data.json");

exports.load = () => JSON.parse(fs.readFileSync(FILE, "utf8"));
exports.save = (db) => {
  fs.writeFileSync(`${FILE}.tmp`, JSON.stringify(db, null, 2));
  fs.renameSync(`${FILE}.tmp`, FILE);
};
exports.hash = (password, salt) => crypto.pbkdf2Sync(password, salt, 500, 32, "sha256").toString("hex");
