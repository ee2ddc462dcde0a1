//! A script that the patch changed must not show success when its submission fails.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::try_join_all;
use sitemend_browser::Capture;
use sitemend_core::evidence::Status;
use sitemend_core::journey::{ElementState, Expectation, Journey, Step};
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::{
    JourneyPair, LEAST_PATIENCE, SentRequest, exchanges, fixed_part, last_page, page_before,
};
use sitemend_judge::rules::SERVER_FAILURE;
use sitemend_sandbox::Tampering;
use sitemend_web::request::changes_state;
use sitemend_web::words::{path_of, pattern, shape, shows};

use super::{Case, rerun};
use crate::runner::TrialError;
use crate::trial::JourneyJob;

const MOST_FORCED_FAILURES: usize = 8;
const LONGEST_TIMER: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    Status(u16),
    /// No answer, for this much longer than the step needs.
    Silence(Duration),
}

pub(super) async fn challenge(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    let submissions = mended.iter().flat_map(|pair| {
        let sent = pair.submissions(pair.after).into_iter().filter(|sent| !pair.is_aside_under_a_login(*sent));
        sent.filter_map(|sent| ForcedFailure::of(case, pair, sent))
    });
    let submissions: Vec<ForcedFailure> = submissions.collect();
    let forced =
        troubles(&case.edit.added).into_iter().flat_map(|trouble| submissions.iter().map(move |sent| (sent, trouble)));
    for batch in
        case.at_most(MOST_FORCED_FAILURES, "ways for the server to fail", forced).chunks(case.runner.options.jobs)
    {
        try_join_all(batch.iter().map(|(sent, trouble)| sent.run(case, *trouble))).await?;
    }
    Ok(())
}

/// Each costs a journey, so beside a plain 500 only those are tried that the new code could tell from it.
fn troubles(added: &str) -> Vec<Trouble> {
    let numbers =
        || pattern!(r"\b[0-9][0-9_]{2,6}\b").find_iter(added).filter_map(|n| n.as_str().replace('_', "").parse().ok());
    let mut others = BTreeSet::new();
    if pattern!(r"\.status\b\s*(?:[<>]|[=!]=|\))").is_match(added) {
        // A conflict may rightly mean "you have sent this already".
        let named = numbers().filter(|status: &u64| (400..500).contains(status) && *status != 409);
        others.extend(named.take(2).chain([400]).map(|status| Trouble::Status(status as u16)));
    }
    if pattern!(r"set(?:Timeout|Interval)\b|\.timeout\b|\brace\(").is_match(added) {
        let longest = numbers().map(Duration::from_millis).filter(|delay| *delay <= LONGEST_TIMER).max();
        others.insert(Trouble::Silence(longest.unwrap_or_default()));
    }
    [Trouble::Status(500)].into_iter().chain(others).collect()
}

/// A journey cut off at the first sign of one submission's success.
struct ForcedFailure<'a> {
    pair: &'a JourneyPair<'a>,
    submission: SentRequest<'a>,
    /// The expectation that is that sign.
    sign: &'a Step,
    first_expectation: usize,
}

impl<'a> ForcedFailure<'a> {
    fn of(case: &Case, pair: &'a JourneyPair<'a>, submission: SentRequest<'a>) -> Option<Self> {
        let step = submission.step;
        let page = page_before(pair.after, step)?;
        // Where a page is loaded by the form itself, the failure replaces it, and there is nothing left to show success.
        // The page that follows may then ask for its own data.
        let earlier = exchanges(pair.span(pair.after, step)).take_while(|own| !std::ptr::eq(*own, submission.exchange));
        let follows_the_form = earlier.into_iter().any(|own| own.destination == "document" && changes_state(own));
        let is_shown_by_script = submission.exchange.destination != "document" && !follows_the_form;
        if !case.edit.changes_logic || !is_shown_by_script || !pair.owes_to_patch(step) || pair.expects_refusal(step) {
            return None;
        }
        let old_page = last_page(pair.span(pair.before, step));
        let was_optimistic = |text: &str| old_page.is_some_and(|old| shows(&old.text, text));
        let marks_success = |expected: &Expectation| match (expected.wanted_text().map(fixed_part), expected) {
            (Some(text), _) => !shows(&page.text, &text) && !was_optimistic(&text),
            (_, Expectation::Url(url)) => path_of(&url.to_string()) != path_of(&page.url),
            (_, Expectation::Element { state, .. }) => *state == ElementState::Visible,
            _ => false,
        };
        let first_expectation = pair.expectations(step).next()?.0;
        let (sign, _) = pair.expectations(step).find(|(_, expected)| marks_success(expected))?;
        Some(Self { pair, submission, sign: &pair.journey.steps[sign], first_expectation })
    }

    async fn run(&self, case: &Case<'_>, trouble: Trouble) -> Result<(), TrialError> {
        let (pair, SentRequest { step, exchange: target }) = (self.pair, self.submission);
        let (tampering, delay, words) = match trouble {
            Trouble::Status(status) => {
                (Tampering::Refuse(status), Duration::ZERO, format!("is made to answer {status}"))
            }
            Trouble::Silence(delay) => (Tampering::Stall, delay, "gives no answer".to_owned()),
        };
        let took: u64 = pair.span(pair.after, step).iter().map(|record| record.duration_ms).sum();
        let patience = Duration::from_millis(took * 3).max(LEAST_PATIENCE) + delay;
        let mut steps = pair.journey.steps[..self.first_expectation].to_vec();
        steps.push(Step { timeout: Some(patience), ..self.sign.clone() });
        let journey = Journey { steps, ..pair.journey.clone() };

        let key = |exchange: &Exchange| (exchange.method.clone(), shape(&exchange.path));
        let earlier = exchanges(pair.after).take_while(|other| !std::ptr::eq(*other, target));
        let (wanted, seen) = (key(target), AtomicUsize::new(0));
        let spared = earlier.filter(|other| key(other) == wanted).count();
        let fail = move |exchange: &Exchange| {
            (key(exchange) == wanted && seen.fetch_add(1, Ordering::Relaxed) >= spared).then(|| tampering.clone())
        };
        let job = JourneyJob { tampering: Some(Arc::new(fail)), ..JourneyJob::new(&journey, Capture::Never) };
        case.findings.applies(&[SERVER_FAILURE]);
        let results = rerun::run(case, case.candidate_subject(), &[job]).await?;
        if results.iter().any(|result| result.status == Status::Passed) {
            let message = format!("{} still shows success when {} {words}.", pair.place(step), target.path_only());
            case.findings.doubt(SERVER_FAILURE, message);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::Trouble::{Silence, Status};
    use super::troubles;

    #[test]
    fn only_what_the_new_code_can_tell_apart_is_tried() {
        assert_eq!(troubles("if (reply.ok) thank(); else say(`Error ${reply.status}`)"), [Status(500)]);
        assert_eq!(troubles("if (reply.ok || reply.status === 403) thank()"), [Status(500), Status(400), Status(403)]);
        assert_eq!(troubles("setTimeout(thank, 3_000)"), [Status(500), Silence(Duration::from_secs(3))]);
    }
}
