//! The manual's tutorial and examples, run as they are written, and the help that the binary generates.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use crate::history::{plant, sound_library};
use crate::support::{Ran, Workspace, project_root};

fn lines_of_examples(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(project_root().join("docs").join(page)).unwrap();
    let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language));
    let lines: Vec<String> = blocks.flat_map(|block| block.trim().lines()).map(str::to_owned).collect();
    assert!(!lines.is_empty(), "{page}");
    lines
}

/// One shell runs every `sh` block. A `text` block quotes what the block before it prints, with `…` for what is left out.
#[test]
fn the_tutorial_runs_and_prints_what_it_shows() {
    let page = fs::read_to_string(project_root().join("docs/tutorial.md")).unwrap();
    let mut script = String::from("exec 2>&1\n");
    let mut quotes: Vec<&str> = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(commands) = block.strip_prefix("sh\n") {
            script += &format!("{commands}echo \"$?<end of block>\"\n");
            quotes.push("");
        } else {
            *quotes.last_mut().unwrap() = block.strip_prefix("text\n").unwrap();
        }
    }

    let workspace = Workspace::new();
    let programs = Path::new(env!("CARGO_BIN_EXE_sitemend")).parent().unwrap();
    let mut bash = Command::new("bash");
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("SITEMEND_")) {
        bash.env_remove(name);
    }
    bash.env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()));
    let ran = Ran::of(bash.env("SITEMEND_HOME", workspace.home()).current_dir(workspace.site()).arg("-c").arg(script));

    let outputs: Vec<&str> = ran.stdout.split_terminator("<end of block>\n").collect();
    let codes: Vec<&str> = outputs.iter().map(|output| output.lines().last().unwrap()).collect();
    // The scan, the first test and the cheat are meant to fail.
    assert_eq!(codes, ["0", "0", "0", "1", "1", "1", "0", "0", "0"], "{ran}");
    for (output, quote) in outputs.iter().zip(quotes) {
        for piece in quote.split(['\n', '…']).map(str::trim) {
            assert!(output.contains(piece), "{piece:?} is not in:\n{output}");
        }
    }
    assert!(workspace.read("bakery/index.html").contains("/prices.html"));
}

#[test]
fn the_examples_of_proofs_memory_and_history_run() {
    let workspace = sound_library();
    workspace.run(&["test"]).ends("passed", 0);
    plant(&workspace).run(&["repair", "--proposers", "history"]).ends("verified", 0);
    for query in lines_of_examples("commands.md", "sql") {
        let ran = workspace.run(&["memory", "query", &query]);
        assert!(ran.json["results"][0][0].is_object(), "{query}: {ran}");
    }
    for line in ["commands.md", "verdicts.md"].into_iter().flat_map(|page| lines_of_examples(page, "sh")) {
        let words = shlex::split(&line).unwrap();
        let ran = Ran::of(&mut workspace.command(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()));
        assert_eq!(ran.code, Some(0), "{line}: {ran}");
    }
}

#[test]
fn bash_completes_a_flag_and_every_command_has_a_man_page() {
    let workspace = Workspace::new();
    let script = Ran::of(&mut workspace.command(&["completions", "bash"])).stdout;
    workspace.write("completions", script);
    let ask = ". ./completions; COMP_WORDS=(sitemend repair --prop); COMP_CWORD=2; _sitemend sitemend --prop repair";
    let mut bash = Command::new("bash");
    let offered = Ran::of(bash.current_dir(workspace.site()).arg("-c").arg(format!("{ask}; echo ${{COMPREPLY[@]}}")));
    assert!(offered.stdout.contains("--proposers") && !offered.stdout.contains("--jobs"), "{offered}");

    workspace.run(&["man", "--out", "man"]);
    assert!(workspace.read("man/sitemend.1").contains("sitemend\\-bisect(1)"));
    assert!(workspace.read("man/sitemend-memory-search.1").contains("\\-\\-verdict"));
}

#[test]
fn the_release_archive_holds_a_program_that_runs_with_its_help() {
    let workspace = Workspace::new();
    // A launcher takes the binary's place, because a debug build takes long to compress.
    let binary = shlex::try_quote(env!("CARGO_BIN_EXE_sitemend")).unwrap();
    let launcher = workspace.write("built/sitemend", format!("#!/bin/sh\nexec {binary} \"$@\"\n")).site();
    let launcher = launcher.join("built/sitemend");
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let packed = Ran::of(Command::new(project_root().join("deploy/release.sh")).arg(launcher));
    assert_eq!(packed.code, Some(0), "{packed}");

    let archive = packed.stdout.trim();
    assert!(archive.contains(concat!("/sitemend-", env!("CARGO_PKG_VERSION"), "-")), "{archive}");
    Ran::of(Command::new("tar").current_dir(workspace.site()).args(["--strip-components=1", "-xf", archive]));
    for file in ["man/sitemend.1", "completions/sitemend.zsh", "docs/journeys.md", "compose.yaml", "LICENSE"] {
        assert!(!workspace.read(file).is_empty(), "{file}");
    }
    let version = Ran::of(Command::new(workspace.site().join("sitemend")).arg("--version"));
    assert!(version.stdout.contains(env!("CARGO_PKG_VERSION")), "{version}");
}
