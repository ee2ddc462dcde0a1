//! A run's `events.jsonl`. Events are redacted once, here, before anything stores or shows them.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use sitemend_core::digest::digest;
use sitemend_core::event::{Event, FORMAT, Side, StoredJourney};
use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::input::shorten;
use sitemend_core::record::Run;
use sitemend_core::redact::Redactor;

use crate::error::{Error, storage};

pub(crate) const JOURNAL_FILE: &str = "events.jsonl";
const KEPT_PAGE_TEXT: usize = 2000;
const KEPT_FIELD_TEXT: usize = 500;
const KEPT_EXCHANGES_A_STEP: usize = 200;

/// Keys whose values are ids, hashes or paths that the run needs to be read back. None comes from a page.
const STRUCTURAL_KEYS: [&str; 20] = [
    "change",
    "event",
    "kind",
    "side",
    "status",
    "verdict",
    "outcome",
    "level",
    "rule",
    "run",
    "runs",
    "at",
    "command",
    "folder",
    "sandbox",
    "changes",
    "proof",
    "screenshots",
    "page_source",
    "recordings",
];

/// Keys of a result whose values are our own words, or come from the journey's file, by which the result is known.
pub(crate) const KEYS_OF_A_RESULT: [&str; 6] = ["status", "level", "name", "summary", "file", "line_text"];

/// Told of each event, with the run as it stands after it.
pub type Listener = Arc<dyn Fn(&Event, &Run) + Send + Sync>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Line {
    format: u32,
    /// A hash of the previous line's seal and this event, so that an edited or dropped line shows.
    seal: String,
    entry: serde_json::Value,
}

pub(crate) struct Journal {
    folder: PathBuf,
    redactor: Redactor,
    listener: Listener,
    state: Mutex<State>,
}

struct State {
    /// Locked while the run lives; that is how other processes tell it from a dead one.
    file: File,
    seal: String,
    run: Run,
    failure: Option<std::io::Error>,
}

impl Journal {
    pub fn create(folder: PathBuf, redactor: Redactor, listener: Listener) -> Result<Self, Error> {
        let path = folder.join(JOURNAL_FILE);
        fs::create_dir(&folder).map_err(storage("create", &folder))?;
        let file = File::create_new(&path).map_err(storage("create", &path))?;
        file.lock().map_err(storage("lock", &path))?;
        let state = Mutex::new(State { file, seal: String::new(), run: Run::default(), failure: None });
        Ok(Self { folder, redactor, listener, state })
    }

    pub fn emit(&self, event: Event) {
        let mut entry = serde_json::to_value(event).expect("events are plain data");
        self.redactor.json(&mut entry, &STRUCTURAL_KEYS);
        tracing::debug!(%entry);
        let event = Event::deserialize(&entry).expect("redaction leaves the structure alone");
        let mut state = self.state.lock();
        state.seal = seal(&state.seal, &entry);
        let line = serde_json::to_string(&Line { format: FORMAT, seal: state.seal.clone(), entry });
        // A line after a lost one would read as an alteration. Without it, the run reads as interrupted.
        if state.failure.is_none() {
            state.failure = state.file.write_all((line.expect("lines are plain data") + "\n").as_bytes()).err();
        }
        state.run.fold(event.clone());
        (self.listener)(&event, &state.run);
    }

    pub fn progress(&self, message: impl Into<String>) {
        self.emit(Event::Progress { message: message.into() });
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.emit(Event::Warning { message: message.into() });
    }

