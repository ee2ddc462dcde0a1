//! `sitemend serve`.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use console::style;
use sitemend_core::input::InputError;
use sitemend_core::settings::SETTINGS_FILE;
use sitemend_engine::Site;
use sitemend_server::slack::Slack;
use sitemend_server::{Listening, Setup, Token, alerts};

use crate::arguments::{UnattendedFlags, hide_reports};
use crate::context::{Context, variable};
use crate::reply::{Exit, Failure, Reply, warn};

#[derive(clap::Args)]
#[command(mut_args(hide_reports))]
pub struct Serve {
    /// Sites to offer in the cockpit [default: this folder, if it is one]
    #[arg(value_name = "SITE")]
    sites: Vec<PathBuf>,
    /// 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 7411)]
    port: u16,
    /// The address to listen on
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into(), value_parser = address)]
    host: IpAddr,
    /// Another name by which the server is reached, as through a proxy; may be repeated
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    /// Runs at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=32))]
    workers: u8,
    /// Open a pull request when an alert ends in a verified repair; needs GITHUB_TOKEN
    #[arg(long)]
    open_pr: bool,
    #[command(flatten)]
    flags: UnattendedFlags,
}

impl Serve {
    pub async fn run(self, context: &Context) -> Result<Reply, Failure> {
        if self.flags.suite.reports.files().next().is_some() {
            return Err(InputError::new("--junit, --html, --markdown and --annotations name one run's report")
                .help("`sitemend show RUN` takes them")
                .into());
        }
        let mut options = context.options(&self.flags.suite)?;
        // Several runs share this terminal; their progress is in the cockpit.
        options.listener = Arc::new(|_, _| ());
        let token = Token::find(variable("SITEMEND_TOKEN"), &options.home)?;
        if token.is_weak() {
            warn("the token is short enough to be guessed, and whoever has it can run code as you");
        } else {
            options.credentials.push(token.as_str().to_owned());
        }
        if !self.host.is_loopback() {
            warn(
                "other machines can reach this server, and the token travels unencrypted unless a TLS proxy is in front",
            );
        }
        let mut sites =
            self.sites.iter().map(|site| Ok(Site::open(site)?.folder)).collect::<Result<Vec<_>, InputError>>()?;
        if sites.is_empty() && Path::new(SETTINGS_FILE).exists() {
            sites.extend(Path::new(".").canonicalize());
        }
        let alerts = alerts::Setup {
            secrets: alerts::Secrets::from_variables(&variable)?,
            publisher: self.open_pr.then(|| self.flags.publisher(&mut options)).transpose()?,
            slack: Slack::from_variables(&variable)?,
        };
        options.credentials.extend(alerts.secrets.values());
        let proposers = self.flags.proposers.source(&mut options)?;
        let setup = Setup {
            alerts,
            address: SocketAddr::new(self.host, self.port),
            allowed_hosts: self.allow_host,
            token,
            workers: self.workers.into(),
            sites,
            options,
            model: proposers()?.model.map(|model| model.name().to_owned()),
            proposers,
            init: |site| Ok(crate::init::init(site)?.notes),
            warn,
        };
        sitemend_server::serve(setup, |listening| announce(listening, context.common.json)).await?;
        Ok(Reply::silent(Exit::Interrupted))
    }
}

fn announce(listening: Listening, json: bool) {
    let text = format!("The cockpit is at {}\nPress Ctrl-C to stop.\n", style(&listening.url).cyan().bold());
    Reply::new(listening, text).print(json);
}

fn address(typed: &str) -> Result<IpAddr, String> {
    let typed = if typed.eq_ignore_ascii_case("localhost") { "127.0.0.1" } else { typed.trim_matches(['[', ']']) };
    typed.parse().map_err(|_| "write an IP address, such as 127.0.0.1 or 0.0.0.0".to_owned())
}

/// People paste a whole address, or add the port.
fn host_name(typed: &str) -> Result<String, String> {
    let url = url::Url::parse(&if typed.contains("://") { typed.to_owned() } else { format!("http://{typed}") });
    url.ok()
        .and_then(|url| url.host_str().map(str::to_owned))
        .ok_or_else(|| "write a name, such as ci.example.com".to_owned())
}
