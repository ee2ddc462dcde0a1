//! The flags of the commands that open pull requests.

use sitemend_core::input::InputError;
use sitemend_engine::Options;
use sitemend_server::pr::{GitHub, Publisher, Target};

use super::{ProposerFlags, SuiteFlags};
use crate::context::variable;

pub const NO_TOKEN: &str = "there is no GitHub token in GITHUB_TOKEN or GH_TOKEN";

#[derive(clap::Args)]
#[command(next_help_heading = "Pull requests")]
pub struct GitHubFlags {
    /// The repository [default: GITHUB_REPOSITORY, else the site's `origin`]
    #[arg(long, value_name = "OWNER/NAME", value_parser = Target::parse_repo)]
    repo: Option<String>,
    /// The branch to propose the patch for [default: the site's if it is pushed, else the repository's default]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Fetch from and push to this git URL or path, in place of the repository's own
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// Open the pull request as a draft
    #[arg(long)]
    draft: bool,
}

impl GitHubFlags {
    /// `None` without a token.
    pub fn publisher(&self) -> Result<Option<Publisher>, InputError> {
        let from_variable = variable("GITHUB_REPOSITORY").filter(|_| self.repo.is_none()).map(|repo| {
            Target::parse_repo(&repo)
                .map_err(|help| InputError::new("GITHUB_REPOSITORY names no repository").help(help))
        });
        let repo = self.repo.clone().or(from_variable.transpose()?);
        let target = Target { repo, base: self.base.clone(), remote: self.remote.clone() };
        let github = GitHub::from_variables(&variable)?;
        Ok(github.map(|github| Publisher { github, target, comment: None, draft: self.draft, reviewed: false }))
    }
}

// For `serve` and `watch`. A doc comment would become their help text.
#[derive(clap::Args)]
pub struct UnattendedFlags {
    #[command(flatten)]
    pub proposers: ProposerFlags,
    #[command(flatten)]
    github: GitHubFlags,
    #[command(flatten)]
    pub suite: SuiteFlags,
}

impl UnattendedFlags {
    /// Refuses a missing token at once, and keeps the token out of every run with `options`.
    pub fn publisher(&self, options: &mut Options) -> Result<Publisher, InputError> {
        let publisher =
            self.github.publisher()?.ok_or_else(|| InputError::new(NO_TOKEN).help("--open-pr needs one"))?;
        options.credentials.extend(publisher.github.secrets());
        Ok(publisher)
    }
}
