//! The chains that alerts have started, one file each in the home, so that a repeat is known after a restart too.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::digest::digest;
use sitemend_core::input::shorten;
use sitemend_core::outcome::Outcome;
use sitemend_core::redact::Redactor;
use sitemend_engine::Home;

use super::impact::Impact;
use super::payload::{Alert, Source};
use crate::pr::PullRequest;
use crate::problem::{Code, Problem};
use crate::queue::Queue;
use crate::status::State;
use crate::stored;
use crate::work::Work;

const MOST_KEPT: usize = 1000;
const STORM: SignedDuration = SignedDuration::from_hours(1);
const LONGEST_TITLE: usize = 1000;
const LONGEST_PAGE: usize = 300;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Chain {
    /// Also the id of its first run, and of its place in the queue.
    pub alert: String,
    /// RFC 3339.
    pub at: String,
    pub site: String,
    pub source: Source,
    pub title: String,
    /// The paths that the alert named.
    pub pages: Vec<String>,
    /// The commit that a workflow failed on.
    pub commit: Option<String>,
    pub state: State,
    pub impact: Option<Impact>,
    /// The run that shows the failure; `null` if none does.
    pub reproduction: Option<String>,
    /// The repair's run.
    pub repair: Option<String>,
    /// The repair's, or `nothing_to_repair` if the alert was not reproduced.
    pub outcome: Option<Outcome>,
    /// The verified patch and its Markdown body.
    pub files: Vec<String>,
    pub pull_request: Option<PullRequest>,
    /// The message reached Slack.
    pub notified: bool,
    pub warnings: Vec<String>,
    /// Hashes by which a repeated delivery, and another alert about the same problem, are known.
    occurrence: Option<String>,
    problem: Option<String>,
}

impl Chain {
    pub(super) fn new(site: String, alert: Alert, redactor: &Redactor) -> Self {
        let key = |key: Option<String>| key.map(|key| digest(serde_json::json!([site, alert.source, key]).to_string()));
        Self {
            alert: String::new(),
            at: format!("{:.0}", Timestamp::now()),
            occurrence: key(alert.occurrence),
            problem: key(alert.problem),
            site,
            source: alert.source,
            title: shorten(&redactor.text(&alert.title), LONGEST_TITLE),
            pages: alert.pages.iter().map(|page| shorten(&redactor.text(page), LONGEST_PAGE)).collect(),
            commit: alert.commit,
            state: State::Queued,
            impact: None,
            reproduction: None,
            repair: None,
            outcome: None,
            files: Vec::new(),
            pull_request: None,
            notified: false,
            warnings: Vec::new(),
        }
    }

    /// Until the chain has ended, the queue knows best.
    fn state_now(&self, queue: &Queue) -> State {
        match queue.ticket(&self.alert) {
            _ if !self.state.is_live() => self.state,
            Some(ticket) => ticket.state,
            None => State::Interrupted,
        }
    }

    fn now(&self, queue: &Queue) -> Self {
        Self { state: self.state_now(queue), ..self.clone() }
    }

    /// A chain that was cut short covers nothing, so delivering its alert again starts it afresh.
    fn covers(&self, new: &Self, queue: &Queue) -> bool {
        let is_repeat = new.occurrence.is_some() && new.occurrence == self.occurrence;
        if !is_repeat && (new.problem.is_none() || new.problem != self.problem) {
            return false;
        }
        let age = Timestamp::now().duration_since(self.at.parse().unwrap_or_default());
        match self.state_now(queue) {
            State::Interrupted | State::Error => false,
            state => is_repeat || state.is_live() || age < STORM,
        }
    }
}

pub struct Chains {
    folder: PathBuf,
    /// By id, which is by age.
    chains: Mutex<BTreeMap<String, Chain>>,
    warn: fn(&str),
}

impl Chains {
    pub fn open(home: &Home, warn: fn(&str)) -> Self {
        let folder = home.folder().join("alerts");
        let mut chains = BTreeMap::new();
        for (path, chain) in stored::read_all::<Chain>(&folder).unwrap_or_default() {
            match chain {
                Ok(chain) => drop(chains.insert(chain.alert.clone(), chain)),
                Err(cause) => warn(&format!("the alert {} is left alone: {cause}", path.display())),
            }
        }
        Self { chains: Mutex::new(chains), folder, warn }
    }

    /// Returns the chain that stands for the alert, and whether it is `new`.
    pub fn start(&self, mut new: Chain, site: &Path, queue: &Queue) -> Result<(Chain, bool), Problem> {
        // Held throughout, against a delivery at the same moment and a worker that is quicker than the file.
        let mut chains = self.chains.lock();
        if let Some(earlier) = chains.values().rev().find(|earlier| earlier.covers(&new, queue)) {
            return Ok((earlier.now(queue), false));
        }
        new.alert = queue.add(&new.site, site, Work::Alert)?;
        self.write(&new);
        chains.insert(new.alert.clone(), new.clone());
        while chains.len() > MOST_KEPT {
            let _ = chains.pop_first().map(|(alert, _)| fs::remove_file(self.path(&alert)));
        }
        Ok((new, true))
    }

    pub fn get(&self, alert: &str, queue: &Queue) -> Result<Chain, Problem> {
        let chain = self.chains.lock().get(alert).map(|chain| chain.now(queue));
        chain.ok_or_else(|| Problem::new(Code::NotFound, format!("there is no alert `{alert}`")))
    }

    pub fn all(&self, queue: &Queue) -> Vec<Chain> {
        self.chains.lock().values().rev().map(|chain| chain.now(queue)).collect()
    }

    pub fn save(&self, chain: &Chain) {
        self.write(chain);
        self.chains.lock().insert(chain.alert.clone(), chain.clone());
    }

    fn write(&self, chain: &Chain) {
        let written = fs::create_dir_all(&self.folder).and_then(|()| {
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(sitemend_report::json::document(chain).as_bytes())?;
            Ok(file.persist(self.path(&chain.alert))?)
        });
        if let Err(cause) = written {
            (self.warn)(&format!("cannot store alert {}: {cause}", chain.alert));
        }
    }

    fn path(&self, alert: &str) -> PathBuf {
        self.folder.join(format!("{alert}.json"))
    }
}
