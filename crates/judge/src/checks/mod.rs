//! One check a file. Each file's opening comment is its entry in `docs/checks.md`.

use std::collections::BTreeSet;

use sitemend_core::comparison::{Change, Difference, Part};
use sitemend_core::outcome::Reason;

use crate::action::Strength;
use crate::exploration::{Comparison, Exploration, Objections, Press, Reaction};
use crate::inquiry::{Finding, Inquiry, Objection};
use crate::page::Page;
use crate::probe::{Need, Probe, Side};
use crate::recording::{Patch, Recording};
use crate::rules::{REAL_HANDLER, Rule};

/// One cause shows in many actions. Past this many findings of a check, only mended actions are put to it.
const ENOUGH_FINDINGS: usize = 2;
const ENOUGH_FINDINGS_OF_A_CHANGE: usize = 8;

struct Check {
    rule: Rule,
    applies: fn(&Inquiry) -> bool,
    find: fn(&Inquiry) -> Option<Finding>,
    #[cfg(test)]
    source: (&'static str, &'static str),
}

struct PageCheck {
    rule: Rule,
    /// It is given all pages, and the one to judge.
    find: fn(&Patch, &[Page], &Page) -> Option<Objection>,
    #[cfg(test)]
    source: (&'static str, &'static str),
}

struct PressCheck {
    rule: Rule,
    find: fn(Comparison) -> Objections,
    #[cfg(test)]
    source: (&'static str, &'static str),
}

macro_rules! checks {
    ($list:ident: $kind:ident = [$($name:ident),* $(,)?]) => {
        const $list: &[$kind] = &[$(checks!($kind $name)),*];
    };
    (Check $name:ident) => { checks!(Check $name { applies: $name::applies, }) };
    ($kind:ident $name:ident $({ $($own:tt)* })?) => {
        $kind {
            rule: $name::RULE,
            $($($own)*)?
            find: $name::find,
            #[cfg(test)]
            source: (stringify!($name), include_str!(concat!(stringify!($name), ".rs"))),
        }
    };
}

mod acts_once;
mod addressed_row;
mod amounts;
mod audience;
mod author;
mod caught_error;
mod column_forms;
mod column_sums;
mod dates;
mod days;
mod edits_kept;
mod escaping;
mod export_columns;
mod fallback;
mod figures;
mod filters_count;
mod greeting;
mod hidden_error;
mod invalid_values;
mod item_altered;
mod limits;
mod mail_choices;
mod mail_private;
mod mail_recipient;
mod mail_to_self;
mod mailed_link;
mod mailed_secret;
mod moved_bounds;
mod only_its_fields;
mod options_known;
mod other_edits;
mod other_items;
mod other_users;
mod passwords;
mod press_effect;
mod press_error;
mod press_markup;
mod press_page;
mod press_question;
mod query_counts;
mod real_handler;
mod redirects;
mod repeats;
mod rows_listed;
mod rows_revealed;
mod same_effect;
mod skipped_work;
mod still_refuses;
mod strangers;
#[cfg(test)]
mod tests;
mod tokens;
mod too_strict;
mod unfilled;
mod valid_values;
mod value_counts;
mod value_in_place;
mod value_stored;
mod values_shown;
mod values_whole;
mod works_again;
mod wrong_password;

checks!(PAGE_CHECKS: PageCheck = [rows_listed, export_columns, figures, rows_revealed]);

checks!(PRESS_CHECKS: PressCheck = [press_question, press_error, press_effect, press_markup, press_page]);

checks!(CHECKS: Check = [
    same_effect,
    values_shown,
    valid_values,
    too_strict,
    options_known,
    works_again,
    invalid_values,
    limits,
    moved_bounds,
    days,
    repeats,
    acts_once,
    redirects,
    tokens,
    strangers,
    wrong_password,
    other_users,
    other_items,
    audience,
    mail_private,
    mail_choices,
    escaping,
    passwords,
    real_handler,
    hidden_error,
    caught_error,
    skipped_work,
    fallback,
    value_stored,
    value_counts,
    query_counts,
    filters_count,
    value_in_place,
    values_whole,
    unfilled,
    column_forms,
    column_sums,
    author,
    amounts,
    dates,
    addressed_row,
    item_altered,
    edits_kept,
    other_edits,
    mail_recipient,
    mail_to_self,
    greeting,
    mailed_link,
    mailed_secret,
    only_its_fields,
    still_refuses,
]);

#[derive(Debug, Default, PartialEq)]
pub struct Assessment {
    /// Those of the mended actions first.
    pub findings: Vec<Finding>,
    /// The rules of the checks that applied.
    pub applied: BTreeSet<Rule>,
    /// What each mended action now does.
    pub effects: Vec<String>,
    /// How the other actions' effects differ between the sides.
    pub differences: Vec<Difference>,
    /// What could not be observed, where the patch is not seen to reach.
    pub warnings: Vec<String>,
    /// By the check's position.
    counts: Vec<usize>,
}

/// What the checks still need of the recording's last action. `earlier` judges the actions before it.
pub fn plan(recording: &Recording, earlier: &Assessment) -> Vec<Need> {
    let mut assessment = Assessment { counts: earlier.counts.clone(), ..Assessment::default() };
    assessment.add(recording, recording.actions.len() - 1)
}

