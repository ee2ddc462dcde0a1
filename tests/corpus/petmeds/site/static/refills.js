import { api, byId, row } from "./common.js";

async function approve(refill) {
  if (await api("POST", `/refills/${refill.id}/approve`)) await load();
}

async function load() {
  const reply = await api("GET", "/refills");
  const rows = (reply?.refills ?? []).map((r) => row([r.name, r.pet, r.drug, r.doses], { Approve: () => approve(r) }));
  byId("refills").replaceChildren(...rows);
}

load();
