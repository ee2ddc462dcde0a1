//! Django, FastAPI and Flask.

use std::collections::BTreeSet;

use regex::Regex;
use sitemend_core::manifest::file_name;
use sitemend_core::settings::{Image, Serve};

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
    plan.home = routes::home(survey, &[".py"]).unwrap_or(plan.home);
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
        plan.home = routes::home(survey, &[".py"]).unwrap_or_else(|| "/openapi.json".to_owned());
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
    plan.home = routes::home(survey, &[".py"]).unwrap_or(plan.home);
    plan.tests = pytest(survey);
    // With no list to go by, an extension's package has its module's name.
    let extension = pattern!(r"(?m)^(?:from|import) (flask_[a-z_]+)\b");
    let code: String = app_sources(survey).map(|path| survey.text(path) + "\n").collect();
    let modules = extension.captures_iter(&code).map(|found| found[1].to_owned());
    let is_own = |module: &String| survey.sources("").iter().any(|path| path.contains(module));
    let has_no_list = declared_packages(survey).is_empty();
    let modules = modules.filter(|module| has_no_list && !is_own(module));
    let extensions: BTreeSet<String> = modules.map(|module| module.replace('_', "-")).collect();
    let needed: Vec<&str> = ["flask"].into_iter().chain(extensions.iter().map(String::as_str)).collect();
    Some(with_install(survey, plan, &needed))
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

/// For an app whose author made its tables by hand.
pub fn with_tables(survey: &Survey, flask: &Plan) -> Option<Plan> {
    let has_models = app_sources(survey).any(|path| survey.text(path).contains("flask_sqlalchemy"));
    let mut plan = Some(flask).filter(|plan| plan.setup.is_empty() && has_models)?.clone();
    // Before version 3, the extension is one step away from its database.
    let create = "db = app.extensions['sqlalchemy']; getattr(db, 'db', db).create_all()";
    plan.setup.push(command(["sh", "-c", &format!("echo \"{create}\" | python3 -m flask shell")]));
    Some(plan)
}

/// A script that listens by itself.
pub fn plain(survey: &Survey) -> Option<Plan> {
    let listens = |path: &&str| reads_port(&survey.text(path)) || fixed_port(&survey.text(path)).is_some();
    let script = ["app.py", "server.py", "main.py"].into_iter().filter(|path| survey.has(path)).find(listens)?;
    let mut plan = Plan::new(Kind::Python, Serve::Command(command(["python3", script])), Some(IMAGE));
    plan.port = Some(survey.text(script)).filter(|code| !reads_port(code)).and_then(|code| fixed_port(&code));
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
            .or_else(|| Some((*path, capture(pattern!(r"(?m)^def (\w*app\w*)\("), text)?, true)))
    })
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

fn has_tests(survey: &Survey) -> bool {
    survey.sources(".py").iter().any(|path| is_test(path) && survey.text(path).contains("def test"))
}

fn pytest(survey: &Survey) -> Option<Tests> {
    let report = format!("--junitxml={JUNIT}");
    // By itself, pytest passes over a file of that name.
    let words = ["python3", "-m", "pytest", &report].into_iter().chain(survey.first(&["tests.py"]));
    has_tests(survey).then(|| Tests { command: command(words), junit: Some(JUNIT) })
}

