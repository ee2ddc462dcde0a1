import { useEffect, useState } from "react";
import { listItems, removeItem } from "./api.js";

/** @param {{ notify: (message: string) => void }} props */
export function Pantry({ notify }) {
  const [items, setItems] = useState([]);
  useEffect(() => void listItems().then(setItems), []);

  async function finish(item) {
    await removeItem(item.id);
    setItems(await listItems());
    notify(`${item.name} is used up`);
  }

  return (
    <main>
      <h1>In the pantry</h1>
      <ul>
        {items.map((item) => (
          <li key={item.id}>
            <b>{item.name}</b> <i>{item.shelf}</i>{" "}
            <button type="button" aria-label={`Use up ${item.name}`} onClick={() => finish(item)}>Use up</button>
          </li>
        ))}
      </ul>
    </main>
  );
}
