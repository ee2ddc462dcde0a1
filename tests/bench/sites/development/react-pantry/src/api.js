const API = "/api";

/** @param {Response} reply */
async function read(reply) {
  const body = await reply.json();
  if (!reply.ok) throw new Error(body.error);
  return body;
}

export const listItems = () => fetch(`${API}/items`).then(read);

/** @param {number} id */
export const removeItem = (id) => fetch(`${API}/items/${id}`, { method: "DELETE" }).then(read);

/** @param {{ name: string, shelf: string }} item */
export const addItem = (item) =>
  fetch(`${API}/items`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(item),
  }).then(read);
