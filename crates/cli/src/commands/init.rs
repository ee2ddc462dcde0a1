//! `sitemend init`.

use console::style;
use sitemend_report::terminal::safe;

use crate::arguments::SiteArgument;
use crate::init::init;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct Init {
    #[command(flatten)]
    site: SiteArgument,
}

impl Init {
    pub fn run(self) -> Result<Reply, Failure> {
        let site = &self.site.site;
        let initialised = init(site)?;
        let mut lines = vec![format!("This is {}.", initialised.kind)];
        lines.extend(initialised.files.iter().map(|file| format!("Wrote {file}")));
        if !initialised.secret_files.is_empty() {
            let files = safe(&initialised.secret_files.join(", ")).to_string();
            lines.push(format!("{} {files}", style("Secret files, kept out of every copy and prompt:").yellow()));
        }
        lines.extend(initialised.notes.iter().map(|note| format!("Note: {}", safe(note))));
        let folder = site.to_string_lossy();
        let command = |words: &str| {
            let command = shlex::try_join(words.split(' ').chain((folder != ".").then_some(&*folder)));
            style(safe(&command.unwrap_or_default())).cyan().to_string()
        };
        lines.push(format!("\nNext: {}", command("sitemend test")));
        lines.push(format!("Then, to write journeys for the forms that work: {}\n", command("sitemend scan --save")));
        Ok(Reply::new(initialised, lines.join("\n")))
    }
}
