const { load, save, nextId } = require('./store');

const OPENS = 10;
const CLOSES = 23;
const MAX_HOURS = 4;
const DRUM_HIRE = 500;
const MAX_TOP_UP = 50000;
const KINDS = ['Wanted', 'For sale', 'Gig'];

class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}
function need(condition, message, status = 422) {
  if (!condition) throw new Refusal(status, message);
}
const text = (value) => (typeof value === 'string' ? value.trim() : '');
const profile = ({ id, name, phone, credit, staff }) => ({ id, name, phone, credit, staff });
const today = () => new Date().toISOString().slice(0, 10);
const isDate = (date) => /^\d{4}-\d\d-\d\d$/.test(date) && new Date(date).toJSON()?.startsWith(date);

function addCredit(bandId, pence) {
  const bands = load('bands');
  const band = bands.find((each) => each.id === bandId);
  need(band, 'No such band.', 404);
  need(band.credit + pence >= 0, 'Not enough credit. Top up at the desk.');
  band.credit += pence;
  save('bands', bands);
}

function checkSlot(bookings, slot) {
  need(isDate(slot.date) && slot.date >= today(), 'Pick a date from today on.');
  need(Number.isInteger(slot.hours) && slot.hours >= 1 && slot.hours <= MAX_HOURS, `Sessions last 1 to ${MAX_HOURS} hours.`);
  need(Number.isInteger(slot.start) && slot.start >= OPENS && slot.start + slot.hours <= CLOSES, 'We are open from 10:00 to 23:00.');
  const clash = bookings.some((other) => other.id !== slot.id && other.status === 'booked' && other.roomId === slot.roomId
    && other.date === slot.date && other.start < slot.start + slot.hours && slot.start < other.start + other.hours);
  need(!clash, 'That room is taken then.', 409);
}

function ownBooking(bookings, id, band) {
  const booking = bookings.find((each) => each.id === id && each.bandId === band.id);
  need(booking, 'No such booking.', 404);
  need(booking.status === 'booked' && booking.date >= today(), 'That booking can no longer be changed.', 409);
  return booking;
}

function diary({ query }) {
  const rooms = load('rooms');
  return load('bookings')
    .filter((each) => each.status === 'booked' && each.date === query.get('date'))
    .map(({ roomId, start, hours }) => ({ room: rooms.find((room) => room.id === roomId).name, start, hours }));
}

function myBookings({ band }) {
  return load('bookings').filter((each) => each.bandId === band.id).sort((a, b) => a.date.localeCompare(b.date));
}

function book({ band, body }) {
  const room = load('rooms').find((each) => each.id === body.roomId);
  need(room, 'Pick a room.');
  const bookings = load('bookings');
  const booking = {
    id: nextId(bookings), bandId: band.id, roomId: room.id,
    date: text(body.date), start: body.start, hours: body.hours, drums: body.drums === true,
  };
  checkSlot(bookings, booking);
  booking.cost = room.rate * booking.hours + (booking.drums ? DRUM_HIRE : 0);
  booking.status = 'booked';
  addCredit(band.id, -booking.cost);
  save('bookings', [...bookings, booking]);
  return booking;
}

function move({ band, body, id }) {
  const bookings = load('bookings');
  const booking = ownBooking(bookings, id, band);
  const when = { date: text(body.date), start: body.start };
  checkSlot(bookings, { ...booking, ...when });
  Object.assign(booking, when);
  save('bookings', bookings);
  return booking;
}

function cancel({ band, id }) {
  const bookings = load('bookings');
  const booking = ownBooking(bookings, id, band);
  booking.status = 'cancelled';
  addCredit(band.id, booking.cost);
  save('bookings', bookings);
  return booking;
}

function notices({ band }) {
  const bands = load('bands');
  return load('notices').reverse().map((notice) => (
    { ...notice, by: bands.find((each) => each.id === notice.bandId).name, mine: notice.bandId === band.id }));
}

function pinNotice({ band, body }) {
  const all = load('notices');
  const notice = { id: nextId(all), bandId: band.id, kind: body.kind, title: text(body.title), text: text(body.text) };
  need(KINDS.includes(notice.kind), 'Pick a kind of notice.');
  need(notice.title && notice.title.length <= 60, 'Give a headline of up to 60 characters.');
  need(notice.text.length <= 400, 'Keep the details to 400 characters.');
  save('notices', [...all, notice]);
  return notice;
}

function removeNotice({ band, id }) {
  const all = load('notices');
  const notice = all.find((each) => each.id === id);
  need(notice, 'No such notice.', 404);
  need(notice.bandId === band.id, 'That notice is not yours.', 403);
  save('notices', all.filter((each) => each !== notice));
  return {};
}

function updateProfile({ band, body }) {
  const changes = { name: text(body.name), phone: text(body.phone) };
  need(changes.name && changes.name.length <= 40, 'Give a band name of up to 40 characters.');
  need(/^\+?[\d ]{10,16}$/.test(changes.phone), 'Give a phone number we can ring.');
  const bands = load('bands');
  const stored = bands.find((each) => each.id === band.id);
  Object.assign(stored, changes);
  save('bands', bands);
  return profile(stored);
}

function accounts({ band }) {
  need(band.staff, 'Staff only.', 403);
  return load('bands').filter((each) => !each.staff).map(profile);
}

function topUp({ band, body, id }) {
  need(band.staff, 'Only the desk can add credit.', 403);
  need(Number.isInteger(body.pence) && body.pence > 0 && body.pence <= MAX_TOP_UP, 'Top up by £0.01 to £500.');
  addCredit(id, body.pence);
  return {};
}

const routes = {
  'GET /api/rooms': () => load('rooms'),
  'GET /api/diary': diary,
  'GET /api/bookings': myBookings,
  'POST /api/bookings': book,
  'PATCH /api/bookings/:id': move,
  'POST /api/bookings/:id/cancel': cancel,
  'GET /api/notices': notices,
  'POST /api/notices': pinNotice,
  'DELETE /api/notices/:id': removeNotice,
  'PUT /api/me': updateProfile,
  'GET /api/bands': accounts,
  'POST /api/bands/:id/credit': topUp,
};

module.exports = { routes, profile, need, Refusal };
