const $ = (selector) => document.querySelector(selector);
let session = { member: null };

async function api(method, path, body) {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRF-Token": session.csrf ?? "" },
    body: body && JSON.stringify(body),
  });
  const data = await response.json();
  if (!response.ok) throw new Error(data.error);
  return data;
}

function say(message) {
  $("#notice").textContent = message;
}

const attempt = (work) => work().catch((error) => say(error.message));

function onSubmit(selector, handler) {
  $(selector).addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(() => handler(Object.fromEntries(new FormData(event.target)), event.target));
  });
}

function button(label, action) {
  const element = document.createElement("button");
  element.type = "button";
  element.textContent = label;
  element.addEventListener("click", () => attempt(action));
  return element;
}

function row(cells, actions) {
  const tr = document.createElement("tr");
  for (const cell of cells) tr.insertCell().textContent = cell;
  tr.insertCell().append(...actions);
  return tr;
}

async function withdraw(listing) {
  await api("DELETE", `/listings/${listing.id}`);
  await showListings();
  say("Listing withdrawn.");
}

async function ask(listing) {
  $("#ask-form").reset();
  $("#ask-form").elements.listingId.value = listing.id;
  $("#ask-title").textContent = `Ask for ${listing.variety}`;
  $("#ask-dialog").showModal();
}

async function showListings() {
  const params = new URLSearchParams(new FormData($("#search-form")));
  const listings = await api("GET", `/listings?${params}`);
  const rows = listings.map((l) => {
    const action = l.ownerId === session.member.id ? button("Withdraw", () => withdraw(l)) : button("Ask", () => ask(l));
    return row([l.variety, l.kind, l.year, `${l.packets} left`, l.owner], [action]);
  });
  $("#listings").replaceChildren(...rows);
}

async function answer(swap, status) {
  await api("PATCH", `/swaps/${swap.id}`, { status });
  await showSwaps();
  say(`Request ${status}.`);
}

async function showSwaps() {
  const rows = (await api("GET", "/swaps")).map((s) => {
    const actions = [];
    if (s.address) actions.push(`Post to ${s.address}`);
    if (s.status === "waiting" && s.ownerId === session.member.id) {
      actions.push(button("Accept", () => answer(s, "accepted")));
      actions.push(button("Decline", () => answer(s, "declined")));
    }
    return row([s.variety, s.asker, s.packets, s.status], actions);
  });
  $("#swap-rows").replaceChildren(...rows);
}

function showProfile() {
  const { address, away } = $("#profile-form").elements;
  address.value = session.member.address;
  away.checked = session.member.away;
}

const views = { browse: showListings, offer: null, swaps: showSwaps, profile: showProfile };

async function route() {
  const name = session.member ? location.hash.slice(1) || "browse" : "login";
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `view-${name}`;
  await views[name]?.();
}

async function start() {
  session = await api("GET", "/session");
  $("nav").hidden = !session.member;
  $("#who").textContent = session.member?.name ?? "";
  await route();
}

onSubmit("#login-form", async (fields, form) => {
  await api("POST", "/login", fields);
  form.reset();
  say("");
  await start();
});

onSubmit("#search-form", showListings);

onSubmit("#offer-form", async (fields, form) => {
  await api("POST", "/listings", { ...fields, packets: Number(fields.packets), year: Number(fields.year) });
  form.reset();
  location.hash = "browse";
  say("Your seeds are listed.");
});

onSubmit("#ask-form", async (fields) => {
  $("#ask-dialog").close();
  await api("POST", "/swaps", { listingId: Number(fields.listingId), packets: Number(fields.packets) });
  say("Request sent.");
});

onSubmit("#profile-form", async (fields) => {
  session.member = await api("PUT", "/profile", { address: fields.address, away: "away" in fields });
  say("Profile saved.");
});

$("#ask-cancel").addEventListener("click", () => $("#ask-dialog").close());
$("#logout").addEventListener("click", () => attempt(() => api("POST", "/logout").then(start)));
window.addEventListener("hashchange", () => attempt(route));
attempt(start);
