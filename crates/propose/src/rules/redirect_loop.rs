//! Redirects that lead back to where they began.

use std::ops::Range;

use super::case::{Case, resolve};
use super::change::Fix;
use super::destination::{self, Stray};
use super::retarget;
use sitemend_source::{File, pattern};

struct Hop<'s> {
    step: usize,
    from: &'s str,
    to: String,
}

pub fn fixes(case: &Case) -> Vec<Fix> {
    let hops = circle(case);
    let route: Vec<&str> = hops.iter().chain(hops.first()).map(|hop| hop.from).collect();
    let cause = format!("The redirects go in a circle: {}.", route.join(" → "));
    let mends = hops
        .iter()
        .flat_map(|hop| [unlisted(case, hop, &cause), unguarded(case, hop, &cause), redirected(case, hop, &cause)]);
    mends.flatten().collect()
}

fn circle<'s>(case: &Case<'s>) -> Vec<Hop<'s>> {
    let mut hops: Vec<Hop> = Vec::new();
    for sent in case.requests().filter(|sent| !sent.exchange.is_asset() && sent.exchange.method == "GET") {
        let Some(to) = sent.exchange.location.as_ref().and_then(|to| resolve(&sent.exchange.path, to)) else {
            hops.clear();
            continue;
        };
        hops.push(Hop { step: sent.step, from: sent.exchange.path_only(), to });
        let last = case.requests().rfind(|other| !other.exchange.is_asset());
        let is_endless = last.is_some_and(|last| last.exchange.location.is_some());
        if let Some(start) = hops.iter().position(|hop| hop.from == hops[hops.len() - 1].to).filter(|_| is_endless) {
            return hops.split_off(start);
        }
    }
    Vec::new()
}

/// An entry in a table of moved pages. The one to go is the one that hides a real page.
fn unlisted(case: &Case, hop: &Hop, cause: &str) -> Vec<Fix> {
    let (from, to) = (regex::escape(hop.from), regex::escape(&hop.to));
    let pair = format!(r#"["']{from}["']\s*(?:,|:|=>)\s*["']{to}["']"#);
    let entry = format!(
        r",\s*(?:[\[(]\s*{pair}\s*[\])]|{pair})|(?:[\[(]\s*{pair}\s*[\])]|{pair}),?[ ]?|(?m:^{from}\s+{to}\b.*)"
    );
    let Ok(entry) = regex::Regex::new(&entry) else { return Vec::new() };
    let mentions = |path: &str| case.site.code().map(|file| file.text.matches(path).count()).sum::<usize>();
    let likelihood = if mentions(hop.from) >= mentions(&hop.to) { 0.9 } else { 0.6 };
    let entries = case.site.files.iter().filter_map(|file| Some(file.remove(entry.find(file.text)?.range())));
    entries.map(|change| Fix::new(likelihood, cause, format!("Stop redirecting {}.", hop.from), vec![change])).collect()
}

/// A login page that itself asks for a login.
fn unguarded(case: &Case, hop: &Hop, cause: &str) -> Vec<Fix> {
    if !pattern!(r"(?i)log[-_]?in|sign[-_]?in").is_match(hop.from) {
        return Vec::new();
    }
    let guard = pattern!(r"(?i)@(login|auth\w*)_required\b(\(\))?|\b(require|ensure)(Login|Auth\w*|LoggedIn),\s*");
    let changes = case.places.at(hop.from).into_iter().filter_map(|place| {
        let (file, code) = (&case.site.files[place.route?.handler.0], &place.route?.handler.1);
        let start = file.text[..code.start].rfind("\n\n").unwrap_or(0);
        let found = guard.find(&file.text[start..file.text.floor_char_boundary(code.end.min(code.start + 120))])?;
        Some(file.remove(start + found.start()..start + found.end()))
    });
    changes
        .map(|change| Fix::new(0.92, cause, "Open the login page to those who are not logged in.", vec![change]))
        .collect()
}

/// A redirect that should lead elsewhere: to what the journey expects, to the login page, or home.
fn redirected<'s>(case: &Case<'s>, hop: &Hop, cause: &str) -> Vec<Fix> {
    let own = case.handlers(hop.from, "GET");
    let everywhere = || case.site.programs().map(|file| (file, 0..file.text.len()));
    let redirects = pattern!(r"(?i)(redirect\w*[(.]|location).*");
    let mut fixes = Vec::new();
    for (label, weight) in [("", 0.9), ("login", 0.75), ("home", 0.6)] {
        let stray = Stray { step: hop.step, method: "GET", path: &hop.to, exists: true, label, fields: &[] };
        for to in destination::of(case, &stray).iter().filter(|to| to.path != hop.from) {
            let within = |(file, range): (&'s File<'s>, Range<usize>)| {
                let ways = redirects.find_iter(&file.text[range.clone()]);
                let spans: Vec<_> = ways.map(|way| range.start + way.start()..range.start + way.end()).collect();
                spans.into_iter().filter_map(move |span| retarget::within(case, file, span, &hop.to, to))
            };
            let near = own.iter().cloned().flat_map(within).map(|change| (1.0, change));
            for (fit, change) in near.chain(everywhere().flat_map(within).take(3).map(|change| (0.8, change))) {
                fixes.push(Fix::new(
                    weight * fit * to.likelihood,
                    cause,
                    format!("Redirect to {}.", to.path),
                    vec![change],
                ));
            }
        }
    }
    fixes
}
