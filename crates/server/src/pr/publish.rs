//! Opens the pull request or posts the comment, once however often it is tried. GitHub itself is the record of that.

use std::path::Path;

use serde_json::json;
use sitemend_core::outcome::Outcome;
use sitemend_core::record::Run;
use sitemend_engine::Home;
use sitemend_report::markdown::escape::{code, inert};
use sitemend_report::markdown::{render, title};

use super::change::Change;
use super::git::Scratch;
use super::github::Pull;
use super::target::Place;
use super::{Publisher, PullRequest, Setback, State};

const MOST_LISTED_FILES: usize = 5;
const LONGEST_SLUG: usize = 40;
/// How often one fix may have been merged and lost again.
const MOST_RETURNS: usize = 20;

struct Errand<'a> {
    publisher: &'a Publisher,
    run: &'a Run,
    place: &'a Place,
    change: Change<'a>,
    git: Scratch<'a>,
}

impl Publisher {
    pub(super) async fn publish(
        &self,
        run: &Run,
        home: &Home,
        warnings: &mut Vec<String>,
    ) -> Result<PullRequest, Setback> {
        match run.outcome() {
            outcome if outcome.is_success() => {}
            Outcome::NeedsReview if self.reviewed => {}
            Outcome::NeedsReview => {
                return Err(Setback::Refused("the patch needs review; read it, then add --reviewed".into()));
            }
            outcome => return Err(Setback::Refused(format!("the patch is not verified: its outcome is {outcome}"))),
        }
        let place = self.target.locate(Path::new(&run.heading.folder), &self.github).await?;
        let change = Change::new(run, home, &place.prefix)?;
        let git = Scratch::new(&home.run_folder(&run.heading.run), &place.remote, &self.github).await?;
        let errand = Errand { publisher: self, run, place: &place, change, git };
        let pull = match self.comment {
            Some(number) => errand.comment(number).await?,
            None => errand.open().await?,
        };
        if let [first, ..] = &pull.differs[..] {
            let count = pull.differs.len();
            warnings.push(format!(
                "the branch is not the site that was judged: {count} of its files differ, such as {first}"
            ));
        }
        Ok(pull)
    }
}

impl Errand<'_> {
    async fn open(&self) -> Result<PullRequest, Setback> {
        let (github, repo) = (&self.publisher.github, &self.place.repo);
        let (base, parent) = self.base().await?;
        let tree = self.git.fetch(&parent).await?;
        let (edits, differs) = (self.change.edits(&tree, &base), self.change.differences(&tree).await?);
        let stem = format!("sitemend/{}-{}", slug(&self.run.heading.site), self.change.key(&base));
        let mut branch = stem.clone();
        let result = |pull: Pull, state, branch: String| {
            let differs = if matches!(state, State::Merged | State::Closed) { Vec::new() } else { differs.clone() };
            Ok(PullRequest { number: pull.number, url: pull.html_url, state, branch: Some(branch), differs })
        };
        for _ in 0..MOST_RETURNS {
            match github.find_pull(repo, &branch).await? {
                None => break,
                Some(pull) if pull.is_open() => return result(pull, State::AlreadyOpen, branch),
                Some(pull) if pull.merged_at.is_none() => return result(pull, State::Closed, branch),
                Some(pull) if edits.is_err() => return result(pull, State::Merged, branch),
                // It was merged, and the base has the fault again.
                Some(pull) => branch = format!("{stem}-after-{}", pull.number),
            }
        }

        self.change.refuse_new_secrets()?;
        let title = github.mask(&title(self.run));
        let commit = self.git.commit(&parent, &edits?, &self.commit_message(&title), &self.run.heading.at).await?;
        self.git.push(&commit, &branch).await?;
        let draft = self.publisher.draft || !differs.is_empty() || !self.run.outcome().is_success();
        let body = self.body(&base, &differs);
        match github
            .open_pull(repo, &json!({ "title": title, "head": branch, "base": base, "body": body, "draft": draft }))
            .await
        {
            Ok(pull) => result(pull, State::Opened, branch),
            // Another try may have got there first, or only the answer was lost.
            Err(setback) => match github.find_pull(repo, &branch).await {
                Ok(Some(pull)) if pull.is_open() => result(pull, State::AlreadyOpen, branch),
                _ => Err(setback),
            },
        }
    }

    /// Its name and its commit.
    async fn base(&self) -> Result<(String, String), Setback> {
        let named = self.publisher.target.base.as_ref();
        if let Some(branch) = self.place.checked_out.as_ref().filter(|_| named.is_none())
            && let Some(tip) = self.git.tip(branch).await?
        {
            return Ok((branch.clone(), tip));
        }
        let branch = match named {
            Some(branch) => branch.clone(),
            None => self.git.default_branch().await?,
        };
        let tip = self.git.tip(&branch).await?;
        Ok((branch.clone(), tip.ok_or_else(|| Setback::Refused(format!("the remote has no branch {branch}")))?))
    }

    async fn comment(&self, number: u64) -> Result<PullRequest, Setback> {
        let (github, repo) = (&self.publisher.github, &self.place.repo);
        let pull = github.pull(repo, number).await?;
        if !pull.is_open() {
            return Err(Setback::Refused(format!("pull request {number} is closed")));
        }
        let head = pull.head.and_then(|head| head.sha).unwrap_or_default();
        let tree = self.git.fetch(&head).await?;
        self.change.edits(&tree, &format!("pull request {number}"))?;
        let differs = self.change.differences(&tree).await?;
        // A patch that was first posted with a doubt is posted again once the doubt is gone.
        let standing = format!("{} {}", self.run.outcome(), differs.is_empty());
        let marker = format!("<!-- sitemend:{} -->", self.change.key(&standing));
        let (comment, state) = match github.find_comment(repo, number, &marker).await? {
            Some(comment) => (comment, State::AlreadyCommented),
            None => {
                let folder = self.place.prefix.trim_end_matches('/');
                let within =
                    if folder.is_empty() { String::new() } else { format!(" Its paths start from {}.", code(folder)) };
                let body = format!(
                    "{marker}\nA patch for {head:.12}.{within}\n\n{}",
                    self.body(&format!("{head:.12}"), &differs)
                );
                (github.comment(repo, number, &body).await?, State::Commented)
            }
        };
        Ok(PullRequest { number, url: comment.html_url, state, branch: None, differs })
    }

    fn body(&self, base: &str, differs: &[String]) -> String {
        let listed: Vec<String> = differs.iter().take(MOST_LISTED_FILES).map(|file| code(file)).collect();
        let more = if differs.len() > listed.len() {
            format!(" and {} more", differs.len() - listed.len())
        } else {
            String::new()
        };
        let doubt = format!(
            "The verdict does not cover this branch. The site that was judged differs from {} in {}{more}.",
            code(base),
            listed.join(", ")
        );
        self.publisher.github.mask(&render(self.run, (!differs.is_empty()).then_some(doubt).as_slice()))
    }

    fn commit_message(&self, title: &str) -> String {
        let cause =
            self.run.best_attempt().map(|attempt| &attempt.proposed.root_cause).filter(|cause| !cause.is_empty());
        let cause = cause.map(|cause| format!("Cause: {}\n\n", inert(&sitemend_core::input::shorten(cause, 1000))));
        let message = format!("{title}\n\n{}Sitemend-Run: {}\n", cause.unwrap_or_default(), self.run.heading.run);
        self.publisher.github.mask(&message)
    }
}

fn slug(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "site".to_owned() } else { format!("{:.LONGEST_SLUG$}", words.join("-")) }
}
