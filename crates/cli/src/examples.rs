//! The manual's examples are accepted as they are written. tests/blackbox/manual.rs runs those that need no browser.

use std::fs;
use std::path::Path;

use clap::Parser;
use sitemend_core::journey::parse_suite;
use sitemend_core::patch::Proposal;
use sitemend_core::settings;

use crate::arguments::Arguments;

/// The blocks of one language, each with its page's name.
fn blocks(language: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|page| page.unwrap().path());
    let mut found = Vec::new();
    for page in pages.filter(|page| page.is_file()).chain([root.join("README.md")]) {
        let (name, bytes) = (page.file_name().unwrap().to_str().unwrap(), fs::read(&page).unwrap());
        let text = String::from_utf8_lossy(&bytes);
        let own = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language));
        found.extend(own.map(|block| (name.to_owned(), block.to_owned())));
    }
    assert!(!found.is_empty());
    found
}

#[test]
fn every_command_line_is_accepted() {
    let mut accepted = 0;
    for (page, block) in blocks("sh") {
        let lines = block.lines().map(|line| line.split_once("# ").map_or(line, |(code, _)| code));
        for command in lines.flat_map(|line| line.split(';')).filter_map(|line| Some(&line[line.find("sitemend ")?..]))
        {
            if let Err(error) = Arguments::try_parse_from(shlex::split(command).unwrap()) {
                panic!("{page}: {command}\n{error}");
            }
            accepted += 1;
        }
    }
    assert!(accepted > 40, "{accepted}");
}

#[test]
fn all_settings_journeys_and_patches_parse() {
    for (page, block) in blocks("toml") {
        settings::parse(&page, &block, "site").unwrap();
    }
    // The journeys' own page includes files by name, and has a test in core.
    for (page, block) in
        blocks("yaml").into_iter().filter(|(page, _)| !["integrations.md", "journeys.md"].contains(&&**page))
    {
        parse_suite(&[page], &mut |_| Ok(block.clone().into())).unwrap();
    }
    for (page, block) in blocks("json").into_iter().filter(|(_, block)| block.contains("\"edits\"")) {
        Proposal::parse(&page, block.as_bytes()).unwrap();
    }
}
