//! What is wrong with a page as the browser had it: errors, failed requests and covered controls.

use sitemend_core::evidence::{ConsoleEntry, Level, StepRecord};
use sitemend_core::journey::{Action, Expectation, RequestPattern, Text};
use sitemend_core::scan::Kind;
use sitemend_core::survey::Covered;
use sitemend_core::traffic::Exchange;
use sitemend_web::request::changes_state;
use sitemend_web::words::{is_token_name, pattern};

use super::crawl::{Reference, Role, family};
use super::fault::{Case, Fault, at_path, expect_never, quoted};
use super::links::{BrokenLink, Defect, answers, crash, is_broken, is_icon, lacking_scheme, lacks_anchor};
use super::probe::{names_token, reply_text};
use super::visit::{Seen, reference_of};

/// Enough to tell one error from another, and short of the hashes and addresses that follow.
const TELLING_WORDS: usize = 12;

pub(super) fn faults(seen: &Seen) -> Vec<Fault> {
    let failed = seen.record.exchanges.iter().filter(|one| one.status.is_some_and(is_broken) && !is_icon(&one.path));
    let mut faults: Vec<Fault> = failed.filter_map(|exchange| failed_request(seen, exchange)).collect();
    faults.extend(seen.record.exchanges.iter().filter_map(|exchange| refused_request(seen, exchange)));
    // Without one of its scripts or its data, a page's errors are only the consequence.
    if !faults.iter().any(stops_scripts) && !was_held_back(seen) {
        faults.extend(script_errors(&seen.record).take(1).map(|entry| script_error(seen, entry)));
    }
    faults.extend(
        seen.survey.covered.iter().filter(|_| !was_held_back(seen)).map(|covered| covered_control(seen, covered)),
    );
    if seen.depth > 0 {
        faults.extend(uncrawled_links(seen));
    }
    faults.into_iter().map(|fault| Fault { pages: seen.alike.clone(), ..fault }).collect()
}

/// On a live site, a script did not get what it asked for.
pub(super) fn was_held_back(seen: &Seen) -> bool {
    seen.record
        .exchanges
        .iter()
        .any(|sent| sent.injected && matches!(sent.destination.as_str(), "empty" | "script" | "websocket" | ""))
}

pub(super) fn stops_scripts(fault: &Fault) -> bool {
    matches!(fault.kind, Kind::ScriptError | Kind::DeadEndpoint)
        || fault.links.iter().any(|link| link.reference.role == Role::Script)
}

fn failed_request(seen: &Seen, exchange: &Exchange) -> Option<Fault> {
    let (status, path) = (exchange.status?, &exchange.path);
    let role = match exchange.destination.as_str() {
        "document" | "font" | "" => return None,
        "empty" => {
            let kind = match status {
                405 => Kind::WrongMethod,
                500.. => Kind::ServerError,
                _ => Kind::DeadEndpoint,
            };
            let message = format!("A script sends a {} to {path}, which {}.", exchange.method, answers(status, &None));
            let name = format!("the request of {} to {} is answered", seen.name(), family(path));
            let case = Case::new(kind, name, &seen.route, [expect_never(status, at_path(exchange.path_only()))]);
            let cause = if status >= 500 { crash(path) } else { format!("{kind} {}", family(path)) };
            return Some(Fault::new(kind, "", path, message).because(cause).shown_by(case));
        }
        "script" | "worker" => Role::Script,
        "style" => Role::Style,
        "iframe" | "frame" => Role::Frame,
        _ => Role::Media,
    };
    let reference = Reference { role, written: path.clone(), address: path.clone(), ..Reference::default() };
    let link = BrokenLink { page: seen.page.url.clone(), reference, defect: Defect::Status(status, None) };
    let case = link.case(seen);
    Some(link.fault().shown_by(case))
}

/// A script's request that no user's rights or values would get through.
fn refused_request(seen: &Seen, sent: &Exchange) -> Option<Fault> {
    let status = sent.status.filter(|status| {
        sent.destination == "empty" && changes_state(sent) && matches!(status, 400 | 403 | 415 | 419)
    })?;
    let is_json = serde_json::from_slice::<serde_json::Value>(&sent.request.body).is_ok_and(|body| body.is_object());
    let has_token = sent.fields.iter().chain(&sent.request.headers).any(|(name, _)| is_token_name(name));
    let (kind, lack) = if is_json && !sent.request.header("content-type").is_some_and(|kind| kind.contains("json")) {
        (Kind::WrongEncoding, "JSON's content type")
    } else if names_token(&reply_text(sent)) || status == 403 && !has_token && seen.page.source.contains("srf") {
        (Kind::MissingToken, "a valid CSRF token")
    } else {
        return None;
    };
    let message =
        format!("A script sends a {} without {lack} to {}, which {}.", sent.method, sent.path, answers(status, &None));
    let pattern = RequestPattern { method: Some(sent.method.clone()), ..at_path(sent.path_only()) };
    let expected = [Action::Expect(Expectation::Request(pattern.clone())), expect_never(status, pattern)];
    let case = Case::new(
        kind,
        format!("the request of {} to {} is accepted", seen.name(), family(&sent.path)),
        &seen.route,
        expected,
    );
    Some(Fault::new(kind, "", &sent.path, message).because(format!("{kind} {}", family(&sent.path))).shown_by(case))
}

