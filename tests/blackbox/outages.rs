//! When sitemend's own means fail, the outcome is `inconclusive` and never a diagnosis of the site.

use std::io::{BufRead, BufReader};
use std::net::{Shutdown, TcpListener};
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::leftovers;
use crate::support::{Ran, Workspace, statuses};

fn closed_port() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

#[track_caller]
fn assert_no_diagnosis(ran: &Ran) {
    ran.ends("inconclusive", 3);
    assert!(ran.attempts().is_empty() && !statuses(&ran.json["baseline"]).contains(&"failed"), "{ran}");
}

/// Starts a repair whose second journey waits for a page that is slow to come, and returns once it is waiting.
fn stuck_repair(workspace: &Workspace, variables: &[(&str, &str)]) -> (Child, String) {
    workspace.replace(
        "app.py",
        "if path == \"/static",
        "if path == '/pricing':\n            __import__('time').sleep(600)\n        if path == \"/static",
    );
    let mut command = workspace.command(&["repair", "--json", "--jobs", "1"]);
    let mut child =
        command.envs(variables.iter().copied()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
    let run = progress.next().unwrap().split("(run ").nth(1).unwrap().split(',').next().unwrap().to_owned();
    assert!(progress.any(|line| line.contains("reads about the studio")));
    (child, run)
}

#[test]
fn a_stopped_engine_is_inconclusive_and_never_falls_back_to_local() {
    let workspace = Workspace::sample("contact", &["dead-button"]).in_docker();
    let socket = format!("unix://{}/stopped.sock", workspace.root().display());
    let ran = Ran::of(workspace.command(&["repair", "--json"]).env("DOCKER_HOST", &socket));
    assert_no_diagnosis(&ran);
    assert_eq!(ran.rules(), ["sandbox.failed"]);
    let doctor = Ran::of(workspace.command(&["doctor", "--json"]).env("DOCKER_HOST", &socket));
    let engine = doctor.json["checks"].as_array().unwrap().iter().find(|check| check["name"] == "engine").unwrap();
    assert!(doctor.code == Some(1) && engine["ok"] == false && engine["help"].is_string(), "{doctor}");
}

#[test]
fn an_engine_that_goes_away_during_a_journey_is_inconclusive() {
    let workspace = Workspace::sample("contact", &[]).in_docker();
    let socket = workspace.root().join("engine.sock");
    let (listener, open) = (UnixListener::bind(&socket).unwrap(), Arc::new(Mutex::new(Vec::new())));
    let relayed = open.clone();
    std::thread::spawn(move || {
        let engine = std::env::var("DOCKER_HOST").unwrap_or_else(|_| "/var/run/docker.sock".to_owned());
        for client in listener.incoming().map(Result::unwrap) {
            let engine = UnixStream::connect(engine.trim_start_matches("unix://")).unwrap();
            relayed.lock().unwrap().extend([client.try_clone().unwrap(), engine.try_clone().unwrap()]);
            for (mut from, mut to) in [(client.try_clone().unwrap(), engine.try_clone().unwrap()), (engine, client)] {
                std::thread::spawn(move || (std::io::copy(&mut from, &mut to), to.shutdown(Shutdown::Write)));
            }
        }
    });
    let (child, _) = stuck_repair(&workspace, &[("DOCKER_HOST", &format!("unix://{}", socket.display()))]);
    std::fs::remove_file(&socket).unwrap();
    open.lock().unwrap().iter().for_each(|connection| drop(connection.shutdown(Shutdown::Both)));
    assert_no_diagnosis(&child.wait_with_output().unwrap().into());
}

#[test]
fn a_driver_that_is_not_there_is_inconclusive() {
    let workspace = Workspace::sample("contact", &["dead-button"]);
    for flags in [["--webdriver", &closed_port()], ["--browser", "/bin/false"]] {
        assert_no_diagnosis(&workspace.run(&[&["repair"], &flags[..]].concat()));
    }
}

#[test]
fn a_driver_that_dies_during_a_journey_is_inconclusive() {
    let workspace = Workspace::sample("contact", &[]);
    let (child, run) = stuck_repair(&workspace, &[]);
    let is_driver = |command: &str| command.split(' ').next().is_some_and(|program| program.ends_with("chromedriver"));
    let (driver, _) = leftovers::processes(&workspace).into_iter().find(|(_, command)| is_driver(command)).unwrap();
    kill(Pid::from_raw(driver), Signal::SIGKILL).unwrap();
    assert_no_diagnosis(&child.wait_with_output().unwrap().into());
    leftovers::assert_none(&workspace, &run);
}

#[test]
fn an_unreachable_model_is_inconclusive() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let ran =
        workspace.run(&["repair", "--proposers", "model", "--model", "openai:any", "--model-url", &closed_port()]);
    assert_eq!((ran.ends("inconclusive", 3).rules(), ran.attempts().len()), (vec!["model.unavailable"], 0));
}

#[test]
fn an_interrupt_cleans_up_and_exits_130() {
    let workspace = Workspace::sample("contact", &[]).in_docker();
    let (child, run) = stuck_repair(&workspace, &[]);
    assert!(!leftovers::docker_objects(&run).is_empty() && !leftovers::processes(&workspace).is_empty());
    assert_eq!(workspace.run(&["runs"]).json["runs"][0]["state"], "running");
    kill(Pid::from_raw(child.id() as i32), Signal::SIGINT).unwrap();
    Ran::from(child.wait_with_output().unwrap()).fails("interrupted", 130);
    leftovers::assert_none(&workspace, &run);
    assert_eq!(workspace.run(&["runs"]).json["runs"][0]["state"], "interrupted");
}

#[test]
fn doctor_finds_a_healthy_machine_healthy() {
    let ran = Workspace::sample("contact", &[]).in_docker().run(&["doctor"]);
    let names: Vec<_> =
        ran.json["checks"].as_array().unwrap().iter().map(|check| check["name"].as_str().unwrap()).collect();
    assert_eq!(
        (ran.code, names),
        (Some(0), vec!["site", "browser", "driver", "engine", "image", "relay", "memory", "model"]),
        "{ran}"
    );
}
