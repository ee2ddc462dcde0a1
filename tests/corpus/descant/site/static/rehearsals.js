import { api, attempt, button, fillTable, onSubmit } from "./common.js";

const LABELS = { yes: "Coming", late: "Arriving late", no: "Absent" };

function replyButtons(rehearsal) {
  return Object.entries(LABELS).map(([answer, label]) =>
    button(label, () => attempt(() => api("PUT", `/rehearsals/${rehearsal.id}/reply`, { answer }), draw, "Reply saved.")),
  );
}

async function draw() {
  const rehearsals = await api("GET", "/rehearsals");
  fillTable(rehearsals.map((r) => [r.title, r.day, r.minutes, r.venue, r.coming, r.answer ?? "-", replyButtons(r)]));
}

onSubmit("#schedule", (fields) => {
  const rehearsal = { ...fields, minutes: Number(fields.minutes) };
  attempt(() => api("POST", "/rehearsals", rehearsal), draw, "Rehearsal scheduled.");
});

draw();
