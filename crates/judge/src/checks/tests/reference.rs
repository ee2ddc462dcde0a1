use std::collections::BTreeSet;
use std::path::Path;

use sitemend_core::pattern;

use super::super::{CHECKS, PAGE_CHECKS, PRESS_CHECKS};
use crate::testing::matches_file;

/// With the rules that its code names.
fn row(name: &str, source: &str) -> String {
    let rules = pattern!(r#"const (\w+): Rule = Rule\("(.*)"\)"#).captures_iter(include_str!("../../rules.rs"));
    let rules: BTreeSet<_> =
        rules.filter(|rule| source.contains(&rule[1])).map(|rule| format!("`{}`", &rule[2])).collect();
    let comment: Vec<&str> = source.lines().map_while(|line| line.strip_prefix("//! ")).collect();
    format!("| `{name}` | {} | {} |\n", Vec::from_iter(rules).join(", "), comment.join(" "))
}

fn rows_of(folder: &str) -> String {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).read_dir().unwrap();
    let files: BTreeSet<_> = files.map(|file| file.unwrap().path()).collect();
    let checks = files.iter().filter_map(|path| {
        let name = path.file_name()?.to_str()?.strip_suffix(".rs").filter(|name| !["mod", "tests"].contains(name))?;
        Some(row(name, &std::fs::read_to_string(path).unwrap()))
    });
    checks.collect()
}

#[test]
fn the_manual_lists_the_checks_by_their_own_comments() {
    let rows = |sources: &mut dyn Iterator<Item = (&str, &str)>| sources.map(|own| row(own.0, own.1)).collect();
    let sections: [(&str, String); 5] = [
        ("The patch and the two trials", rows_of("src/trial_checks")),
        ("Crawled pages", rows_of("src/crawl_checks")),
        ("The data on pages", rows(&mut PAGE_CHECKS.iter().map(|check| check.source))),
        ("Actions", rows(&mut CHECKS.iter().map(|check| check.source))),
        ("Buttons in the browser", rows(&mut PRESS_CHECKS.iter().map(|check| check.source))),
    ];
    let sections =
        sections.map(|(title, rows)| format!("\n## {title}\n\n| Check | Rule | Requires |\n|---|---|---|\n{rows}"));
    matches_file("../../docs/checks.md", &(include_str!("preface.md").to_owned() + &sections.concat()));
}
