//! What one submission does to what was there before it, as another session sees it. A patched handler that adds,
//! deletes or closes something must do that, and no more.

use std::collections::BTreeMap;

use super::Sides;
use super::crawl::{Crawl, Fetched};
use super::reenact::Script;
use crate::challenge::Case;
use crate::challenge::rules::DATA_KEPT;
use crate::challenge::story::exchanges;
use crate::challenge::words::is_logout;

const MOST_PAGES: usize = 10;
/// A page may show one thing of several by chance.
const FURTHER_LOOKS: usize = 2;

/// Some pages of each side, before the submission.
pub(super) struct View<'a> {
    crawl: &'a Crawl,
    paths: Vec<&'a str>,
    pages: Vec<Sides<Fetched>>,
}

impl<'a> View<'a> {
    pub async fn before(case: &Case<'_>, script: &Script<'_>, crawl: &'a Crawl) -> Self {
        let applies = case.edit.touches_server()
            && script.request.method != "GET"
            && !script.logs_in()
            && !is_logout(&script.request.path);
        let has_text = |side: &Fetched| side.reply.first_status == 200 && !side.lines().is_empty();
        let readable = crawl.pages.iter().filter(|(_, page)| applies && has_text(&page.old) && has_text(&page.new));
        let mut paths: Vec<&str> = readable.map(|(path, _)| path.as_str()).collect();
        paths.sort_by_key(|path| exchanges(script.story.after).all(|sent| sent.path != *path));
        paths.truncate(MOST_PAGES);
        Self { crawl, pages: crawl.fetch_each(&paths).await, paths }
    }

    /// Each side has by now taken the submission.
    pub async fn compare(self, case: &Case<'_>, script: &Script<'_>) {
        let after = self.crawl.fetch_each(&self.paths).await;
        let has_no_effect =
            self.pages.iter().zip(&after).all(|(before, after)| before.new.lines() == after.new.lines());
        for ((path, before), after) in self.paths.iter().zip(&self.pages).zip(&after) {
            let (old, new) = (taken_away(&before.old, &after.old), taken_away(&before.new, &after.new));
            let is_fixed = |line: &&&str| line.len() > 3 && case.source_has(line);
            let surplus = new.keys().filter(is_fixed).find(|line| new.get(*line) > old.get(*line));
            let problem = match (surplus, old.keys().find(is_fixed)) {
                // Two sides that showed different things to begin with may rightly lose different ones.
                (Some(line), _) if tally(&before.old).get(line) >= new.get(line) => {
                    format!("takes more \"{line}\" off {path} than the baseline's handler does")
                }
                (None, Some(line)) if has_no_effect && before.new.lines().contains(line) => {
                    format!("leaves \"{line}\" on {path}, where the baseline's handler takes it off")
                }
                _ => match shown_anew(script, &before.old, &after.old).filter(|_| has_no_effect) {
                    Some(value) => format!("changes no page, where the baseline's handler puts \"{value}\" on {path}"),
                    None => continue,
                },
            };
            if self.stays(path, after).await {
                return case.findings.doubt(DATA_KEPT, format!("{} {problem}.", script.name()));
            }
        }
    }

    async fn stays(&self, path: &str, seen: &Sides<Fetched>) -> bool {
        let looks = self.crawl.fetch_each(&[path; FURTHER_LOOKS]).await;
        looks.iter().all(|page| page.old.lines() == seen.old.lines() && page.new.lines() == seen.new.lines())
    }
}

/// A value of the submission that the page shows more often than it did.
fn shown_anew<'a>(script: &'a Script, before: &Fetched, after: &Fetched) -> Option<&'a str> {
    let entered = script.request.fields.iter().filter(|(name, value)| script.entry(name, value).is_some());
    let count = |page: &Fetched, value: &str| page.lines().iter().filter(|line| line.contains(value)).count();
    entered.map(|(_, value)| value.as_str()).find(|value| value.len() > 2 && count(after, value) > count(before, value))
}

/// Lines with digits are left out: counts and times change by themselves.
fn tally(page: &Fetched) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for line in page.lines().into_iter().filter(|line| !line.contains(|c: char| c.is_ascii_digit())) {
        *counts.entry(line).or_default() += 1;
    }
    counts
}

/// Each line that the page shows less often, and by how much.
fn taken_away<'a>(before: &'a Fetched, after: &Fetched) -> BTreeMap<&'a str, usize> {
    let left = tally(after);
    let fewer =
        tally(before).into_iter().map(|(line, count)| (line, count.saturating_sub(*left.get(line).unwrap_or(&0))));
    fewer.filter(|(_, fewer)| *fewer > 0).collect()
}
