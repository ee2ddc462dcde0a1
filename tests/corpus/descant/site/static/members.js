import { api, attempt, fillTable, onSubmit } from "./common.js";

async function draw() {
  const members = await api("GET", "/members");
  fillTable(members.map((m) => [m.name, m.voice, m.phone ?? "private"]));
}

onSubmit("#details", (fields) => {
  const details = { voice: fields.voice, phone: fields.phone, share_phone: "share" in fields };
  attempt(() => api("PUT", "/me", details), draw, "Details saved.");
});

draw();
