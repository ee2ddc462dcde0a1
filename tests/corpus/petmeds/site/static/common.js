export const byId = (id) => document.getElementById(id);

export function say(message) {
  byId("status").textContent = message;
}

// Resolves to the reply, or to null once the error has been shown.
export async function api(method, path, body) {
  const response = await fetch(`/api${path}`, {
    method,
    headers: {
      "Content-Type": "application/json",
      "X-CSRF-Token": document.querySelector("meta[name=csrf]").content,
    },
    body: body && JSON.stringify(body),
  });
  const reply = await response.json();
  if (reply.error || reply.message) say(reply.error ?? reply.message);
  return response.ok ? reply : null;
}

export function onSubmit(form, handler) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    handler(Object.fromEntries(new FormData(form)));
  });
}

export function row(cells, actions) {
  const tr = document.createElement("tr");
  for (const cell of cells) tr.insertCell().textContent = cell;
  const last = tr.insertCell();
  for (const [label, action] of Object.entries(actions)) {
    const button = document.createElement("button");
    button.textContent = label;
    button.addEventListener("click", action);
    last.append(button, " ");
  }
  return tr;
}
