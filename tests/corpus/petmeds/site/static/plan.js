import { api, byId, onSubmit, row } from "./common.js";

const editor = byId("editor");
let editing = null;

function openEditor(treatment) {
  editing = treatment;
  editor.reset();
  if (treatment) {
    for (const key of ["pet", "drug", "dose_mg", "schedule", "ends_on"]) editor.elements[key].value = treatment[key];
  }
  editor.hidden = false;
}

async function change(method, path, body) {
  const reply = await api(method, path, body);
  if (reply) await load();
  return reply;
}

async function load() {
  const reply = await api("GET", "/treatments");
  const rows = (reply?.treatments ?? []).map((t) =>
    row([t.pet, t.drug, t.dose_mg, t.schedule, t.ends_on, t.remaining], {
      "Give dose": () => change("POST", `/treatments/${t.id}/doses`),
      "Ask for refill": () => change("POST", `/treatments/${t.id}/refills`),
      Edit: () => openEditor(t),
      Remove: () => confirm(`Remove ${t.drug}?`) && change("DELETE", `/treatments/${t.id}`),
    }),
  );
  byId("treatments").replaceChildren(...rows);
}

onSubmit(editor, async (values) => {
  const body = { ...values, dose_mg: Number(values.dose_mg) };
  const saved = editing
    ? await change("PUT", `/treatments/${editing.id}`, body)
    : await change("POST", "/treatments", body);
  if (saved) editor.hidden = true;
});

byId("new-treatment").addEventListener("click", () => openEditor(null));
byId("share").addEventListener("click", () => api("POST", "/share"));
byId("logout").addEventListener("click", async () => {
  if (await api("POST", "/logout")) location.reload();
});

load();
