//! The SMTP sink: mail that a copy sends is kept in a file beside it, and goes nowhere.
//!
//! It opens once the site is up, so a site that brings a mail server of its own keeps its port.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;

/// Reads a sink's file.
pub(crate) type Mailbox = Arc<dyn Fn() -> BoxFuture<'static, String> + Send + Sync>;

/// Shell, because a pod has nothing else to run it with.
pub(crate) const SINK: &str = include_str!("mail.sh");

pub(crate) const USUAL_PORTS: [u16; 4] = [25, 587, 1025, 2525];

/// The variables that say where mail goes, such as `SMTP_PORT` and `EMAIL_HOST`, by how their names end.
fn variables<'a>(env: &'a BTreeMap<String, String>, end: &str) -> impl Iterator<Item = (&'a String, &'a String)> {
    env.iter().filter(move |(name, _)| (name.contains("SMTP") || name.contains("MAIL")) && name.ends_with(end))
}

pub(crate) fn port_variables(env: &BTreeMap<String, String>) -> impl Iterator<Item = (&String, u16)> {
    variables(env, "PORT").filter_map(|(name, value)| Some((name, value.parse().ok()?)))
}

pub(crate) fn host_names(env: &BTreeMap<String, String>) -> impl Iterator<Item = &str> {
    let hosts = variables(env, "HOST").chain(variables(env, "SERVER")).map(|(_, host)| host.as_str());
    hosts
        .filter(|host| host.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '-')))
        .filter(|host| host.contains(char::is_alphabetic) && *host != "localhost")
}

/// The whole mails in a sink's file.
pub(crate) fn messages(kept: &str) -> impl Iterator<Item = String> {
    let whole = kept.split_inclusive("\n.\n").filter_map(|mail| mail.strip_suffix(".\n"));
    whole.map(|mail| mail.replace("\n..", "\n."))
}
