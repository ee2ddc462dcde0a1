import { randomBytes, randomUUID, scryptSync, timingSafeEqual } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";

const inside = (path) => new URL(path, import.meta.url);

export const load = (name) => JSON.parse(readFileSync(inside(`data/${name}.json`), "utf8"));

export function save(name, rows) {
  mkdirSync(inside("data"), { recursive: true });
  writeFileSync(inside(`data/${name}.tmp`), JSON.stringify(rows, null, 2));
  renameSync(inside(`data/${name}.tmp`), inside(`data/${name}.json`));
}

export function hash(password, salt = randomBytes(8).toString("hex")) {
  return `${salt}:${scryptSync(password, salt, 32).toString("hex")}`;
}

export function matches(password, stored) {
  return timingSafeEqual(Buffer.from(hash(password, stored.split(":")[0])), Buffer.from(stored));
}

export function mail(to, subject, text) {
  mkdirSync(inside("outbox"), { recursive: true });
  const message = `From: desk@kiln.example\r\nTo: ${to}\r\nSubject: ${subject}\r\n\r\n${text}\r\n`;
  writeFileSync(inside(`outbox/${randomUUID()}.eml`), message);
}
