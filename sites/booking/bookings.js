// Checks bookings and keeps them in a file, one a line.
const { randomBytes } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const FILE = path.join(__dirname, "bookings.jsonl");
const TIMES = ["18:00", "19:30", "21:00"];

function problemWith({ name, email, date, time, guests }) {
  if (typeof name !== "string" || !name.trim()) return "Please give your name.";
  if (!/^[^@\s]+@[^@\s]+\.\w+$/.test(email)) return "Please give an email address.";
  if (!/^\d{4}-\d\d-\d\d$/.test(date)) return "Please choose a date.";
  if (!TIMES.includes(time)) return "Please choose a time.";
  if (!(Number(guests) >= 1 && Number(guests) <= 8)) return "We seat parties of 1 to 8.";
  return "";
}

function save({ name, email, date, time, guests }) {
  const booking = { reference: randomBytes(3).toString("hex"), name, email, date, time, guests: Number(guests) };
  fs.appendFileSync(FILE, `${JSON.stringify(booking)}\n`);
  return booking;
}

module.exports = { problemWith, save };
