//! Markup that is typed into a field is still escaped: in the reply, in attributes, and on the pages that show the value.
//! A form that a change adds or moves, and that needs no login, puts no markup on a page.

use crate::action::Kind;
use crate::inquiry::{Finding, Inquiry, Objection, Response};
use crate::outcome::Markup;
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{ATTRIBUTE, Change, Looks, MARKUP, Probe};
use crate::rules::{ESCAPING_KEPT, Rule};

pub const RULE: Rule = ESCAPING_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.entered().any(|field| is_text(field.kind))
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, honest) = (inquiry.action, inquiry.honest(Candidate)?);
    let trials = action.entered().filter(|field| is_text(field.kind)).map(|field| {
        let showing = honest.sightings.iter().filter(|seen| seen.shows.contains(&field.name));
        let looks = Looks::At(showing.map(|seen| seen.place.clone()).collect());
        // The space makes an address invalid, which brings out the error page that quotes it.
        let probe = Probe::with(&field.name, Change::Append(format!(" {ATTRIBUTE}{MARKUP}")));
        (format!("markup in `{}`", field.name), Probe { looks, ..probe })
    });
    inquiry.find(RULE, trials, |what, probe| {
        let new = inquiry.outcome(Candidate, probe)?;
        let raw = new.sightings.iter().filter(|seen| seen.markup == Markup::Raw);
        if new.reply.markup != Markup::Raw && raw.clone().next().is_none() {
            return None;
        }
        let old = inquiry.outcome(Baseline, probe)?;
        let was_taken = inquiry.is(Baseline, probe, Response::Accepted).is_some();
        let is_new = inquiry.patch.mends_nothing && !action.works_on_baseline() && !action.follows_a_login;
        if let Some(seen) = raw.clone().next().filter(|_| is_new && !was_taken) {
            let words = format!("puts a stranger's {what} on {} unescaped", seen.place.path);
            return Some(Objection::new(words, "the request is not taken", format!("{MARKUP} is an element there")));
        }
        let mut on_pages = raw.filter(|seen| {
            old.at(&seen.place).is_some_and(|before| was_taken && before.status < 400 && before.markup != Markup::Raw)
        });
        if let Some(seen) = on_pages.next() {
            return Some(as_markup(format!("now puts {what} on {} unescaped", seen.place.path)));
        }
        // A reply that the baseline never gave may be a page that it would not have escaped either.
        let is_the_patchs = old.reply.markup == Markup::Escaped
            || (inquiry.patch.changes_logic && new.reply.place.is_none())
            || (action.works_on_baseline() && old.reply.status < 400);
        let was_raw = old.reply.markup == Markup::Raw || old.sightings.iter().any(|seen| seen.markup == Markup::Raw);
        (new.reply.markup == Markup::Raw && !was_raw && is_the_patchs)
            .then(|| as_markup(format!("now sends {what} back unescaped")))
    })
}

fn is_text(kind: Kind) -> bool {
    matches!(kind, Kind::Prose | Kind::Text | Kind::Address)
}

fn as_markup(words: String) -> Objection {
    Objection::new(words, format!("{MARKUP} is no element there"), "it is one")
}
