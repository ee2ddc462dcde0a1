const { byId } = require("./store");

const esc = (value) => String(value ?? "").replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
const kr = (ore) => `${(ore / 100).toFixed(2).replace(".", ",")} kr`;
const token = (c) => `<input type="hidden" name="csrf" value="${c.session.csrf}">`;
const row = (cells) => `<tr>${cells.map((cell) => `<td>${cell}</td>`).join("")}</tr>`;
const table = (heads, rows) => `<table><tr><th>${heads.join("</th><th>")}</th></tr>${rows.join("\n")}</table>`;
const input = (c, label, name, attrs = "") =>
  `<label for="${name}">${label}</label><input id="${name}" name="${name}" value="${esc(c.form[name])}" ${attrs}>`;

function carSelect(c, chosen, first = "") {
  const options = c.db.cars.map(
    (car) => `<option value="${car.id}"${car.id === Number(chosen) ? " selected" : ""}>${esc(car.name)}</option>`,
  );
  return `<label for="bil">Bil</label><select id="bil" name="bil">${first}${options.join("")}</select>`;
}

function layout(c, title, body, error) {
  const nav = `<nav>
    <a href="/">Körjournal</a>
    <a href="/resor/ny">Ny resa</a>
    <a href="/bokningar">Bokningar</a>
    <a href="/saldo">Mitt saldo</a>
    <a href="/felanmalan">Felanmälan</a>
    <a href="/profil">Min profil</a>
    <form method="post" action="/logga-ut">${token(c)}<button>Logga ut</button></form>
  </nav>`;
  return `<!doctype html><html lang="sv"><head><meta charset="utf-8"><title>${title} – Grannbilen</title>
  <link rel="icon" href="data:,"><link rel="stylesheet" href="/style.css"><script src="/app.js" defer></script></head>
  <body>${c.user ? nav : ""}<main><h1>${title}</h1>
  ${c.session.flash ? `<p role="status">${esc(c.session.flash)}</p>` : ""}
  ${error ? `<p role="alert">${esc(error)}</p>` : ""}${body}</main></body></html>`;
}

const login = (c) => `<form method="post" action="/logga-in">${token(c)}
  ${input(c, "E-post", "epost", 'type="email" required')}
  <label for="losen">Lösenord</label><input id="losen" name="losen" type="password" required>
  <button>Logga in</button></form>`;

function journal(c, trips) {
  const rows = trips.map((t) => {
    const remove = `<form method="post" action="/resor/${t.id}/ta-bort">${token(c)}<button>Ta bort</button></form>`;
    const names = [esc(byId(c.db.users, t.userId).name), esc(byId(c.db.cars, t.carId).name)];
    return row([t.date, ...names, `${t.end - t.start} km`, kr(t.fuel), esc(t.note), t.userId === c.user.id ? remove : ""]);
  });
  return `<form action="/">${carSelect(c, c.query.get("bil"), '<option value="">Alla bilar</option>')}
  <button>Filtrera</button></form>
  ${table(["Datum", "Förare", "Bil", "Sträcka", "Utlägg", "Ärende", ""], rows)}
  <p><a href="/journal.csv">Ladda ner som CSV</a></p>`;
}

const trip = (c) => `<form method="post" action="/resor" id="resa">${token(c)}
  ${carSelect(c, c.form.bil)}
  ${input(c, "Datum", "datum", 'type="date" required')}
  ${input(c, "Mätare vid start", "start", 'type="number" min="0" required')}
  ${input(c, "Mätare vid slut", "slut", 'type="number" min="0" required')}
  <output id="stracka"></output>
  ${input(c, "Utlägg för bränsle (kr)", "utlagg", 'inputmode="decimal"')}
  ${input(c, "Ärende", "arende", 'maxlength="80" required')}
  <button>Spara resan</button></form>`;

function bookings(c) {
  const rows = c.db.bookings.map((b) => {
    const cancel = `<form method="post" action="/bokningar/${b.id}/avboka" data-confirm="Vill du avboka?">
      ${token(c)}<button>Avboka</button></form>`;
    const names = [esc(byId(c.db.cars, b.carId).name), esc(byId(c.db.users, b.userId).name)];
    return row([b.date, `${b.from}–${b.to}`, ...names, esc(b.purpose), b.userId === c.user.id ? cancel : ""]);
  });
  return `${table(["Dag", "Tid", "Bil", "Granne", "Syfte", ""], rows)}
  <h2>Ny bokning</h2><form method="post" action="/bokningar">${token(c)}
  ${carSelect(c, c.form.bil)}
  ${input(c, "Dag", "dag", 'type="date" required')}
  ${input(c, "Från klockan", "fran", 'type="number" min="0" max="23" required')}
  ${input(c, "Till klockan", "till", 'type="number" min="1" max="24" required')}
  ${input(c, "Syfte", "syfte", 'maxlength="60" required')}
  <button>Boka bilen</button></form>`;
}

const balance = (sum) => `<dl><dt>Körd sträcka</dt><dd>${sum.km} km</dd>
  <dt>Kilometerkostnad</dt><dd>${kr(sum.cost)}</dd><dt>Egna utlägg</dt><dd>${kr(sum.fuel)}</dd>
  <dt>Att betala</dt><dd>${kr(sum.cost - sum.fuel)}</dd></dl>`;

const report = (c) => `<form method="post" action="/felanmalan">${token(c)}
  ${carSelect(c, c.form.bil)}
  <label for="text">Vad är fel?</label><textarea id="text" name="text" required>${esc(c.form.text)}</textarea>
  <label><input type="checkbox" name="stopp" value="ja"> Bilen bör inte köras</label>
  <button>Skicka anmälan</button></form>
  <h2>Anmälda fel</h2>${table(
    ["Bil", "Fel", "Läge"],
    c.db.reports.map((r) => row([esc(byId(c.db.cars, r.carId).name), esc(r.text), r.grounded ? "Körstopp" : "Körbar"])),
  )}`;

const profile = (c) => `<form method="post" action="/profil">${token(c)}
  ${input(c, "Namn", "namn", "required")}${input(c, "Telefon", "telefon")}<button>Spara</button></form>`;

module.exports = { layout, login, journal, trip, bookings, balance, report, profile };
