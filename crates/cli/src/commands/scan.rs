//! `sitemend scan`, and the flags that it shares with `repair --scan`.

use std::time::Duration;

use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::{Login, Scope, Site, Task};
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
    #[arg(long, value_parser = web_address)]
    url: Option<Url>,
    /// With --url: follow links under this path behind the login. A pattern with `*` also admits the addresses that it
    /// matches whole, such as '/item.php?id=*'. May be repeated
    #[arg(long, value_name = "PATH", requires = "url")]
    follow: Vec<String>,
    #[command(flatten)]
    scope: ScopeFlags,
    #[command(flatten)]
    suite: SuiteFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Scanning")]
pub struct ScopeFlags {
    /// The journey that logs in [default: one that enters a password]
    #[arg(long, value_name = "NAME")]
    login: Option<String>,
    /// Scan only what a stranger sees
    #[arg(long, conflicts_with = "login")]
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
            login: self.login.map_or(unnamed, Login::Named),
            forms: !self.no_forms,
            double_click: self.double_click,
            outside: self.outside,
            exclude: self.exclude,
            most_addresses: self.max_addresses as usize,
            time: Duration::from_secs(self.scan_time),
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
        let task = Task::Scan { scope: Scope { url: self.url, follow: self.follow, ..self.scope.scope() }, mend: None };
        let run = sitemend_engine::run(site, task, &options).await?;
        Ok(context.report(&run, &options.home, &self.suite.reports))
    }
}
