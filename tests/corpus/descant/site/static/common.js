const token = document.querySelector('meta[name="csrf-token"]').content;

export async function api(method, path, data) {
  const response = await fetch(`/api${path}`, {
    method,
    headers: { "Content-Type": "application/json", "X-CSRF-Token": token },
    body: data && JSON.stringify(data),
  });
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

// Runs an action, redraws the page and says how it went.
export async function attempt(action, redraw, success) {
  const notice = document.querySelector("#notice");
  try {
    await action();
    await redraw();
    notice.textContent = success;
  } catch (error) {
    notice.textContent = error.message;
  }
}

export function onSubmit(selector, handler) {
  document.querySelector(selector)?.addEventListener("submit", (event) => {
    event.preventDefault();
    handler(Object.fromEntries(new FormData(event.target)));
  });
}

export function button(label, onClick) {
  const element = document.createElement("button");
  element.type = "button";
  element.textContent = label;
  element.addEventListener("click", onClick);
  return element;
}

export function fillTable(rows) {
  const table = document.querySelector("#rows");
  table.replaceChildren();
  for (const cells of rows) {
    const row = table.insertRow();
    for (const cell of cells) row.insertCell().append(...[cell].flat());
  }
}
