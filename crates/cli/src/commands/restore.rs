//! `sitemend restore`. Typing it is the consent, so it does not prompt.

use std::path::PathBuf;

use console::style;
use sitemend_engine::{LAST_PASSING, Site};
use sitemend_report::terminal::{diff, safe};

use super::apply::FaultFlag;
use crate::arguments::SiteArgument;
use crate::context::Context;
use crate::reply::{Failure, Reply, warn};

#[derive(clap::Args)]
pub struct Restore {
    #[command(flatten)]
    site: SiteArgument,
    /// The checkpoint to return to
    #[arg(long, value_name = "CHECKPOINT", default_value = LAST_PASSING)]
    to: String,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The site's variables, so that the file stays as it is and its values stay out of the diff
    #[arg(long, value_name = "FILE")]
    env_file: Option<PathBuf>,
    #[command(flatten)]
    fault: FaultFlag,
}

impl Restore {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let options = context.plain_options(self.env_file)?;
        let request =
            sitemend_engine::Restore { to: self.to, is_dry_run: self.dry_run, fault: self.fault.inject_failure };
        let restored = sitemend_engine::restore(&Site::open(&self.site.site)?, &request, &options)?;
        restored.warnings.iter().for_each(|warning| warn(warning));
        let (folder, checkpoint) = (safe(&restored.folder), safe(&restored.checkpoint));
        let ending = match &restored.run {
            None if restored.files.is_empty() => {
                format!("{folder} already has the files of checkpoint {checkpoint}.\n")
            }
            None => format!("\nThat would return {folder} to checkpoint {checkpoint}. Nothing was written.\n"),
            Some(id) => format!(
                "\n{} {folder} to checkpoint {checkpoint}\nTo take it back: {}\n",
                style("Restored").green().bold(),
                style(safe(&format!("sitemend undo {id}{}", context.flags_to_repeat()))).bold(),
            ),
        };
        let left_alone = match &restored.left_alone[..] {
            [] => String::new(),
            files => format!("Left as they are, since a snapshot leaves them out: {}\n", safe(&files.join(", "))),
        };
        let removed = match (&restored.removed[..], &restored.backup) {
            ([_, ..], Some(backup)) => {
                format!("Removed, and kept in checkpoint {}: {}\n", safe(backup), safe(&restored.removed.join(", ")))
            }
            _ => String::new(),
        };
        let text = format!("{}{ending}{removed}{left_alone}", diff(&restored.diff));
        Ok(Reply::new(restored, text))
    }
}
