const router = require("express").Router();

const walks = [
  { id: 1, title: "Ridge path", votes: 0, comments: [] },
  { id: 2, title: "River loop", votes: 0, comments: [] },
];

router.param("id", (request, _, next, id) => {
  request.walk = walks.find((walk) => walk.id === Number(id));
  next(request.walk ? undefined : "route");
});

router.get("/", (_, response) => response.render("walks", { walks }));
router.get("/:id", (request, response) => response.render("walk", { walk: request.walk }));
router.post("/:id/votes", (request, response) => response.json({ votes: ++request.walk.votes }));

router.post("/:id/comments", (request, response) => {
  if (!request.body.text) return response.status(422).json({ error: "Write something first" });
  request.walk.comments.push(request.body.text);
  setTimeout(() => response.status(201).json({ text: request.body.text }), 300);
});

module.exports = router;
