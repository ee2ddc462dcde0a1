//! The webhook. An alert starts a chain: impact, failing reproduction, repair, pull request, message.
//!
//! An alert is a stranger's word. It picks among the sites that the server was started with, and the rest of it is text.

mod chain;
mod impact;
mod payload;
mod record;
mod signature;

use std::path::PathBuf;

use axum::extract::{Path, Request, State};
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sitemend_core::input::InputError;

pub(crate) use self::chain::perform;
use self::payload::{Delivery, Generic};
use self::record::Chain;
pub(crate) use self::record::Chains;
pub use self::signature::Secrets;
use crate::api::{Asked, Document, Operation, Shared};
use crate::app::App;
use crate::pr::Publisher;
use crate::problem::{Code, Problem};
use crate::slack::Slack;

const LARGEST_ALERT_BYTES: usize = 5 * 1024 * 1024;

/// What the user chose for alerts when starting the server.
pub struct Setup {
    pub secrets: Secrets,
    /// Only with the explicit flag.
    pub publisher: Option<Publisher>,
    pub slack: Option<Slack>,
}

#[derive(Deserialize, JsonSchema)]
struct Address {
    /// The name of a site that the server was started with. Needed if there are several.
    site: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Receipt {
    status: Taken,
    /// Why it was ignored.
    reason: Option<String>,
    chain: Option<Chain>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Taken {
    Started,
    /// An earlier delivery started `chain`.
    Duplicate,
    Ignored,
}

#[derive(Serialize, JsonSchema)]
struct ChainList {
    /// Newest first.
    alerts: Vec<Chain>,
}

pub(crate) fn operations() -> Vec<Operation> {
    let list = async |State(app): Shared| Document(ChainList { alerts: app.chains.all(&app.queue) });
    let show = async |State(app): Shared, Path(alert): Path<String>| app.chains.get(&alert, &app.queue).map(Document);
    vec![
        Operation::new("takeAlert", "POST /api/alerts", take)
            .about("Take an alert: this JSON, or Sentry's or GitHub's webhook, whose signature may replace the token")
            .asks::<Address>()
            .takes::<Generic>()
            .gives::<Receipt>(202),
        Operation::new("listAlerts", "GET /api/alerts", list)
            .about("The chains that alerts started")
            .gives::<ChainList>(200),
        Operation::new("showAlert", "GET /api/alerts/{alert}", show)
            .about("How far an alert's chain has got")
            .gives::<Chain>(200),
    ]
}

/// A signature can be checked only with the body in hand, so the token's guard lets these through.
pub(crate) fn checks_its_own_caller(request: &Request) -> bool {
    request.method() == Method::POST && request.uri().path() == "/api/alerts"
}

async fn take(
    State(app): Shared,
    address: Result<Asked<Address>, Problem>,
    request: Request,
) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    let secrets = &app.setup.alerts.secrets;
    let has_token = crate::guard::has_token(&app, &parts.headers) || secrets.is_bearer(&parts.headers);
    let unknown = || Problem::new(Code::Unauthorized, "send a bearer token, or GitHub's or Sentry's signature");
    if !has_token && !secrets.may_have_signed(&parts.headers) {
        return Err(unknown());
    }
    let too_large = |_| Problem::new(Code::TooLarge, format!("an alert may hold {} MB", LARGEST_ALERT_BYTES >> 20));
    let body = axum::body::to_bytes(body, LARGEST_ALERT_BYTES).await.map_err(too_large)?;
    if !has_token && !secrets.signed(&parts.headers, &body) {
        return Err(unknown());
    }

    let Asked(address) = address?;
    let mut alert = match payload::read(&parts.headers, &body)? {
        Delivery::Alert(alert) => alert,
        Delivery::Ignored(reason) => {
            return Ok(Document(Receipt { status: Taken::Ignored, reason: Some(reason), chain: None }).into_response());
        }
    };
    app.detach(async move |app| {
        let (name, folder) = configured_site(app, address.site.or(alert.site.take()).as_deref())?;
        let chain = Chain::new(name, *alert, &app.setup.options.redactor());
        let (chain, is_new) = app.chains.start(chain, &folder, &app.queue)?;
        let (code, status) =
            if is_new { (StatusCode::ACCEPTED, Taken::Started) } else { (StatusCode::OK, Taken::Duplicate) };
        let location = [(header::LOCATION, format!("/api/alerts/{}", chain.alert))];
        Ok((code, location, Document(Receipt { status, reason: None, chain: Some(chain) })).into_response())
    })
    .await
}

fn configured_site(app: &App, wanted: Option<&str>) -> Result<(String, PathBuf), Problem> {
    let sites = app
        .setup
        .sites
        .iter()
        .filter_map(|folder| Some((app.open_site(folder).ok()?.settings.site.name, folder.clone())));
    let sites: Vec<(String, PathBuf)> = sites.collect();
    let fitting: Vec<_> =
        sites.iter().filter(|(name, _)| wanted.is_none_or(|wanted| name.eq_ignore_ascii_case(wanted.trim()))).collect();
    let names = sites.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let error = match (&fitting[..], wanted) {
        ([site], _) => return Ok((*site).clone()),
        _ if sites.is_empty() => {
            InputError::new("the server has no site for alerts").help("start it as `sitemend serve SITE`")
        }
        ([], _) => return Err(Problem::new(Code::NotFound, format!("the server has no such site; it has {names}"))),
        (_, None) => InputError::new("the alert names no site").help(format!("add ?site=NAME, with one of {names}")),
        (_, Some(_)) => InputError::new("several sites have that name").help("set `name` under [site] in each"),
    };
    Err(error.into())
}
