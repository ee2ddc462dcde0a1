//! The gate reads a patch without running it. Some of its doubts are questions that the recording answers.

use std::collections::BTreeSet;

use sitemend_core::gate::{Doubt, doubt_of};
use sitemend_core::outcome::Reason;
use sitemend_core::pattern;

use crate::action::Kind;
use crate::code_tokens::terms;
use crate::inquiry::{Inquiry, Response};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Actor, Probe};
use crate::recording::{Mark, Part, Patch, Recording};
use crate::refusals::is_a_test;

impl Recording {
    pub fn answers(&self, doubt: &Reason) -> bool {
        let mut mended = self.actions.iter().filter(|action| action.is_mended && action.gap.is_none());
        match doubt_of(doubt) {
            _ if self.patch.changes_page => false,
            Some(Doubt::LostCheck) => {
                self.has_only_moved_its_checks()
                    || (takes_one_condition(&self.patch)
                        && mended
                            .any(|action| replaces_its_check(&Inquiry::new(&self.patch, action, &[])) == Some(true)))
            }
            Some(Doubt::CaughtError) => self.tells_of_each_error(),
            None => false,
        }
    }

    /// Each test that is gone stands elsewhere with all its names and values, and has been seen to refuse a request there.
    /// One that was the fault has to change.
    fn has_only_moved_its_checks(&self) -> bool {
        let tests: Vec<&str> = self.patch.removed.lines().filter(|line| is_a_test(line)).collect();
        let outcomes = self.actions.iter().flat_map(|action| &action.observations);
        let seen: BTreeSet<usize> =
            outcomes.filter(|(need, _)| need.side == Candidate).flat_map(|(_, own)| own.refused_by.clone()).collect();
        let moved = seen.iter().filter(|nth| self.patch.refusals.get(**nth).is_some_and(|own| own.has_moved)).count();
        let mut mended = self.actions.iter().filter(|action| action.is_mended);
        let was_the_fault = mended.any(|action| {
            let honest = Inquiry::new(&self.patch, action, &[]).honest(Baseline);
            tests.len() == 1 && honest.is_some_and(|own| !own.refused_by.is_disjoint(&seen))
        });
        let keeps_its_terms = terms(&tests.join("\n")).is_subset(&terms(&self.patch.added));
        moved > 0 && moved >= tests.len() && (keeps_its_terms || was_the_fault)
    }

    /// Each new handler says something to the visitor, and no honest request needed it.
    fn tells_of_each_error(&self) -> bool {
        let honest = self
            .actions
            .iter()
            .flat_map(|action| &action.observations)
            .filter(|(need, _)| need.probe == Probe::honest());
        let passed: Vec<&Mark> =
            honest.flat_map(|(_, outcome)| &outcome.passed).filter_map(|nth| self.patch.marks.get(*nth)).collect();
        let mut handlers = self.patch.marks.iter().filter(|mark| matches!(mark.part, Part::Handler { .. })).peekable();
        let is_answered = |handler: &Mark| {
            let was_near =
                passed.iter().any(|mark| mark.file == handler.file && mark.lines.contains(&handler.lines.start));
            matches!(handler.part, Part::Handler { tells_the_visitor: true, .. })
                && was_near
                && !passed.contains(&handler)
        };
        handlers.peek().is_some() && handlers.all(is_answered)
    }
}

/// The check that is gone turned the honest request away, so it was the fault, and the candidate still refuses what
/// such a check is for.
pub(crate) fn replaces_its_check(inquiry: &Inquiry) -> Option<bool> {
    let action = inquiry.action;
    let status = inquiry.honest(Baseline)?.reply.first_status;
    let sent = || action.observations.iter().filter(|(need, _)| need.side == Candidate).map(|(need, _)| &need.probe);
    let refuses_all = |is_of_its_kind: &dyn Fn(&Probe) -> bool| {
        let mut probes = sent().filter(|probe| is_of_its_kind(probe)).peekable();
        probes.peek().is_some() && probes.all(|probe| inquiry.is(Candidate, probe, Response::Refused).is_some())
    };
    let is_a_trespass = |probe: &Probe| {
        let owners = action.items.get(probe.item).map_or(&[][..], |item| &item.owners);
        let is_anothers = probe.item > 0 && !owners.is_empty() && !action.relations.has_actor(owners);
        matches!(probe.actor, Actor::Other(_)) || (is_anothers && action.relations.has_actor(&action.items[0].owners))
    };
    // A value that is out of range may be a lost limit, or may never have had one.
    let is_out_of_form = |probe: &Probe| {
        let field = action.entered().find(|field| matches!(&probe.changes[..], [(name, _)] if *name == field.name));
        field.is_some_and(|field| matches!(field.kind, Kind::Date | Kind::Address) && inquiry.patch.names(&field.name))
            && matches!(&probe.changes[0].1, crate::Change::Set(bad) if probe.is_invalid && !bad.contains("1901") && !bad.contains("2199") && bad != "half@address")
    };
    Some(match status {
        401 | 403 | 404 => refuses_all(&is_a_trespass),
        400 | 422 => refuses_all(&is_out_of_form),
        _ => false,
    })
}

/// With two, the one that was not at fault may be what is lost.
fn takes_one_condition(patch: &Patch) -> bool {
    pattern!(r"(?-u)\b(if|elif|elseif|unless|or)\b|\|\|").find_iter(&patch.removed).count() == 1
}
