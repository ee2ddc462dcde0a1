//! What the release 0.1.0 stored opens whole. `write.sh` in the fixture says how it was made.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Ran, Workspace, files_under, project_root};

/// The site as it was before the repair, and the home as it was after.
pub fn released() -> Workspace {
    let (workspace, fixture) = (Workspace::new(), project_root().join("tests/fixtures/format-1"));
    for (path, bytes) in files_under(&fixture).into_iter().filter(|(path, _)| path.is_file()) {
        let copy = workspace.root().join(path.strip_prefix(&fixture).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, bytes).unwrap();
    }
    workspace
}

fn printed(workspace: &Workspace, name: &str) -> Value {
    let text = fs::read_to_string(workspace.root().join(format!("printed/{name}.json"))).unwrap();
    let home = workspace.home().canonicalize().unwrap();
    serde_json::from_str(&text.replace("/tmp/home", home.to_str().unwrap())).unwrap()
}

/// Later versions may add keys.
#[track_caller]
fn assert_holds(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(entries) => {
            entries.iter().for_each(|(key, value)| assert_holds(&now[key], value, &format!("{path}.{key}")));
        }
        Value::Array(items) if now.as_array().is_some_and(|own| own.len() == items.len()) => {
            items.iter().enumerate().for_each(|(at, item)| assert_holds(&now[at], item, &format!("{path}.{at}")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn its_runs_checkpoints_and_files_are_all_there() {
    let workspace = released();
    let runs = printed(&workspace, "runs");
    assert_holds(&workspace.run(&["runs"]).json, &runs, "runs");
    let runs = runs["runs"].as_array().unwrap();
    for id in runs.iter().map(|run| run["run"].as_str().unwrap()) {
        assert_holds(&workspace.run(&["show", id]).json, &printed(&workspace, id), id);
    }
    let (passing, applied) = (&runs[0]["run"], runs[1]["run"].as_str().unwrap());
    let kept = workspace.run(&["prune", "--max-size", "1KB", "--dry-run"]).json["kept"].clone();
    assert_eq!(kept, json!([{ "id": applied, "reason": "undo" }, { "id": passing, "reason": "last_passing" }]));
    workspace.run(&["recheck", applied]).ends("verified", 0);
}

#[test]
fn its_memory_keeps_every_attempt_and_its_fix_but_no_line_beside_the_fix() {
    let workspace = released();
    let mut then = printed(&workspace, "memory");
    let results = then["results"].as_array_mut().unwrap();
    assert!(results[0]["diff"].as_str().unwrap().contains("swordfish"));
    results.iter_mut().for_each(|past| drop(past.as_object_mut().unwrap().remove("diff")));
    let now = workspace.run(&["memory", "list"]).json;
    assert_holds(&now, &then, "memory");
    let fix = now["results"][0]["diff"].as_str().unwrap();
    assert!(fix.ends_with("-<a href=\"/prcies.html\">…</a>\n+<a href=\"/prices.html\">…</a>\n"), "{fix}");
    for command in [&["export"][..], &["query", "SELECT * FROM attempt, term"]] {
        let shown = Ran::of(workspace.command(&["memory"]).args(command)).stdout;
        assert!(shown.contains("prcies") && !shown.contains("swordfish"), "{shown}");
    }
    let repaired = workspace.run(&["repair", "--proposers", "memory"]);
    assert!(
        repaired.ends("verified", 0).attempts()[0]["explanation"].as_str().unwrap().contains("verified this patch")
    );
}
