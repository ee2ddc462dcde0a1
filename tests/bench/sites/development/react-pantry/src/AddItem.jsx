import { addItem } from "./api.js";
import { navigate } from "./router.jsx";

/** @param {{ notify: (message: string) => void }} props */
export function AddItem({ notify }) {
  function save(event) {
    event.preventDefault();
    addItem(Object.fromEntries(new FormData(event.currentTarget))).then(
      () => navigate("/"),
      (error) => notify(error.message),
    );
  }

  return (
    <form onSubmit={save}>
      <h1>New item</h1>
      <label>Name <input name="name" required /></label>
      <label>Shelf <input name="shelf" /></label>
      <button type="button" onClick={() => navigate("/")}>Cancel</button>
      <button type="submit">Save</button>
    </form>
  );
}
