const { hash, save } = require("./lib/store");

function user(id, name, login, password, phone) {
  const salt = `lind-${id}`;
  return { id, name, email: `${login}@lindgarden.example`, phone, salt, password: hash(password, salt) };
}

save({
  users: [
    user(1, "Astrid Lindqvist", "astrid", "kanelbulle7", "070-174 06 05"),
    user(2, "Björn Öberg", "bjorn", "midsommar24", "070-174 06 18"),
    user(3, "Samira Haddad", "samira", "hallongrotta3", "070-174 06 33"),
  ],
  cars: [
    { id: 1, name: "Volvo V60", ownerId: 3, orePerKm: 280 },
    { id: 2, name: "Renault Zoe", ownerId: 1, orePerKm: 190 },
  ],
  trips: [
    { id: 1, userId: 1, carId: 1, date: "2026-03-02", start: 84100, end: 84162, fuel: 0, note: "Återvinningen" },
    { id: 2, userId: 2, carId: 1, date: "2026-03-07", start: 84162, end: 84390, fuel: 41250, note: "Landet" },
    { id: 3, userId: 3, carId: 2, date: "2026-03-09", start: 21004, end: 21031, fuel: 0, note: "Simhallen" },
  ],
  bookings: [
    { id: 1, userId: 1, carId: 1, date: "2031-05-10", from: 9, to: 13, purpose: "Plantskolan" },
    { id: 2, userId: 2, carId: 2, date: "2031-05-10", from: 14, to: 17, purpose: "Fotbollscup" },
    { id: 3, userId: 1, carId: 2, date: "2031-05-17", from: 8, to: 11, purpose: "Loppis" },
  ],
  reports: [],
});
