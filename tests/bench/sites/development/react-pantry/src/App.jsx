import { useState } from "react";
import { AddItem } from "./AddItem.jsx";
import { Pantry } from "./Pantry.jsx";
import { Link, usePath } from "./router.jsx";

const About = () => <p>This app keeps track of what is on the shelves.</p>;
const NotFound = () => <h1>Page not found</h1>;
const routes = { "/": Pantry, "/add": AddItem, "/about": About };

export function App() {
  const [toast, setToast] = useState("");
  const Page = routes[usePath()] ?? NotFound;
  return (
    <>
      <nav>
        <Link to="/">Shelves</Link>
        <Link to="/add">Add an item</Link>
        <Link to="/about">About</Link>
      </nav>
      <Page notify={setToast} />
      <div className="toasts" role="status">{toast}</div>
    </>
  );
}
