import { hash, load, mail, matches, save } from "./store.mjs";

const CENTS_PER_KILO = { bisque: 400, glaze: 650, raku: 900 };
const MAX_GRAMS = 12000;
const MAX_GIFT_CENTS = 5000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const money = (cents) => `$${(cents / 100).toFixed(2)}`;

function readPiece(body) {
  const title = String(body.title ?? "").trim();
  if (title.length < 2 || title.length > 50) throw new Refusal(400, "A title has 2 to 50 characters.");
  const firing = String(body.firing);
  if (!Object.hasOwn(CENTS_PER_KILO, firing)) throw new Refusal(400, "Choose a firing.");
  const grams = Number(body.grams);
  if (!Number.isInteger(grams) || grams < 10 || grams > MAX_GRAMS) {
    throw new Refusal(400, `A piece weighs 10 to ${MAX_GRAMS} grams.`);
  }
  const due = String(body.due);
  if (!/^\d{4}-\d\d-\d\d$/.test(due) || Number.isNaN(Date.parse(due))) throw new Refusal(400, "Enter a date.");
  return { title, firing, grams, due };
}

function readCents(amount) {
  const text = String(amount).trim();
  if (!/^\d+(\.\d{1,2})?$/.test(text)) throw new Refusal(400, "Enter an amount in dollars.");
  return Math.round(Number(text) * 100);
}

function waitingPiece(pieces, id, user) {
  const piece = pieces.find((row) => row.id === id);
  if (!piece) throw new Refusal(404, "No such piece.");
  if (piece.ownerId !== user.id && user.role !== "admin") throw new Refusal(403, "That is not your piece.");
  if (piece.status !== "waiting") throw new Refusal(409, "That piece is already fired.");
  return piece;
}

function listPieces({ user }) {
  return { pieces: load("pieces").filter((row) => user.role === "admin" || row.ownerId === user.id) };
}

function addPiece({ user, body }) {
  const pieces = load("pieces");
  const id = Math.max(0, ...pieces.map((row) => row.id)) + 1;
  pieces.push({ id, ownerId: user.id, ...readPiece(body), status: "waiting" });
  save("pieces", pieces);
  return { message: "Piece booked." };
}

function editPiece({ user, body, id }) {
  const pieces = load("pieces");
  Object.assign(waitingPiece(pieces, id, user), readPiece(body));
  save("pieces", pieces);
  return { message: "Piece updated." };
}

function removePiece({ user, id }) {
  const pieces = load("pieces");
  const piece = waitingPiece(pieces, id, user);
  pieces.splice(pieces.indexOf(piece), 1);
  save("pieces", pieces);
  return { message: "Piece withdrawn." };
}

function firePiece({ user, id }) {
  if (user.role !== "admin") throw new Refusal(403, "Only the studio manager fires the kiln.");
  const pieces = load("pieces");
  const members = load("members");
  const piece = waitingPiece(pieces, id, user);
  const owner = members.find((row) => row.id === piece.ownerId);
  const fee = Math.round((piece.grams * CENTS_PER_KILO[piece.firing]) / 1000);
  piece.status = "fired";
  owner.credit -= fee;
  save("pieces", pieces);
  save("members", members);
  mail(owner.email, "Ready to collect", `${piece.title} is out of the kiln. We charged ${money(fee)}.`);
  return { message: "Marked as fired." };
}

function giveCredit({ user, body }) {
  const members = load("members");
  const giver = members.find((row) => row.id === user.id);
  const receiver = members.find((row) => row.email === body.to);
  if (!receiver || receiver === giver) throw new Refusal(400, "Enter another member's email.");
  const cents = readCents(body.amount);
  if (cents < 100 || cents > MAX_GIFT_CENTS) throw new Refusal(400, "A gift is between $1 and $50.");
  if (cents > giver.credit) throw new Refusal(400, "You do not have that much credit.");
  giver.credit -= cents;
  receiver.credit += cents;
  save("members", members);
  save("gifts", [...load("gifts"), { from: giver.id, to: receiver.id, cents }]);
  mail(receiver.email, "A gift of firing credit", `${giver.name} sent you ${money(cents)}.`);
  return { message: "Credit sent." };
}

function changePassword({ user, body }) {
  if (!matches(String(body.current), user.password)) throw new Refusal(403, "The current password is wrong.");
  const next = String(body.next ?? "");
  if (next.length < 10 || next.length > 128) throw new Refusal(400, "A password has 10 to 128 characters.");
  const members = load("members");
  members.find((row) => row.id === user.id).password = hash(next);
  save("members", members);
  return { message: "Password changed." };
}

export const routes = [
  ["GET", /^\/api\/pieces$/, listPieces],
  ["POST", /^\/api\/pieces$/, addPiece],
  ["PUT", /^\/api\/pieces\/(\d+)$/, editPiece],
  ["DELETE", /^\/api\/pieces\/(\d+)$/, removePiece],
  ["POST", /^\/api\/pieces\/(\d+)\/fire$/, firePiece],
  ["POST", /^\/api\/gifts$/, giveCredit],
  ["POST", /^\/api\/password$/, changePassword],
];
