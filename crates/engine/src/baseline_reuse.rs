//! Keeps what a baseline's suite recorded, for the next `verify` against the same base.
//!
//! The entry is disposable. It holds no secret, cookie or token: a secret goes by its name, and the rest is masked.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sitemend_browser::Capture;
use sitemend_core::digest::digest;
use sitemend_core::event::{Event, Side};
use sitemend_core::evidence::{Blocked, Element, JourneyResult, Status, StepRecord};
use sitemend_core::outcome::Outcome;
use sitemend_core::redact::MASK;
use sitemend_core::traffic::Message;
use sitemend_core::verdict::Judgement;
use sitemend_sandbox::Snapshot;

use crate::attempt::{Baseline, Candidate};
use crate::journal::KEYS_OF_A_RESULT;
use crate::runner::{TrialError, TrialRunner};
use crate::trial::{JourneyJob, Subject};

/// A later format gets a folder of its own.
const FOLDER: &str = "baselines-1";
const LARGEST_BYTES: usize = 64 << 20;
const MOST_KEPT: usize = 40;
/// Of the journeys that passed then and fail with the patch, this many are run without it again.
const MOST_CONFIRMED: usize = 3;
const SHORTEST_NAMED_SECRET: usize = 4;

#[derive(Clone)]
pub(crate) struct Recording(PathBuf);

#[derive(Serialize, Deserialize)]
struct Entry {
    run: String,
    browser: Option<String>,
    /// Each is a `Kept`, with its secrets replaced.
    results: Vec<Value>,
}

/// A result, with what its own stored form leaves out.
#[derive(Serialize, Deserialize)]
struct Kept {
    result: JourneyResult,
    steps: Vec<KeptStep>,
}

#[derive(Serialize, Deserialize)]
struct KeptStep {
    entered: Vec<String>,
    page: Option<KeptPage>,
    /// Each exchange's request and response.
    messages: Vec<[KeptMessage; 2]>,
}

#[derive(Serialize, Deserialize)]
struct KeptPage(Vec<Element>, Vec<Blocked>, Vec<(String, String)>);

#[derive(Serialize, Deserialize)]
struct KeptMessage(Vec<(String, String)>, String, bool);

impl Recording {
    /// `None` where the baseline has to run: in a recheck, and on data that is not the copies' own.
    pub fn of(runner: &TrialRunner, snapshot: &Snapshot) -> Option<Self> {
        let (site, options) = (runner.site, runner.options);
        let program = std::env::current_exe().and_then(|path| path.metadata()?.modified()).ok()?;
        let journeys: Vec<_> = site.journey_files.iter().map(|(path, bytes)| (path, digest(bytes))).collect();
        // So short a hash tells that a secret has changed, and next to nothing about it.
        let secrets = digest(format!("{:?}", (&options.secrets, &options.site_variables)))[..4].to_owned();
        let key = json!([
            [snapshot.digest(), &digest(&site.settings_bytes), &secrets, &format!("{:?} {program:?}", options.sandbox)],
            journeys,
            runner.sandbox.image_id().or(std::env::var("PATH").ok()),
            options.allowed_origins,
            // A site may go by the date.
            jiff::Timestamp::now().strftime("%F").to_string(),
        ]);
        let file = options.home.cache_folder().join(FOLDER).join(format!("{}.json", digest(key.to_string())));
        (!site.is_stored && !runner.shares_data()).then_some(Self(file))
    }

    pub async fn reuse(&self, runner: &TrialRunner<'_>) -> Result<Option<Vec<JourneyResult>>, TrialError> {
        let Some(entry) = fs::read(&self.0).ok().and_then(|bytes| serde_json::from_slice::<Entry>(&bytes).ok()) else {
            return Ok(None);
        };
        if entry.browser.is_some() {
            runner.give_back(runner.session().await?).await;
        }
        let restore = |mut kept: Value| {
            for (name, secret) in named_secrets(runner) {
                replace_everywhere(&mut kept, &name, secret);
            }
            serde_json::from_value(kept).ok().map(Kept::into_result)
        };
        let results: Option<Vec<_>> = entry.results.into_iter().map(restore).collect();
        let Some(results) = results.filter(|_| entry.browser.as_ref() == runner.browser_version.get()) else {
            return Ok(None);
        };
        runner.journal.emit(Event::BaselineReused { run: entry.run });
        runner.journal.emit(Event::TrialStarted { side: Side::Baseline, journeys: results.len() });
        results.iter().enumerate().for_each(|(at, result)| runner.journal.journey_finished(Side::Baseline, at, result));
        Ok(Some(results))
    }

