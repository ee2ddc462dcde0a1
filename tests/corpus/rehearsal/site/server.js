const crypto = require('node:crypto');
const fs = require('node:fs');
const http = require('node:http');
const path = require('node:path');
const { routes, profile, need, Refusal } = require('./api');
const { load, hash } = require('./store');

const FILES = { '/': ['index.html', 'text/html'], '/app.js': ['app.js', 'text/javascript'], '/style.css': ['style.css', 'text/css'] };
const sessions = new Map();
const token = () => crypto.randomBytes(18).toString('hex');

async function readJson(req) {
  let raw = '';
  req.setEncoding('utf8');
  for await (const chunk of req) {
    raw += chunk;
    need(raw.length <= 20000, 'That is too much to send.', 413);
  }
  if (!raw) return {};
  need(req.headers['content-type']?.startsWith('application/json'), 'Send JSON.', 415);
  try {
    return JSON.parse(raw) ?? {};
  } catch {
    throw new Refusal(400, 'That is not valid JSON.');
  }
}

function signIn(body, res) {
  const band = load('bands').find((each) => each.login === body.login);
  need(band && band.hash === hash(String(body.password), band.salt), 'Wrong login or password.', 401);
  const sid = token();
  sessions.set(sid, { bandId: band.id, csrf: token() });
  res.setHeader('Set-Cookie', `sid=${sid}; Path=/; HttpOnly; SameSite=Lax`);
  return {};
}

async function answer(req, res, url) {
  const body = await readJson(req);
  const key = `${req.method} ${url.pathname.replace(/\/\d+(?=\/|$)/, '/:id')}`;
  if (key === 'POST /api/session') return signIn(body, res);
  const sid = /(?:^|; )sid=(\w+)/.exec(req.headers.cookie ?? '')?.[1];
  const session = sessions.get(sid);
  const band = session && load('bands').find((each) => each.id === session.bandId);
  if (key === 'GET /api/session') return band ? { me: profile(band), csrf: session.csrf } : {};
  need(band, 'Please sign in.', 401);
  if (req.method !== 'GET') need(req.headers['x-csrf-token'] === session.csrf, 'Reload the page and try again.', 403);
  if (key === 'DELETE /api/session') {
    sessions.delete(sid);
    return {};
  }
  need(routes[key], 'Not found.', 404);
  return routes[key]({ band, body, query: url.searchParams, id: Number(/\/(\d+)/.exec(url.pathname)?.[1]) });
}

http.createServer(async (req, res) => {
  res.setHeader('Content-Security-Policy', "default-src 'self'; frame-ancestors 'none'");
  res.setHeader('X-Content-Type-Options', 'nosniff');
  const send = (status, type, content) => {
    res.writeHead(status, { 'Content-Type': `${type}; charset=utf-8`, 'Cache-Control': 'no-store' }).end(content);
  };
  try {
    const url = new URL(req.url, 'http://localhost');
    const file = req.method === 'GET' && FILES[url.pathname];
    if (file) return send(200, file[1], fs.readFileSync(path.join(__dirname, 'public', file[0])));
    need(url.pathname.startsWith('/api/'), 'Not found.', 404);
    send(200, 'application/json', JSON.stringify(await answer(req, res, url)));
  } catch (error) {
    const known = error instanceof Refusal;
    if (!known) console.error(error);
    send(known ? error.status : 500, 'application/json', JSON.stringify({ error: known ? error.message : 'Something went wrong.' }));
  }
}).listen(process.env.PORT ?? 3000, process.env.HOST ?? '127.0.0.1');
