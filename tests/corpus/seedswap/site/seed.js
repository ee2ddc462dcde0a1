const crypto = require("node:crypto");
const { hash, save } = require("./store");

function member(id, name, password, address) {
  const salt = crypto.randomBytes(8).toString("hex");
  const email = `${name.split(" ")[0].toLowerCase()}@example.org`;
  return { id, name, email, salt, password: hash(password, salt), address, away: false };
}

save({
  nextId: 100,
  members: [
    member(1, "Maya Okafor", "runnerbean", "4 Orchard Row, Ludlow"),
    member(2, "Tom Hale", "sweetpea", "19 Mill Lane, Clun"),
    member(3, "Priya Nair", "foxglove", "2 Castle View, Knighton"),
  ],
  listings: [
    { id: 11, ownerId: 1, variety: "Black Krim tomato", kind: "Vegetable", packets: 8, year: 2023 },
    { id: 12, ownerId: 1, variety: "Lemon basil", kind: "Herb", packets: 4, year: 2022 },
    { id: 13, ownerId: 2, variety: "Cupani sweet pea", kind: "Flower", packets: 6, year: 2023 },
    { id: 14, ownerId: 2, variety: "Czar runner bean", kind: "Vegetable", packets: 2, year: 2021 },
    { id: 15, ownerId: 3, variety: "Sungold tomato", kind: "Vegetable", packets: 5, year: 2024 },
  ],
  swaps: [
    { id: 21, listingId: 11, memberId: 3, packets: 2, status: "waiting" },
    { id: 22, listingId: 14, memberId: 3, packets: 1, status: "waiting" },
  ],
});
