// One JSON file for each collection. Handlers are synchronous, so a load and its save never interleave with another.
const crypto = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const DIR = path.join(__dirname, 'data');
const file = (name) => path.join(DIR, `${name}.json`);

exports.load = (name) => JSON.parse(fs.readFileSync(file(name), 'utf8'));
exports.save = (name, rows) => {
  fs.mkdirSync(DIR, { recursive: true });
  fs.writeFileSync(`${file(name)}.tmp`, JSON.stringify(rows, null, 2));
  fs.renameSync(`${file(name)}.tmp`, file(name));
};
exports.exists = (name) => fs.existsSync(file(name));
exports.nextId = (rows) => Math.max(0, ...rows.map((row) => row.id)) + 1;
exports.hash = (password, salt) => crypto.pbkdf2Sync(password, salt, 1000, 32, 'sha256').toString('hex');
