const { setTimeout: pause } = require("node:timers/promises");
const router = require("express").Router();

const members = [{ name: "Nan Shepherd", email: "nan@example.com" }];

/** Stands for a database's round trip. @param {object[]} table @param {object} row */
async function insert(table, row) {
  await pause(80);
  table.push(row);
}

router.get("/", (_, response) => response.render("members", { members }));
router.get("/join", (_, response) => response.render("join", { error: "" }));

const joining = new Set();

/** @param {string} name @param {string} email @returns {Promise<boolean>} false if the email is taken */
async function join(name, email) {
  if (joining.has(email) || members.some((member) => member.email === email)) return false;
  joining.add(email);
  await insert(members, { name, email });
  joining.delete(email);
  return true;
}

router.post("/join", async (request, response) => {
  const { name, email } = request.body;
  if (!name || !email) return response.status(422).render("join", { error: "Give your name and email" });
  if (!(await join(name, email))) return response.status(409).render("join", { error: "That email is taken" });
  response.redirect(303, "/members");
});

module.exports = router;
