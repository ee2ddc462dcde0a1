const form = document.querySelector("#new-ticket");
const notice = document.querySelector("#notice");
const list = document.querySelector("#tickets");

async function api(method, url, data) {
  const response = await fetch(url, {
    method,
    headers: { "Content-Type": "application/json" },
    body: data && JSON.stringify(data),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

function row(ticket) {
  const item = document.createElement("li");
  item.textContent = `#${ticket.id} ${ticket.subject} [${ticket.priority}, ${ticket.status}]`;
  if (ticket.status === "open") {
    const button = document.createElement("button");
    button.textContent = `Close #${ticket.id}`;
    button.addEventListener("click", () => closeTicket(ticket.id));
    item.append(button);
  }
  return item;
}

async function refresh() {
  const tickets = await api("GET", "/api/tickets");
  list.replaceChildren(...tickets.map(row));
}

async function closeTicket(id) {
  try {
    await api("PATCH", `/api/tickets/${id}`, { status: "closed" });
    notice.textContent = `Ticket #${id} is closed.`;
    await refresh();
  } catch (error) {
    notice.textContent = error.message;
  }
}

async function openTicket(event) {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(form));
  try {
    const ticket = await api("POST", "/api/tickets", fields);
    if (!ticket.id) throw new Error("Something went wrong.");
    notice.textContent = `Thanks, we have opened ticket #${ticket.id}.`;
    form.reset();
    await refresh();
  } catch (error) {
    notice.textContent = error.message;
  }
}

refresh();
form.addEventListener("submit", openTicket);
