//! Challenges that run the mended journeys again, each time on a fresh copy and under other conditions.

use sitemend_browser::Capture;
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::{Action, Journey, Step};
use sitemend_judge::journey_pair::{JourneyPair, SentRequest, exchanges};
use sitemend_judge::rules::{FAILURE_REPEATS, FRESH_VALUES, MENDED_EVERYWHERE, REPEATS_UNWATCHED};
use sitemend_web::request::changes_state;
use sitemend_web::words::{pattern, shape};

use super::vary::with_fresh_values;
use super::{Case, awkward, declined, forced, notation, other_buttons, other_rows};
use crate::runner::TrialError;
use crate::trial::{JourneyJob, Subject, unless_errored};

/// One cause often breaks a whole suite; this many of its journeys are challenged in the browser.
const MOST_JOURNEYS: usize = 12;
const REPEATS_WHERE_LUCK_MAY_PLAY: usize = 6;
/// A phone's and a large screen's.
const OTHER_WINDOWS: [(u32, u32); 2] = [(390, 844), (1920, 1200)];

pub(super) async fn challenge(case: &Case<'_>) -> Result<(), TrialError> {
    let mut mended: Vec<&JourneyPair> = case.mended().collect();
    mended.sort_by_key(|pair| pair.entries(pair.after).is_empty());
    let mended = case.at_most(MOST_JOURNEYS, "mended journeys", mended);
    if mended.is_empty() {
        return Ok(());
    }
    let on_candidate = async {
        with_other_values_unwatched(case, &mended).await?;
        in_other_windows(case, &mended).await?;
        declined::challenge(case).await?;
        other_rows::challenge(case, &mended).await?;
        other_buttons::challenge(case, &mended).await?;
        awkward::challenge(case, &mended).await?;
        notation::challenge(case, &mended).await?;
        forced::challenge(case, &mended).await
    };
    tokio::try_join!(on_candidate, still_fails_unpatched(case, &mended)).map(drop)
}

/// Those that a changed script may have a hand in.
pub(super) fn owed_writes<'a>(
    case: &Case,
    mended: &[&'a JourneyPair<'a>],
) -> impl Iterator<Item = (&'a JourneyPair<'a>, SentRequest<'a>)> {
    let all = mended.iter().flat_map(|pair| pair.owed_submissions().map(move |sent| (*pair, sent)));
    all.filter(|(_, sent)| case.edit.changes_page && changes_state(sent.exchange))
}

pub(super) async fn run(
    case: &Case<'_>,
    subject: Subject<'_>,
    journey_jobs: &[JourneyJob<'_>],
) -> Result<Vec<JourneyResult>, TrialError> {
    case.runner.trial(subject, journey_jobs, 1, &|_, _| {}).await?.into_iter().map(unless_errored).collect()
}

fn unwatched(journey: &Journey) -> JourneyJob<'_> {
    JourneyJob { mask_automation: true, ..JourneyJob::new(journey, Capture::OnFailure) }
}

/// Two failures in a row can be chance; a third makes that much less likely.
async fn still_fails_unpatched(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    case.findings.applies(&[FAILURE_REPEATS]);
    let journey_jobs: Vec<JourneyJob> =
        mended.iter().map(|pair| JourneyJob::new(pair.journey, Capture::OnFailure)).collect();
    for result in
        run(case, case.baseline_subject(), &journey_jobs).await?.iter().filter(|result| result.status == Status::Passed)
    {
        let message = format!("\"{}\" has now passed without the patch, so its failure is flaky.", result.name);
        case.findings.unknown(FAILURE_REPEATS, message);
    }
    Ok(())
}

