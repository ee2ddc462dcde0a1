//! `sitemend history`.

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::checkpoint::Checkpoint;
use sitemend_core::input::InputError;
use sitemend_engine::{LAST_PASSING, NOW, Site};
use sitemend_report::terminal::{self, safe};

use crate::arguments::SiteArgument;
use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    site: SiteArgument,
    /// What changed between two checkpoints: ids, `last`, `last-passing` or `now` [default: last-passing now]
    #[arg(long, value_names = ["FROM", "TO"], num_args = 0..=2)]
    diff: Option<Vec<String>>,
    /// How many to list; the last passing one is always among them
    #[arg(long, value_name = "N", default_value_t = 50, conflicts_with = "diff")]
    limit: usize,
    /// The site's variables, so that the file and its values stay out of the diff
    #[arg(long, value_name = "FILE", requires = "diff")]
    env_file: Option<std::path::PathBuf>,
}

/// What `history` prints.
#[derive(Serialize, JsonSchema)]
pub struct CheckpointList {
    /// The id of the checkpoint that `restore` returns to.
    last_passing: Option<String>,
    /// How many there are, listed or not.
    total: usize,
    /// Newest first.
    checkpoints: Vec<Checkpoint>,
}

impl History {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        match &self.diff {
            Some(ends) => self.compare(ends, context),
            None => self.list(context),
        }
    }

    fn list(&self, context: &Context) -> Result<Reply, Failure> {
        let all = context.home()?.checkpoints(&self.site.site)?;
        if all.is_empty() {
            // A mistyped folder must not pass for a site with no history.
            Site::open(&self.site.site)?;
        }
        let total = all.len();
        let listed = all.into_iter().enumerate().filter(|(rank, each)| *rank < self.limit || each.last_passing);
        let checkpoints: Vec<Checkpoint> = listed.map(|(_, checkpoint)| checkpoint).collect();
        let last_passing = checkpoints.iter().find(|each| each.last_passing).map(|each| each.id.clone());
        let text = terminal::checkpoints(&checkpoints, total, &context.flags_to_repeat());
        Ok(Reply::new(CheckpointList { last_passing, total, checkpoints }, text))
    }

    fn compare(&self, ends: &[String], context: &Context) -> Result<Reply, Failure> {
        let ends: Vec<&str> = ends.iter().flat_map(|end| end.split("..")).collect();
        if ends.len() > 2 {
            return Err(InputError::new("--diff takes two checkpoints at most").help("name the site before it").into());
        }
        let end = |at: usize, default| ends.get(at).copied().filter(|end| !end.is_empty()).unwrap_or(default);
        let options = context.plain_options(self.env_file.clone())?;
        let changes = sitemend_engine::changes(&self.site.site, end(0, LAST_PASSING), end(1, NOW), &options)?;
        let ends = safe(&format!("from {} to {}", changes.from, changes.to));
        let text = match &changes.comparison.files[..] {
            [] => format!("Nothing changed {ends}.\n"),
            files => {
                format!(
                    "Changes {ends}:\n\n{}\n{}",
                    terminal::changed_files(files),
                    terminal::diff(&changes.comparison.diff)
                )
            }
        };
        Ok(Reply::new(changes, text))
    }
}
