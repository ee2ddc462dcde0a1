//! What the hooks do. They print nothing unless something is wrong.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{Git, Task, Verify, is_unchanged, run_revision};
use sitemend_report::comparison::acceptable;
use sitemend_report::terminal;

use crate::arguments::SuiteFlags;
use crate::context::{Context, variable};
use crate::reply::{Exit, Failure, Reply, to_stderr};

/// Git writes a line for each ref: its name and commit here, and its name and commit there.
pub(super) async fn before_a_push(context: &Context, site: &Path, flags: &SuiteFlags) -> Result<Reply, Failure> {
    let accept: Vec<String> = variable("SITEMEND_ACCEPT")
        .iter()
        .flat_map(|ids| ids.split([',', ' ']))
        .filter(|id| !id.is_empty())
        .map(str::to_owned)
        .collect();
    for line in input().lines() {
        let [_, commit, to, theirs] = line.split_whitespace().collect::<Vec<_>>()[..] else { continue };
        let is_a_deletion = commit.bytes().all(|digit| digit == b'0');
        let Some(base) =
            (to.starts_with("refs/heads/") && !is_a_deletion).then(|| pushed_base(site, commit, theirs)).flatten()
        else {
            continue;
        };
        let task =
            |proposal| Task::Verify(Verify { proposal, trusted: true, targets: Vec::new(), accept: accept.clone() });
        if let Some((run, text)) = judge(context, site, &format!("{base}..{commit}"), task, flags).await? {
            let ids: Vec<&str> = acceptable(&run)
                .iter()
                .map(|reason| reason.id.as_str())
                .chain(accept.iter().map(String::as_str))
                .collect();
            let advice = (ids.len() > accept.len())
                .then(|| format!("If it is all intended: SITEMEND_ACCEPT={} git push\n", ids.join(",")));
            to_stderr(&(text + &advice.unwrap_or_default()));
            return Ok(Reply::silent(run.outcome().into()));
        }
    }
    Ok(Reply::silent(Exit::Success))
}

/// The newest commit behind `commit` that the remote has. `None` if there is none, or sitemend was not set up then.
fn pushed_base(site: &Path, commit: &str, theirs: &str) -> Option<String> {
    let git = Git(site);
    let base = git.line(&["merge-base", "--end-of-options", commit, theirs]).ok().or_else(|| {
        let unpushed = git.output(&["rev-list", "--boundary", commit, "--not", "--remotes"]).ok()?;
        unpushed.lines().find_map(|line| line.strip_prefix('-').map(str::to_owned))
    })?;
    has_settings(site, &base).then_some(base)
}

fn has_settings(site: &Path, commit: &str) -> bool {
    Git(site).line(&["cat-file", "-e", "--end-of-options", &format!("{commit}:./{SETTINGS_FILE}")]).is_ok()
}

/// An agent takes exit code 2 for an order to go on, with what stands on stderr. Any other failure is only shown to its user.
pub(super) async fn at_a_stop(context: &Context, site: &Path, base: &str, flags: &SuiteFlags) -> Reply {
    let event: Value = serde_json::from_str(&input()).unwrap_or_default();
    // The agent may be in any folder, of any worktree.
    let top = Git(Path::new(event["cwd"].as_str().unwrap_or("."))).line(&["rev-parse", "--show-toplevel"]);
    let site = Path::new(&top.unwrap_or_default()).join(site);
    let task = |proposal| Task::Verify(Verify::untrusted(proposal, Vec::new()));
    Reply::silent(match judge(context, &site, base, task, flags).await {
        Ok(None) => Exit::Success,
        Ok(Some((run, text))) => {
            // An agent cannot mend our own failure, or trust itself. One that has changed nothing since would go round for ever.
            let is_in_vain =
                matches!(run.outcome(), Outcome::Inconclusive | Outcome::Rejected) || is_repeated(context, &run);
            let advice = if acceptable(&run).is_empty() {
                ""
            } else {
                "Mend this, or tell the user that it is intended: only they can accept it.\n"
            };
            to_stderr(&(text + advice));
            if is_in_vain && event["stop_hook_active"] == true || run.outcome() == Outcome::Inconclusive {
                Exit::Negative
            } else {
                Exit::BadInput
            }
        }
        Err(failure) => {
            failure.print(false);
            Exit::Negative
        }
    })
}

/// The run before it in this folder judged the same patch.
fn is_repeated(context: &Context, run: &Run) -> bool {
    const MOST_RUNS_BETWEEN: usize = 200;
    let earlier = || {
        let home = context.home().ok()?;
        let runs = home.runs(MOST_RUNS_BETWEEN).ok()?;
        home.run(&runs.iter().find(|own| own.folder == run.heading.folder && own.run != run.heading.run)?.run).ok()
    };
    let diff = |run: &Run| run.best_attempt().map(|attempt| attempt.proposed.diff.clone());
    earlier().is_none_or(|earlier| diff(&earlier) == diff(run))
}

/// The run and its few lines, unless all is well.
async fn judge(
    context: &Context,
    site: &Path,
    range: &str,
    task: impl FnOnce(sitemend_core::patch::Proposal) -> Task,
    flags: &SuiteFlags,
) -> Result<Option<(Run, String)>, Failure> {
    let mut options = context.options(flags)?;
    options.listener = Arc::new(|_, _| {});
    let run = match run_revision(site, range, task, &options).await {
        Err(error) if is_unchanged(&error) => return Ok(None),
        run => run?,
    };
    context.report(&run, &options.home, &flags.reports);
    let text = terminal::brief(&run, &options.home.run_folder(&run.heading.run));
    Ok((!run.outcome().is_success()).then_some((run, text)))
}

fn input() -> String {
    let stdin = std::io::stdin();
    if stdin.is_terminal() { String::new() } else { std::io::read_to_string(stdin).unwrap_or_default() }
}
