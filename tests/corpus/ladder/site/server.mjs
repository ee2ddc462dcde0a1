// The office table tennis ladder.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

const DATA = "ladder.json";
const FILES = {
  "/": ["index.html", "text/html"],
  "/rules": ["rules.html", "text/html"],
  "/app.js": ["app.js", "text/javascript"],
  "/style.css": ["style.css", "text/css"],
};
const SEED = {
  players: ["Ines", "Tomas", "Wen"].map((name) => ({ name, email: `${name.toLowerCase()}@example.com` })),
  matches: [{ winner: "Wen", loser: "Ines", points: 9 }],
};

const load = () => (existsSync(DATA) ? JSON.parse(readFileSync(DATA, "utf8")) : structuredClone(SEED));
const save = (data) => writeFileSync(DATA, JSON.stringify(data));

function standings() {
  const { players, matches } = load();
  const rows = players.map(({ name }) => ({ name, wins: matches.filter((match) => match.winner === name).length }));
  return [200, rows.sort((a, b) => b.wins - a.wins)];
}

function addPlayer({ name, email }) {
  const data = load();
  if (typeof name !== "string" || !name.trim() || name.length > 60) return [422, { error: "Give a name" }];
  if (!/^[^@\s]+@[^@\s]+$/.test(email)) return [422, { error: "Give an email address" }];
  if (data.players.some((player) => player.name === name)) return [409, { error: "That name is taken" }];
  data.players.push({ name, email });
  save(data);
  return [201, { name }];
}

function addMatch({ winner, loser, points }) {
  const data = load();
  const known = (name) => data.players.some((player) => player.name === name);
  if (!known(winner) || !known(loser) || winner === loser) return [422, { error: "Pick two different players" }];
  if (!Number.isInteger(points) || points < 0 || points > 10) return [422, { error: "Points run from 0 to 10" }];
  data.matches.push({ winner, loser, points });
  save(data);
  return [201, { winner, loser, points }];
}

const API = {
  "GET /api/standings": standings,
  "GET /api/matches": () => [200, load().matches],
  "POST /api/matches": addMatch,
  "POST /api/players": addPlayer,
};

async function answer(request, path) {
  const handler = API[`${request.method} ${path}`];
  if (!handler) return [404, { error: "Not found" }];
  if (request.method === "GET") return handler();
  // Another origin cannot send this type without a preflight, so the check also stops forged requests.
  if (!request.headers["content-type"]?.startsWith("application/json")) return [415, { error: "Send JSON" }];
  const chunks = [];
  for await (const chunk of request) chunks.push(chunk);
  let body;
  try {
    body = JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return [400, { error: "Bad JSON" }];
  }
  return handler(body ?? {});
}

createServer(async (request, response) => {
  const path = request.url.split("?")[0];
  response.setHeader("Content-Security-Policy", "default-src 'self'; img-src 'self' data:");
  if (request.method === "GET" && Object.hasOwn(FILES, path)) {
    const [file, type] = FILES[path];
    response.writeHead(200, { "Content-Type": `${type}; charset=utf-8` });
    response.end(readFileSync(`public/${file}`));
    return;
  }
  const [status, body] = await answer(request, path).catch(() => [500, { error: "Something went wrong" }]);
  response.writeHead(status, { "Content-Type": "application/json" });
  response.end(JSON.stringify(body));
}).listen(process.env.PORT ?? 8000, process.env.HOST ?? "127.0.0.1");
