// biome-ignore-all lint/correctness/noUnusedFunctionParameters: callbacks keep their usual signatures.
const $ = (selector) => document.querySelector(selector);
const esc = (value) => String(value).replace(/[&<>"']/g, (c) => `&#${c.charCodeAt(0)};`);
const money = (pence) => `£${(pence / 100).toFixed(2)}`;
const each = (rows, render) => rows.map(render).join('');
const itemList = (lines) => `<ul>${each(lines, (l) => `<li>${l.quantity} × ${esc(l.name)} at ${money(l.price)}</li>`)}</ul>`;
let me = null;

function notify(message, isError = false) {
  $('#notice').textContent = message;
  $('#notice').className = isError ? 'error' : '';
}

const views = {
  async shop() {
    const products = await api('GET', '/products');
    return `<h1>Parts and accessories</h1><table>${each(products, (p) => `
      <tr><td><a href="#/product/${p.id}">${esc(p.name)}</a></td><td>${money(p.price)}</td><td>${p.stock} in stock</td></tr>`)}</table>`;
  },

  async product(id) {
    const p = await api('GET', `/products/${id}`);
    return `<h1>${esc(p.name)}</h1><p>${money(p.price)}, ${p.stock} in stock</p>
      <form data-action="addToBasket" data-id="${p.id}">
        <label>Quantity <input name="quantity" type="number" value="1"></label>
        <button>Add to basket</button>
      </form>
      ${me?.role === 'staff' ? `<form data-action="receive" data-id="${p.id}">
        <label>Units received <input name="units" type="number"></label><button>Book in delivery</button></form>` : ''}
      <h2>Reviews</h2>
      ${each(p.reviews, (r) => `<blockquote>${esc(r.text)} <cite>${esc(r.author)}, ${r.rating}/5</cite></blockquote>`)}
      <form data-action="review" data-id="${p.id}">
        <label for="rating">Rating</label><select id="rating" name="rating">${each([5, 4, 3, 2, 1], (n) => `<option>${n}</option>`)}</select>
        <label for="review">Your review</label><textarea id="review" name="text"></textarea>
        <button>Post review</button>
      </form>`;
  },

  async basket() {
    const { lines, subtotal } = await api('GET', '/basket');
    if (!lines.length) return '<h1>Your basket</h1><p>Nothing here yet.</p>';
    return `<h1>Your basket</h1>${itemList(lines)}<p>Subtotal ${money(subtotal)}</p>
      <form data-action="checkout">
        <label for="delivery">Delivery</label>
        <select id="delivery"><option value="collect">Collect from the shop</option><option value="post">By post (£3.95)</option></select>
        <label>Send to <input id="address" size="40" value="${esc(me.address)}"></label>
        <button>Place order</button>
      </form>`;
  },

  async orders() {
    const orders = await api('GET', '/orders/mine');
    return `<h1>Order history</h1>${each(orders, (o) => `<h2><a href="#/order/${o.id}">Order ${o.id}</a></h2>${itemList(o.lines)}`)}`;
  },

  async order(id) {
    const o = await api('GET', `/orders/${id}`);
    return `<h1>Order ${o.id}</h1>${itemList(o.lines)}<p>Total ${money(o.total)}</p>
      <p>${o.delivery === 'post' ? `Posted to ${esc(o.address)}` : 'Collect from the shop'}</p>`;
  },

  async workshop() {
    const { services, bookings } = await api('GET', '/bookings');
    return `<h1>Repairs and servicing</h1><table>${each(bookings, (b) => `
      <tr><td>${b.date}</td><td>${esc(b.bike)}</td><td>${esc(b.service)}</td><td>${b.status}</td>
      <td>${b.status === 'booked' ? `<form data-action="cancel" data-id="${b.id}"><button>Cancel</button></form>` : ''}</td></tr>`)}</table>
      <form data-action="book">
        <label>Bike <input name="bike"></label>
        <label for="service">Service</label><select id="service" name="service">${each(services, (s) => `<option>${s}</option>`)}</select>
        <label>Drop-off day <input name="date" type="date"></label>
        <button>Book repair</button>
      </form>`;
  },

  async account() {
    if (!me) return views.signin();
    return `<h1>Your details</h1><form data-action="saveAccount">
      <label>Name <input name="name" value="${esc(me.name)}"></label>
      <label>Phone <input name="phone" value="${esc(me.phone)}"></label>
      <label>Address <input name="address" size="40" value="${esc(me.address)}"></label>
      <label><input name="newsletter" type="checkbox" ${me.newsletter ? 'checked' : ''}> Send me the newsletter</label>
      <button>Save details</button></form>
      <form data-action="signOut"><p><button>Sign out</button></p></form>`;
  },

  async signin() {
    return `<h1>Welcome back</h1><form data-action="signIn">
      <label>Email <input name="email" type="email"></label>
      <label>Password <input name="password" type="password"></label>
      <button>Sign in</button></form>`;
  },
};

// An action gets the form's fields and its data-id, and returns the message to show.
const actions = {
  async signIn(fields) {
    me = await api('POST', '/session', fields);
    history.pushState(null, '', '#/shop');
    return `Hello, ${me.name}`;
  },

  async signOut() {
    await api('DELETE', '/session');
    me = null;
    return 'Signed out';
  },

  async addToBasket(fields, id) {
    await api('POST', '/basket', { productId: id, quantity: Number(fields.quantity) });
    return 'Added to your basket';
  },

  async receive(fields, id) {
    await api('POST', `/products/${id}/deliveries`, fields);
    return 'Delivery booked in';
  },

  async review(fields, id) {
    await api('POST', `/products/${id}/reviews`, fields);
    return 'Thanks for your review';
  },

  async checkout() {
    const order = await api('POST', '/orders', { delivery: $('#delivery').value, address: $('#address').value });
    history.pushState(null, '', `#/order/${order.id}`);
    return 'Thank you for your order';
  },

  async book(fields) {
    await api('POST', '/bookings', { bike: fields.bike, service: fields.service, date: fields.date });
    return 'Your repair is booked';
  },

  async cancel(fields, id) {
    await api('POST', `/bookings/${id}/cancel`);
    return 'Booking cancelled';
  },

  async saveAccount(fields) {
    me = await api('PATCH', '/me', { ...fields, newsletter: 'newsletter' in fields });
    return 'Details saved';
  },
};

async function render() {
  const links = me ? { shop: 'Shop', basket: 'Basket', orders: 'My orders', workshop: 'Workshop', account: 'Account' } : { shop: 'Shop', signin: 'Sign in' };
  $('#nav').innerHTML = each(Object.entries(links), ([view, label]) => `<a href="#/${view}">${label}</a>`);
  const [, name, id] = location.hash.split('/');
  try {
    $('#view').innerHTML = await (views[name] || views.shop)(id);
  } catch (error) {
    $('#view').innerHTML = '';
    notify(error.message, true);
  }
}

document.addEventListener('submit', async (event) => {
  event.preventDefault();
  const form = event.target;
  const button = form.querySelector('button');
  button.disabled = true;
  try {
    const message = await actions[form.dataset.action](Object.fromEntries(new FormData(form)), form.dataset.id);
    await render();
    notify(message);
  } catch (error) {
    notify(error.message, true);
  } finally {
    button.disabled = false;
  }
});

window.addEventListener('hashchange', () => {
  notify('');
  render();
});

api('GET', '/me').then((user) => {
  me = user;
  render();
});
