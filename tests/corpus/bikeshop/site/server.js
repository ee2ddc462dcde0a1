// biome-ignore-all lint/correctness/noUnusedFunctionParameters: callbacks keep their usual signatures.
const crypto = require('crypto');
const path = require('path');
const express = require('express');
const { db, save, insert, hash } = require('./store');

const POSTAGE = 395;
const JOBS_PER_DAY = 2;
const SERVICES = ['Safety check', 'Wheel truing', 'Full service'];

const app = express();
const sessions = new Map();

function fail(status, message) {
  throw Object.assign(new Error(message), { status });
}
const text = (value) => (typeof value === 'string' ? value.trim() : '');
const byId = (table, id) => db[table].find((row) => row.id === Number(id)) || fail(404, 'Not found');
const profile = ({ salt, passwordHash, ...rest }) => rest;
const maySee = (user, row) => user.role === 'staff' || row.userId === user.id;

app.use(express.static(path.join(__dirname, 'public')));
app.use(express.json());
app.use((req, res, next) => {
  req.sid = /(?:^|; )sid=(\w+)/.exec(req.headers.cookie || '')?.[1];
  req.user = db.users.find((u) => u.id === sessions.get(req.sid));
  next();
});
const signedIn = (req, res, next) => (req.user ? next() : fail(401, 'Please sign in first'));
const staffOnly = (req, res, next) => (req.user?.role === 'staff' ? next() : fail(403, 'Staff only'));

app.post('/api/session', (req, res) => {
  const user = db.users.find((u) => u.email === text(req.body.email).toLowerCase());
  if (!user || hash(text(req.body.password), user.salt) !== user.passwordHash) fail(401, 'Wrong email or password');
  const sid = crypto.randomBytes(16).toString('hex');
  sessions.set(sid, user.id);
  res.cookie('sid', sid, { httpOnly: true, sameSite: 'lax' }).json(profile(user));
});

app.delete('/api/session', (req, res) => {
  sessions.delete(req.sid);
  res.clearCookie('sid').json({ ok: true });
});

app.get('/api/me', (req, res) => res.json(req.user ? profile(req.user) : null));

app.patch('/api/me', signedIn, (req, res) => {
  const changes = { name: text(req.body.name), phone: text(req.body.phone), address: text(req.body.address), newsletter: req.body.newsletter === true };
  if (!changes.name) fail(422, 'Please give your name');
  if (!/^\+?[\d ]{10,16}$/.test(changes.phone)) fail(422, 'That phone number does not look right');
  Object.assign(req.user, changes);
  save();
  res.json(profile(req.user));
});

app.get('/api/products', (req, res) => res.json(db.products));

app.get('/api/products/:id', (req, res) => {
  const product = byId('products', req.params.id);
  const reviews = db.reviews.filter((r) => r.productId === product.id)
    .map((r) => ({ rating: r.rating, text: r.text, author: byId('users', r.userId).name }));
  res.json({ ...product, reviews });
});

app.post('/api/products/:id/reviews', signedIn, (req, res) => {
  const product = byId('products', req.params.id);
  const rating = Number(req.body.rating);
  if (![1, 2, 3, 4, 5].includes(rating)) fail(422, 'Choose a rating from 1 to 5');
  if (!text(req.body.text)) fail(422, 'Please write a few words');
  if (db.reviews.some((r) => r.productId === product.id && r.userId === req.user.id)) fail(409, 'You have already reviewed this');
  res.status(201).json(insert('reviews', { productId: product.id, userId: req.user.id, rating, text: text(req.body.text) }));
});

app.post('/api/products/:id/deliveries', staffOnly, (req, res) => {
  const product = byId('products', req.params.id);
  const units = Number(req.body.units);
  if (!Number.isInteger(units) || units < 1 || units > 500) fail(422, 'Enter 1 to 500 units');
  product.stock += units;
  save();
  res.json(product);
});

