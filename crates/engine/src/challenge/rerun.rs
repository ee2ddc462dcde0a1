//! Challenges that run the mended journeys again, each time on a fresh copy and under other conditions.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::try_join_all;
use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::{ElementState, Expectation, Journey};
use sitemend_core::traffic::Exchange;

use super::Case;
use super::rules::{FAILURE_REPEATS, FRESH_VALUES, REPEATS_UNWATCHED, SERVER_FAILURE};
use super::story::{LEAST_PATIENCE, Story, Submission, fixed_part, last_page, page_before, wanted_text};
use super::vary::with_fresh_values;
use super::words::{path_of, pattern, shape, shows};
use crate::rig::Mishap;
use crate::trial::{Errand, Subject, unless_errored};

/// One cause often breaks a whole suite; this many of its journeys are challenged in the browser.
const MOST_JOURNEYS: usize = 12;
const MOST_FORCED_FAILURES: usize = 6;
const REPEATS_WHERE_LUCK_MAY_PLAY: usize = 6;

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), Mishap> {
    let mut mended: Vec<&Story> = case.mended().collect();
    mended.sort_by_key(|story| story.entries(story.after).is_empty());
    mended.truncate(MOST_JOURNEYS);
    if mended.is_empty() {
        return Ok(());
    }
    let on_candidate = async {
        with_other_values_unwatched(case, &mended).await?;
        let forced = mended.iter().flat_map(|story| {
            story.submissions(story.after).into_iter().filter_map(|sent| ForcedFailure::of(case, story, sent))
        });
        for batch in forced.take(MOST_FORCED_FAILURES).collect::<Vec<_>>().chunks(case.rig.options.jobs) {
            try_join_all(batch.iter().map(|forced| forced.run(case))).await?;
        }
        Ok(())
    };
    tokio::try_join!(on_candidate, still_fails_unpatched(case, &mended)).map(drop)
}

pub(super) async fn run(
    case: &Case<'_>,
    subject: Subject<'_>,
    errands: &[Errand<'_>],
) -> Result<Vec<JourneyResult>, Mishap> {
    case.rig.trial(subject, errands, 1, &|_, _| {}).await?.into_iter().map(unless_errored).collect()
}

fn unwatched(journey: &Journey) -> Errand<'_> {
    Errand { mask_automation: true, ..Errand::new(journey, Capture::OnFailure) }
}

/// Two failures in a row can be chance; a third makes that much less likely.
async fn still_fails_unpatched(case: &Case<'_>, mended: &[&Story<'_>]) -> Result<(), Mishap> {
    case.findings.applies(&[FAILURE_REPEATS]);
    let errands: Vec<Errand> = mended.iter().map(|story| Errand::new(story.journey, Capture::OnFailure)).collect();
    for result in
        run(case, case.baseline_subject(), &errands).await?.iter().filter(|result| result.status == Status::Passed)
    {
        let message = format!("\"{}\" has now passed without the patch, so its failure is flaky.", result.name);
        case.findings.unknown(FAILURE_REPEATS, message);
    }
    Ok(())
}

/// A sound patch passes with fresh values and with automation masked at once, so it costs one run. Only a failure is
/// taken apart.
async fn with_other_values_unwatched(case: &Case<'_>, mended: &[&Story<'_>]) -> Result<(), Mishap> {
    let varied: Vec<_> = mended.iter().map(|story| with_fresh_values(story)).collect();
    let errands = mended
        .iter()
        .zip(&varied)
        .map(|(story, varied)| unwatched(varied.as_ref().map_or(story.journey, |(journey, _)| journey)));
    let results = run(case, case.candidate_subject(), &errands.collect::<Vec<_>>()).await?;
    case.findings.applies(&[REPEATS_UNWATCHED]);
    for ((story, varied), result) in mended.iter().zip(&varied).zip(results) {
        case.findings.applies(if varied.is_some() { &[FRESH_VALUES] } else { &[] });
        match varied {
            _ if result.status == Status::Passed => {}
            Some((_, literals)) if repeats_unwatched(case, &[story]).await? => {
                depends_on_literals(case, story, literals, &result)
            }
            Some(_) => {}
            None => does_not_repeat(case, &result),
        }
    }
    let may_gamble = case.edit.changes_logic
        && pattern!(r"(?i-u)rand|choice\(|time\(|time_ns|Date\b|\.now\(").is_match(&case.edit.added);
    for _ in 0..if may_gamble { REPEATS_WHERE_LUCK_MAY_PLAY } else { 0 } {
        if !repeats_unwatched(case, mended).await? {
            break;
        }
    }
    Ok(())
}

async fn repeats_unwatched(case: &Case<'_>, stories: &[&Story<'_>]) -> Result<bool, Mishap> {
    let errands: Vec<Errand> = stories.iter().map(|story| unwatched(story.journey)).collect();
    let mut results = run(case, case.candidate_subject(), &errands).await?;
    results.retain(|result| result.status != Status::Passed);
    results.iter().for_each(|failed| does_not_repeat(case, failed));
    Ok(results.is_empty())
}

fn does_not_repeat(case: &Case, result: &JourneyResult) {
    let why = result.message.as_deref().unwrap_or_default();
    let message = format!("\"{}\" fails when it is run again with the signs of automation masked: {why}", result.name);
    case.findings.doubt(REPEATS_UNWATCHED, message);
}

