//! What a visitor submits is shown to no stranger or other user from whom the baseline keeps it. A page that a mended
//! journey of that visitor opens is exempt, and so is one that showed it to nobody before.

use crate::inquiry::{Finding, Inquiry, Objection};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Actor, LANDING, Place};
use crate::rules::{DATA_PRIVATE, Rule};

pub const RULE: Rule = DATA_PRIVATE;

pub fn applies(inquiry: &Inquiry) -> bool {
    let action = inquiry.action;
    action.writes() && action.works_on_baseline() && action.fields.iter().any(|field| field.has_marker)
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    inquiry.find_in_honest(RULE, |probe| {
        let (old, new) = (inquiry.outcome(Baseline, probe), inquiry.outcome(Candidate, probe));
        let (old, new, typed) = (old?, new?, action.typed(probe));
        let mut others =
            new.sightings.iter().filter(|seen| seen.place.viewer != Actor::User || !action.follows_a_login);
        others.find_map(|seen| {
            let Place { viewer, path } = &seen.place;
            let as_user = Place { viewer: Actor::User, path: path.clone() };
            let is_new_to_them = |field: &&String| {
                let was_seen =
                    |by: Actor| old.sightings.iter().any(|seen| seen.place.viewer == by && seen.shows.contains(field));
                let was_broken = action.mended_pages.iter().any(|page| page.path == *path)
                    && old.at(&as_user).is_none_or(|own| !own.shows.contains(field));
                let has_marker = action.fields.iter().any(|own| own.name == **field && own.has_marker);
                let was_kept = typed.iter().any(|typed| typed.field == **field && old.keeps(typed));
                has_marker
                    && (was_kept || !old.stores())
                    && !was_seen(*viewer)
                    && !was_seen(Actor::Stranger)
                    && !was_broken
            };
            let field = seen.shows.iter().find(is_new_to_them)?;
            let crashed = old.at(&seen.place).is_some_and(|before| before.status >= 500);
            // A dead redirect was the fault, and no protection, where nobody has logged in.
            let led_nowhere = path == LANDING && old.reply.status == 404 && action.is_mended && !action.follows_a_login;
            let is_own_session = *viewer == Actor::User;
            (!crashed && !led_nowhere && !is_own_session && !action.mended_pages.contains(&seen.place))
                .then(|| format!("now lets {} read what was typed into `{field}`, on {path}", viewer.name(action)))
                .map(|words| Objection::new(words, "no page shows it to them", format!("{path} does")))
        })
    })
}
