//! Which repository a patch goes to. The site's folder may name a repository, but never a host.

use std::path::{Path, PathBuf};

use url::Url;

use super::github::{GitHub, beneath};
use super::{Setback, git};

/// What the user said; the rest is read from the site's checkout.
#[derive(Clone, Default)]
pub struct Target {
    /// `OWNER/NAME`.
    pub repo: Option<String>,
    pub base: Option<String>,
    /// A git URL or path to push to, in place of the repository's own on GitHub.
    pub remote: Option<String>,
}

pub(super) struct Place {
    pub repo: String,
    pub remote: String,
    /// The site's folder within the repository: empty, or ending in `/`.
    pub prefix: String,
    /// The branch that the site is on, which is the base if the remote has it.
    pub checked_out: Option<String>,
}

impl Target {
    /// For clap.
    pub fn parse_repo(typed: &str) -> Result<String, String> {
        let typed = typed.trim().trim_matches('/');
        let repo = typed.strip_suffix(".git").unwrap_or(typed);
        let is_name = |part: &str| {
            !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match repo.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => Ok(repo.to_owned()),
            _ => Err("write OWNER/NAME".to_owned()),
        }
    }

    pub(super) async fn locate(&self, site: &Path, github: &GitHub) -> Result<Place, Setback> {
        let prefix = git::ask(site, &["rev-parse", "--show-prefix"]).await.map_err(|cause| {
            Setback::Refused(format!("the site {} is not in a git checkout: {cause}", site.display()))
        })?;
        let repo = match &self.repo {
            Some(repo) => repo.clone(),
            None => {
                let origin = git::ask(site, &["config", "--get", "remote.origin.url"]).await.unwrap_or_default();
                let host = github.server.host_str().unwrap_or_default();
                repo_of(&origin, host).ok_or_else(|| {
                    Setback::Refused(format!(
                        "the site's `origin` is not on {host}; name the repository with --repo OWNER/NAME"
                    ))
                })?
            }
        };
        let remote = match &self.remote {
            // git runs elsewhere, so a relative path would lead nowhere.
            Some(remote) => {
                PathBuf::from(remote).canonicalize().map_or(remote.clone(), |path| path.to_string_lossy().into_owned())
            }
            None => beneath(&github.server, &format!("{repo}.git")).into(),
        };
        let head = git::ask(site, &["symbolic-ref", "--quiet", "HEAD"]).await.unwrap_or_default();
        Ok(Place { repo, remote, prefix, checked_out: head.strip_prefix("refs/heads/").map(str::to_owned) })
    }
}

fn repo_of(origin: &str, host: &str) -> Option<String> {
    let url =
        if origin.contains("://") { origin.to_owned() } else { format!("ssh://{}", origin.replacen(':', "/", 1)) };
    let url = Url::parse(&url).ok().filter(|url| url.host_str().is_some_and(|own| own.eq_ignore_ascii_case(host)))?;
    Target::parse_repo(url.path()).ok()
}

#[cfg(test)]
mod tests {
    use super::repo_of;

    #[test]
    fn an_origin_names_a_repository_only_on_the_users_own_server() {
        for origin in
            ["https://git.example/a/b.js.git", "git@Git.example:a/b.js.git", "ssh://git@git.example:22/a/b.js/"]
        {
            assert_eq!(repo_of(origin, "git.example").as_deref(), Some("a/b.js"), "{origin}");
        }
        for origin in
            ["https://git.example@other.example/a/b", "/srv/a/b.git", "https://git.example/a/b/c", "ext::sh a/b", ""]
        {
            assert_eq!(repo_of(origin, "git.example"), None, "{origin}");
        }
    }
}
