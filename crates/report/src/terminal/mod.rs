//! Text for people. Each renderer returns a string, coloured only where the terminal takes colour.

mod bisection;
mod brief;
mod comparison;
mod failure;
mod grades;
mod history;
mod lists;
pub mod memory;
mod progress;
mod round;
mod scan;
mod summary;

pub use bisection::bisection;
pub use brief::brief;
use console::{StyledObject, style};
pub use failure::input_error;
pub use history::{changed_files, checkpoints};
pub use lists::runs;
pub use progress::Progress;
pub use round::round;
use sitemend_core::evidence::Status;
use sitemend_core::outcome::Outcome;
pub use summary::{site_argument, summary};

use crate::wording::{Tone, status_word};

/// One line of text from a user, site or model, with nothing in it that a terminal would obey.
pub fn safe(text: &str) -> String {
    let is_direction_mark = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = text.chars().map(|c| match c {
        '\t' => c.to_string(),
        '\n' => " ".to_owned(),
        _ if c.is_control() || is_direction_mark(c) => c.escape_default().to_string(),
        _ => c.to_string(),
    });
    shown.collect()
}

pub fn diff(diff: &str) -> String {
    let lines = diff.lines().map(|line| {
        let styled = style(safe(line));
        let styled = match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'd', ..] => styled.bold(),
            [b'+', ..] => styled.green(),
            [b'-', ..] => styled.red(),
            [b'@', ..] => styled.cyan(),
            _ => styled,
        };
        format!("{styled}\n")
    });
    lines.collect()
}

fn outcome_style(outcome: Outcome, text: String) -> StyledObject<String> {
    match Tone::of(outcome) {
        Tone::Good => style(text).green(),
        Tone::Unsure => style(text).yellow(),
        Tone::Bad => style(text).red(),
    }
}

fn status_mark(status: Status) -> StyledObject<String> {
    let word = status_word(status);
    match status {
        Status::Passed => style(format!("✓ {word}")).green(),
        Status::Failed => style(format!("✗ {word}")).red(),
        Status::Flaky => style(format!("~ {word}")).yellow(),
        Status::Errored => style(format!("! {word}")).yellow(),
    }
}

fn title_row(titles: &[&str]) -> Vec<String> {
    titles.iter().map(|title| style(title).bold().to_string()).collect()
}

/// Aligned columns; cells may be coloured.
fn table(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|c| console::measure_text_width(c)).max();
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, width)| console::pad_str(cell, *width, console::Alignment::Left, None));
        format!("  {}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn escape_sequences_and_direction_marks_stay_text() {
        assert_eq!(super::safe("a\u{1b}[2Jb\r\u{9b}\u{202e}\nc"), r"a\u{1b}[2Jb\r\u{9b}\u{202e} c");
    }
}
