//! A slice of `tests/bench/sites`: a fault in sqlite-web, whose repair must also pass the hidden oracle.

use std::process::Command;

use serde_json::Value;

use crate::support::{Workspace, project_root};

const FAULTS: [&str; 1] = ["sqlite-web/import-enctype"];

#[test]
fn planted_faults_are_repaired_and_pass_their_oracles() {
    let workspace = Workspace::new();
    let results = workspace.root().join("results.jsonl");
    let mut benchmark = Command::new("python3");
    benchmark.arg(project_root().join("tests/bench/sites/run.py"));
    benchmark.args(["--binary", env!("CARGO_BIN_EXE_sitemend"), "--only"]).args(FAULTS).arg("--results").arg(&results);
    let output = benchmark.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{printed}");

    let lines = std::fs::read_to_string(results).unwrap();
    let rows: Vec<Value> = lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(rows.len(), FAULTS.len(), "{printed}");
    for row in rows {
        assert!(row["outcome"] == "verified" && row["oracle"] == true, "{row}");
    }
}
