//! A site's checkpoints, and what changed between two of them.

use console::style;
use sitemend_core::checkpoint::{Checkpoint, Standing};
use sitemend_core::evidence::Status;
use sitemend_core::input::shorten;
use sitemend_source::compare::{DefinitionChange, Fate, FileChange};

use super::{safe, site_argument, table, title_row};
use crate::wording::plural;

/// `listed` is newest first, out of `total`. `flags` are those that a following command needs.
pub fn checkpoints(listed: &[Checkpoint], total: usize, flags: &str) -> String {
    if total == 0 {
        return "No checkpoints yet. `sitemend test` makes one.\n".to_owned();
    }
    let titles = ["checkpoint", "command", "snapshot", "passed", "status"];
    let mut rows = vec![title_row(&titles)];
    rows.extend(listed.iter().map(row));
    let mut text = table(&rows);
    if listed.len() < total {
        text += &format!("  and {} more; --limit lists them\n", total - listed.len());
    }
    let newest = listed.iter().find(|checkpoint| checkpoint.from_folder);
    match listed.iter().find(|checkpoint| checkpoint.last_passing) {
        None => text += "\nNone of them passed the whole suite.\n",
        Some(passing) if newest.is_some_and(|newest| newest.snapshot != passing.snapshot) => {
            let (site, flags) = (site_argument(&passing.folder), safe(flags));
            text += &format!(
                "\nWhat changed since it passed: {}\n",
                style(format!("sitemend history{site}{flags} --diff")).bold()
            );
            text +=
                &format!("To return to that version:    {}\n", style(format!("sitemend restore{site}{flags}")).bold());
        }
        Some(_) => {}
    }
    text
}

fn row(checkpoint: &Checkpoint) -> Vec<String> {
    let word = style(checkpoint.status.as_str());
    let failed = checkpoint.journeys.iter().find(|journey| journey.status == Status::Failed);
    let status = match (checkpoint.status, failed) {
        _ if checkpoint.last_passing => format!("{} {}", word.green(), style("← last passing").green().bold()),
        (Standing::Passing, _) => word.green().to_string(),
        (_, Some(failed)) => format!("{} {}", word.red(), style(safe(&shorten(&failed.name, 50))).dim()),
        _ => word.yellow().to_string(),
    };
    let passed = checkpoint.journeys.iter().filter(|journey| journey.status == Status::Passed).count();
    vec![
        safe(&checkpoint.id),
        safe(&checkpoint.command) + if checkpoint.from_folder { "" } else { " (other files)" },
        safe(&format!("{:.8}", checkpoint.snapshot)),
        if checkpoint.journeys.is_empty() { "-".to_owned() } else { format!("{passed}/{}", checkpoint.journeys.len()) },
        status,
    ]
}

pub fn changed_files(files: &[FileChange]) -> String {
    let described = files.iter().map(|file| {
        let how = match (file.change, &file.was, file.changed_lines) {
            (_, Some(was), _) => format!("renamed from {}", safe(was)),
            (change, _, 0) => fate(change).to_owned(),
            (change, _, lines) => format!("{}, {}", fate(change), plural(lines, "line")),
        };
        let definitions: String = file.definitions.iter().map(definition).collect();
        format!("  {} {}\n{definitions}", style(safe(&file.file)).bold(), style(format!("({how})")).dim())
    });
    described.collect()
}

fn definition(changed: &DefinitionChange) -> String {
    let was = changed.was.as_ref().map(|was| format!(", was {was}")).unwrap_or_default();
    let place = style(safe(&format!("(line {}{was})", changed.line))).dim();
    let lost = changed.lost.iter().map(|fact| format!("      {}\n", style(format!("- {}", safe(fact))).red()));
    let gained = changed.gained.iter().map(|fact| format!("      {}\n", style(format!("+ {}", safe(fact))).green()));
    let facts: String = lost.chain(gained).collect();
    format!("    {:7} {} {} {place}\n{facts}", fate(changed.change), changed.kind.as_str(), safe(&changed.name))
}

fn fate(fate: Fate) -> &'static str {
    match fate {
        Fate::Added => "added",
        Fate::Removed => "removed",
        Fate::Changed => "changed",
        Fate::Renamed => "renamed",
    }
}
