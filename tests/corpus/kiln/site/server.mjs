import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Refusal, routes } from "./api.mjs";
import { load, matches } from "./store.mjs";

const HEADERS = {
  "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
  "X-Content-Type-Options": "nosniff",
  "Cache-Control": "no-store",
};
const FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/rules", ["rules.html", "text/html"]],
  ["/app.js", ["app.js", "text/javascript"]],
]);
const sessions = new Map();

function send(res, status, type, body) {
  res.writeHead(status, { ...HEADERS, "Content-Type": `${type}; charset=utf-8` });
  res.end(body);
}

function startSession(res, userId) {
  const session = { key: randomUUID(), csrf: randomUUID(), userId };
  sessions.set(session.key, session);
  res.setHeader("Set-Cookie", `sid=${session.key}; Path=/; HttpOnly; SameSite=Strict`);
  return session;
}

async function readBody(req) {
  let text = "";
  for await (const chunk of req.setEncoding("utf8")) {
    text += chunk;
    if (text.length > 8192) throw new Refusal(413, "The request is too large.");
  }
  try {
    return JSON.parse(text || "{}") ?? {};
  } catch {
    throw new Refusal(400, "The request is not JSON.");
  }
}

async function answer(req, res, path) {
  const key = /(?:^|; )sid=([\w-]+)/.exec(req.headers.cookie ?? "")?.[1];
  const session = sessions.get(key) ?? startSession(res, null);
  const user = load("members").find((row) => row.id === session.userId);
  if (req.method !== "GET" && req.headers["x-csrf-token"] !== session.csrf) {
    throw new Refusal(403, "Reload the page and try again.");
  }
  const body = await readBody(req);
  if (req.method === "GET" && path === "/api/session") {
    return { csrf: session.csrf, user: user ? { name: user.name, role: user.role, credit: user.credit } : null };
  }
  if (req.method === "POST" && path === "/api/session") {
    const member = load("members").find((row) => row.email === body.email);
    if (!member || !matches(String(body.password), member.password)) throw new Refusal(401, "Wrong email or password.");
    sessions.delete(session.key);
    startSession(res, member.id);
    return { message: `Welcome, ${member.name}.` };
  }
  if (!user) throw new Refusal(401, "Sign in first.");
  if (req.method === "DELETE" && path === "/api/session") {
    sessions.delete(session.key);
    return { message: "Signed out." };
  }
  for (const [method, pattern, handler] of routes) {
    const match = method === req.method && pattern.exec(path);
    if (match) return handler({ user, body, id: Number(match[1]) });
  }
  throw new Refusal(404, "No such endpoint.");
}

createServer(async (req, res) => {
  const path = req.url.split("?")[0];
  try {
    if (FILES.has(path)) {
      const [file, type] = FILES.get(path);
      send(res, 200, type, readFileSync(new URL(`public/${file}`, import.meta.url)));
    } else if (path.startsWith("/api/")) {
      send(res, 200, "application/json", JSON.stringify(await answer(req, res, path)));
    } else {
      send(res, path === "/favicon.ico" ? 204 : 404, "text/plain", "Not found");
    }
  } catch (error) {
    const refused = error instanceof Refusal;
    if (!refused) console.error(error);
    const message = refused ? error.message : "Something went wrong.";
    send(res, refused ? error.status : 500, "application/json", JSON.stringify({ error: message }));
  }
}).listen(Number(process.env.PORT), process.env.HOST ?? "127.0.0.1");
