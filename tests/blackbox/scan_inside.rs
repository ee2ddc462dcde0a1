//! With no journeys, `scan` gets behind a login, sees a form that stores nothing, and saves what worked.

use crate::support::{Ran, Workspace, project_root, statuses};

fn club() -> Workspace {
    let site = Workspace::new();
    site.write("app.py", std::fs::read(project_root().join("tests/fixtures/scan/club.py")).unwrap());
    let settings = "command = [\"python3\", \"app.py\"]\nimage = \"sitemend-python:local\"\nenv = { SMTP_PORT = 1025 }";
    site.write("sitemend.toml", format!("[site]\n{settings}\n"));
    site
}

fn found(ran: &Ran) -> Vec<[&str; 2]> {
    let findings = ran.ends("failed", 1).json["findings"].as_array().unwrap().iter();
    findings.map(|finding| ["kind", "target"].map(|key| finding[key].as_str().unwrap())).collect()
}

const FAULTS: [[&str; 2]; 2] = [["dead_link", "/rules"], ["stores_nothing", "/feedback"]];

#[test]
fn it_signs_up_by_the_mailed_link_and_saves_a_suite_that_notices_a_lost_note() {
    let site = club();
    assert_eq!(found(&site.run(&["scan", "--save"])), FAULTS);
    site.run(&["test"]).ends("passed", 0);
    assert!(site.run(&["scan", "--save"]).fails("bad_input", 2).contains("scanned.yaml"));

    site.replace("app.py", "form.get(\"text\", \"\")", "\"\"");
    assert!(statuses(&site.run(&["test"]).ends("failed", 1).json["baseline"]).contains(&"failed"));
}

#[test]
fn it_logs_in_as_a_given_user_and_writes_nothing() {
    let site = club();
    let (before, scan) = (site.files(), ["scan", "--user", "ada@example.com"]);
    assert!(site.run(&scan).fails("bad_input", 2).contains("password"));
    let ran = Ran::of(site.command(&scan).arg("--json").env("SITEMEND_SECRET_PASSWORD", "tea-for-two"));
    assert_eq!(found(&ran), FAULTS);
    assert!(!ran.to_string().contains("tea-for-two"));
    assert_eq!(site.files(), before);
}

#[test]
fn a_journey_follows_a_mailed_link_in_a_container() {
    let site = club().in_docker();
    let account = "- fill: { label: Correo, value: \"a${unique}@example.com\" }\n- fill: { label: Clave, value: x }";
    let steps = format!(
        "- open: /join\n{account}\n- click: Crear\n- open: /.sitemend/mailed-link\n{account}\n- click: Entrar\n- expect: Reglas"
    );
    site.write("acceptance/join.yaml", format!("name: a visitor joins\nsteps:\n{steps}\n"));
    site.run(&["test"]).ends("passed", 0);
}
