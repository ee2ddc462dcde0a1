//! `sitemend completions` and `sitemend man`.

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use serde_json::json;
use sitemend_core::input::InputError;

use crate::arguments::Arguments;
use crate::reply::{Failure, Reply};

#[derive(clap::Args)]
pub struct Completions {
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for every command into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Completions {
    pub fn run(self) -> Reply {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "sitemend", &mut script);
        printed(&script)
    }
}

impl Man {
    pub fn run(self) -> Result<Reply, Failure> {
        let Some(folder) = self.out else {
            let mut page = Vec::new();
            clap_mangen::Man::new(Arguments::command()).render(&mut page).expect("a vector takes any bytes");
            return Ok(printed(&page));
        };
        fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Arguments::command(), &folder))
            .map_err(|cause| InputError::new(format!("cannot write into {}: {cause}", folder.display())))?;
        Ok(printed(b""))
    }
}

fn printed(bytes: &[u8]) -> Reply {
    let text = String::from_utf8_lossy(bytes).into_owned();
    Reply::new(json!({ "text": text }), text)
}
