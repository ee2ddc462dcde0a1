//! Drivers and browsers: finding them, losing them, and leaving none behind.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::cases::{Case, cases, check, site};
use crate::support::{Ran, Workspace};

const VISIT: &str = "name: a visit\nsteps:\n  - open: /\n  - expect: { text: Welcome }\n";
const LONG_WAIT: &str = "name: a long wait\nsteps:\n  - open: /chatty\n  - { expect: { text: Never }, timeout: 2m }\n";

/// Starts `sitemend test` with a browser that notes its process and group, and returns those once it is up.
fn start_watched(workspace: &Workspace) -> (Child, Pid, Pid) {
    let (wrapper, note) = (workspace.root().join("headless-shell"), workspace.root().join("browser.pid"));
    let script = format!(
        "#!/bin/sh\necho $$ > '{0}'\necho \"$TMPDIR\" > '{0}.folder'\nexec chromium-headless-shell \"$@\"\n",
        note.display()
    );
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    // The site tells when the journey has reached its page.
    let reached = workspace.root().join("reached");
    let events = "case \"/events\":";
    workspace.replace("app.py", events, &format!("{events}\n                Path({reached:?}).touch()"));
    let mut command = workspace.command(&["test", "--json", "--browser", wrapper.to_str().unwrap()]);
    command.env("SITEMEND_ALLOW_WRITE", workspace.root());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    eventually("the journey to begin", || reached.exists());
    let browser = Pid::from_raw(fs::read_to_string(note).unwrap().trim().parse().unwrap());
    (child, browser, nix::unistd::getpgid(Some(browser)).unwrap())
}

fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let mut looks = (0..1200).inspect(|_| sleep(Duration::from_millis(50)));
    assert!(looks.any(|_| holds()), "gave up waiting for {what}");
}

/// The living members of a process group.
fn members(group: Pid) -> Vec<Pid> {
    let listed = Ran::of(Command::new("ps").args(["-A", "-o", "pid=,pgid=,stat="])).stdout;
    let rows = listed.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let living = rows.filter(|row| row[1] == group.to_string() && !row[2].starts_with('Z'));
    living.map(|row| Pid::from_raw(row[0].parse().unwrap())).collect()
}

#[test]
fn no_browser_outlives_a_killed_sitemend() {
    let workspace = site(LONG_WAIT);
    let (mut child, browser, group) = start_watched(&workspace);
    assert!(members(group).contains(&browser));
    let profiles = fs::read_to_string(workspace.root().join("browser.pid.folder")).unwrap();
    assert!(fs::exists(profiles.trim()).unwrap());
    child.kill().unwrap();
    child.wait().unwrap();
    eventually("the driver and the browser to end", || members(group).is_empty());
    assert!(!fs::exists(profiles.trim()).unwrap());
}

#[test]
fn a_browser_that_dies_is_not_the_sites_fault() {
    let workspace = site(LONG_WAIT);
    let (child, _, group) = start_watched(&workspace);
    for process in members(group).into_iter().filter(|process| *process != group) {
        let _ = kill(process, Signal::SIGKILL);
    }
    let ran = Ran::from(child.wait_with_output().unwrap());
    let journey = &ran.ends("inconclusive", 3).json["baseline"]["journeys"][0];
    assert_eq!(journey["status"], "errored", "{ran}");
    eventually("the driver to end", || members(group).is_empty());
}

#[test]
fn a_browser_that_is_missing_is_named() {
    let ran = site(VISIT).run(&["test", "--browser", "/nowhere/chromium"]);
    assert_eq!(ran.code, Some(3), "{ran}");
    assert!(ran.stdout.contains("/nowhere/chromium is missing"), "{ran}");
}

#[test]
fn full_chromium_starts_below_a_long_path_and_calls_nobody() {
    let workspace = site(VISIT);
    let deep = workspace.root().join("a-long-folder-name".repeat(8));
    fs::create_dir(&deep).unwrap();
    let (wrapper, log) = (workspace.root().join("chromium"), workspace.root().join("net.json"));
    // No name resolves, so even a failure of this test sends nothing out.
    let switches =
        format!("'--log-net-log={}' '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'", log.display());
    fs::write(&wrapper, format!("#!/bin/sh\nexec chromium \"$@\" {switches}\n")).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = workspace.command(&["test", "--json", "--browser", wrapper.to_str().unwrap()]);
    Ran::of(command.env("TMPDIR", &deep).env("SITEMEND_HOME", &deep)).ends("passed", 0);
    let log = fs::read_to_string(log).unwrap();
    let hosts: Vec<&str> = log.split("\"url\":\"http").skip(1).filter_map(|rest| rest.split('/').nth(2)).collect();
    assert!(!hosts.is_empty() && hosts.iter().all(|host| host.starts_with("127.0.0.1")), "{hosts:?}");
}

struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.0.id() as i32), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

#[test]
fn a_remote_driver_is_driven_by_the_standard_protocol() {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new("chromedriver");
    command.arg("--port=0").env("TMPDIR", scratch.path()).stdout(Stdio::piped()).process_group(0);
    let mut driver = Group(command.spawn().unwrap());
    let mut lines = BufReader::new(driver.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', ""))).unwrap();
    let telling = |case: &Case| ["every kind of field", "frames are"].iter().any(|words| case.name.contains(words));
    let chosen = cases(&["actions", "locators"]).into_iter().filter(telling);
    check(chosen, &["--jobs", "1", "--webdriver", &format!("http://127.0.0.1:{port}")]);
}
