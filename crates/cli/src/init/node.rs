//! Express.

use sitemend_core::manifest::inside_path;
use sitemend_core::settings::Serve;

use super::plan::{Kind, Plan, Tests, command};
use super::routes;
use super::survey::{Survey, capture, is_test, pattern};

const IMAGE: &str = "node:22-slim";

/// Loaded before a site that listens on a fixed port, so that several copies can run at once.
const LISTEN_ON_PORT: &str = "data:text/javascript,import{Server}from'node:net';const{listen}=Server.prototype;\
    Server.prototype.listen=function(...a){\
    return listen.call(this,+process.env.PORT,process.env.HOST,a.find(f=>typeof f=='function'))}";

pub fn express(survey: &Survey) -> Option<Plan> {
    let package = survey.json("package.json");
    package["dependencies"].get("express")?;
    let script = |name: &str| package["scripts"][name].as_str().unwrap_or_default();
    let started = capture(&pattern(r"^(?:node|nodemon) +([\w./-]+) *$"), script("start"));
    let usual =
        ["server.js", "app.js", "index.js", "src/server.js", "src/app.js", "src/index.js", "server.mjs", "app.mjs"];
    let main = package["main"].as_str().and_then(inside_path).filter(|main| survey.has(main));
    let entry =
        started.or_else(|| main.or(survey.first(&usual).map(str::to_owned)).filter(|_| script("start").is_empty()));
    let serve = entry.as_ref().map_or_else(|| command(["npm", "start"]), |entry| command(["node", entry]));
    let mut plan = Plan::new(Kind::Express, Serve::Command(serve), Some(IMAGE));

    let sources = [".js", ".mjs", ".cjs", ".ts", "bin/www"].into_iter().flat_map(|ending| survey.sources(ending));
    let sources: Vec<String> = sources.filter(|path| !is_test(path)).map(|path| survey.text(path)).collect();
    let reads_port = pattern(r#"env(?:\.PORT\b|\[["']PORT["'])|\bPORT\b[^;\n]*\}\s*=\s*process\.env"#);
    if !sources.iter().any(|text| reads_port.is_match(text)) {
        plan.serve = Serve::Command(match &entry {
            Some(entry) => command(["node", "--import", LISTEN_ON_PORT, entry]),
            None => command(["npm", "start", &format!("--node-options=--import \"{LISTEN_ON_PORT}\"")]),
        });
        plan.note("the site does not read process.env.PORT, so `--import` sets its port; once it does, remove that");
    }
    let app = sources.iter().find(|text| text.contains("express()"));
    plan.home = app.and_then(|text| routes::express_home(text)).unwrap_or(plan.home);

    // Packages that git keeps are part of the copy already.
    if !survey.has("node_modules/express/package.json") && !survey.has("node_modules") {
        plan.install.push(command(["npm", if survey.has("package-lock.json") { "ci" } else { "install" }]));
    }
    if !script("build").is_empty() {
        plan.setup.push(command(["npm", "run", "build"]));
    }
    let has_tests = !script("test").is_empty() && !script("test").contains("no test specified");
    plan.tests = has_tests.then(|| Tests { command: command(["npm", "test"]), junit: None });
    Some(plan)
}
