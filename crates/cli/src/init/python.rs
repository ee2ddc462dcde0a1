//! Django, FastAPI and Flask.

use regex::Regex;
use sitemend_core::manifest::file_name;
use sitemend_core::settings::Serve;

use super::packages::{declared_packages, with_install};
use super::plan::{Kind, Plan, Tests, command};
use super::routes;
use super::survey::{Survey, capture, fixed_port, is_test, pattern, reads_port};

pub const IMAGE: &str = "python:3.12-slim";
pub const STAND_IN_IMAGE: &str = "sitemend-python:local";

const JUNIT: &str = "junit.xml";

pub fn django(survey: &Survey) -> Option<Plan> {
    let manage = survey.sources("manage.py").into_iter().find(|path| survey.text(path).contains("django"))?;
    let mentions = |word| app_sources(survey).any(|path| path.contains("settings") && survey.text(path).contains(word));
    let mut serve = command(["python3", manage, "runserver", "{host}:{port}", "--noreload"]);
    if mentions("django.contrib.staticfiles") {
        // Serves static files even with DEBUG off.
        serve.push("--insecure".to_owned());
    }
    let mut plan = Plan::new(Kind::Django, Serve::Command(serve), Some(IMAGE));
    if mentions("DATABASES") {
        plan.setup.push(command(["python3", manage, "migrate", "--noinput", "--run-syncdb"]));
    }
    if mentions("backends.postgresql") || mentions("backends.mysql") {
        plan.note("a copy has no network, so it cannot reach a database server; add it under [[services]], or choose SQLite through `env`");
    }
    routes::choose_pages(survey, &mut plan, &[".py"]);
    let uses_pytest = declared_packages(survey).contains("pytest-django");
    plan.tests = has_tests(survey).then(|| {
        // Django looks for tests below the working folder, unless it is told where.
        let folder = manage.rsplit_once('/').map(|(folder, _)| folder);
        let own_runner =
            || Tests { command: command(["python3", manage, "test"].into_iter().chain(folder)), junit: None };
        pytest(survey).filter(|_| uses_pytest).unwrap_or_else(own_runner)
    });
    Some(with_install(survey, plan, &["django"]))
}

