const crypto = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const h = require("./lib/handlers");
const { byId, load } = require("./lib/store");
const { layout } = require("./lib/views");

const ASSETS = { "/app.js": "text/javascript", "/style.css": "text/css" };
const OPEN_PATHS = ["/logga-in"];
const ROUTES = [
  ["GET", /^\/logga-in$/, h.loginForm],
  ["POST", /^\/logga-in$/, h.login],
  ["POST", /^\/logga-ut$/, h.logout],
  ["GET", /^\/$/, h.journal],
  ["GET", /^\/journal\.csv$/, h.csv],
  ["GET", /^\/resor\/ny$/, h.tripForm],
  ["POST", /^\/resor$/, h.addTrip],
  ["POST", /^\/resor\/(\d+)\/ta-bort$/, h.removeTrip],
  ["GET", /^\/bokningar$/, h.bookings],
  ["POST", /^\/bokningar$/, h.book],
  ["POST", /^\/bokningar\/(\d+)\/avboka$/, h.cancel],
  ["GET", /^\/saldo$/, h.balance],
  ["GET", /^\/felanmalan$/, h.reportForm],
  ["POST", /^\/felanmalan$/, h.report],
  ["GET", /^\/profil$/, h.profileForm],
  ["POST", /^\/profil$/, h.profile],
];
const sessions = new Map();

function context(req, res, url) {
  const c = { db: load(), query: url.searchParams, form: {} };
  c.startSession = (userId) => {
    sessions.delete(c.session?.id);
    c.session = { id: crypto.randomUUID(), csrf: crypto.randomBytes(16).toString("hex"), userId };
    sessions.set(c.session.id, c.session);
    res.setHeader("Set-Cookie", `sid=${c.session.id}; Path=/; HttpOnly; SameSite=Lax`);
  };
  c.send = (status, type, body) => res.writeHead(status, { "Content-Type": `${type}; charset=utf-8` }).end(body);
  c.page = (title, body, error) => {
    c.send(error ? 422 : 200, "text/html", layout(c, title, body, error));
    c.session.flash = null;
  };
  c.fail = (status, title) => c.send(status, "text/html", layout(c, title, ""));
  c.redirect = (to, flash) => {
    c.session.flash = flash;
    res.writeHead(303, { Location: to }).end();
  };
  c.session = sessions.get(/(?:^|; )sid=([\w-]+)/.exec(req.headers.cookie ?? "")?.[1]);
  if (!c.session) c.startSession(null);
  c.user = byId(c.db.users, c.session.userId);
  return c;
}

async function handle(req, res) {
  const url = new URL(req.url, "http://localhost");
  if (ASSETS[url.pathname]) {
    const file = fs.readFileSync(path.join(__dirname, "public", url.pathname));
    return res.writeHead(200, { "Content-Type": `${ASSETS[url.pathname]}; charset=utf-8` }).end(file);
  }
  let body = "";
  for await (const chunk of req) {
    body += chunk;
    if (body.length > 20000) return res.writeHead(413).end();
  }
  const c = context(req, res, url);
  for (const [name, value] of new URLSearchParams(body)) c.form[name] = value.trim();
  const route = ROUTES.find(([method, pattern]) => method === req.method && pattern.test(url.pathname));
  if (!route) return c.fail(404, "Sidan finns inte");
  if (!c.user && !OPEN_PATHS.includes(url.pathname)) return c.redirect("/logga-in");
  if (req.method === "POST" && c.form.csrf !== c.session.csrf) return c.fail(403, "Formuläret har gått ut");
  route[2](c, route[1].exec(url.pathname)[1]);
}

http
  .createServer((req, res) =>
    handle(req, res).catch((error) => {
      console.error(error);
      res.writeHead(500, { "Content-Type": "text/plain; charset=utf-8" }).end("Något gick fel.");
    }),
  )
  .listen(Number(process.env.PORT ?? 3000), process.env.HOST ?? "127.0.0.1");
