//! Failed steps and bad input, printed like compiler errors.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use console::style;
use sitemend_core::event::StoredJourney;
use sitemend_core::evidence::Status;
use sitemend_core::input::{InputError, Location};
use sitemend_core::log::excerpt;

use super::safe;
use crate::wording::{failure_facts, status_word};

const SITE_LOG_LINES: usize = 6;
const CHECK_OUTPUT_LINES: usize = 30;

pub fn input_error(error: &InputError) -> String {
    let mut text = snippet("error", &error.message, error.location.as_deref(), console::colors_enabled_stderr());
    text.extend(
        error.help.iter().map(|help| format!("{} {}\n", style("help:").cyan().bold().for_stderr(), safe(help))),
    );
    text
}

pub fn failed_journey(stored: &StoredJourney, folder: &Path) -> String {
    let result = &stored.result;
    let step = result.steps.last().filter(|_| result.status != Status::Errored);
    let title = match step {
        Some(_) => format!("{} (step {})", result.name, result.steps.len()),
        None => format!("{}: {}", result.name, result.message.as_deref().unwrap_or_default()),
    };
    let mut text =
        snippet(status_word(result.status), &title, step.map(|step| &step.location), console::colors_enabled());
    let mut facts = if step.is_some() { failure_facts(result) } else { Vec::new() };
    if let Some(failure) = &result.failure {
        let (label, count) = if step.is_some() { ("site log", SITE_LOG_LINES) } else { ("output", CHECK_OUTPUT_LINES) };
        facts.push((label, excerpt(&failure.server_log, count).into_iter().map(str::to_owned).collect()));
    }
    let screenshot = stored.screenshots.last().map(|(_, name)| folder.join(name).display().to_string());
    facts.push(("screenshot", screenshot.into_iter().collect()));
    for (label, lines) in facts {
        for (index, line) in lines.iter().enumerate() {
            let label = if index == 0 { format!("{label}:") } else { String::new() };
            text += &format!("  {} {}\n", style(format!("{label:>11}")).bold(), safe(line));
        }
    }
    text
}

fn snippet(level: &str, title: &str, location: Option<&Location>, coloured: bool) -> String {
    let mut group = Group::with_title(Level::ERROR.with_name(level).primary_title(safe(title)));
    if let Some(location) = location {
        let line = &location.line_text;
        let offset = |characters: usize| line.char_indices().nth(characters).map_or(line.len(), |(offset, _)| offset);
        let start = location.column.saturating_sub(1);
        let caret = AnnotationKind::Primary.span(offset(start)..offset(start + location.length));
        // The renderer shows a line's ASCII control characters as pictures; the rest would pass through it.
        let shown: String = line.chars().map(|c| if c.is_control() && !c.is_ascii() { '¿' } else { c }).collect();
        group = group
            .element(Snippet::source(shown).path(safe(&location.file)).line_start(location.line).annotation(caret));
    }
    let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group]) + "\n"
}
