// An inn's site that takes table bookings. It needs no packages.
const { randomBytes } = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { text } = require("node:stream/consumers");
const bookings = require("./bookings.js");
const menu = require("./menu.json");

const PAGES = new Map([
  ["/", "home"],
  ["/food", "food"],
  ["/hours", "hours"],
  ["/find-us", "find-us"],
  ["/book", "book"],
  ["/terms", "terms"],
]);
const MOVED = new Map([["/dinner", "/food"]]);
const TYPES = { ".css": "text/css", ".js": "text/javascript" };
const ASSETS = new Set(fs.readdirSync(path.join(__dirname, "public")).map((name) => `/public/${name}`));

const read = (file) => fs.readFileSync(path.join(__dirname, file), "utf8");
const cookieToken = (request) => /(?:^|; )token=([0-9a-f]{32})/.exec(request.headers.cookie ?? "")?.[1];

function send(response, status, type, body, headers = {}) {
  response.writeHead(status, { "Content-Type": `${type}; charset=utf-8`, ...headers });
  response.end(body);
}

function sendJson(response, status, value) {
  send(response, status, "application/json", JSON.stringify(value));
}

function sendPage(request, response, status, page) {
  const token = cookieToken(request) ?? randomBytes(16).toString("hex");
  const nav = menu.map((item) => `<a href="${item.href}">${item.label}</a>`).join("\n");
  const values = { token, nav, content: read(`pages/${page}.html`) };
  const html = read("pages/layout.html").replace(/{{(\w+)}}/g, (_, name) => values[name]);
  send(response, status, "text/html", html, { "Set-Cookie": `token=${token}; HttpOnly; SameSite=Lax; Path=/` });
}

async function readJson(request) {
  try {
    return JSON.parse(await text(request)) ?? {};
  } catch {
    return {};
  }
}

async function createBooking(request, response) {
  const token = cookieToken(request);
  if (!token || request.headers["x-csrf-token"] !== token) {
    return sendJson(response, 403, { error: "The page has expired. Please reload it." });
  }
  if (!request.headers["content-type"]?.startsWith("application/json")) {
    return sendJson(response, 415, { error: "Expected JSON." });
  }
  const fields = await readJson(request);
  const problem = bookings.problemWith(fields);
  if (problem) return sendJson(response, 422, { error: problem });
  sendJson(response, 201, bookings.save(fields));
}

async function route(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  if (request.method === "POST" && pathname === "/api/bookings") return createBooking(request, response);
  if (request.method !== "GET") return sendJson(response, 404, { error: "Not found." });
  if (MOVED.has(pathname)) return send(response, 301, "text/plain", "", { Location: MOVED.get(pathname) });
  if (ASSETS.has(pathname)) return send(response, 200, TYPES[path.extname(pathname)], read(pathname));
  if (PAGES.has(pathname)) return sendPage(request, response, 200, PAGES.get(pathname));
  sendPage(request, response, 404, "missing");
}

const server = http.createServer((request, response) => {
  route(request, response).catch((error) => {
    console.error(error);
    sendJson(response, 500, { error: "Something went wrong." });
  });
});
server.listen(Number(process.env.PORT ?? 8000), process.env.HOST ?? "127.0.0.1");