    /// One that cannot be written only costs the next run its time.
    pub fn keep(&self, runner: &TrialRunner, results: &[JourneyResult]) {
        if results.iter().any(|result| matches!(result.status, Status::Flaky | Status::Errored)) {
            return;
        }
        let masked = |result: &JourneyResult| {
            let mut kept = json!(Kept::of(result));
            named_secrets(runner).for_each(|(name, secret)| replace_everywhere(&mut kept, secret, &name));
            let redactor = runner.redactor.and_tokens_in(result.steps.iter().flat_map(|step| &step.exchanges));
            redactor.json(&mut kept, &[&KEYS_OF_A_RESULT[..], &["screenshot"]].concat());
            runner.redactor.json(&mut kept, &["screenshot", "status", "level"]);
            kept
        };
        let run = runner.journal.read(|run| run.heading.run.clone());
        let entry = Entry {
            run,
            browser: runner.browser_version.get().cloned(),
            results: results.iter().map(masked).collect(),
        };
        let bytes = serde_json::to_vec(&entry).expect("an entry is plain data");
        if bytes.len() <= LARGEST_BYTES
            && let Err(error) = self.write(&bytes)
        {
            tracing::debug!(%error, "the baseline's recording was not kept");
        }
    }

    /// Whole or not at all, since runs in other worktrees share the folder.
    fn write(&self, bytes: &[u8]) -> std::io::Result<()> {
        let folder = self.0.parent().expect("an entry lies in a folder");
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        draft.persist(&self.0)?;
        let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
        let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(dated).collect();
        entries.sort();
        entries.iter().rev().skip(MOST_KEPT).try_for_each(|(_, path)| fs::remove_file(path))
    }

    /// Why the patch cannot be blamed after all: what passed in the earlier run now fails without it too.
    pub async fn outdated(
        &self,
        runner: &TrialRunner<'_>,
        baseline: &Baseline<'_>,
        tried: &Candidate,
    ) -> Option<Judgement> {
        let has_passed =
            |name: &str| baseline.results.iter().any(|old| old.name == name && old.status == Status::Passed);
        let broken = tried.results.iter().filter(|result| result.status == Status::Failed && has_passed(&result.name));
        let journeys =
            broken.filter_map(|result| runner.site.journeys.iter().find(|journey| journey.name == result.name));
        let jobs: Vec<_> =
            journeys.take(MOST_CONFIRMED).map(|journey| JourneyJob::new(journey, Capture::Never)).collect();
        let subject = Subject { snapshot: &baseline.version.snapshot, origins: &runner.baseline_origins() };
        let results = runner.trial(subject, &jobs, 1, &|_, _| {}).await.ok()?;
        let name = &results.iter().find(|result| result.status == Status::Failed)?.name;
        fs::remove_file(&self.0).ok();
        let message =
            format!("\"{name}\" passed in an earlier run, and now fails without the patch too. Run this again.");
        Some(Judgement::new(Outcome::Inconclusive, "baseline.flaky", message))
    }
}

impl Kept {
    fn of(result: &JourneyResult) -> Self {
        let message = |Message { headers, body, truncated }: &Message| {
            let header = |(name, value): &(String, String)| {
                let is_private = ["cookie", "set-cookie", "authorization"].contains(&name.as_str());
                (name.clone(), if is_private { MASK.to_owned() } else { value.clone() })
            };
            KeptMessage(headers.iter().map(header).collect(), String::from_utf8_lossy(body).into_owned(), *truncated)
        };
        let step = |step: &StepRecord| KeptStep {
            entered: step.entered.clone(),
            page: step
                .page
                .as_ref()
                .map(|page| KeptPage(page.controls.clone(), page.blocked.clone(), page.storage.clone())),
            messages: step
                .exchanges
                .iter()
                .map(|exchange| [message(&exchange.request), message(&exchange.response)])
                .collect(),
        };
        Self { result: result.clone(), steps: result.steps.iter().map(step).collect() }
    }

    fn into_result(mut self) -> JourneyResult {
        let message =
            |KeptMessage(headers, body, truncated)| Arc::new(Message { headers, body: body.into_bytes(), truncated });
        for (step, kept) in self.result.steps.iter_mut().zip(self.steps) {
            step.entered = kept.entered;
            if let Some((page, KeptPage(controls, blocked, storage))) = step.page.as_mut().zip(kept.page) {
                (page.controls, page.blocked, page.storage) = (controls, blocked, storage);
            }
            for (exchange, messages) in step.exchanges.iter_mut().zip(kept.messages) {
                [exchange.request, exchange.response] = messages.map(message);
                exchange.finished = true;
            }
        }
        self.result
    }
}

/// Each with the text that stands for it.
fn named_secrets<'a>(runner: &'a TrialRunner) -> impl Iterator<Item = (String, &'a str)> {
    let secrets =
        runner.options.secrets.values().enumerate().filter(|(_, secret)| secret.len() >= SHORTEST_NAMED_SECRET);
    secrets.map(|(nth, secret)| (format!("\u{e000}{nth}\u{e001}"), secret.as_str()))
}

fn replace_everywhere(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::String(text) if text.contains(from) => *text = text.replace(from, to),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_everywhere(item, from, to)),
        Value::Object(entries) => entries.values_mut().for_each(|item| replace_everywhere(item, from, to)),
        _ => {}
    }
}
