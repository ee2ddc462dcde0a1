//! Projects with a package.json: a server, a front end that is built, or a workspace with both.

use serde_json::Value;
use sitemend_core::manifest::inside_path;
use sitemend_core::settings::{Command, Serve};

use super::plan::{Kind, Plan, Tests, command};
use super::routes;
use super::survey::{Survey, capture, fixed_port, is_test, pattern, reads_port};

const IMAGE: &str = "node:22-slim";

/// Loaded before a site that listens on a fixed port, so that several copies can run at once.
const LISTEN_ON_PORT: &str = "data:text/javascript,import{Server}from'node:net';const{listen}=Server.prototype;\
    Server.prototype.listen=function(...a){\
    return listen.call(this,+process.env.PORT,process.env.HOST,a.find(f=>typeof f=='function'))}";

const SERVERS: [&str; 7] = ["express", "fastify", "koa", "hono", "@hapi/hapi", "@nestjs/core", "next"];
const ENTRIES: [&str; 8] =
    ["server.js", "app.js", "index.js", "src/server.js", "src/app.js", "src/index.js", "server.mjs", "app.mjs"];
/// Each with the folder that it builds into.
const BUNDLERS: [(&str, &str); 7] = [
    ("react-scripts", "build"),
    ("gatsby", "public"),
    ("@11ty/eleventy", "_site"),
    ("astro", "dist"),
    ("vite", "dist"),
    ("parcel", "dist"),
    ("@vue/cli-service", "dist"),
];

struct Package<'a> {
    survey: &'a Survey,
    /// Empty, or with a slash at its end.
    folder: &'a str,
    json: Value,
}

impl<'a> Package<'a> {
    fn at(survey: &'a Survey, folder: &'a str) -> Self {
        Self { survey, folder, json: survey.json(&format!("{folder}package.json")) }
    }

    fn script(&self, name: &str) -> &str {
        self.json["scripts"][name].as_str().unwrap_or_default()
    }

