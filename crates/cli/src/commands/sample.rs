//! `sitemend sample`.

use std::path::PathBuf;

use console::style;
use sitemend_report::terminal::safe;
use sitemend_server::samples;

use crate::context::Context;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct Sample {
    /// The sample to write; without it, they are listed
    name: Option<String>,
    /// A new folder [default: the sample's name]
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Plant this fault in it; may be repeated
    #[arg(long, value_name = "NAME", requires = "name", value_delimiter = ',')]
    fault: Vec<String>,
}

impl Sample {
    pub fn run(self, context: &Context) -> Result<Reply, Failure> {
        let Some(name) = self.name else { return Ok(list()) };
        let folder = self.folder.unwrap_or_else(|| name.trim().to_lowercase().into());
        let written = samples::write(&name, &self.fault, &folder)?;
        let (command, faults) = match &written.faults[..] {
            [] => ("test", String::new()),
            faults => ("repair", format!(", with {} planted", faults.join(" and "))),
        };
        let next = shlex::try_join(["sitemend", command, &folder.to_string_lossy()]).unwrap_or_default();
        let text = format!(
            "Wrote {} into {}{faults}.\n\nNext: {}\n",
            written.sample,
            safe(&written.folder.to_string_lossy()),
            style(safe(&(next + &context.flags_to_repeat()))).cyan()
        );
        Ok(Reply::new(written, text))
    }
}

fn list() -> Reply {
    let list = samples::list();
    let faults = list.samples.iter().flat_map(|sample| &sample.faults);
    let width = faults.map(|fault| fault.name.len()).max().unwrap_or_default();
    let mut text = String::new();
    for sample in &list.samples {
        text += &format!("{}\n", style(&sample.name).bold());
        text.extend(sample.faults.iter().map(|fault| format!("  {:width$}  {}\n", fault.name, fault.description)));
    }
    text += &format!("\nTo write one: {}\n", style("sitemend sample NAME [DIR] [--fault NAME]").cyan());
    Reply::new(list, text)
}
