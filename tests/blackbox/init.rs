//! What `init` writes runs unedited, for each kind of site.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Ran, Workspace, statuses};

/// Returns what `init` printed. `passing` counts the journey, the checks and the tests that they report.
#[track_caller]
pub fn init_and_test(site: &Workspace, kind: &str, passing: usize) -> Value {
    let initialised = site.run(&["init"]);
    assert_eq!((initialised.code, initialised.json["kind"].as_str()), (Some(0), Some(kind)), "{initialised}");
    let tested = site.run(&["test"]);
    assert_eq!(tested.code, Some(0), "{}\n{tested}", site.read("sitemend.toml"));
    assert_eq!(statuses(&tested.json["baseline"]), vec!["passed"; passing]);
    initialised.json
}

#[test]
fn a_built_static_site_with_secret_files() {
    let site = Workspace::new();
    site.write("dist/index.html", "\u{feff}<!doctype html><TITLE>\r\n  Café: \"no\" # 1\r\n</TITLE><p>Hello");
    site.write(".gitignore", "dist\n.env\n").write(".env", "KEY=value").write("deploy/id_rsa", "key");
    let printed = init_and_test(&site, "static", 1);
    assert_eq!(printed["files"], json!(["sitemend.toml", "acceptance/home.yaml"]));
    assert_eq!(printed["secret_files"], json!([".env", "deploy/id_rsa"]));
    assert!(site.read("acceptance/home.yaml").contains(r#"title: "Café: \"no\" # 1""#));
}

#[test]
fn a_flask_factory_with_tests_and_no_page_at_the_top() {
    let site = Workspace::new().in_docker();
    let factory = "from flask import Flask\r\n\r\ndef create_app():\r\n    app = Flask(__name__)\r\n    \
        from .views import pages\r\n    app.register_blueprint(pages)\r\n    return app\r\n";
    let views = "from flask import Blueprint\npages = Blueprint('pages', __name__, url_prefix='/shop')\n\n\
        @pages.route('/buy', methods=['POST'])\ndef buy(): return 'Bought'\n\n@pages.route('/list')\ndef items(): return 'Items'\n";
    site.write("shop/__init__.py", factory).write("shop/views.py", views).write("requirements.txt", "Flask>=3\n");
    site.write("tests/test_shop.py", "import shop\n\ndef test_name():\n    assert shop.create_app().name == 'shop'\n");
    init_and_test(&site, "flask", 3);
    assert!(site.read("acceptance/home.yaml").contains("/shop/list"));
}

#[test]
fn a_fastapi_package_described_by_pyproject() {
    let site = Workspace::new();
    site.write("pyproject.toml", "[project]\nname = 'api'\ndependencies = ['fastapi']\n")
        .write("src/api/__init__.py", "");
    site.write(
        "src/api/main.py",
        "from fastapi import FastAPI\napi = FastAPI()\n\n@api.get('/')\ndef home(): return 'Hi'\n",
    );
    init_and_test(&site, "fastapi", 1);
}

#[test]
fn express_sites_with_a_fixed_port() {
    for start in ["node server.js", "node --no-warnings server.js"] {
        let site = Workspace::new();
        let package = json!({ "dependencies": { "express": "4" }, "scripts": { "start": start, "test": "node --check server.js" } });
        site.write("package.json", package.to_string());
        let server = "const express = require('express');\nconst app = express();\n\
            app.get('/hello', (_, reply) => reply.send('Hello'));\napp.listen(3000, () => console.log('up'));\n";
        site.write("server.js", server);
        let debian = Path::new("/usr/share/nodejs");
        if debian.join("express").exists() {
            std::os::unix::fs::symlink(debian, site.site().join("node_modules")).unwrap();
            // Only Debian's own node would find Express's dependencies there.
            site.write(
                "server.js",
                format!("process.env.NODE_PATH = '{}';\nrequire('module')._initPaths();\n{server}", debian.display()),
            );
        }
        init_and_test(&site, "express", 2);
    }
}

#[test]
fn a_php_site_with_a_web_root() {
    let site = Workspace::new();
    site.write("public/index.php", "<?php require '../page.php';").write("page.php", "<?php echo 'Hello';");
    init_and_test(&site, "php", 1);
}

#[test]
fn a_python_script_that_reads_its_port() {
    let site = Workspace::new();
    site.write("server.py", server("int(os.environ.get('PORT', 8000))")).write("index.html", "Hello");
    init_and_test(&site, "python", 1);
}

#[test]
fn dockerfiles_whose_port_is_an_argument_or_fixed() {
    let endings =
        ["cmd python3 -m \\\r\n  http.server 8000 --bind 0.0.0.0", "EXPOSE 8123\nCMD [\"python3\", \"/app/fixed.py\"]"];
    for ending in endings {
        let site = Workspace::new().in_docker();
        site.write("Dockerfile", format!("FROM sitemend-python:local\nWORKDIR /app\nCOPY . .\n{ending}\n"));
        site.write("fixed.py", server("8123")).write("index.html", "Hello");
        init_and_test(&site, "dockerfile", 1);
    }
}

#[test]
fn a_procfile_with_a_build_step_and_example_variables() {
    let site = Workspace::new();
    site.write("Procfile", "release: touch released\r\nweb: python3 build.py && python3 server.py\r\n");
    site.write("build.py", "import os\nopen('released')\nopen('index.html', 'w').write(os.environ['GREETING'])\n");
    site.write("server.py", server("int(os.environ['PORT'])"));
    let examples = "# Defaults\nexport GREETING=\"Good day\"\nPORT=1\nAPI_KEY=real-key\nDB=postgres://db.example.com/a\nOWN=$HOME\n";
    site.write(".env.example", examples);
    init_and_test(&site, "python", 1);
    let settings = site.read("sitemend.toml");
    assert!(
        settings.contains("Good day") && !settings.contains("real-key") && !settings.contains("example.com"),
        "{settings}"
    );
    assert!(settings.contains("\"$HOME\""), "{settings}");
}

#[test]
fn a_compose_file_with_a_database() {
    let site = Workspace::new().in_docker();
    let compose = r#"
x-shared: &shared
  PGHOST: ${DB_HOST:-db}
services:
  web:
    build: .
    command: python3 start.py
    privileged: true
    ports: ["8080:8123"]
    volumes: [".:/app", "/etc:/host"]
    depends_on: [db]
    environment: { <<: *shared, PGUSER: postgres }
  db:
    image: sitemend-postgres:local
    expose: [5432]
    user: postgres
    environment: [PGDATA=/data]
    healthcheck: { test: [CMD-SHELL, pg_isready -h 127.0.0.1] }
  console: { image: adminer, ports: ["8081:8080"] }
"#;
    site.write("compose.yaml", compose)
        .write("Dockerfile", "FROM sitemend-tests:local\nWORKDIR /app\nCOPY . .\nCMD [\"false\"]\n");
    site.write(
        "start.py",
        format!("import os\nassert os.system('psql -Atc \"select 1\" > index.html') == 0\n{}", server("8123")),
    );
    let notes = init_and_test(&site, "compose", 1)["notes"].to_string();
    assert!(
        ["`privileged`", "mount of /etc", "`console` is left out"].iter().all(|told| notes.contains(told)),
        "{notes}"
    );
}

#[test]
fn a_wordpress_theme_gets_wordpress_and_a_database() {
    let site = Workspace::new();
    site.write("style.css", "/*\r\nTheme Name: Bakery\r\n*/").write("index.php", "<?php get_header();");
    assert_eq!(site.run(&["init", "--no-start"]).json["kind"], "wordpress");
    let settings = site.read("sitemend.toml");
    assert!(settings.contains("switch_theme") && settings.contains("[[services]]"), "{settings}");
}

#[test]
fn a_workspace_whose_front_end_is_built() {
    let site = Workspace::new();
    site.write("package.json", json!({ "workspaces": ["web"] }).to_string())
        .write("vite/package.json", json!({ "name": "vite", "version": "1.0.0" }).to_string());
    let build = "mkdir -p dist && echo Hello > dist/index.html";
    site.write(
        "web/package.json",
        json!({ "devDependencies": { "vite": "file:../vite" }, "scripts": { "build": build } }).to_string(),
    );
    assert_eq!(site.run(&["init", "--no-start"]).json["started"], Value::Null);
    let settings = site.read("sitemend.toml");
    assert!(
        settings.contains("static = \"web/dist\"")
            && settings.contains(r#"["npm", "--prefix", "web", "run", "build"]"#),
        "{settings}"
    );
}

#[test]
fn a_site_that_does_not_start_is_given_the_cause_and_the_edit() {
    let site = Workspace::new();
    site.write(
        "server.py",
        format!("import atexit\natexit.register(print, 'Bye')\nimport missing\n{}", server("int(os.environ['PORT'])")),
    );
    let ran = site.run(&["init"]);
    assert_eq!((ran.code, &ran.json["started"]), (Some(0), &json!(false)), "{ran}");
    assert!(ran.json["problem"].as_str().unwrap().ends_with("No module named 'missing'"), "{ran}");
    assert!(ran.json["help"].as_str().unwrap().contains("`install`"), "{ran}");
}

#[test]
fn tests_that_all_fail_already_are_no_check_and_those_that_partly_pass_are() {
    for (first, is_kept) in [("import missing", false), ("def test_good(): assert 1", true)] {
        let site = Workspace::new();
        site.write("server.py", server("int(os.environ['PORT'])"));
        let ran = site.write("tests.py", format!("{first}\ndef test_bad(): assert 0\n")).run(&["init"]);
        assert_eq!(site.read("sitemend.toml").contains("unit tests"), is_kept, "{ran}");
        assert_eq!(ran.stdout.contains("fails already"), !is_kept, "{ran}");
    }
}

#[test]
fn a_flask_app_whose_readme_names_its_packages_and_whose_tables_were_made_by_hand() {
    let site = Workspace::new().in_docker();
    let app = "from flask import Flask\nfrom flask_sqlalchemy import SQLAlchemy\napp = Flask(__name__)\n\
        app.config['SQLALCHEMY_DATABASE_URI'] = 'sqlite:///notes.db'\ndb = SQLAlchemy(app)\n\
        class Note(db.Model):\n    id = db.Column(db.Integer, primary_key=True)\n\
        @app.get('/')\ndef home(): return str(Note.query.count())\n";
    site.write("app.py", app).write(
        "README.md",
        "    $ pip install Flask Flask-SQLAlchemy\n    $ pip install -i http://127.0.0.1:9 other\n",
    );
    init_and_test(&site, "flask", 1);
    assert!(site.read("sitemend.toml").contains(r#"[["pip", "install", "Flask", "Flask-SQLAlchemy"]]"#));
}

#[test]
fn a_flask_app_is_revised_until_it_starts() {
    let site = Workspace::new();
    let app = "import os, sqlite3, yaml\nfrom flask import Flask\napp = Flask(__name__)\nsize = int(os.environ['PAGE_SIZE'])\n\
        @app.get('/')\ndef home(): return str(sqlite3.connect('notes.db').execute('select * from notes').fetchall())\n";
    let as_powershell_saves = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    site.write("app.py", app).write("schema.sql", "CREATE TABLE notes (id);");
    site.write("requirements.txt", as_powershell_saves("\u{feff}Flask\r\npywin32==306\r\n"));
    let notes = init_and_test(&site, "flask", 1)["notes"].to_string();
    for part in ["pywin32 could not be installed", "also names pyyaml", "made-up values for PAGE_SIZE"] {
        assert!(notes.contains(part), "{notes}");
    }
}

#[test]
fn a_module_that_is_not_well_known_is_never_fetched_by_its_name() {
    let site = Workspace::new();
    let ran = site.write("server.py", format!("import config\n{}", server("int(os.environ['PORT'])"))).run(&["init"]);
    assert_eq!(ran.json["started"], json!(false), "{ran}");
    assert!(!site.read("sitemend.toml").contains("pip"));
}

#[test]
fn a_django_site_with_production_settings_gets_its_own() {
    gets_its_own_settings("");
}

#[test]
fn a_django_site_in_a_folder_with_manage_in_its_name_gets_its_own_settings() {
    gets_its_own_settings("task_manager/");
}

fn gets_its_own_settings(folder: &str) {
    let site = Workspace::new();
    let manage = "import os, sys\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\n\
        from django.core.management import execute_from_command_line\nexecute_from_command_line(sys.argv)\n";
    let settings = "import os\nSECRET_KEY = os.environ['SECRET_KEY']\nMIDDLEWARE = ['django.middleware.common.CommonMiddleware']\nROOT_URLCONF = 'urls'\nALLOWED_HOSTS = ['example.com']\n\
        INSTALLED_APPS = ['django.contrib.sessions']\nDATABASES = {'default': {'ENGINE': 'django.db.backends.postgresql'}}\n";
    let urls = "from django.http import HttpResponse\nfrom django.urls import path\nurlpatterns = [path('', lambda _: HttpResponse('Hi'))]\n";
    for (name, text) in [("manage.py", manage), ("settings.py", settings), ("urls.py", urls)] {
        site.write(&format!("{folder}{name}"), text);
    }
    let notes = init_and_test(&site, "django", 1)["notes"].to_string();
    assert!(notes.contains("uses SQLite") && notes.contains("allows any host"), "{notes}");
    assert!(!site.site().join(folder).join("sitemend_settings.py").exists());
}

fn server(port: &str) -> String {
    format!(
        "import os\nfrom http.server import *\nThreadingHTTPServer(('127.0.0.1', {port}), SimpleHTTPRequestHandler).serve_forever()\n"
    )
}

#[test]
fn it_never_overwrites() {
    let site = Workspace::new();
    site.write("index.html", "Hello").write("acceptance/mine.yml", "name: mine\nsteps:\n  - open: /\n");
    let first = Ran::of(&mut site.command(&["init"]));
    assert!(first.stdout.contains("Wrote sitemend.toml") && first.stdout.contains("sitemend test"), "{first}");
    assert!(!site.site().join("acceptance/home.yaml").exists());

    let before = site.write("sitemend.toml", "# mine").files();
    assert!(site.run(&["init"]).fails("bad_input", 2).contains("already exists"));
    assert_eq!(site.files(), before);
}

#[test]
fn it_writes_an_outline_for_an_unknown_site_and_nothing_through_a_link() {
    let site = Workspace::new();
    assert!(site.write("notes.txt", "").run(&["init"]).fails("bad_input", 2).contains("does not look like"));
    assert!(site.read("sitemend.toml").contains("# command = "));
    std::fs::remove_file(site.site().join("sitemend.toml")).unwrap();

    site.write("index.html", "Hello");
    std::os::unix::fs::symlink(site.root(), site.site().join("acceptance")).unwrap();
    assert!(site.run(&["init"]).fails("bad_input", 2).contains("a link"));
    assert!(!site.root().join("home.yaml").exists() && !site.site().join("sitemend.toml").exists());
}
