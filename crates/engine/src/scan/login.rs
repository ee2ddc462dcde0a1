//! The steps of the site's own journeys that log in.

use sitemend_core::evidence::JourneyResult;
use sitemend_core::input::{InputError, closest};
use sitemend_core::journey::{Action, Expectation, Journey, RequestBody, Step};
use sitemend_judge::journey_pair::exchanges;
use sitemend_web::words::{bare, complaints, is_logout, is_password_name};

use crate::cookies::Cookies;
use crate::site::Site;

/// A suite may hold wrong passwords, sign-ups and several users. The likeliest few are tried, until one passes.
const MOST_TRIED: usize = 3;

pub(super) fn named(site: &Site, name: &str) -> Result<Journey, InputError> {
    let names = || site.journeys.iter().map(|journey| journey.name.as_str());
    let journey = site.journeys.iter().find(|journey| journey.name.to_lowercase() == name.trim().to_lowercase());
    let journey = journey.ok_or_else(|| {
        let error = InputError::new(format!("--login: no journey is called \"{name}\""));
        match closest(name, names()).or_else(|| names().find(|own| bare(own).contains(&bare(name)))) {
            Some(own) => error.help(format!("did you mean \"{own}\"?")),
            None => error,
        }
    })?;
    Ok(Journey { steps: before_logout(journey).to_vec(), ..journey.clone() })
}

/// Each journey that enters a password, up to where that has had its effect. The likeliest comes first.
pub(super) fn recognised(site: &Site) -> Vec<Journey> {
    let mut found: Vec<Journey> = site.journeys.iter().filter_map(up_to_login).collect();
    let passwords = |journey: &Journey| journey.steps.iter().filter(|step| enters_password(&step.action)).count();
    let is_unchecked =
        |journey: &Journey| !journey.steps.last().is_some_and(|step| matches!(step.action, Action::Expect(_)));
    found.sort_by_key(|journey| (passwords(journey), is_unchecked(journey), journey.steps.len()));
    found.truncate(MOST_TRIED);
    found
}

fn up_to_login(journey: &Journey) -> Option<Journey> {
    let steps = before_logout(journey);
    let password = steps.iter().rposition(|step| enters_password(&step.action))?;
    let sends = |step: &Step| matches!(step.action, Action::Click(_) | Action::Press { .. } | Action::Request(_));
    let sent = password + steps[password..].iter().position(sends)?;
    let expected = steps[sent + 1..].iter().take_while(|step| matches!(step.action, Action::Expect(_)));
    let is_refusal = |step: &Step| match &step.action {
        Action::Expect(Expectation::Status(status)) => *status >= 400,
        Action::Expect(Expectation::Text(text)) => complaints(&text.to_string()) > 0,
        _ => false,
    };
    let is_refused = expected.clone().any(is_refusal) || complaints(&journey.name) > 0;
    let steps = steps[..=sent + expected.count()].to_vec();
    let uploads = steps.iter().any(|step| matches!(step.action, Action::Upload { .. }));
    (!is_refused && !uploads).then(|| Journey { steps, ..journey.clone() })
}

/// A journey may begin by logging out, to be sure.
fn before_logout(journey: &Journey) -> &[Step] {
    let start = journey.steps.iter().position(|step| enters_password(&step.action)).unwrap_or(0);
    let leaves = |step: &Step| !matches!(step.action, Action::Expect(_)) && is_logout(&bare(&step.action.to_string()));
    &journey.steps[..journey.steps[start..].iter().position(leaves).map_or(journey.steps.len(), |at| start + at)]
}

pub(super) fn enters_password(action: &Action) -> bool {
    match action {
        Action::Fill { target, value, .. } => {
            let words = target.by.text().map(ToString::to_string).unwrap_or_default();
            words.split(|c: char| !c.is_alphanumeric()).any(is_password_name) || value.secret_names().next().is_some()
        }
        Action::Request(request) => match &request.body {
            RequestBody::Form(fields) => fields.iter().any(|(name, _)| is_password_name(name)),
            RequestBody::Json(body) => {
                body.as_object().is_some_and(|keys| keys.keys().any(|key| is_password_name(key)))
            }
            RequestBody::Empty => false,
        },
        _ => false,
    }
}

/// Requests are counted from a journey's start, so the login's own counts would not hold in a longer one.
pub(super) fn lasting_steps(login: &Journey) -> Vec<Step> {
    login.steps.iter().filter(|step| !matches!(step.action, Action::Expect(Expectation::Request(_)))).cloned().collect()
}

/// Those that the browser held at the end, whether the site or a script set them.
pub(super) fn cookies(result: &JourneyResult) -> Cookies {
    let mut jar = Cookies::default();
    for exchange in exchanges(&result.steps) {
        let sent = exchange.request.header("cookie").into_iter().flat_map(|header| header.split(';'));
        for pair in sent {
            // No header has told of one that a script set, so its path is unknown.
            if jar.values().all(|(name, value)| pair.trim() != format!("{name}={value}")) {
                jar.set(pair, "/");
            }
        }
        for (_, header) in exchange.response.headers.iter().filter(|(name, _)| name == "set-cookie") {
            jar.set(header, &exchange.path);
        }
    }
    jar
}
