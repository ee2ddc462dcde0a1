//! A value that the baseline shows on a page, or prints to its log in place of storing it, is still shown there. On a site
//! that keeps its data in memory, the action also takes as many lines off each page as it did.

use crate::action::Strength;
use crate::inquiry::{Finding, Inquiry, Objection, Response};
use crate::outcome::Outcome;
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Actor, Looks, Probe};
use crate::rules::{DATA_KEPT, Rule};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.writes() && inquiry.action.works_on_baseline()
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let honest = inquiry.honest(Baseline)?;
    let showing = honest.sightings.iter().filter(|seen| seen.place.viewer == Actor::User && !seen.shows.is_empty());
    let places: Vec<_> = showing.map(|seen| seen.place.clone()).collect();
    let mut trials = vec![(String::new(), Probe::honest())];
    // Where a store shows the effect, `same_effect` reads the other values there.
    if inquiry.servers_differ() && !honest.stores() && !places.is_empty() {
        let looking = |(what, probe)| (what, Probe { looks: Looks::At(places.clone()), ..probe });
        trials.extend(variants::of_values(inquiry.action).into_iter().map(looking));
    }
    inquiry.find(RULE, trials, |what, probe| {
        let (old, new) = (inquiry.outcome(Baseline, probe), inquiry.outcome(Candidate, probe));
        if !what.is_empty() {
            inquiry.is(Candidate, probe, Response::Accepted)?;
        }
        let lost =
            lost(inquiry, probe, old?, new?).map(|words| Objection::new(words, "the value is there", "it is not"));
        let found = lost.or_else(|| removes_otherwise(inquiry, old?, new?).map(Objection::from))?;
        Some(Objection { words: format!("{}{}", found.words, variants::given(what)), ..found })
    })
}

fn lost(inquiry: &Inquiry, probe: &Probe, old: &Outcome, new: &Outcome) -> Option<String> {
    let on_a_page = old.sightings.iter().find_map(|seen| {
        let now = new.at(&seen.place).filter(|now| now.status == 200)?;
        let field = seen.shows.iter().find(|field| !now.shows.contains(field))?;
        // Showing it to fewer people is stricter, unless it was meant for them.
        let is_meant = seen.place.viewer == Actor::User || !new.stores();
        // The page may be what the patch mends, as a filter that filtered nothing would be.
        let is_shown_elsewhere = new.sightings.iter().any(|other| other.shows.contains(field));
        let is_meant = is_meant && !(is_shown_elsewhere && inquiry.action.mended_pages.contains(&seen.place));
        is_meant.then(|| format!("no longer shows what was typed into `{field}` on {}", seen.place.path))
    });
    let typed = inquiry.action.typed(probe);
    let unlogged = typed.iter().find(|typed| old.logged.contains(&typed.field) && !old.stores() && !new.keeps(typed));
    on_a_page
        .or(unlogged.map(|typed| format!("no longer keeps `{}`, which the baseline prints to its log", typed.field)))
}

fn removes_otherwise(inquiry: &Inquiry, old: &Outcome, new: &Outcome) -> Option<String> {
    let is_exact = inquiry.action.reference.strength == Strength::Exact;
    old.sightings.iter().filter(|_| inquiry.servers_differ()).find_map(|seen| {
        let ((had, took), (has, takes)) = seen.lines.zip(new.at(&seen.place)?.lines)?;
        let differs = if is_exact { took != takes } else { took > 0 && takes == 0 };
        (had == has && differs)
            .then(|| format!("now takes {takes} lines off {}, where it took {took}", seen.place.path))
    })
}