/// Those of the site's own making. If a script from another origin did not load, a missing name may be for want of it.
pub(super) fn script_errors(record: &StepRecord) -> impl Iterator<Item = &ConsoleEntry> {
    let is_outside = |entry: &ConsoleEntry| entry.source.as_ref().is_some_and(|source| source.starts_with("http"));
    let is_decoration =
        |source: &String| pattern!(r"(?i-u)\.(css|png|jpe?g|gif|svg|webp|ico|woff2?)\b|/css2?\?").is_match(source);
    let is_cut_off = record.console.iter().any(|entry| is_outside(entry) && !entry.source.iter().any(is_decoration));
    let is_fault = pattern!(
        r"^Uncaught|^(Refused to execute|Executing) (inline|script)|^(Refused to load|Loading) the script '/|^Failed to load module script"
    );
    let is_the_browsers =
        pattern!(r"NotAllowedError|AbortError|NotSupportedError|ResizeObserver|Failed to fetch|report-only");
    record.console.iter().filter(move |entry| {
        entry.level == Level::Error
            && !(is_cut_off
                && (is_outside(entry)
                    || pattern!(r"defined|not a (function|constructor)|requires|must be").is_match(&entry.message)))
            && is_fault.is_match(&entry.message)
            && !is_the_browsers.is_match(&entry.message)
    })
}

/// Its start, which is the same in every copy.
pub(super) fn gist(entry: &ConsoleEntry) -> String {
    let words = entry.message.split_whitespace().skip_while(|word| matches!(*word, "Uncaught" | "(in" | "promise)"));
    words.take(TELLING_WORDS).collect::<Vec<_>>().join(" ")
}

fn script_error(seen: &Seen, entry: &ConsoleEntry) -> Fault {
    let (gist, source) = (gist(entry), entry.source.as_ref().unwrap_or(&seen.page.url));
    let message = match entry.message.contains("Content Security Policy") {
        true => format!("The page's own policy blocks a script: {}.", quoted(&gist)),
        false => format!("A script fails: {}.", quoted(&entry.message)),
    };
    let when = match seen.route.last().map(|last| &last.action) {
        Some(Action::Open(_)) | None => String::new(),
        Some(action) => format!(" after {action}"),
    };
    let name = format!("the scripts of {} run{when}", seen.name());
    let case =
        Case::new(Kind::ScriptError, name, &seen.route, [Action::Expect(Expectation::NoError(Text::literal(&gist)))]);
    Fault::new(Kind::ScriptError, "", source, message).because(format!("error {gist}")).shown_by(case)
}

fn covered_control(seen: &Seen, Covered { control, obstacle, saw }: &Covered) -> Fault {
    let name = format!("{} on {} can be reached with the mouse", quoted(control.title()), seen.name());
    // Hovering meets the same obstacle as a click, and sets nothing off.
    let case = Case::new(Kind::CoveredControl, name, &seen.route, [Action::Hover(control.handle.locator())]);
    let fault = Fault::new(Kind::CoveredControl, "", control.title(), format!("The {saw}, so it cannot be clicked."));
    fault.because(covering(obstacle)).shown_by(case)
}

/// By its tag alone: a box's description holds its text, which differs from page to page.
pub(super) fn covering(obstacle: &str) -> String {
    format!("covered by {}", obstacle.rsplit('<').next().unwrap_or_default())
}

/// On a page that exists only after something was sent.
fn uncrawled_links(seen: &Seen) -> impl Iterator<Item = Fault> {
    let here = seen.page.url.split('#').next().unwrap_or_default();
    seen.survey.links.iter().filter(|link| link.is_reachable()).map(reference_of).filter_map(move |reference| {
        let is_here = reference.address == here && !seen.traits.runs;
        let lacks_it =
            is_here && lacks_anchor(&reference.fragment, |id| seen.survey.anchors.iter().any(|own| own == id));
        let defect = lacking_scheme(&reference.written).map(Defect::Scheme).or(lacks_it.then_some(Defect::Anchor))?;
        let link = BrokenLink { page: here.to_owned(), reference, defect };
        let case = link.case(seen);
        Some(link.fault().shown_by(case))
    })
}

/// A client-side router answers 200 for any address, and then draws its own error page.
pub(super) fn unknown_route(seen: &Seen, from: &Seen) -> Option<Fault> {
    let heading = &seen.survey.heading;
    let is_missing = pattern!(r"(?i)^.{0,20}(\b404\b|not found|no such page|nothing here|(not|n.t) exist).{0,12}$")
        .is_match(heading);
    let is_missing = is_missing && !was_held_back(seen);
    let link =
        from.survey.links.iter().find(|link| is_missing && link.address == seen.alike[0] && link.is_reachable())?;
    let message =
        format!("The link {} points at {}, which shows {}.", quoted(link.title()), link.address, quoted(heading));
    let rest = [Action::Click(link.handle.locator()), Action::Expect(Expectation::NoText(Text::literal(heading)))];
    let name = format!("the link {} on {} works", quoted(link.title()), from.name());
    let case = Case::new(Kind::DeadLink, name, &super::links::route_to(from, link), rest);
    Some(Fault::new(Kind::DeadLink, &from.page.url, &link.address, message).shown_by(case))
}
