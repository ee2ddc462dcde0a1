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
fn it_writes_nothing_for_an_unknown_site_or_through_a_link() {
    let site = Workspace::new();
    let before = site.write("notes.txt", "").files();
    assert!(site.run(&["init"]).fails("bad_input", 2).contains("does not look like"));
    assert_eq!(site.files(), before);

    site.write("index.html", "Hello");
    std::os::unix::fs::symlink(site.root(), site.site().join("acceptance")).unwrap();
    assert!(site.run(&["init"]).fails("bad_input", 2).contains("a link"));
    assert!(!site.root().join("home.yaml").exists() && !site.site().join("sitemend.toml").exists());
}
