//! What a run may have left behind on the machine.

use std::fs;
use std::process::Command;

use crate::support::Workspace;

/// Ids and command lines of the live processes that came from this workspace.
pub fn processes(workspace: &Workspace) -> Vec<(i32, String)> {
    let root = workspace.root().to_str().unwrap();
    let entries =
        fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<i32>().ok());
    let ours = entries.filter_map(|id| {
        let read = |part: &str| {
            String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{part}")).unwrap_or_default()).into_owned()
        };
        let command = read("cmdline").replace('\0', " ");
        (command.contains(root) || read("environ").contains(root)).then_some((id, command))
    });
    ours.collect()
}

/// The run's containers, networks and volumes.
pub fn docker_objects(run: &str) -> String {
    let filter = format!("label=sitemend.run={run}");
    let list = |arguments: &[&str]| {
        let output = Command::new("docker").args(arguments).args(["--quiet", "--filter", &filter]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    [list(&["ps", "--all"]), list(&["network", "ls"]), list(&["volume", "ls"])].concat()
}

#[track_caller]
pub fn assert_none(workspace: &Workspace, run: &str) {
    assert_eq!(processes(workspace), []);
    assert_eq!(docker_objects(run), "");
    assert_eq!(fs::read_dir(workspace.home().join("scratch")).unwrap().count(), 0);
}
