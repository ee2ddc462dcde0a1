//! `sitemend scan`, and the flags that it shares with `repair --scan`.

use std::fs;
use std::io::Write;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use sitemend_core::input::InputError;
use sitemend_core::record::Run;
use sitemend_core::scan::{UPLOADS, WALKED_FILE};
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{Login, Scope, Site, Task};
use sitemend_report::terminal::safe;
use url::Url;

use crate::arguments::{SiteArgument, SuiteFlags, web_address};
use crate::context::Context;
use crate::reply::{Failure, Reply};

const LONGEST_SCAN_SECONDS: u64 = 24 * 60 * 60;

#[derive(clap::Args)]
pub struct Scan {
    #[command(flatten)]
    site: SiteArgument,
    /// Scan a site that is already up. Its forms are not submitted, and links that look like actions are left alone
    #[arg(long, value_parser = web_address, conflicts_with = "user")]
    url: Option<Url>,
    /// With --url: follow links under this path behind the login. A pattern with `*` also admits the addresses that it
    /// matches whole, such as '/item.php?id=*'. May be repeated
    #[arg(long, value_name = "PATH", requires = "url")]
    follow: Vec<String>,
    /// Write journeys for the forms and pages that worked into the suite, as scanned.yaml
    #[arg(long, conflicts_with = "url")]
    save: bool,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    suite: SuiteFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scanning")]
pub struct ScopeFlags {
    /// The journey that logs in [default: one that enters a password, else the scan signs up]
    #[arg(long, value_name = "NAME")]
    login: Option<String>,
    /// Log in as this user by the site's login form, with the password in SITEMEND_SECRET_PASSWORD
    #[arg(long, value_name = "NAME", conflicts_with = "login")]
    user: Option<String>,
    /// Scan only what a stranger sees
    #[arg(long, conflicts_with_all = ["login", "user"])]
    no_login: bool,
    /// Submit no form and press no button
    #[arg(long)]
    no_forms: bool,
    /// Report every form that a double click sends twice, and not only those that take money
    #[arg(long, conflicts_with = "no_forms")]
    double_click: bool,
    /// Check links to other sites too
    #[arg(long, visible_alias = "external")]
    outside: bool,
    /// Leave alone the addresses that hold this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    exclude: Vec<String>,
    /// The most pages and assets that a crawl asks for
    #[arg(long, alias = "max-pages", value_name = "N", default_value_t = Scope::default().most_addresses as u32, value_parser = clap::value_parser!(u32).range(1..))]
    max_addresses: u32,
    /// The scan starts nothing new after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Scope::default().time.as_secs(), value_parser = clap::value_parser!(u64).range(1..=LONGEST_SCAN_SECONDS))]
    scan_time: u64,
}

impl ScopeFlags {
    pub fn scope(self) -> Scope {
        let unnamed = if self.no_login { Login::None } else { Login::Recognised };
        Scope {
            url: None,
            follow: Vec::new(),
            login: self.login.map(Login::Named).or(self.user.map(Login::User)).unwrap_or(unnamed),
            forms: !self.no_forms,
            double_click: self.double_click,
            outside: self.outside,
            exclude: self.exclude,
            most_addresses: self.max_addresses as usize,
            time: Duration::from_secs(self.scan_time),
            saves: false,
        }
    }
}

impl Scan {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        let options = context.options(&self.suite)?;
        let site = match &self.url {
            Some(url) if !self.site.site.join(SETTINGS_FILE).exists() => {
                Site::without_settings(&self.site.site, url.host_str().unwrap_or("site"))?
            }
            _ => Site::open(&self.site.site)?,
        };
        let suite = self.save.then(|| folder_to_save_in(&site)).transpose()?;
        let scope = Scope { url: self.url, follow: self.follow, saves: self.save, ..self.scope.scope() };
        let run = sitemend_engine::run(site, Task::Scan { scope, mend: None }, &options).await?;
        let mut reply = context.report(&run, &options.home, &self.suite.reports);
        if let Some(suite) = suite {
            reply.text += &save(&run, &suite)?;
        }
        Ok(reply)
    }
}

fn folder_to_save_in(site: &Site) -> Result<PathBuf, InputError> {
    let folder = site.folder.join(&site.settings.acceptance.journeys);
    let nearest = folder.ancestors().find_map(|folder| folder.canonicalize().ok());
    let has_a_way_out = folder.components().any(|part| part == Component::ParentDir);
    if folder.is_file() || has_a_way_out || !nearest.is_some_and(|nearest| nearest.starts_with(&site.folder)) {
        return Err(InputError::new("--save needs `journeys` to name a folder inside the site"));
    }
    match folder.join(WALKED_FILE).symlink_metadata() {
        Ok(_) => Err(InputError::new(format!("the suite already has {WALKED_FILE}")).help("rename or remove it first")),
        Err(_) => Ok(folder),
    }
}

/// Returns a sentence on what was written. No file is replaced.
fn save(run: &Run, folder: &Path) -> Result<String, InputError> {
    let Some(walked) = run.heading.generated.iter().find(|generated| generated.file.ends_with(WALKED_FILE)) else {
        return Ok("Nothing worked that a journey could check, so none was saved.\n".to_owned());
    };
    let uploads = UPLOADS.into_iter().filter(|(name, _)| walked.yaml.contains(name) && !folder.join(name).exists());
    for (name, bytes) in uploads.chain([(WALKED_FILE, walked.yaml.as_bytes())]) {
        let written =
            fs::create_dir_all(folder).and_then(|()| fs::File::create_new(folder.join(name))?.write_all(bytes));
        written.map_err(|cause| InputError::new(format!("cannot write {name} in {}: {cause}", folder.display())))?;
    }
    let file = safe(&folder.join(WALKED_FILE).to_string_lossy());
    Ok(format!(
        "Journeys saved in {file}: {}. They expect what the site does now, so read them.\n",
        walked.journeys.len()
    ))
}