function basketOf(user) {
  const lines = (db.baskets[user.id] || []).map((line) => {
    const { name, price } = byId('products', line.productId);
    return { ...line, name, price };
  });
  return { lines, subtotal: lines.reduce((sum, l) => sum + l.price * l.quantity, 0) };
}

app.get('/api/basket', signedIn, (req, res) => res.json(basketOf(req.user)));

app.post('/api/basket', signedIn, (req, res) => {
  const product = byId('products', req.body.productId);
  const { quantity } = req.body;
  if (!Number.isInteger(quantity) || quantity < 1) fail(422, 'Quantity must be a whole number');
  const lines = db.baskets[req.user.id] || [];
  const line = lines.find((l) => l.productId === product.id);
  if ((line?.quantity || 0) + quantity > product.stock) fail(409, `Only ${product.stock} in stock`);
  if (line) line.quantity += quantity;
  else lines.push({ productId: product.id, quantity });
  db.baskets[req.user.id] = lines;
  save();
  res.json(basketOf(req.user));
});

app.post('/api/orders', signedIn, (req, res) => {
  const { lines, subtotal } = basketOf(req.user);
  const { delivery } = req.body;
  const address = delivery === 'post' ? text(req.body.address) : '';
  if (!lines.length) fail(422, 'Your basket is empty');
  if (!['collect', 'post'].includes(delivery)) fail(422, 'Choose how to get your order');
  if (delivery === 'post' && !address) fail(422, 'We need an address to post to');
  for (const l of lines) if (l.quantity > byId('products', l.productId).stock) fail(409, `${l.name} has sold out`);
  for (const l of lines) byId('products', l.productId).stock -= l.quantity;
  delete db.baskets[req.user.id];
  const total = subtotal + (delivery === 'post' ? POSTAGE : 0);
  res.status(201).json(insert('orders', { userId: req.user.id, lines, delivery, address, total }));
});

app.get('/api/orders/mine', signedIn, (req, res) => {
  res.json(db.orders.filter((o) => o.userId === req.user.id));
});

app.get('/api/orders/:id', signedIn, (req, res) => {
  const order = byId('orders', req.params.id);
  if (!maySee(req.user, order)) fail(404, 'Not found');
  res.json(order);
});

function isDate(value) {
  const parsed = new Date(value);
  return /^\d{4}-\d\d-\d\d$/.test(value) && !Number.isNaN(+parsed) && parsed.toISOString().startsWith(value);
}

app.get('/api/bookings', signedIn, (req, res) => {
  res.json({ services: SERVICES, bookings: db.bookings.filter((b) => maySee(req.user, b)) });
});

app.post('/api/bookings', signedIn, (req, res) => {
  const bike = text(req.body.bike);
  const date = text(req.body.date);
  if (!bike || !SERVICES.includes(req.body.service)) fail(422, 'Tell us the bike and the service');
  if (!isDate(date)) fail(422, 'That is not a valid date');
  if (new Date(date) < new Date()) fail(422, 'Choose a day from tomorrow on');
  if (db.bookings.filter((b) => b.date === date && b.status === 'booked').length >= JOBS_PER_DAY) fail(409, 'The workshop is full that day');
  res.status(201).json(insert('bookings', { userId: req.user.id, bike, service: req.body.service, date, status: 'booked' }));
});

app.post('/api/bookings/:id/cancel', signedIn, (req, res) => {
  const booking = byId('bookings', req.params.id);
  if (!maySee(req.user, booking)) fail(404, 'Not found');
  booking.status = 'cancelled';
  save();
  res.json(booking);
});

app.use('/api', () => fail(404, 'No such endpoint'));
app.use((err, req, res, next) => {
  if (!err.status) console.error(err);
  res.status(err.status || 500).json({ error: err.status ? err.message : 'Something went wrong' });
});

app.listen(process.env.PORT || 3000, process.env.HOST || '127.0.0.1');
