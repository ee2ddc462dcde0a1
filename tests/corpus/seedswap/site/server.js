const crypto = require("node:crypto");
const path = require("node:path");
const express = require("express");
const { hash, load, save } = require("./store");

const KINDS = ["Vegetable", "Herb", "Flower"];
const db = load();
const sessions = new Map();
const app = express();

const fail = (res, status, error) => res.status(status).json({ error });
const between = (value, min, max) => Number.isInteger(value) && value >= min && value <= max;
const text = (value) => (typeof value === "string" ? value.trim() : "");
const byId = (rows, id) => rows.find((row) => row.id === Number(id));
const profile = ({ id, name, address, away }) => ({ id, name, address, away });

app.use((_req, res, next) => {
  res.set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'");
  res.set("X-Frame-Options", "DENY");
  next();
});
app.use(express.static(path.join(__dirname, "public")));
app.use(express.json({ limit: "10kb" }));

app.use("/api", (req, res, next) => {
  req.sid = /(?:^|; )sid=(\w+)/.exec(req.headers.cookie || "")?.[1];
  req.session = sessions.get(req.sid);
  req.member = byId(db.members, req.session?.memberId);
  res.set("Cache-Control", "no-store");
  next();
});

app.get("/api/session", (req, res) => {
  res.json(req.member ? { member: profile(req.member), csrf: req.session.csrf } : { member: null });
});

app.post("/api/login", (req, res) => {
  const member = db.members.find((m) => m.email === text(req.body.email).toLowerCase());
  if (!member || member.password !== hash(text(req.body.password), member.salt)) {
    return fail(res, 401, "Wrong email or password.");
  }
  const sid = crypto.randomBytes(24).toString("hex");
  sessions.set(sid, { memberId: member.id, csrf: crypto.randomBytes(16).toString("hex") });
  res.cookie("sid", sid, { httpOnly: true, sameSite: "lax" }).json({ ok: true });
});

app.use("/api", (req, res, next) => {
  if (!req.member) return fail(res, 401, "Please sign in.");
  if (req.method !== "GET" && req.get("X-CSRF-Token") !== req.session.csrf) {
    return fail(res, 403, "This page has expired. Please reload it.");
  }
  next();
});

app.post("/api/logout", (req, res) => {
  sessions.delete(req.sid);
  res.clearCookie("sid").json({ ok: true });
});

app.get("/api/listings", (req, res) => {
  const query = text(req.query.q).toLowerCase();
  const rows = db.listings
    .filter((l) => l.ownerId === req.member.id || !byId(db.members, l.ownerId).away)
    .filter((l) => l.variety.toLowerCase().includes(query))
    .filter((l) => !req.query.kind || l.kind === req.query.kind);
  res.json(rows.map((l) => ({ ...l, owner: byId(db.members, l.ownerId).name })));
});

app.post("/api/listings", (req, res) => {
  const variety = text(req.body.variety);
  const { kind, packets, year } = req.body;
  if (!between(variety.length, 2, 60)) return fail(res, 422, "The variety needs 2 to 60 characters.");
  if (!KINDS.includes(kind)) return fail(res, 422, "Choose a kind of plant.");
  if (!between(packets, 1, 50)) return fail(res, 422, "You can offer 1 to 50 packets.");
  if (!between(year, 2015, new Date().getFullYear())) return fail(res, 422, "Check the harvest year.");
  const listing = { id: db.nextId++, ownerId: req.member.id, variety, kind, packets, year };
  db.listings.push(listing);
  save(db);
  res.status(201).json(listing);
});

app.delete("/api/listings/:id", (req, res) => {
  const listing = byId(db.listings, req.params.id);
  if (!listing) return fail(res, 404, "No such listing.");
  if (listing.ownerId !== req.member.id) return fail(res, 403, "That is not your listing.");
  db.listings = db.listings.filter((l) => l.id !== listing.id);
  db.swaps = db.swaps.filter((s) => s.listingId !== listing.id);
  save(db);
  res.json({ ok: true });
});

app.get("/api/swaps", (req, res) => {
  const rows = db.swaps.map((swap) => {
    const listing = byId(db.listings, swap.listingId);
    const asker = byId(db.members, swap.memberId);
    const address = swap.status === "accepted" ? asker.address : null;
    return { ...swap, variety: listing.variety, ownerId: listing.ownerId, asker: asker.name, address };
  });
  res.json(rows.filter((s) => s.ownerId === req.member.id || s.memberId === req.member.id));
});

app.post("/api/swaps", (req, res) => {
  const listing = byId(db.listings, req.body.listingId);
  const wanted = req.body.packets;
  if (!listing) return fail(res, 404, "Those seeds are no longer listed.");
  if (listing.ownerId === req.member.id) return fail(res, 422, "Those are your own seeds.");
  if (!between(wanted, 1, 3)) return fail(res, 422, "You can ask for 1 to 3 packets.");
  if (wanted > listing.packets) return fail(res, 422, "There are not that many left.");
  const swap = { id: db.nextId++, listingId: listing.id, memberId: req.member.id, packets: wanted, status: "waiting" };
  db.swaps.push(swap);
  save(db);
  res.status(201).json(swap);
});

app.patch("/api/swaps/:id", (req, res) => {
  const swap = byId(db.swaps, req.params.id);
  if (!swap) return fail(res, 404, "No such request.");
  const listing = byId(db.listings, swap.listingId);
  if (listing.ownerId !== req.member.id) return fail(res, 403, "Only the grower can answer.");
  if (swap.status !== "waiting") return fail(res, 409, "That request has been answered.");
  const { status } = req.body;
  if (!["accepted", "declined"].includes(status)) return fail(res, 422, "Accept or decline the request.");
  if (status === "accepted") {
    if (swap.packets > listing.packets) return fail(res, 409, "You do not have that many left.");
    listing.packets -= swap.packets;
  }
  swap.status = status;
  save(db);
  res.json(swap);
});

app.put("/api/profile", (req, res) => {
  const address = text(req.body.address);
  if (!between(address.length, 8, 120)) return fail(res, 422, "The address needs 8 to 120 characters.");
  req.member.address = address;
  req.member.away = req.body.away === true;
  save(db);
  res.json(profile(req.member));
});

app.use("/api", (_req, res) => fail(res, 404, "Not found."));
app.use((error, _req, res, _next) => {
  console.error(error);
  fail(res, error.status || 500, "Something went wrong.");
});

app.listen(Number(process.env.PORT || 3000), process.env.HOST || "127.0.0.1");