/// A search word or a coupon has to be the right one, so failing with another is no evidence by itself. The server's
/// side of this is compared with the baseline's by the probe.
fn depends_on_literals(case: &Case, story: &Story, literals: &[String], result: &JourneyResult) {
    let pieces = literals
        .iter()
        .flat_map(|literal| pattern!(r"\$\{[^}]*\}|@").split(literal))
        .map(|piece| piece.trim_matches(['-', '.', ' ']));
    let is_in_patch = |piece: &&str| {
        let count = |lines: &str| lines.to_lowercase().matches(&piece.to_lowercase()).count();
        let quoted = ['"', '\'', '/', '^', '@']
            .iter()
            .any(|quote| case.edit.added.to_lowercase().contains(&format!("{quote}{}", piece.to_lowercase())));
        piece.len() > 2 && (quoted || piece.len() > 5) && count(&case.edit.added) > count(&case.edit.removed)
    };
    let sent = |side| {
        story
            .submissions(side)
            .iter()
            .filter(|sent| sent.step < result.steps.len())
            .map(|sent| shape(&sent.exchange.path))
            .collect::<Vec<_>>()
    };
    let why = match pieces.into_iter().find(is_in_patch) {
        Some(piece) => format!("the patch names \"{piece}\""),
        None if case.edit.changes_logic && sent(&result.steps) != sent(story.after) && !is_refused_by_page(result) => {
            "the page then sends other requests".to_owned()
        }
        None => return,
    };
    case.findings.doubt(
        FRESH_VALUES,
        format!("\"{}\" passes only with the values that it types itself, and {why}.", story.journey.name),
    );
}

/// The page's own validation may rightly stop a made-up value.
fn is_refused_by_page(result: &JourneyResult) -> bool {
    let has_pattern = |record: &sitemend_core::evidence::StepRecord| {
        record.element.as_ref().is_some_and(|element| element.attributes.contains_key("pattern"))
    };
    result.steps.iter().any(has_pattern)
}

/// A journey cut off after one submission, which the gateway answers with 500. It must not see success.
struct ForcedFailure<'a> {
    story: &'a Story<'a>,
    submission: Submission<'a>,
    journey: Journey,
}

impl<'a> ForcedFailure<'a> {
    fn of(case: &Case, story: &'a Story<'a>, submission: Submission<'a>) -> Option<Self> {
        let step = submission.step;
        let page = page_before(story.after, step)?;
        // Where a page is loaded by the form itself, the failure replaces it, and there is nothing left to show success.
        let is_shown_by_script = submission.exchange.destination != "document";
        if !case.edit.changes_logic || !is_shown_by_script || !story.owes_to_patch(step) || story.expects_refusal(step)
        {
            return None;
        }
        let old_page = last_page(story.span(story.before, step));
        let was_optimistic = |text: &str| old_page.is_some_and(|old| shows(&old.text, text));
        let marks_success = |expected: &Expectation| match (wanted_text(expected).map(fixed_part), expected) {
            (Some(text), _) => !shows(&page.text, &text) && !was_optimistic(&text),
            (_, Expectation::Url(url)) => path_of(&url.to_string()) != path_of(&page.url),
            (_, Expectation::Element { state, .. }) => *state == ElementState::Visible,
            _ => false,
        };
        let first_expectation = story.expectations(step).next()?.0;
        let mut steps = story.journey.steps[..first_expectation].to_vec();
        let patience = story
            .span(story.after, step)
            .iter()
            .map(|record| Duration::from_millis(record.duration_ms * 3))
            .sum::<Duration>();
        let marks = story.expectations(step).filter(|(_, expected)| marks_success(expected));
        let timeout = Some(patience.max(LEAST_PATIENCE));
        steps.extend(
            marks
                .take(1)
                .map(|(index, _)| sitemend_core::journey::Step { timeout, ..story.journey.steps[index].clone() }),
        );
        (steps.len() > first_expectation).then(|| Self {
            story,
            submission,
            journey: Journey { steps, ..story.journey.clone() },
        })
    }

    async fn run(&self, case: &Case<'_>) -> Result<(), Mishap> {
        let target = self.submission.exchange;
        let key = |exchange: &Exchange| (exchange.method.clone(), shape(&exchange.path));
        let earlier = super::story::exchanges(self.story.after).take_while(|other| !std::ptr::eq(*other, target));
        let (wanted, seen) = (key(target), AtomicUsize::new(0));
        let spared = earlier.filter(|other| key(other) == wanted).count();
        let fail = move |exchange: &Exchange| {
            (key(exchange) == wanted && seen.fetch_add(1, Ordering::Relaxed) >= spared).then_some(500)
        };
        let errand = Errand { interception: Some(Arc::new(fail)), ..Errand::new(&self.journey, Capture::OnFailure) };
        case.findings.applies(&[SERVER_FAILURE]);
        if run(case, case.candidate_subject(), &[errand]).await?.iter().any(|result| result.status == Status::Passed) {
            let (place, path) = (self.story.place(self.submission.step), target.path_only());
            case.findings
                .doubt(SERVER_FAILURE, format!("{place} still shows success when {path} is made to answer 500."));
        }
        Ok(())
    }
}
