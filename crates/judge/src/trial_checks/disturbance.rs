//! Pages that both sides reached have no new console error or failed request, and no control that is gone, hidden or
//! covered. None asks an origin that the baseline neither loaded nor names; `--allow-origin` adds one.

use std::collections::BTreeSet;

use sitemend_core::evidence::{Blocked, Element, Level, Page, StepRecord};
use sitemend_core::outcome::without_made_up_parts;
use sitemend_core::traffic::Exchange;
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, is_same_page, pattern, shape};

use crate::Trials;
use crate::causes::{Loss, PAGE, Sighting};
use crate::journey_pair::exchanges;
use crate::rules::{CONTROLS_KEPT, MENDED_EVERYWHERE, NO_NEW_ERRORS, NO_NEW_ORIGINS};

/// `place` opens each sentence.
pub fn compare(trials: &Trials, place: &str, before: &[StepRecord], after: &[StepRecord], mended_from: Option<usize>) {
    trials.findings.applies(&[NO_NEW_ERRORS, NO_NEW_ORIGINS, CONTROLS_KEPT]);
    let known_errors: BTreeSet<String> = trials
        .baseline_results
        .iter()
        .flat_map(|result| &result.steps)
        .chain(before)
        .flat_map(errors)
        .map(|(key, _)| key)
        .collect();
    for (index, record) in after.iter().enumerate() {
        let old = before.get(index).and_then(|old| old.page.as_ref());
        let pages = old
            .zip(record.page.as_ref())
            .filter(|(old, new)| is_same_page(&old.url, &new.url) && old.status == new.status);
        // On the step that failed, the sides rightly differ.
        let is_common_ground = pages.is_some() && (index + 1 < before.len() || before.len() == after.len());
        for (_, error) in errors(record).filter(|(key, _)| !known_errors.contains(key)) {
            if is_common_ground || error.is_from_patch(trials) {
                let page = record.page.as_ref().map_or("a page", |page| &page.url);
                trials.findings.doubt_on(
                    page,
                    NO_NEW_ERRORS,
                    format!("On {PAGE}, the patch brings a new error: {}", error.text),
                );
            }
        }
        let was_blocked_before = |url: &str| {
            before.iter().flat_map(|old| &old.outside).any(|old| old.blocked && origin(&old.url) == origin(url))
        };
        for request in record.outside.iter().filter(|request| request.blocked && !was_blocked_before(&request.url)) {
            let message = format!(
                "{place}, the page tries {} {}, which the baseline did not.",
                request.method,
                origin(&request.url)
            );
            trials.findings.doubt(NO_NEW_ORIGINS, message);
        }
        let is_before_the_fault = !before.iter().zip(&after[..=index]).any(|(old, new)| posts(old) != posts(new))
            && after[..=index].iter().skip(mended_from.unwrap_or(usize::MAX)).all(|new| posts(new).is_empty());
        // Where the baseline never took the step, the candidate has rightly moved on.
        let was_taken = is_common_ground || before.get(index).is_some_and(StepRecord::loads_a_page);
        // A mended search rightly lists other things.
        let is_mended_query =
            mended_from.is_some_and(|from| index >= from) && pages.is_some_and(|(_, new)| new.url.contains('?'));
        let was_taken = was_taken && !is_mended_query;
        if let Some((old, new)) = pages.filter(|_| record.loads_a_page() && was_taken && is_before_the_fault) {
            controls_kept(trials, old, new, is_served_alike(trials, &before[index], record));
            controls_reachable(trials, place, old, new);
        }
    }
}

/// The state-changing requests of a step. Once these differ, so may everything that the pages list.
fn posts(record: &StepRecord) -> Vec<(String, Option<u16>)> {
    record
        .exchanges
        .iter()
        .filter(|exchange| changes_state(exchange))
        .map(|exchange| (shape(&exchange.path), exchange.status))
        .collect()
}

struct SeenError {
    text: String,
    /// The path of the script or resource.
    source: String,
}

impl SeenError {
    fn is_from_patch(&self, trials: &Trials) -> bool {
        let name = sitemend_core::manifest::file_name(&self.source);
        let is_new_file = trials.changes.iter().any(|change| change.before.is_none() && change.path.ends_with(name));
        name.len() > 3 && (is_new_file || (trials.edit.added.contains(name) && !trials.edit.removed.contains(name)))
    }
}

