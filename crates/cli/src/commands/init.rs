//! `sitemend init`.

use console::style;
use sitemend_report::terminal::safe;

use crate::arguments::SiteArgument;
use crate::context::Context;
use crate::init::{init, init_by_starting};
use crate::reply::{Failure, Reply, to_stderr};

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    site: SiteArgument,
    /// Write the likeliest settings without running anything
    #[arg(long)]
    no_start: bool,
    /// Variables for the site while it is tried
    #[arg(long, value_name = "FILE")]
    env_file: Option<std::path::PathBuf>,
}

impl Init {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let site = &self.site.site;
        let progress = |message: &str| to_stderr(&format!("{}\n", style(safe(message)).dim().for_stderr()));
        let initialised = match self.no_start {
            true => init(site)?,
            false => init_by_starting(site, &context.plain_options(self.env_file)?, &progress).await?,
        };
        let mut lines = vec![format!("This is {}.", initialised.kind)];
        lines.extend(initialised.files.iter().map(|file| format!("Wrote {file}")));
        if !initialised.secret_files.is_empty() {
            let files = safe(&initialised.secret_files.join(", ")).to_string();
            lines.push(format!("{} {files}", style("Secret files, kept out of every copy and prompt:").yellow()));
        }
        lines.extend(initialised.notes.iter().map(|note| format!("Note: {}", safe(note))));
        lines.extend(match (initialised.started, &initialised.problem) {
            (Some(true), _) => Some(format!("\n{}", style("A copy started, and its first page opened.").green())),
            (Some(false), Some(why)) => Some(format!("\n{} {}", style("It does not start yet:").red(), safe(why))),
            (None, Some(why)) => Some(format!("\n{} {}", style("It could not be tried here:").yellow(), safe(why))),
            _ => None,
        });
        lines.extend(initialised.help.iter().map(|help| format!("To mend that, {help}.")));
        let folder = site.to_string_lossy();
        let command = |words: &str| {
            let command = shlex::try_join(words.split(' ').chain((folder != ".").then_some(&*folder)));
            style(safe(&(command.unwrap_or_default() + &context.flags_to_repeat()))).cyan().to_string()
        };
        lines.push(format!("\nNext: {}", command("sitemend test")));
        lines.push(format!("Then, to write journeys for the forms that work: {}\n", command("sitemend scan --save")));
        Ok(Reply::new(initialised, lines.join("\n")))
    }
}