    fn uses(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|list| self.json[list].get(name).is_some())
    }

    /// The file that node is given, from the site's folder.
    fn entry(&self) -> Option<String> {
        let started = capture(pattern!(r"^(?:node|nodemon) +([\w./-]+) *$"), self.script("start"));
        let main = self.json["main"].as_str().and_then(inside_path).into_iter().chain(ENTRIES.map(str::to_owned));
        let mut usual = main.map(|path| format!("{}{path}", self.folder)).filter(|_| self.script("start").is_empty());
        started.map(|path| format!("{}{path}", self.folder)).or_else(|| usual.find(|path| self.survey.has(path)))
    }

    fn is_server(&self) -> bool {
        let listens = |path: String| pattern!(r"createServer\b[^\n]*\(").is_match(&self.survey.text(&path));
        SERVERS.iter().any(|name| self.json["dependencies"].get(name).is_some()) || self.entry().is_some_and(listens)
    }

    fn built_folder(&self) -> Option<String> {
        let (_, usual) = BUNDLERS.into_iter().find(|(name, _)| self.uses(name) && !self.script("build").is_empty())?;
        let own = capture(pattern!(r#"\boutDir:\s*["']([\w./-]+)["']"#), &self.bundler_settings());
        inside_path(&format!("{}{}", self.folder, own.as_deref().unwrap_or(usual)))
    }

    fn bundler_settings(&self) -> String {
        ["js", "ts", "mjs"].map(|ending| self.survey.text(&format!("{}vite.config.{ending}", self.folder))).concat()
    }

    fn code(&self) -> Vec<String> {
        let endings = [".js", ".mjs", ".cjs", ".ts", "bin/www"].into_iter();
        let paths = endings.flat_map(|ending| self.survey.sources(ending));
        paths
            .filter(|path| path.starts_with(self.folder) && !is_test(path))
            .map(|path| self.survey.text(path))
            .collect()
    }

    fn npm(&self, words: &[&str]) -> Command {
        let place = self.folder.strip_suffix('/').map(|folder| ["--prefix", folder]);
        command(["npm"].into_iter().chain(place.into_iter().flatten()).chain(words.iter().copied()))
    }

    /// A workspace's packages are installed from its root, and those that git keeps are part of the copy already.
    fn install(&self) -> Option<Command> {
        let has = |name: &str| self.survey.has(&format!("{}{name}", self.folder));
        let is_member = !self.folder.is_empty() && !Self::at(self.survey, "").json["workspaces"].is_null();
        let wants_some = ["dependencies", "devDependencies", "workspaces"].iter().any(|key| !self.json[key].is_null());
        let is_kept =
            has("node_modules") || SERVERS.iter().any(|name| has(&format!("node_modules/{name}/package.json")));
        (wants_some && !is_member && !is_kept)
            .then(|| self.npm(&[if has("package-lock.json") { "ci" } else { "install" }]))
    }
}

pub fn node(survey: &Survey) -> Option<Plan> {
    let folders =
        survey.sources("/package.json").into_iter().filter(|path| path.matches('/').count() <= 2 && !is_test(path));
    let folders = [""].into_iter().chain(folders.filter_map(|path| path.strip_suffix("package.json")));
    let packages: Vec<Package> = folders.map(|folder| Package::at(survey, folder)).collect();
    let (root, server) = (&packages[0], packages.iter().find(|package| package.is_server()));
    let front = packages.iter().find(|package| package.built_folder().is_some());
    let mut plan = match (server, front) {
        (Some(server), Some(front)) if server.folder != front.folder && !server.code().concat().contains("static") => {
            beside_its_api(front, server)
        }
        (Some(server), _) => serve(server),
        (None, front) => built(front?),
    };
    let mut used: Vec<&Package> = packages
        .iter()
        .filter(|package| {
            package.folder.is_empty() || server.iter().chain(&front).any(|known| known.folder == package.folder)
        })
        .collect();
    plan.install = used.iter().filter_map(|package| package.install()).collect();
    // A root's own script builds its parts.
    used.retain(|package| {
        !package.script("build").is_empty() && (package.folder.is_empty() || root.script("build").is_empty())
    });
    plan.setup = used.iter().map(|package| package.npm(&["run", "build"])).collect();
    plan.is_heavy = !plan.setup.is_empty();
    if !root.script("test").is_empty() && !root.script("test").contains("no test specified") {
        plan.tests = Some(Tests { command: command(["npm", "test"]), junit: None });
    }
    Some(plan)
}

fn serve(package: &Package) -> Plan {
    let kind = if package.uses("express") { Kind::Express } else { Kind::Node };
    // A server in a folder of its own finds its files from there.
    let entry = package.entry().filter(|_| package.folder.is_empty());
    let (code, is_next) = (package.code(), package.uses("next"));
    let is_fixed = !is_next && !code.iter().any(|text| reads_port(text));
    let serve = match (&entry, is_fixed) {
        (Some(entry), false) => command(["node", entry]),
        (Some(entry), true) => command(["node", "--import", LISTEN_ON_PORT, entry]),
        (None, false) => package.npm(&["start"]),
        (None, true) => package.npm(&["start", &format!("--node-options=--import \"{LISTEN_ON_PORT}\"")]),
    };
    let mut plan = Plan::new(kind, Serve::Command(serve), Some(IMAGE));
    if is_fixed {
        plan.note("the site does not read process.env.PORT, so `--import` sets its port; once it does, remove that");
    }
    // Static files may answer at `/`.
    if code.iter().any(|text| text.contains("express()") && !text.contains("express.static")) {
        routes::choose_pages(package.survey, &mut plan, &[".js", ".mjs", ".cjs", ".ts"]);
    }
    plan
}

fn built(front: &Package) -> Plan {
    let mut plan = Plan::new(Kind::Static, Serve::Static(front.built_folder().unwrap_or_default()), Some(IMAGE));
    let lists = ["dependencies", "devDependencies"].into_iter().filter_map(|list| front.json[list].as_object());
    let has_router = lists.flatten().any(|(name, _)| name.contains("router"));
    plan.hosting.fallback = has_router.then(|| "index.html".to_owned());
    let base = capture(pattern!(r#"\bbase:\s*["'](/[\w./-]*)["']"#), &front.bundler_settings());
    plan.hosting.base_path = base.unwrap_or_default().trim_end_matches('/').to_owned();
    plan
}

/// Each on the port that it has on its author's machine, since each may name the other's.
fn beside_its_api(front: &Package, api: &Package) -> Plan {
    let named =
        |text: &String| fixed_port(text).or_else(|| capture(pattern!(r"PORT\W+(\d{4,5})\b"), text)?.parse().ok());
    let api_port = api.code().iter().find_map(named).unwrap_or(3001);
    let is_vite = front.uses("vite");
    let port = fixed_port(&front.bundler_settings()).unwrap_or(if is_vite { 5173 } else { 3000 });
    let run_front = match is_vite {
        true => front.npm(&[
            "exec",
            "--",
            "vite",
            "preview",
            front.folder,
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]),
        false => front.npm(&["start"]),
    };
    let run_api = api.entry().filter(|_| api.script("start").is_empty());
    let run_api = run_api.map_or_else(|| api.npm(&["start"]), |entry| command(["node", &entry]));
    let [run_api, run_front] = [run_api, run_front].map(|words| {
        shlex::try_join(words.iter().map(String::as_str).filter(|word| !word.is_empty())).unwrap_or_default()
    });
    let both = format!("PORT={api_port} {run_api} & exec {run_front}");
    Plan {
        port: Some(port),
        ports: vec![api_port],
        ..Plan::new(Kind::Node, Serve::Command(command(["sh", "-c", &both])), Some(IMAGE))
    }
}
