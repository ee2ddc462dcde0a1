//! Joins the runs of a suite's shards into one.

use std::fs;

use sitemend_core::event::{Ending, Event, Heading, Proof, Shard, Side, StoredJourney};
use sitemend_core::evidence::JourneyResult;
use sitemend_core::input::InputError;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_core::redact::Redactor;
use sitemend_core::verdict::{Judgement, judge_suite};

use crate::archive::mark_imported;
use crate::error::{Error, storage};
use crate::home::{Home, new_run_id};
use crate::journal::Journal;
use crate::options::Options;
use crate::proof::proof_of;

pub fn merge(mut shards: Vec<Run>, allow_flaky: bool, options: &Options) -> Result<Run, Error> {
    shards.sort_by_key(|run| run.heading.shard.as_ref().map(|shard| shard.slice));
    let (shard, proof) = refuse_strangers(&shards)?;
    let (home, now) = (&options.home, jiff::Timestamp::now());
    let heading = Heading { run: new_run_id(now), at: format!("{now:.0}"), shard: None, ..shards[0].heading.clone() };
    let folder = home.run_folder(&heading.run);
    let journal = Journal::create(folder.clone(), Redactor::default(), options.listeners())?;
    if shards.iter().any(|shard| home.is_imported(&shard.heading.run)) {
        mark_imported(&folder).map_err(storage("write into", &folder))?;
    }
    journal.emit(Event::RunStarted(heading));
    let count = shards.iter().map(|run| run.baseline.journeys.len()).sum();
    journal.emit(Event::TrialStarted { side: Side::Baseline, journeys: count });
    for (turn, run) in shards.iter().enumerate() {
        for name in Home::evidence_names(run) {
            fs::write(folder.join(name), home.evidence(&run.heading.run, name)?)
                .map_err(storage("write into", &folder))?;
        }
        for journey in &run.baseline.journeys {
            let journey = StoredJourney { position: journey.position * shard.slices + turn, ..journey.clone() };
            journal.emit(Event::JourneyFinished { side: Side::Baseline, journey });
        }
    }
    let results: Vec<JourneyResult> = shards.iter().flat_map(|run| run.baseline.results()).cloned().collect();
    let endings = || shards.iter().filter_map(|run| run.ending.as_ref());
    // A shard whose site never started has no journey to show for it.
    let Judgement { outcome, reasons } = match endings().find(|ending| ending.outcome == Outcome::Inconclusive) {
        Some(ending) => Judgement { outcome: ending.outcome, reasons: ending.reasons.clone() },
        None => judge_suite(&results, allow_flaky),
    };
    let duration_ms = endings().map(|ending| ending.duration_ms).max().unwrap_or_default();
    journal.emit(Event::RunFinished(Ending { outcome, reasons, best_attempt: None, duration_ms, proof: Some(proof) }));
    journal.close()
}

/// `shards` are in the order of their slices.
fn refuse_strangers(shards: &[Run]) -> Result<(Shard, Proof), Error> {
    let describe = |run: &Run| {
        let no_shard = InputError::new(format!("run {} is not a shard", run.heading.run))
            .help("make shards with `test --shard K/N`");
        Ok::<_, Error>((run.heading.shard.clone().ok_or(no_shard)?, proof_of(run)?.clone()))
    };
    let described: Vec<(Shard, Proof)> = shards.iter().map(describe).collect::<Result<_, _>>()?;
    let (first, proof) = described.first().cloned().ok_or_else(|| InputError::new("no shard was named"))?;
    for (run, (shard, other)) in shards.iter().zip(&described) {
        let differences = [
            ("number of shards", shard.slices != first.slices),
            ("source", other.source != proof.source),
            ("sitemend.toml", other.policy != proof.policy),
            ("journeys", other.journeys != proof.journeys || shard.suite != first.suite),
            ("sandbox", other.sandbox != proof.sandbox),
            ("version of sitemend", other.version != proof.version),
        ];
        if let Some((what, _)) = differences.iter().find(|(_, differs)| *differs) {
            let message = format!("runs {} and {} differ in their {what}", shards[0].heading.run, run.heading.run);
            return Err(InputError::new(message)
                .help("run every shard on the same revision, with the same flags")
                .into());
        }
    }
    let copies = |slice: usize| described.iter().filter(|(shard, _)| shard.slice == slice).count();
    match (1..=first.slices).find(|slice| copies(*slice) != 1) {
        Some(slice) => {
            let problem = if copies(slice) == 0 { "is missing" } else { "is named more than once" };
            Err(InputError::new(format!("shard {slice}/{} {problem}", first.slices)).into())
        }
        None => Ok((first, proof)),
    }
}
