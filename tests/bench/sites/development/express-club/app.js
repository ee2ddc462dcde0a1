const crypto = require("node:crypto");
const cookieParser = require("cookie-parser");
const express = require("express");
const menu = require("./menu.json");

const app = express();
app.set("view engine", "ejs");
app.locals.menu = menu;
app.use(express.static("public"), express.urlencoded({ extended: false }), express.json(), cookieParser());

app.use((request, response, next) => {
  response.set("Content-Security-Policy", "default-src 'self'");
  const token = request.cookies.csrf ?? crypto.randomUUID();
  response.cookie("csrf", token, { httpOnly: true, sameSite: "lax" });
  response.locals.csrfToken = token;
  // The club's phone app posts JSON with no token, which no other site's form can do.
  const isFromApp = request.path === "/members/join" && request.is("json");
  if (request.method === "POST" && !isFromApp && (request.body._csrf ?? request.get("X-CSRF-Token")) !== token) {
    return response.status(403).send("Invalid CSRF token");
  }
  next();
});

app.get("/", (_, response) => response.render("home"));
app.use("/walks", require("./routes/walks"));
app.use("/members", require("./routes/members"));
app.use((_, response) => response.status(404).render("missing"));

app.listen(process.env.PORT, process.env.HOST);
