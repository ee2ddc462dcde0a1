//! Does what a tool was asked, one run at a time.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use sitemend_core::input::InputError;
use sitemend_core::patch::Proposal;
use sitemend_core::record::Run;
use sitemend_engine::{Error, Listener, Mend, Options, Scope, Selection, Site, Task, Verify};
use sitemend_report::html;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::Setup;
use super::answers::{Memories, Verdict};
use super::tools::{Patch, Repair, Search, Work};

const DEFAULT_MEMORIES: usize = 5;
const MOST_MEMORIES: usize = 20;
/// Other sites' attempts are among these.
const MOST_SEARCHED: usize = 500;
const CHANGED_ACCEPTANCE: &str =
    "The journeys or sitemend.toml have changed since this server first read them. Tell the user.";

pub struct Bench {
    setup: Setup,
    /// Each site's journeys and settings as they first were. Its lock is the turn to run.
    first_seen: Mutex<HashMap<PathBuf, String>>,
}

impl Bench {
    pub fn new(setup: Setup) -> Result<Self, InputError> {
        let root = open(&setup.root)?;
        let first_seen = Site::open(&root).map(|site| (root.clone(), site.acceptance_digest())).into_iter().collect();
        Ok(Self { setup: Setup { root, ..setup }, first_seen: Mutex::new(first_seen) })
    }

    /// `id` is the one that its run will have.
    pub async fn perform(
        &self,
        call: Work,
        id: String,
        listener: Listener,
        interrupt: CancellationToken,
    ) -> Result<Verdict, Error> {
        let site = match &call {
            Work::Test(call) => &call.site,
            Work::Scan(call) => &call.site,
            Work::Verify(call) => &call.site,
            Work::Repair(call) => &call.site,
        };
        let folder = self.folder(site.as_deref())?;
        let mut first_seen = interrupt.run_until_cancelled(self.first_seen.lock()).await.ok_or(Error::Interrupted)?;
        let now = Site::open(&folder).ok().map(|site| site.acceptance_digest());
        let has_changed = now.is_some_and(|now| *first_seen.entry(folder.clone()).or_insert(now.clone()) != now);
        let options = Options { listener, interrupt, promised_id: Some(id), ..self.setup.options.clone() };
        let run = self.run(call, &folder, &options).await?;

        let (home, id) = (&options.home, &run.heading.run);
        let mut verdict = Verdict::new(&run, &home.run_folder(id));
        if let Err(cause) = std::fs::write(&verdict.report, html::render(&run, &|name| home.evidence(id, name).ok())) {
            verdict.warnings.push(format!("cannot write the report: {cause}"));
        }
        verdict.warnings.extend(has_changed.then(|| CHANGED_ACCEPTANCE.to_owned()));
        Ok(verdict)
    }

    async fn run(&self, call: Work, folder: &Path, options: &Options) -> Result<Run, Error> {
        let mut needs_suite = true;
        let task = match call {
            Work::Test(test) => {
                let selection = Selection { names: test.names, tags: test.tags, shard: None };
                Task::Test { selection, allow_flaky: false, url: None }
            }
            Work::Scan(_) => {
                needs_suite = false;
                Task::Scan { scope: Scope::default(), mend: None }
            }
            Work::Verify(verify) => {
                let task = |proposal| Task::Verify(Verify::untrusted(proposal, verify.targets));
                match (verify.patch, verify.rev) {
                    (Some(Patch::Text(text)), None) => task(Proposal::parse("patch", text.as_bytes())?),
                    (Some(Patch::Edits(edits)), None) => {
                        task(Proposal::parse("patch", Value::from(edits).to_string().as_bytes())?)
                    }
                    (None, Some(rev)) => return sitemend_engine::run_revision(folder, &rev, task, options).await,
                    _ => return Err(InputError::new("give either `patch` or `rev`").into()),
                }
            }
            Work::Repair(Repair { goal, targets, scan, .. }) => {
                let proposers = Box::new((self.setup.proposers)()?);
                needs_suite = !scan && (goal.is_none() || proposers.model.is_none());
                match scan {
                    true => Task::Scan { scope: Scope::default(), mend: Some(Mend { proposers, goal, targets }) },
                    false => Task::Repair { proposers, goal, targets },
                }
            }
        };
        let site = if needs_suite { Site::load(folder)? } else { Site::open(folder)? };
        sitemend_engine::run(site, task, options).await
    }

    pub async fn search(&self, search: &Search) -> Result<Value, Error> {
        let limit = search.limit.unwrap_or(DEFAULT_MEMORIES).clamp(1, MOST_MEMORIES);
        let found = self.setup.options.memory.search(&search.query, MOST_SEARCHED).await;
        let found = found.map_err(|error| Error::Refused { message: error.0, help: None })?;
        // The client is a model, and was offered one folder.
        let mut is_offered = self.setup.options.home.test_for_sites_in(&self.setup.root);
        let own = found.into_iter().filter(|recalled| is_offered(&recalled.attempt)).filter_map(|mut recalled| {
            recalled.attempt = recalled.attempt.without_borrowed_words()?;
            Some(recalled)
        });
        Ok(serde_json::json!(Memories::new(own.take(limit).collect())))
    }

    /// The user offered one folder. A site elsewhere would get their secrets, and locally their machine.
    fn folder(&self, named: Option<&str>) -> Result<PathBuf, InputError> {
        let root = &self.setup.root;
        let folder = open(&root.join(named.unwrap_or_default()))?;
        if !folder.starts_with(root) {
            return Err(InputError::new(format!("this server works only on sites in {}", root.display())));
        }
        Ok(folder)
    }
}

fn open(folder: &Path) -> Result<PathBuf, InputError> {
    folder
        .canonicalize()
        .map_err(|cause| InputError::new(format!("cannot open the site {}: {cause}", folder.display())))
}
