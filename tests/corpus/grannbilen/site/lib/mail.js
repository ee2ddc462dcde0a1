const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const OUTBOX = path.join(__dirname, "..", "outbox");

// Föreningens e-postrelä hämtar filerna ur outbox/ en gång i minuten.
function sendMail(to, subject, text) {
  const head = [
    "From: Grannbilen <grannbilen@lindgarden.example>",
    `To: ${to}`,
    `Subject: =?UTF-8?B?${Buffer.from(subject).toString("base64")}?=`,
    `Date: ${new Date().toUTCString()}`,
    "Content-Type: text/plain; charset=utf-8",
    "Content-Transfer-Encoding: 8bit",
  ];
  fs.mkdirSync(OUTBOX, { recursive: true });
  const name = `${Date.now()}-${crypto.randomBytes(3).toString("hex")}.eml`;
  fs.writeFileSync(path.join(OUTBOX, name), `${head.join("\r\n")}\r\n\r\n${text}\r\n`);
}

module.exports = { sendMail };
