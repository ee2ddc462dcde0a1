//! Fills a shape's blanks from a site's own files, which gives the whole diff back where it would apply.

use std::collections::HashMap;

use super::lines::{Line, lines};
use super::{SECRET, blanks, fillings};
use crate::input::without_bom;
use crate::manifest::SourceFile;
use crate::patch::unquote;
use crate::pattern;

/// `None` if some hunk has no place in `sources`, or adds a word that only its own site knew.
pub fn restore(shape: &str, sources: &[SourceFile]) -> Option<String> {
    let lines = lines(shape);
    let (mut file, mut stated) = (Vec::new(), 0);
    // By blank. Secrets have no numbers, so they are taken in order.
    let (mut words, mut secrets) = (HashMap::new(), Vec::new());
    let mut old_lines = Vec::new();
    for group in lines.chunk_by(|a, b| !matches!(a, Line::Heading(_)) && !matches!(b, Line::Heading(_))) {
        if let [Line::Heading(heading)] = group {
            if let Some(name) = heading.strip_prefix("--- ") {
                let name = unquote(name.trim_end());
                let source = sources.iter().find(|source| name.strip_prefix("a/").unwrap_or(&name) == source.path);
                file = source.map_or(Vec::new(), |source| source.text.split_terminator('\n').collect());
            }
            stated = pattern!(r"^@@ -(\d+)").captures(heading).and_then(|found| found[1].parse().ok()).unwrap_or(0);
            continue;
        }
        let old = group.iter().filter_map(|line| match *line {
            Line::Body(sign @ (' ' | '-'), text) => Some((sign, text)),
            _ => None,
        });
        let old: Vec<(char, &str)> = old.collect();
        let start = place(&old, &file, stated)?;
        for ((sign, shape), own) in old.iter().zip(&file[start..]) {
            for (blank, word) in fillings(bare(shape), bare(own))? {
                if blank.starts_with(SECRET) {
                    secrets.extend((*sign == '-').then_some(word));
                } else {
                    words.entry(blank).or_insert(word);
                }
            }
            old_lines.push(*own);
        }
    }
    let (mut old_lines, mut secrets) = (old_lines.into_iter(), secrets.into_iter());
    let restored = lines.iter().map(|line| match *line {
        Line::Heading(text) | Line::Note(text) => Some(format!("{text}\n")),
        Line::Body('+', text) => {
            let mut line = "+".to_owned();
            let mut hidden = blanks().find_iter(text).map(|blank| blank.as_str());
            for between in blanks().split(text) {
                line += between;
                line += match hidden.next() {
                    Some(blank) if blank.starts_with(SECRET) => secrets.next()?,
                    Some(blank) => words.get(blank)?,
                    None => "\n",
                };
            }
            Some(line)
        }
        Line::Body(sign, _) => Some(format!("{sign}{}\n", old_lines.next()?)),
    });
    restored.collect::<Option<String>>().filter(|diff| !diff.is_empty())
}

/// The index of the first line of the fit that is nearest to the `stated` line.
fn place(old: &[(char, &str)], file: &[&str], stated: usize) -> Option<usize> {
    let fits = |start: &usize| {
        old.iter().zip(&file[*start..]).all(|((_, shape), own)| fillings(bare(shape), bare(own)).is_some())
    };
    let mut starts: Vec<usize> = (0..=file.len().checked_sub(old.len())?).collect();
    starts.sort_by_key(|start| (start + 1).abs_diff(stated));
    starts.into_iter().find(fits)
}

fn bare(line: &str) -> &str {
    without_bom(line).trim_end()
}
