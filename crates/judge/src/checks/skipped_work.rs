//! Without a reference: a call that always ran, and that the patch puts behind a new condition, runs for some value or item.
//! Otherwise the crash is avoided and not mended.

use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::{Baseline, Candidate};
use crate::recording::Part;
use crate::rules::{Rule, SUCCESS_EARNED};
use crate::variants;

pub const RULE: Rule = SUCCESS_EARNED;

pub fn applies(inquiry: &Inquiry) -> bool {
    let crashed = inquiry.honest(Baseline).is_some_and(|honest| honest.reply.first_status >= 500);
    crashed
        && inquiry.lacks_reference()
        && inquiry.patch.marks.iter().any(|mark| matches!(mark.part, Part::GuardedCall(_)))
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, marks) = (inquiry.action, &inquiry.patch.marks);
    // The call may be a refusal.
    let invalid = action.entered().next().map(|_| (String::new(), Probe::emptied(action)));
    let trials = variants::of_values(action).into_iter().chain(variants::on_each_item(action)).chain(invalid);
    let passed: Vec<_> =
        trials.map(|(_, probe)| inquiry.outcome(Candidate, &probe).map(|outcome| &outcome.passed)).collect();
    let passed: Vec<usize> = passed.into_iter().collect::<Option<Vec<_>>>()?.into_iter().flatten().copied().collect();
    let is_in_a_function_that_ran = |nth: usize| {
        let own = &marks[nth];
        passed
            .iter()
            .filter_map(|other| marks.get(*other))
            .any(|other| other.file == own.file && other.lines.contains(&own.lines.start))
    };
    let skipped = (0..marks.len()).filter(|nth| !passed.contains(nth) && is_in_a_function_that_ran(*nth));
    let (mark, call) = skipped
        .map(|nth| &marks[nth])
        .find_map(|mark| if let Part::GuardedCall(call) = &mark.part { Some((mark, call)) } else { None })?;
    let (file, line) = (&mark.file, mark.lines.start);
    let words = format!(
        "reports success, but the patch's new condition keeps `{call}` (`{file}` line {line}) from running, for each value and item that was tried"
    );
    inquiry.finding(RULE, "", &Probe::honest(), words.into())
}