    pub fn journey_finished(&self, side: Side, position: usize, result: &JourneyResult) {
        let mut journey =
            StoredJourney { position, result: result.clone(), screenshots: Vec::new(), page_source: None };
        let redactor = self.redactor.and_tokens_in(result.steps.iter().flat_map(|step| &step.exchanges));
        let failed_step = (result.status != Status::Passed).then(|| result.steps.len().saturating_sub(1));
        for (index, step) in journey.result.steps.iter_mut().enumerate() {
            step.exchanges.truncate(KEPT_EXCHANGES_A_STEP);
            for (_, value) in step.exchanges.iter_mut().flat_map(|exchange| &mut exchange.fields) {
                // Masked before it is cut, or half a secret would survive.
                *value = shorten(&redactor.text(value), KEPT_FIELD_TEXT);
            }
            let Some(page) = &mut step.page else { continue };
            journey
                .screenshots
                .extend(page.screenshot.take().and_then(|png| Some((index, self.keep_screenshot(&png)?))));
            let (source, text) = (std::mem::take(&mut page.source), std::mem::take(&mut page.text));
            if failed_step == Some(index) {
                // Not `.html`: opening the evidence must not run the site's scripts.
                journey.page_source = Some(self.keep(redactor.text(&source).as_bytes(), "html.txt"));
                page.text = shorten(&redactor.text(&text), KEPT_PAGE_TEXT);
            }
        }
        let mut entry = serde_json::to_value(&journey.result).expect("results are plain data");
        redactor.json(&mut entry, &KEYS_OF_A_RESULT);
        journey.result = JourneyResult::deserialize(&entry).expect("redaction leaves the structure alone");
        self.emit(Event::JourneyFinished { side, journey });
    }

    /// Takes it in base64, and returns its file's name.
    pub fn keep_screenshot(&self, png: &str) -> Option<String> {
        Some(self.keep(&base64::engine::general_purpose::STANDARD.decode(png).ok()?, "png"))
    }

    /// Returns its file's name.
    pub fn keep_recording(&self, recording: &sitemend_judge::Recording) -> String {
        self.keep(&serde_json::to_vec(recording).expect("a recording is plain data"), "recording.json")
    }

    pub fn read<T>(&self, look: impl FnOnce(&Run) -> T) -> T {
        look(&self.state.lock().run)
    }

    /// A verdict whose evidence could not be stored is not handed out.
    pub fn close(&self) -> Result<Run, Error> {
        let mut state = self.state.lock();
        let written = state.failure.take().map_or_else(|| state.file.unlock(), Err);
        written.map_err(storage("write the journal in", &self.folder))?;
        Ok(std::mem::take(&mut state.run))
    }

    fn keep(&self, bytes: &[u8], extension: &str) -> String {
        let name = format!("{}.{extension}", digest(bytes));
        let (path, mut state) = (self.folder.join(&name), self.state.lock());
        // Writing it again could, on a full disk, empty the file that earlier lines name.
        if state.failure.is_none() && !path.exists() {
            state.failure = fs::write(path, bytes).err();
        }
        name
    }
}

fn seal(previous: &str, entry: &serde_json::Value) -> String {
    digest(format!("{previous}{entry}"))
}

impl Line {
    pub fn event(text: &str) -> Option<Event> {
        Event::deserialize(serde_json::from_str::<Self>(text).ok()?.entry).ok()
    }

    /// The entry of line `number`, if it follows from the seal `previous`, which then moves on.
    pub fn unseal(self, previous: &mut String, path: &Path, number: usize) -> Result<serde_json::Value, Error> {
        if self.format > FORMAT {
            return Err(Error::newer_format(path, self.format.into()));
        }
        *previous = seal(previous, &self.entry);
        if *previous == self.seal { Ok(self.entry) } else { Err(altered_line(path, number)) }
    }
}

pub(crate) fn altered_line(path: &Path, number: usize) -> Error {
    Error::Altered(format!("line {number} of {} was altered", path.display()))
}

/// Folds a stored journal, refusing one that was edited.
pub(crate) fn replay(folder: &Path) -> Result<Run, Error> {
    let path = folder.join(JOURNAL_FILE);
    let file = File::open(&path).map_err(storage("read", &path))?;
    let mut lines = BufReader::new(file).split(b'\n').enumerate().peekable();
    let (mut run, mut previous) = (Run::default(), String::new());
    while let Some((index, bytes)) = lines.next() {
        let altered = || altered_line(&path, index + 1);
        let line: Line = match serde_json::from_slice(&bytes.map_err(storage("read", &path))?) {
            Ok(line) => line,
            // A process that is killed may leave half a line.
            Err(_) if lines.peek().is_none() => break,
            Err(_) => return Err(altered()),
        };
        let entry = line.unseal(&mut previous, &path, index + 1)?;
        run.fold(Event::deserialize(entry).map_err(|_| altered())?);
    }
    Ok(run)
}

pub(crate) fn is_live(folder: &Path) -> bool {
    File::open(folder.join(JOURNAL_FILE)).is_ok_and(|file| file.try_lock_shared().is_err())
}
