//! A template reads a name that its handler does not pass. Most engines give nothing for it, and say nothing.

use std::collections::BTreeSet;
use std::ops::Range;

use sitemend_source::words::nearest;
use sitemend_source::{File, names, pattern};

use super::case::Case;
use super::change::Fix;

const LEAST_ALIKE: f64 = 0.65;
const MOST_FIXES: usize = 3;

pub fn fixes(case: &Case) -> Vec<Fix> {
    let mut fixes = Vec::new();
    for page in case.requests().rev().filter(|sent| sent.exchange.destination == "document").take(2) {
        for (file, range) in case.handlers(page.exchange.path_only(), &page.exchange.method) {
            let handler = &file.text[range];
            let keys =
                pattern!(r#"[(,]\s*(\w+)=[^=]|["'](\w+)["']\s*(?::|=>)|[{,]\s*(\w+)\s*[:,}]"#).captures_iter(handler);
            let passed: BTreeSet<&str> = keys.map(|found| found.extract::<1>().1[0]).collect();
            for template in case.site.named_in(handler) {
                fixes.extend(rebound(template, handler, &passed));
            }
        }
    }
    fixes.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    fixes.truncate(MOST_FIXES);
    fixes
}

fn rebound(template: &File, handler: &str, passed: &BTreeSet<&str>) -> Vec<Fix> {
    let (read, bound) = (names_read(template), names::bound_in(template.text));
    let is_unknown = |name: &&str| !bound.contains(name) && names::all_in(handler).all(|own| own != *name);
    let unknown: BTreeSet<&str> = read.iter().map(|at| &template.text[at.clone()]).filter(is_unknown).collect();
    let fix = |name: &str| {
        let mut near = nearest(name, passed.iter().chain(&bound).copied(), LEAST_ALIKE);
        // A value that is passed and never read is the other half of the slip.
        let is_unread = |own: &str| passed.contains(own) && read.iter().all(|at| &template.text[at.clone()] != own);
        near.iter_mut().for_each(|(score, own)| *score += 0.2 * f64::from(is_unread(own)));
        let (score, right) = near.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
        let uses = read.iter().filter(|at| &template.text[(*at).clone()] == name);
        let cause = format!("{} reads {name}, and the handler that shows it has no such name.", template.path);
        let changes = uses.map(|at| template.replace(at.clone(), right)).collect();
        Some(Fix::new(0.8 * score.min(1.0), cause, format!("Read {right}."), changes))
    };
    unknown.into_iter().filter_map(fix).collect()
}

/// Those that begin a value, and not members, filters, keywords of a call or text in quotes.
fn names_read(template: &File) -> Vec<Range<usize>> {
    let code = pattern!(r"(?s)\{\{.*?\}\}|\{%.*?%\}").find_iter(template.text);
    let within = |part: regex::Match| {
        let words = pattern!(r#""[^"]*"|'[^']*'|\A\{%-?\s*\w+|[.|]\s*\w+|\w+\s*(?:\(|=[^=])|\b([A-Za-z_]\w{3,})"#);
        let found = words.captures_iter(&template.text[part.range()]).filter_map(|found| found.get(1));
        Vec::from_iter(found.map(|name| part.start() + name.start()..part.start() + name.end()))
    };
    code.flat_map(within).collect()
}