pub fn fastapi(survey: &Survey) -> Option<Plan> {
    let made = pattern!(r"(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:fastapi\.)?FastAPI\(");
    let (path, name, is_factory) = find_app(survey, made, "FastAPI(")?;
    let (folder, module) = module_of(survey, path);
    let mut serve =
        command(["python3", "-m", "uvicorn", &format!("{module}:{name}"), "--host", "{host}", "--port", "{port}"]);
    serve.extend(folder.into_iter().flat_map(|folder| command(["--app-dir", folder])));
    serve.extend(is_factory.then(|| "--factory".to_owned()));
    let mut plan = Plan::new(Kind::FastApi, Serve::Command(serve), Some(IMAGE));
    let mounts_home = pattern!(r#"\.mount\(\s*["']/["']"#).is_match(&survey.text(path));
    if !mounts_home {
        plan.home = "/openapi.json".to_owned();
        routes::choose_pages(survey, &mut plan, &[".py"]);
    }
    if survey.has("alembic.ini") {
        plan.setup.push(command(["python3", "-m", "alembic", "upgrade", "head"]));
    }
    plan.tests = pytest(survey);
    let uses = |word: &str| survey.sources(".py").iter().any(|path| survey.text(path).contains(word));
    // FastAPI leaves these out, and fails without them.
    let extras = [
        ("Form(", "python-multipart"),
        ("UploadFile", "python-multipart"),
        ("Jinja2Templates", "jinja2"),
        ("TestClient", "httpx"),
    ];
    let extras = extras.into_iter().filter(|(sign, _)| uses(sign)).map(|(_, package)| package);
    let mut needed: Vec<&str> = ["fastapi", "uvicorn"].into_iter().chain(extras).collect();
    needed.dedup();
    Some(with_install(survey, plan, &needed))
}

pub fn flask(survey: &Survey) -> Option<Plan> {
    let made = pattern!(r"(?m)^(\w+)\s*(?::[^=\n]+)?=\s*(?:flask\.)?Flask\(");
    let (path, name, _) = find_app(survey, made, "Flask(")?;
    let serve = command(["python3", "-m", "flask", "run", "--host", "{host}", "--port", "{port}", "--no-reload"]);
    let mut plan = Plan::new(Kind::Flask, Serve::Command(serve), Some(IMAGE));
    plan.set("FLASK_APP", format!("{path}:{name}"));
    if survey.has("migrations/env.py") && declared_packages(survey).contains("flask-migrate") {
        plan.setup.push(command(["python3", "-m", "flask", "db", "upgrade"]));
    }
    let declares_command = pattern!(r#"\.command\(\s*["'](init[-_]?db)["']"#);
    if let Some(name) = app_sources(survey).find_map(|path| capture(declares_command, &survey.text(path))) {
        plan.setup.push(command(["python3", "-m", "flask", &name]));
    }
    routes::choose_pages(survey, &mut plan, &[".py"]);
    plan.tests = pytest(survey);
    Some(with_install(survey, plan, &["flask"]))
}

/// A Flask app whose script does more than `run()`, such as making its tables, is started by that script.
pub fn by_its_script(survey: &Survey, flask: &Plan) -> Option<Plan> {
    let main_block = pattern!(r#"(?m)^if __name__ *== *["']__main__["']: *\n((?:[ \t].*\n?|\n)*)"#);
    let (path, block) = app_sources(survey).find_map(|path| {
        Some((path, capture(main_block, &survey.text(path)).filter(|block| block.contains(".run("))?))
    })?;
    let is_work = |line: &&str| line.contains('(') && !pattern!(r"^\s*#|\.run\(|environ|getenv|print\(").is_match(line);
    block.lines().find(is_work)?;
    let port = (!reads_port(&survey.text(path))).then(|| fixed_port(&block).unwrap_or(5000));
    Some(Plan { serve: Serve::Command(command(["python3", path])), port, ..flask.clone() })
}

/// A script that listens by itself. One that the README names comes first, and then one of a usual name.
pub fn plain(survey: &Survey) -> Option<Plan> {
    let readme = survey.readme();
    let rank = |path: &&str| {
        let is_usual = ["app.py", "server.py", "main.py"].contains(path);
        (!readme.contains(path), !is_usual, std::cmp::Reverse(survey.text(path).len()))
    };
    let port = |path: &str| fixed_port(&pattern!(r"(?m)^\s*#.*").replace_all(&survey.text(path), ""));
    let serves = pattern!(r"\b(?:run|run_app|serve|serve_forever|listen|quickstart)\(");
    let listens = |path: &&str| {
        let code = survey.text(path);
        (reads_port(&code) || port(path).is_some()) && (!rank(path).1 || serves.is_match(&code))
    };
    let script = app_sources(survey).filter(|path| !path.contains('/')).filter(listens).min_by_key(rank)?;
    let mut plan = Plan::new(Kind::Python, Serve::Command(command(["python3", script])), Some(IMAGE));
    routes::choose_pages(survey, &mut plan, &[".py"]);
    plan.port = port(script).filter(|_| !reads_port(&survey.text(script)));
    plan.tests = pytest(survey);
    Some(with_install(survey, plan, &[]))
}

pub fn app_sources(survey: &Survey) -> impl Iterator<Item = &str> {
    survey.sources(".py").into_iter().filter(|path| !is_test(path))
}

/// The file, the app's name in it, and whether that names a function that makes the app.
fn find_app<'a>(survey: &'a Survey, made: &Regex, constructor: &str) -> Option<(&'a str, String, bool)> {
    let mut sources: Vec<(&str, String)> = app_sources(survey).map(|path| (path, survey.text(path))).collect();
    sources.sort_by_key(|(path, _)| {
        (path.matches('/').count(), !matches!(file_name(path), "app.py" | "main.py" | "wsgi.py"))
    });
    let find = |pattern: &Regex| sources.iter().find_map(|(path, text)| Some((*path, capture(pattern, text)?, false)));
    find(made).or_else(|| {
        let (path, text) = sources.iter().find(|(_, text)| text.contains(constructor))?;
        // A module that calls the factory knows its arguments.
        find(pattern!(r"(?m)^(\w+)\s*=\s*(?:create|make)_app\("))
            .or_else(|| Some((*path, factory(text, constructor)?, true)))
    })
}

/// The function in which the app is made.
fn factory(code: &str, constructor: &str) -> Option<String> {
    let heads = pattern!(r"(?m)^def (\w+)\(").captures_iter(&code[..code.rfind(constructor)?]);
    Some(heads.last()?[1].to_owned())
}

/// The folder to import from, unless it is the site's own, and the dotted name.
fn module_of<'a>(survey: &Survey, path: &'a str) -> (Option<&'a str>, String) {
    let is_relative = survey.text(path).contains("from .");
    let mut folders = path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).enumerate();
    let is_package = |depth, folder: &str| survey.has(&format!("{folder}/__init__.py")) || (depth == 0 && is_relative);
    let root = folders.find(|(depth, folder)| !is_package(*depth, folder)).map(|(_, folder)| folder);
    let module = &path[root.map_or(0, |root| root.len() + 1)..];
    (root, module.trim_end_matches(".py").trim_end_matches("/__init__").replace('/', "."))
}

pub fn has_tests(survey: &Survey) -> bool {
    survey.sources(".py").iter().any(|path| is_test(path) && survey.text(path).contains("def test"))
}

fn pytest(survey: &Survey) -> Option<Tests> {
    let report = format!("--junitxml={JUNIT}");
    // By itself, pytest passes over a file of that name.
    let words = ["python3", "-m", "pytest", &report].into_iter().chain(survey.first(&["tests.py"]));
    has_tests(survey).then(|| Tests { command: command(words), junit: Some(JUNIT) })
}
