const byId = (id) => document.getElementById(id);
let csrf = "";
let editing = null;

async function api(method, path, body) {
  const response = await fetch(path, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRF-Token": csrf },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

async function act(work) {
  try {
    const reply = await work();
    await refresh();
    byId("notice").textContent = reply.message;
  } catch (error) {
    byId("notice").textContent = error.message;
  }
}

function button(label, onClick) {
  const element = document.createElement("button");
  element.type = "button";
  element.textContent = label;
  element.addEventListener("click", onClick);
  return element;
}

function startEdit(piece) {
  editing = piece.id;
  const { elements } = byId("piece");
  for (const name of ["title", "firing", "grams", "due"]) elements[name].value = piece[name];
}

function pieceRow(piece, user) {
  const row = document.createElement("tr");
  for (const value of [piece.title, piece.firing, piece.grams, piece.due, piece.status]) {
    row.insertCell().textContent = value;
  }
  const actions = row.insertCell();
  if (piece.status !== "waiting") return row;
  actions.append(button("Edit", () => startEdit(piece)));
  actions.append(button("Withdraw", () => act(() => api("DELETE", `/api/pieces/${piece.id}`))));
  if (user.role === "admin") {
    actions.append(button("Mark fired", () => act(() => api("POST", `/api/pieces/${piece.id}/fire`))));
  }
  return row;
}

async function refresh() {
  const { user, csrf: token } = await api("GET", "/api/session");
  csrf = token;
  if (user) {
    const { pieces } = await api("GET", "/api/pieces");
    byId("who").textContent = `${user.name}, your credit is $${(user.credit / 100).toFixed(2)}.`;
    byId("pieces").replaceChildren(...pieces.map((piece) => pieceRow(piece, user)));
  }
  byId("login").hidden = Boolean(user);
  byId("studio").hidden = !user;
}

function onSubmit(id, send) {
  const form = byId(id);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act(async () => {
      const reply = await send(Object.fromEntries(new FormData(form)));
      form.reset();
      return reply;
    });
  });
}

onSubmit("login", (fields) => api("POST", "/api/session", fields));
onSubmit("piece", async (fields) => {
  const reply = editing ? await api("PUT", `/api/pieces/${editing}`, fields) : await api("POST", "/api/pieces", fields);
  editing = null;
  return reply;
});
onSubmit("gift", (fields) => api("POST", "/api/gifts", fields));
onSubmit("password", (fields) => api("POST", "/api/password", fields));
byId("logout").addEventListener("click", () => act(() => api("DELETE", "/api/session")));
await refresh();
