const { sendMail } = require("./mail");
const { byId, hash, nextId, save } = require("./store");
const views = require("./views");

const MAX_KM = 1500;
const MAX_HOURS = 12;
const MAX_FUEL_ORE = 200000;

const whole = (text) => (/^\d{1,7}$/.test(text ?? "") ? Number(text) : Number.NaN);
const isDate = (text) => /^\d{4}-\d\d-\d\d$/.test(text ?? "") && !Number.isNaN(Date.parse(text));

function toOre(text) {
  if (!text) return 0;
  return /^\d+([.,]\d\d?)?$/.test(text) ? Math.round(Number(text.replace(",", ".")) * 100) : Number.NaN;
}

exports.loginForm = (c) => c.page("Logga in", views.login(c));
exports.login = (c) => {
  const user = c.db.users.find((u) => u.email === c.form.epost?.toLowerCase());
  if (!user || user.password !== hash(c.form.losen ?? "", user.salt)) {
    return c.page("Logga in", views.login(c), "Fel e-post eller lösenord.");
  }
  c.startSession(user.id);
  c.redirect("/", `Hej ${user.name}!`);
};
exports.logout = (c) => {
  c.startSession(null);
  c.redirect("/logga-in", "Du är utloggad.");
};

exports.journal = (c) => {
  const carId = Number(c.query.get("bil"));
  const trips = c.db.trips.filter((t) => !carId || t.carId === carId);
  trips.sort((a, b) => b.date.localeCompare(a.date));
  c.page("Körjournal", views.journal(c, trips));
};
exports.csv = (c) => {
  const lines = c.db.trips.map((t) => [t.date, byId(c.db.cars, t.carId).name, t.start, t.end].join(";"));
  c.send(200, "text/csv", ["datum;bil;start;slut", ...lines].join("\n"));
};

exports.tripForm = (c) => c.page("Ny resa", views.trip(c));
exports.addTrip = (c) => {
  const refuse = (error) => c.page("Ny resa", views.trip(c), error);
  const car = byId(c.db.cars, c.form.bil);
  const start = whole(c.form.start);
  const end = whole(c.form.slut);
  const fuel = toOre(c.form.utlagg);
  const note = c.form.arende;
  if (!car || !isDate(c.form.datum)) return refuse("Välj bil och datum.");
  if (!(end > start)) return refuse("Mätaren måste visa mer vid slut än vid start.");
  if (end - start > MAX_KM) return refuse(`En resa får vara högst ${MAX_KM} km.`);
  if (!(fuel <= MAX_FUEL_ORE)) return refuse("Utlägget ska vara mellan 0 och 2000 kr.");
  if (!note || note.length > 80) return refuse("Skriv ett ärende på högst 80 tecken.");
  c.db.trips.push({ id: nextId(c.db.trips), userId: c.user.id, carId: car.id, date: c.form.datum, start, end, fuel, note });
  save(c.db);
  c.redirect("/", "Resan är sparad.");
};
exports.removeTrip = (c, id) => {
  const trip = byId(c.db.trips, id);
  if (!trip) return c.fail(404, "Resan finns inte");
  if (trip.userId !== c.user.id) return c.fail(403, "Det är inte din resa");
  c.db.trips = c.db.trips.filter((t) => t !== trip);
  save(c.db);
  c.redirect("/", "Resan är borttagen.");
};

exports.bookings = (c) => c.page("Bokningar", views.bookings(c));
exports.book = (c) => {
  const refuse = (error) => c.page("Bokningar", views.bookings(c), error);
  const car = byId(c.db.cars, c.form.bil);
  const { dag: date, syfte: purpose } = c.form;
  const from = whole(c.form.fran);
  const to = whole(c.form.till);
  if (!car || !isDate(date)) return refuse("Välj bil och dag.");
  if (!(from < to && to <= 24)) return refuse("Kontrollera klockslagen.");
  if (to - from > MAX_HOURS) return refuse(`Du kan boka högst ${MAX_HOURS} timmar.`);
  if (!purpose || purpose.length > 60) return refuse("Skriv ett syfte på högst 60 tecken.");
  const taken = c.db.bookings.some((b) => b.carId === car.id && b.date === date && b.from < to && from < b.to);
  if (taken) return refuse("Bilen är redan bokad då.");
  c.db.bookings.push({ id: nextId(c.db.bookings), userId: c.user.id, carId: car.id, date, from, to, purpose });
  save(c.db);
  sendMail(c.user.email, "Din bokning", `Du har bokat ${car.name} den ${date} klockan ${from}–${to}.`);
  c.redirect("/bokningar", "Bokningen är klar.");
};
exports.cancel = (c, id) => {
  const booking = byId(c.db.bookings, id);
  if (!booking) return c.fail(404, "Bokningen finns inte");
  if (booking.userId !== c.user.id) return c.fail(403, "Det är inte din bokning");
  c.db.bookings = c.db.bookings.filter((b) => b.id !== booking.id);
  save(c.db);
  c.redirect("/bokningar", "Bokningen är avbokad.");
};

exports.balance = (c) => {
  const sum = { km: 0, cost: 0, fuel: 0 };
  for (const trip of c.db.trips.filter((t) => t.userId === c.user.id)) {
    const km = trip.end - trip.start;
    sum.km += km;
    sum.cost += km * byId(c.db.cars, trip.carId).orePerKm;
    sum.fuel += trip.fuel;
  }
  c.page("Mitt saldo", views.balance(sum));
};

exports.reportForm = (c) => c.page("Felanmälan", views.report(c));
exports.report = (c) => {
  const car = byId(c.db.cars, c.form.bil);
  const text = c.form.text ?? "";
  if (!car || text.length < 10 || text.length > 500) {
    return c.page("Felanmälan", views.report(c), "Välj bil och beskriv felet med 10 till 500 tecken.");
  }
  const grounded = c.form.stopp === "ja";
  c.db.reports.push({ id: nextId(c.db.reports), userId: c.user.id, carId: car.id, text, grounded });
  save(c.db);
  const owner = byId(c.db.users, car.ownerId);
  sendMail(owner.email, `Fel på ${car.name}`, `${c.user.name} skriver:\n${text}${grounded ? "\nKör inte bilen." : ""}`);
  c.redirect("/felanmalan", "Tack! Bilens ägare har fått ett mejl.");
};

exports.profileForm = (c) => {
  c.form = { namn: c.user.name, telefon: c.user.phone };
  c.page("Min profil", views.profile(c));
};
exports.profile = (c) => {
  const { namn = "", telefon = "" } = c.form;
  if (!namn || namn.length > 50 || !/^[\d +-]{0,20}$/.test(telefon)) {
    return c.page("Min profil", views.profile(c), "Kontrollera namn och telefonnummer.");
  }
  Object.assign(c.user, { name: namn, phone: telefon });
  save(c.db);
  c.redirect("/profil", "Profilen är sparad.");
};
