use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::support::{Workspace, files_under};

fn relative(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = files_under(folder).into_iter().filter(|(path, _)| !path.to_string_lossy().contains("__pycache__"));
    files.map(|(path, bytes)| (path.strip_prefix(folder).unwrap().to_owned(), bytes)).collect()
}

#[test]
fn each_sample_is_written_as_the_repository_has_it() {
    let workspace = Workspace::new();
    let listed = workspace.run(&["sample"]).json;
    assert!(listed["samples"].as_array().unwrap().len() >= 3);
    for sample in listed["samples"].as_array().unwrap() {
        let (name, fault) = (sample["name"].as_str().unwrap(), sample["faults"][0]["name"].as_str().unwrap());
        assert_eq!(workspace.run(&["sample", name, "--fault", fault]).code, Some(0));
        assert_eq!(
            relative(&workspace.site().join(name)),
            relative(&Workspace::sample(name, &[fault]).site()),
            "{name}"
        );
    }
}

#[test]
fn nothing_is_written_over_a_folder_or_for_an_unknown_fault() {
    let workspace = Workspace::new();
    let before = workspace.write("mine/app.py", "mine").files();
    assert!(workspace.run(&["sample", "contact", "mine"]).fails("bad_input", 2).contains("already exists"));
    assert!(
        workspace.run(&["sample", "contact", "--fault", "dead-buton"]).fails("bad_input", 2).contains("dead-button?")
    );
    assert_eq!(workspace.files(), before);
}