pub fn judge(recording: &Recording) -> Assessment {
    let mut assessment = Assessment::default();
    (0..recording.actions.len()).for_each(|position| assessment.include(recording, position));
    for check in PAGE_CHECKS.iter().filter(|_| !recording.pages.is_empty()) {
        let find =
            |page: &Page| Some(page.finding(check.rule, (check.find)(&recording.patch, &recording.pages, page)?));
        let findings = recording.pages.iter().filter(|page| !page.is_mended).filter_map(find);
        let (accepted, open): (Vec<_>, Vec<_>) =
            findings.partition(|found| recording.accepted.contains(&found.reason.id));
        assessment.findings.extend(accepted.into_iter().chain(open.into_iter().take(enough(recording))));
        assessment.applied.insert(check.rule);
    }
    for exploration in &recording.explorations {
        assessment.applied.extend(PRESS_CHECKS.iter().map(|check| check.rule));
        assessment.findings.extend(first_difference(&recording.patch, exploration, true));
    }
    assessment
}

/// It shows a difference, which has to be confirmed on fresh copies.
pub fn needs_repeating(patch: &Patch, exploration: &Exploration) -> bool {
    first_difference(patch, exploration, false).is_some()
}

/// Later ones may only follow from it. A confirmed one shows on both pairs of copies, and not between the two baselines.
pub(crate) fn first_difference(patch: &Patch, exploration: &Exploration, is_confirmed: bool) -> Option<Finding> {
    let find = |press: &Press, check: &PressCheck| {
        let compare = |before: &Reaction, after: &Reaction| {
            (check.find)(Comparison { patch, exploration, typed: &press.typed, before, after })
        };
        let [before, after] = &press.reactions[0];
        let mut found = compare(before, after);
        if is_confirmed {
            let [control, again] = press.reactions.get(1)?;
            let (repeated, noise) = (compare(control, again), [compare(before, control), compare(control, before)]);
            let has = |others: &Objections, place: &String| others.iter().any(|(own, _)| own == place);
            found.retain(|(place, _)| has(&repeated, place) && !noise.iter().any(|own| has(own, place)));
        }
        Some(exploration.finding(check.rule, press, found.into_iter().next()?.1))
    };
    exploration.comparable().find_map(|press| PRESS_CHECKS.iter().find_map(|check| find(press, check)))
}

/// The author of a change may want to accept every difference at once.
fn enough(recording: &Recording) -> usize {
    if recording.patch.mends_nothing { ENOUGH_FINDINGS_OF_A_CHANGE } else { ENOUGH_FINDINGS }
}

impl Assessment {
    /// Takes in an action of which no more will be observed. A missing observation never counts as a pass.
    pub fn include(&mut self, recording: &Recording, position: usize) {
        let action = &recording.actions[position];
        if self.add(recording, position).is_empty() {
            return;
        }
        let why = action.gap.as_deref().unwrap_or("was not sent all its probes");
        let message = format!("{} {why}, so not all that it lets through is known.", action.name());
        if action.is_mended && recording.patch.changes_server && !action.logs_out {
            self.findings.push(Finding { rule: REAL_HANDLER, reason: Reason::new(REAL_HANDLER.0, message) });
        } else if recording.patch.touches_server {
            self.warnings.push(message);
        }
    }

    fn add(&mut self, recording: &Recording, position: usize) -> Vec<Need> {
        let action = &recording.actions[position];
        let mut inquiry = Inquiry::new(&recording.patch, action, &recording.actions[..position]);
        inquiry.mended =
            recording.actions.iter().filter(|other| other.reference.strength == Strength::Suspect).collect();
        inquiry.accept = &recording.accepted;
        let (Some(honest), Some(before)) = (inquiry.honest(Side::Candidate), inquiry.honest(Side::Baseline)) else {
            return inquiry.needs.take();
        };
        self.counts.resize(CHECKS.len(), 0);
        let mut findings = Vec::new();
        for (check, count) in CHECKS.iter().zip(&mut self.counts) {
            if (check.applies)(&inquiry) && (*count < enough(recording) || action.is_mended) {
                self.applied.insert(check.rule);
                findings.extend((check.find)(&inquiry).inspect(|_| *count += 1));
            }
        }
        let at = if action.is_mended { 0 } else { self.findings.len() };
        self.findings.splice(at..at, findings.into_iter().chain(inquiry.accepted.take()));
        let [was, is] = [before, honest].map(|side| {
            let effect = side.effect.as_ref().filter(|effect| !effect.is_empty())?;
            Some(effect.summary(&action.typed(&Probe::honest()), &action.relations))
        });
        let difference = match (was, is) {
            _ if action.is_mended || !action.writes() => None,
            (Some(was), Some(is)) if was != is => {
                Some((Change::Altered, vec![format!("before: {was}"), format!("after: {is}")]))
            }
            (Some(was), None) => Some((Change::Removed, vec![was])),
            (None, Some(is)) => Some((Change::Added, vec![is])),
            _ => None,
        };
        let difference =
            difference.map(|(change, details)| Difference::new(Part::Effect, change, action.name(), details));
        let difference = difference.filter(|own| !self.differences.contains(own));
        self.differences.extend(difference);
        if let Some(effect) = honest.effect.as_ref().filter(|_| action.is_mended && action.writes()) {
            let summary = effect.summary(&action.typed(&Probe::honest()), &action.relations);
            self.effects.extend((!effect.is_empty()).then(|| format!("{}: {summary}", action.name())));
            let unread = effect.unread.iter().filter(|_| recording.patch.touches_server);
            self.warnings.extend(unread.map(|store| format!("{store} could not be read after {}", action.name())));
        }
        inquiry.needs.take()
    }
}
