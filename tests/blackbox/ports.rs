//! A front end and its API on fixed ports are one site.

use crate::support::{Workspace, project_root};

fn notes() -> Workspace {
    let site = Workspace::new();
    site.write("app.py", std::fs::read(project_root().join("tests/fixtures/two_ports.py")).unwrap());
    let settings = "command = ['python3', 'app.py']\nimage = 'sitemend-python:local'\nport = 3000\nports = 4817";
    let steps = "- open: /\n- fill: { label: Note, value: Buy tea }\n- click: Add\n\
        - expect: { request: { method: POST, path: /notes, status: 201 } }\n- expect: { text: Buy tea }";
    site.write("sitemend.toml", format!("[site]\n{settings}\n[acceptance]\ntimeout = '2s'\n"));
    site.write("acceptance/add.yaml", format!("name: a note is added\nsteps:\n{steps}\n"));
    site
}

#[test]
fn a_call_to_the_api_is_seen_and_its_repair_verified() {
    let site = notes().in_docker();
    let (broken, mended) = ("${api}/note`, { method", "${api}/notes`, { method");
    site.replace("app.py", mended, broken).verify(&[("app.py", broken, mended)], &[]).ends("verified", 0);
}

#[test]
fn the_browser_still_holds_the_api_to_its_origins() {
    let site = notes().in_docker();
    let ran = site.replace("app.py", "\"http://localhost:3000\"", "\"http://localhost:3001\"").run(&["test"]);
    ran.ends("failed", 1);
}

#[test]
fn the_local_sandbox_refuses_fixed_ports() {
    assert!(notes().run(&["test"]).fails("bad_input", 2).contains("fixed port"));
}
