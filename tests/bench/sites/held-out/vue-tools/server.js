const express = require("express");

const tools = [
  { name: "Ladder", lent: false },
  { name: "Drill", lent: false },
];

const app = express();
app.use(express.static("public"), express.json());

app.get("/rules", (_, response) => response.redirect("/borrowing.html"));
app.get("/api/tools", (_, response) => response.json(tools));

app.post("/api/tools", (request, response) => {
  if (!request.body.name) return response.sendStatus(422);
  tools.push({ name: request.body.name, lent: false });
  response.status(201).json(tools);
});

app.post("/api/tools/:index/loans", (request, response) => {
  const tool = tools[Number(request.params.index)];
  if (!tool) return response.sendStatus(404);
  tool.lent = true;
  response.status(201).json(tools);
});

app.listen(process.env.PORT, process.env.HOST);