/// Installs what the site declares, and any of `needed` that it does not.
pub fn with_install(survey: &Survey, mut plan: Plan, needed: &[&str]) -> Plan {
    let mut arguments: Vec<String> =
        requirement_files(survey).into_iter().flat_map(|path| command(["-r", path])).collect();
    if arguments.is_empty() {
        arguments = listed_dependencies(survey);
        plan.note(if arguments.is_empty() {
            "no list of dependencies was found; add to `install` what else the site imports"
        } else {
            "`install` repeats the project's dependencies; keep it in step with them"
        });
    }
    let asked = [".python-version", "runtime.txt"].map(|path| survey.text(path)).concat();
    let least = capture(
        pattern!(r#"(?m)^requires-python *= *"[>=~]= *(3\.(?:1[3-9]|[2-9]\d))"#),
        &survey.text("pyproject.toml"),
    );
    if let Some(version) = capture(pattern!(r"\b(3\.\d+)"), &asked).or(least) {
        plan.image = Some(Image::Named(format!("python:{version}-slim")));
    }
    let declared = declared_packages(survey);
    let runs_pytest = plan.tests.as_ref().is_some_and(|tests| tests.junit.is_some());
    let needed = needed.iter().copied().chain(runs_pytest.then_some("pytest"));
    arguments.extend(needed.filter(|package| !declared.contains(*package)).map(str::to_owned));
    if !arguments.is_empty() {
        plan.install.push([command(["pip", "install"]), arguments].concat());
    }
    plan
}

fn requirement_files(survey: &Survey) -> Vec<&str> {
    let main = survey.first(&["requirements.txt", "requirements/base.txt"]);
    let main = main.or_else(|| survey.sources("/requirements.txt").into_iter().find(|path| !path.starts_with("doc")));
    let for_tests = ["requirements-test.txt", "requirements-dev.txt", "requirements/test.txt", "requirements/dev.txt"];
    let for_tests = survey.first(&for_tests).filter(|_| main.is_some() && has_tests(survey));
    main.into_iter().chain(for_tests).collect()
}

/// From pyproject.toml or a Pipfile. Installing the project itself would fail for many apps, which are not packages.
fn listed_dependencies(survey: &Survey) -> Vec<String> {
    let (project, pipfile) = (survey.toml("pyproject.toml"), survey.toml("Pipfile"));
    if let Some(list) = project["project"]["dependencies"].as_array() {
        return list.iter().filter_map(|item| item.as_str().map(str::to_owned)).collect();
    }
    let table = project["tool"]["poetry"]["dependencies"].as_object().or(pipfile["packages"].as_object());
    let requirement = |(name, version): (&String, &serde_json::Value)| match version.as_str().unwrap_or_default() {
        version if version.starts_with(['=', '<', '>']) => format!("{name}{version}"),
        _ => name.clone(),
    };
    let listed: Vec<String> =
        table.into_iter().flatten().filter(|(name, _)| *name != "python").map(requirement).collect();
    if listed.is_empty() { told_to_install(survey) } else { listed }
}

/// What the project's workflows or its README pass to `pip install`: names and versions, never a flag or an address.
fn told_to_install(survey: &Survey) -> Vec<String> {
    let readmes = survey.sources("").into_iter().filter(|path| path.to_lowercase().starts_with("readme"));
    let text: String = survey.workflows().chain(readmes).map(|path| survey.text(path) + "\n").collect();
    let line = pattern!(r"(?m)(?:^[\s$>-]*(?:run: *)?|`|-m )pip3? install ([^\n`#&;]+)");
    let is_package = pattern!(r"^[A-Za-z][\w.-]*(?:\[[\w,-]+\])?(?:[=<>~]=[\w.*]+)?$");
    let lists = line.captures_iter(&text).filter_map(|found| shlex::split(&found[1]));
    let packages = lists.filter(|words| words.iter().all(|word| is_package.is_match(word))).flatten();
    packages.collect::<BTreeSet<_>>().into_iter().collect()
}

fn declared_packages(survey: &Survey) -> BTreeSet<String> {
    let files = requirement_files(survey);
    let lines = if files.is_empty() {
        listed_dependencies(survey)
    } else {
        files.iter().map(|path| survey.text(path)).collect()
    };
    let (name, lines) = (pattern!(r"(?m)^[A-Za-z0-9][\w.-]*"), lines.join("\n"));
    name.find_iter(&lines).map(|name| name.as_str().to_lowercase().replace('_', "-")).collect()
}
