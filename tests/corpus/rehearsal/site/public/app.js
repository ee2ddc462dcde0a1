const $ = (selector) => document.querySelector(selector);
const esc = (value) => String(value).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
const money = (pence) => `£${(pence / 100).toFixed(2)}`;
const span = ({ start, hours }) => `${start}:00 to ${start + hours}:00`;
const say = (message) => { $('#status').textContent = message; };
let session = {};
let latestRender = 0;

async function api(method, path, body) {
  const reply = await fetch(`/api${path}`, {
    method,
    headers: { 'Content-Type': 'application/json', 'X-CSRF-Token': session.csrf ?? '' },
    body: body && JSON.stringify(body),
  });
  const data = await reply.json();
  if (!reply.ok) throw new Error(data.error);
  return data;
}

const field = (label, name, attributes = '') => `<label for="${name}">${label}</label><input id="${name}" name="${name}" ${attributes}>`;
const choice = (label, name, options, chosen) => `<label for="${name}">${label}</label><select id="${name}" name="${name}">
  ${options.map(([value, shown]) => `<option value="${esc(value)}" ${value === chosen ? 'selected' : ''}>${esc(shown)}</option>`).join('')}</select>`;
const table = (heads, rows) => `<table><tr>${heads.map((head) => `<th>${head}</th>`).join('')}</tr>
  ${rows.map((cells) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join('')}</tr>`).join('')}</table>`;
const STARTS = Array.from({ length: 13 }, (_, i) => [10 + i, `${10 + i}:00`]);

const views = {
  signIn: () => `<h2>Members</h2><form data-form="signIn">
    ${field('Login', 'login', 'required')}${field('Password', 'password', 'type="password" required')}
    <button>Sign in</button></form>`,

  async book() {
    const rooms = await api('GET', '/rooms');
    return `<h2>New session</h2>
      ${table(['Room', 'Fits', 'Per hour'], rooms.map((room) => [esc(room.name), room.fits, money(room.rate)]))}
      <form data-form="book">
      ${choice('Room', 'room', rooms.map((room) => [room.id, room.name]))}
      ${field('Date', 'date', 'type="date" required')}
      ${choice('Start', 'start', STARTS)}
      ${field('Hours', 'hours', 'type="number" min="1" max="4" value="1" required')}
      <label><input type="checkbox" name="drums"> Hire the drum kit (£5)</label>
      <button>Confirm booking</button></form>`;
  },

  async sessions() {
    const [rooms, bookings] = await Promise.all([api('GET', '/rooms'), api('GET', '/bookings')]);
    return `<h2>Your sessions</h2>${table(['Room', 'Date', 'Time', 'Kit', 'Cost', 'Change'], bookings.map((b) => [
      esc(rooms.find((room) => room.id === b.roomId).name), b.date, span(b), b.drums ? 'Drums' : '', money(b.cost),
      b.status !== 'booked' ? 'Cancelled' : `<a href="#/move/${b.id}">Move</a>
        <button type="button" data-action="cancel" data-id="${b.id}">Cancel</button>`]))}`;
  },

  async move(id) {
    const booking = (await api('GET', '/bookings')).find((each) => each.id === Number(id));
    if (!booking) return '<p>No such booking.</p>';
    return `<h2>Move a session</h2><form data-form="move" data-id="${booking.id}">
      ${field('New date', 'date', `type="date" value="${booking.date}" required`)}
      ${choice('New start', 'start', STARTS, booking.start)}
      <button>Move session</button></form>`;
  },

  async diary(date = '') {
    const taken = date ? await api('GET', `/diary?date=${encodeURIComponent(date)}`) : [];
    const list = taken.length ? table(['Room', 'Taken'], taken.map((each) => [esc(each.room), span(each)])) : '<p>Every room is free.</p>';
    return `<h2>What is taken</h2><form data-form="diary">${field('Day', 'day', `type="date" value="${esc(date)}" required`)}
      <button>Show</button></form>${date ? list : ''}`;
  },

  async board() {
    const notices = await api('GET', '/notices');
    return `<h2>Notices</h2>${table(['Kind', 'Notice', 'From', 'Change'], notices.map((n) => [
      esc(n.kind), `<b>${esc(n.title)}</b> ${esc(n.text)}`, esc(n.by),
      n.mine ? `<button type="button" data-action="takeDown" data-id="${n.id}">Take down</button>` : '']))}
      <form data-form="notice">
      ${choice('Kind', 'kind', ['Wanted', 'For sale', 'Gig'].map((kind) => [kind, kind]))}
      ${field('Headline', 'title', 'maxlength="60" required')}
      ${field('Details', 'text', 'maxlength="400"')}
      <button>Pin it up</button></form>`;
  },

  band: () => `<h2>Your band</h2><form data-form="band">
    ${field('Band name', 'name', `value="${esc(session.me.name)}" required`)}
    ${field('Phone', 'phone', `type="tel" value="${esc(session.me.phone)}" required`)}
    <button>Save details</button></form>`,

  async desk() {
    const bands = await api('GET', '/bands');
    return `<h2>Band accounts</h2>${table(['Band', 'Phone', 'Credit'], bands.map((b) => [esc(b.name), esc(b.phone), money(b.credit)]))}
      <form data-form="topUp">${choice('Band', 'band', bands.map((b) => [b.id, b.name]))}
      ${field('Amount paid', 'amount', 'type="number" min="0.01" max="500" step="0.01" required')}
      <button>Add credit</button></form>`;
  },
};

// A handler returns the message to show and, if it differs, the view to go to.
const forms = {
  async signIn(values) {
    await api('POST', '/session', values);
    return [''];
  },
  async book(values) {
    const booking = await api('POST', '/bookings', {
      roomId: Number(values.room),
      date: values.date,
      start: Number(values.start),
      hours: Number(values.hours),
      drums: 'drums' in values,
    });
    return [`Booked. ${money(booking.cost)} was taken from your credit.`, 'sessions'];
  },
  async move(values, id) {
    await api('PATCH', `/bookings/${id}`, { date: values.date, start: Number(values.start) });
    return ['Session moved.', 'sessions'];
  },
  diary: (values) => ['', `diary/${values.day}`],
  async notice(values) {
    await api('POST', '/notices', values);
    return ['Your notice is up.'];
  },
  async band(values) {
    await api('PUT', '/me', values);
    return ['Details saved.'];
  },
  async topUp(values) {
    await api('POST', `/bands/${values.band}/credit`, { pence: Math.round(values.amount * 100) });
    return ['Credit added.'];
  },
};

const actions = {
  async cancel(id) {
    if (!confirm('Cancel this session?')) return [''];
    await api('POST', `/bookings/${id}/cancel`);
    return ['Session cancelled and refunded.'];
  },
  async takeDown(id) {
    await api('DELETE', `/notices/${id}`);
    return ['Notice taken down.'];
  },
  async signOut() {
    await api('DELETE', '/session');
    return ['Signed out.', 'sessions'];
  },
};

async function render() {
  const turn = ++latestRender;
  session = await api('GET', '/session');
  const [name, argument] = location.hash.slice(2).split('/');
  const view = Object.hasOwn(views, name) ? views[name] : views.sessions;
  const html = session.me ? await view(argument) : views.signIn();
  if (turn !== latestRender) return;
  $('nav').hidden = !session.me;
  $('#desk-link').hidden = !session.me?.staff;
  $('#who').textContent = session.me ? `${session.me.name}, credit ${money(session.me.credit)}` : '';
  $('main').innerHTML = html;
}

async function run(handler, button) {
  if (button) button.disabled = true;
  try {
    const [message, view] = await handler();
    if (view) history.pushState(null, '', `#/${view}`);
    await render();
    say(message);
  } catch (error) {
    say(error.message);
  } finally {
    if (button) button.disabled = false;
  }
}

document.addEventListener('submit', (event) => {
  event.preventDefault();
  const form = event.target;
  run(() => forms[form.dataset.form](Object.fromEntries(new FormData(form)), form.dataset.id), event.submitter);
});
document.addEventListener('click', (event) => {
  const button = event.target.closest('[data-action]');
  if (button) run(() => actions[button.dataset.action](button.dataset.id), button);
});
window.addEventListener('hashchange', () => {
  $('main').innerHTML = '';
  run(() => ['']);
});
run(() => ['']);
