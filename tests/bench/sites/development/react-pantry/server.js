const path = require("node:path");
const express = require("express");

let items = [
  { id: 1, name: "Lentils", shelf: "Bottom" },
  { id: 2, name: "Honey", shelf: "Door" },
];
let lastId = items.length;

const app = express();
app.use(express.static("public"), express.json());

app.get("/api/items", (_, response) => response.json(items));

app.post("/api/items", (request, response) => {
  const { name, shelf } = request.body;
  if (!name) return response.status(422).json({ error: "An item needs a name" });
  items.push({ id: ++lastId, name, shelf });
  response.status(201).json(items.at(-1));
});

app.delete("/api/items/:id", (request, response) => {
  items = items.filter((item) => item.id !== Number(request.params.id));
  response.json({});
});

app.use("/api", (_, response) => response.status(404).json({ error: "No such endpoint" }));
app.get(/.*/, (_, response) => response.sendFile(path.resolve("public/index.html")));

app.listen(process.env.PORT, process.env.HOST);
