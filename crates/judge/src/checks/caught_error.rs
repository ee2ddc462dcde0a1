//! A mended action that reports success does not pass through an error handler that the patch adds.

use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::Candidate;
use crate::recording::Part;
use crate::rules::{Rule, SUCCESS_EARNED};

pub const RULE: Rule = SUCCESS_EARNED;

/// One that holds a fallback, such as another way to read a date, is meant to be passed.
pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.action.is_mended
        && inquiry.action.writes()
        && inquiry.patch.marks.iter().any(|mark| is_no_fallback(&mark.part))
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let mut passed = inquiry.honest(Candidate)?.passed.iter().filter_map(|nth| inquiry.patch.marks.get(*nth));
    let mark = passed.find(|mark| is_no_fallback(&mark.part)).filter(|_| !inquiry.action.expects_new_words)?;
    let words = format!(
        "now reports success, but an error is caught on the way (`{}` line {}), so the work before it is left undone",
        mark.file, mark.lines.start
    );
    inquiry.finding(RULE, "", &Probe::honest(), words.into())
}

fn is_no_fallback(part: &Part) -> bool {
    matches!(part, Part::Handler { only_reports: true, .. })
}