/// Each with a key that is the same on both sides, whatever the ports, ids and line numbers.
fn errors(record: &StepRecord) -> impl Iterator<Item = (String, SeenError)> {
    let logged = record
        .console
        .iter()
        .filter(|entry| entry.level == Level::Error && !entry.message.starts_with("Failed to load resource"));
    let logged = logged.map(|entry| {
        let source =
            entry.source.as_deref().unwrap_or_default().trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
        let key = pattern!(r"[A-Za-z0-9+/=_-]*[0-9][A-Za-z0-9+/=_-]*")
            .replace_all(entry.message.lines().next().unwrap_or_default(), "")
            .into_owned();
        (key, SeenError { text: entry.message.clone(), source: source.to_owned() })
    });
    // Pages and submissions have challenges of their own, and a request that a navigation cut short has no status.
    let failed = exchanges(std::slice::from_ref(record)).filter(|exchange| {
        exchange.status.is_some_and(|status| status >= 400)
            && !asks_who_is_there(exchange)
            && exchange.destination != "document"
            && !changes_state(exchange)
            && !exchange.path.contains("favicon")
    });
    logged.chain(failed.map(|exchange| {
        (shape(&exchange.path), SeenError { text: exchange.to_string(), source: exchange.path_only().to_owned() })
    }))
}

/// Many scripts begin with a request that carries no login, to learn whether one is needed.
fn asks_who_is_there(exchange: &Exchange) -> bool {
    exchange.status == Some(401)
        && ["authorization", "cookie"].iter().all(|name| exchange.request.header(name).is_none())
        && !exchange.is_asset()
}

fn origin(url: &str) -> String {
    url::Url::parse(url).map_or(url.to_owned(), |url| url.origin().ascii_serialization())
}

/// The browser was given the same markup, styles and scripts.
fn is_served_alike(trials: &Trials, old: &StepRecord, new: &StepRecord) -> bool {
    let markup = |record: &StepRecord| {
        let document = record.exchanges.iter().rfind(|sent| sent.destination == "document")?;
        Some(without_made_up_parts(&String::from_utf8_lossy(&document.response.body))).filter(|body| !body.is_empty())
    };
    trials.edit.files == trials.edit.server_files && markup(old).is_some_and(|own| Some(own) == markup(new))
}

fn controls_kept(trials: &Trials, old: &Page, new: &Page, is_served_alike: bool) {
    let same_attribute = |a: &Element, b: &Element, key: &str| {
        a.attributes.get(key).is_some_and(|value| Some(value) == b.attributes.get(key))
    };
    let is_kept = |control: &Element| {
        let is_twin = |other: &Element| {
            bare(&other.name) == bare(&control.name)
                || ["id", "name", "href"].iter().any(|key| same_attribute(control, other, key))
        };
        // A notice may have been fading in or out.
        let is_only_unseen = is_served_alike
            && new.source.matches(&control.name).count() >= old.source.matches(&control.name).count().max(1);
        is_only_unseen || new.controls.iter().any(is_twin)
    };
    // A name with `{{` is that of a template which a broken script never filled in.
    let is_fixed =
        |control: &&Element| control.name.len() > 1 && !control.name.contains("{{") && trials.source_has(&control.name);
    let was_relabelled = |control: &Element| {
        let count = |page: &Page| page.controls.iter().filter(|other| other.tag == control.tag).count();
        trials.edit.removed.contains(&control.name) && control.tag != "a" && count(new) >= count(old)
    };
    for control in old.controls.iter().filter(|control| !is_kept(control) && !was_relabelled(control)).filter(is_fixed)
    {
        let name = bare(&control.name);
        let loss = match (control.tag.as_str(), control.attributes.get("name").or(control.attributes.get("id"))) {
            ("a", _) => Loss::Link(name.clone()),
            ("input" | "select" | "textarea", Some(title)) => Loss::Field(title.clone()),
            _ => Loss::Button(name.clone()),
        };
        let sighting =
            Sighting::doubt(CONTROLS_KEPT, &new.url, format!("\"{}\" can no longer be seen on {PAGE}.", control.name));
        trials.findings.sighted(Sighting { explains: vec![Loss::Control(name)], follows_from: vec![loss], ..sighting });
    }
}

/// A control that a journey goes on to use has only been waiting for its turn.
fn controls_reachable(trials: &Trials, place: &str, old: &Page, new: &Page) {
    let obstacles: Vec<&String> = trials
        .baseline_results
        .iter()
        .filter(|result| trials.mended().any(|pair| pair.journey.name == result.name))
        .filter_map(|result| result.failure.as_ref()?.obstacle.as_ref())
        .collect();
    let is_used = |name: &str| {
        let mut used = trials.pairs.iter().flat_map(|pair| pair.after).filter_map(|record| record.element.as_ref());
        used.any(|used| used.name == name && shape(&used.page) == shape(&new.url))
    };
    for blocked in new.blocked.iter().filter(|blocked| !blocked.name.is_empty() && !is_used(&blocked.name)) {
        let Blocked { name, obstacle } = blocked;
        if obstacles.contains(&obstacle) {
            let message = format!("{place}, the unseen {obstacle} still takes the clicks meant for \"{name}\".");
            trials.findings.doubt(MENDED_EVERYWHERE, message);
        } else if old.controls.iter().any(|control| control.name == *name)
            && old.blocked.iter().all(|other| other.name != *name)
            && trials.edit.may_hide_things()
        {
            trials
                .findings
                .doubt(CONTROLS_KEPT, format!("{place}, a click no longer reaches \"{name}\" on {}.", new.url));
        }
    }
}