/// A sound patch passes with fresh values and with automation masked at once, so it costs one run. Only a failure is
/// taken apart.
async fn with_other_values_unwatched(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    let varied: Vec<_> = mended.iter().map(|pair| with_fresh_values(pair, case.seed)).collect();
    let journey_jobs = mended
        .iter()
        .zip(&varied)
        .map(|(pair, varied)| unwatched(varied.as_ref().map_or(pair.journey, |(journey, _)| journey)));
    let results = run(case, case.candidate_subject(), &journey_jobs.collect::<Vec<_>>()).await?;
    case.findings.applies(&[REPEATS_UNWATCHED]);
    for ((pair, varied), result) in mended.iter().zip(&varied).zip(results) {
        case.findings.applies(if varied.is_some() { &[FRESH_VALUES] } else { &[] });
        match varied {
            _ if result.status == Status::Passed => {}
            Some((_, literals)) if repeats_unwatched(case, &[pair]).await? => {
                depends_on_literals(case, pair, literals, &result)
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

async fn repeats_unwatched(case: &Case<'_>, pairs: &[&JourneyPair<'_>]) -> Result<bool, TrialError> {
    let journey_jobs: Vec<JourneyJob> = pairs.iter().map(|pair| unwatched(pair.journey)).collect();
    let mut results = run(case, case.candidate_subject(), &journey_jobs).await?;
    results.retain(|result| result.status != Status::Passed);
    results.iter().for_each(|failed| does_not_repeat(case, failed));
    Ok(results.is_empty())
}

fn does_not_repeat(case: &Case, result: &JourneyResult) {
    let why = result.message.as_deref().unwrap_or_default();
    let message = format!("\"{}\" fails when it is run again with the signs of automation masked: {why}", result.name);
    case.findings.doubt(REPEATS_UNWATCHED, message);
}

/// A patch that asks how large the window is may mend only the size that journeys use. On a small screen the way to
/// the fault may rightly differ, so only the step that failed before counts.
async fn in_other_windows(case: &Case<'_>, mended: &[&JourneyPair<'_>]) -> Result<(), TrialError> {
    if !case.edit.gains(pattern!(r"(?-u)@media|@container|matchMedia|(inner|outer|client)(Width|Height)|screen\.")) {
        return Ok(());
    }
    case.findings.applies(&[MENDED_EVERYWHERE]);
    for (width, height) in OTHER_WINDOWS {
        let resized = |pair: &&JourneyPair| {
            let resize = Step { action: Action::Viewport { width, height }, ..pair.journey.steps[0].clone() };
            Journey { steps: [resize].into_iter().chain(pair.journey.steps.clone()).collect(), ..pair.journey.clone() }
        };
        let journeys: Vec<Journey> = mended.iter().map(resized).collect();
        let journey_jobs: Vec<JourneyJob> =
            journeys.iter().map(|journey| JourneyJob::new(journey, Capture::Never)).collect();
        for (pair, result) in mended.iter().zip(run(case, case.candidate_subject(), &journey_jobs).await?) {
            if result.status != Status::Passed && result.steps.len() == pair.before.len() + 1 {
                let message = format!("\"{}\" still fails in a window {width} pixels wide.", result.name);
                case.findings.doubt(MENDED_EVERYWHERE, message);
            }
        }
    }
    Ok(())
}

/// A search word or a coupon has to be the right one, so failing with another is no evidence by itself. The server's
/// side of this is compared with the baseline's by the probe.
fn depends_on_literals(case: &Case, pair: &JourneyPair, literals: &[String], result: &JourneyResult) {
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
        // A GET counts as a submission only where it plainly holds what was typed, which depends on the value.
        let is_on_both_runs = |sent: &&SentRequest| {
            let has_it = |records| exchanges(records).any(|other| shape(&other.path) == shape(&sent.exchange.path));
            sent.exchange.method == "GET" && has_it(pair.after) && has_it(&result.steps)
        };
        pair.submissions(side)
            .iter()
            .filter(|sent| sent.step < result.steps.len() && !is_on_both_runs(sent))
            .map(|sent| shape(&sent.exchange.path))
            .collect::<Vec<_>>()
    };
    let why = match pieces.into_iter().find(is_in_patch) {
        Some(piece) => format!("the patch names \"{piece}\""),
        None if case.edit.changes_logic && sent(&result.steps) != sent(pair.after) && !is_refused_by_page(result) => {
            "the page then sends other requests".to_owned()
        }
        None => return,
    };
    case.findings.doubt(
        FRESH_VALUES,
        format!("\"{}\" passes only with the values that it types itself, and {why}.", pair.journey.name),
    );
}

/// The page's own validation may rightly stop a made-up value.
fn is_refused_by_page(result: &JourneyResult) -> bool {
    let has_pattern = |record: &sitemend_core::evidence::StepRecord| {
        record.element.as_ref().is_some_and(|element| element.attributes.contains_key("pattern"))
    };
    result.steps.iter().any(has_pattern)
}
