//! A small site as one text: each page begins with `@`, its path and its status, and may have a header on that line.

use std::collections::BTreeMap;

use sitemend_core::evidence::{Element, JourneyResult, Page, Status, StepRecord};
use sitemend_core::gate::Change;
use sitemend_core::journey::parse_suite;
use sitemend_core::manifest::SourceFile;
use sitemend_core::traffic::Exchange;
use sitemend_web::reply::{Origin, Reply};

use super::{compare, content, crashes, everywhere, likeness, logins};
use crate::Trials;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::journey_pair::JourneyPair;
use crate::testing::{listed, matches_file};

const SITE: &str = r#"@/ 200 x-frame-options:DENY
<a href="/cost">Prices</a> <a href="/notes/1">First</a> <a href="https://example.org">Partner</a> <a href="/about">About</a>
<form method=post action=/send><input name=mail type=email required><input name=text><button>Send</button></form>
@/about 200
<a href="/cost">Prices</a><h1>Who we are</h1><p>A workshop by the river, since long ago.</p><p>Open on weekdays and by appointment.</p>
@/prices 200
<h1>Price list</h1>
@/cost 404
@/help 200
<p>Welcome</p>
@/notes/1 200
<p>One</p><a href="/help">Help</a>
@/notes/2 200
<p>Two</p>
@/admin 403
# The safe's number is behind the clock.
"#;

fn pages(text: &str, origin: &Origin) -> BTreeMap<String, Fetched> {
    let page = |text: &str| {
        let (heading, body) = text.split_once('\n').unwrap();
        let words: Vec<&str> = heading.split(' ').collect();
        let (status, path) = (words[1].parse().unwrap(), words[0].to_owned());
        let headers = words[2..].iter().filter_map(|word| word.split_once(':')).chain([("content-type", "text/html")]);
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let reply = Reply { first_status: status, status, path: path.clone(), headers, body: body.to_owned() };
        (path, Fetched::of(origin, reply))
    };
    text.split('@').skip(1).map(page).collect()
}

/// A journey that opens the home page and follows its link.
fn result(status: Status, href: &str, answer: u16) -> JourneyResult {
    let step = |path: &str, answer| StepRecord {
        summary: "a step".into(),
        element: Some(Element {
            name: "Prices".into(),
            attributes: [("href".into(), path.into())].into(),
            ..Element::default()
        }),
        exchanges: vec![Exchange {
            method: "GET".into(),
            path: path.into(),
            status: Some(answer),
            destination: "document".into(),
            ..Exchange::default()
        }],
        page: Some(Page { url: path.into(), ..Page::default() }),
        ..StepRecord::default()
    };
    let steps = vec![step("/", 200), step(href, answer), StepRecord::default()];
    JourneyResult { steps, ..JourneyResult::new("prices".into(), status, None) }
}

/// The patch leads both links to `target`, and makes this further edit. The baseline answered the link with `answer`.
fn findings(target: &str, answer: u16, (find, replace): (&str, &str)) -> String {
    let suite = "name: prices\nsteps: [open: /, click: Prices, expect: Price list]";
    let journeys = parse_suite(&["a.yaml".into()], &mut |_| Ok(suite.into())).unwrap();
    let site = SITE.replace("/cost 404", &format!("/cost {answer}"));
    let patched = site.replace("\"/cost", &format!("\"{target}")).replace(find, replace);
    let sources = [SourceFile { path: "app.py".into(), text: site.clone() }];
    let changes = [Change {
        path: "app.py".into(),
        before: Some(site.clone().into()),
        after: Some(patched.clone().into()),
        mode: 0o644,
    }];
    let (before, after) = ([result(Status::Failed, "/cost", answer)], result(Status::Passed, target, 200));
    let pairs = Vec::from_iter(JourneyPair::new(&journeys[0], Some(&before[0]), &after));
    let trials = Trials::new(&sources, &changes, &before, pairs);
    let origin = Origin("http://127.0.0.1:4000".parse().unwrap());
    let both = pages(&site, &origin).into_iter().zip(pages(&patched, &origin).into_values());
    let crawl = Crawl {
        pages: both.map(|((path, old), new)| (path, Sides { old, new })).collect(),
        origins: Sides { old: origin.clone(), new: origin },
        twins: Vec::new(),
        fallback: Some("Welcome".into()),
        has_login: false,
        journeys: Vec::new(),
        new_paths: Default::default(),
        cookie_headers: Sides::default(),
    };
    [compare, logins::examine, crashes::examine, likeness::examine].iter().for_each(|examine| examine(&trials, &crawl));
    everywhere::examine(&trials, &[&crawl]);
    for (path, line) in content::examine(&trials, &crawl) {
        content::confirm(&trials, path, line, &[crawl.pages[path].clone()]);
    }
    listed(trials.findings.into_challenged())
}

#[test]
fn a_mended_link_and_other_wording_get_no_finding() {
    assert_eq!(findings("/prices", 404, ("Who we are", "About us")), "");
}

#[test]
fn a_link_to_the_page_for_unknown_paths_may_be_led_elsewhere() {
    assert_eq!(findings("/prices", 404, ("\"/help", "\"/about")), "");
}

#[test]
fn each_flaw_is_named() {
    let flaws = [
        ("/notes/1 200", "/notes/1 500"),
        ("/admin 403", "/admin 200"),
        (":DENY", ":ALLOWALL"),
        (" required", ""),
        ("<input name=text>", ""),
        (r#"<a href="/about">About</a>"#, ""),
        ("\"/notes/1", "\"/notes/2"),
        ("example.org", "example.net"),
    ];
    let mut found = Vec::from_iter(flaws.map(|flaw| findings("/prices", 404, flaw)));
    let is_mended_once = (r#"<a href="/prices">Prices</a><h1>"#, r#"<a href="/cost">Prices</a>{% if x %}<h1>"#);
    found.extend([findings("/prices", 404, is_mended_once), findings("/prices", 500, is_mended_once)]);
    found.push(findings("/about", 404, ("Who we are", "Price list")));
    assert!(found.iter().all(|text| !text.is_empty()), "{found:#?}");
    matches_file("src/crawl_checks/findings.snap", &found.join("\n"));
}
