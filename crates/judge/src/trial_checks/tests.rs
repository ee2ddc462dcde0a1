//! One journey's records in short notation. A line is a step, and each of its parts begins with a word for what it is.

use sitemend_core::evidence::*;
use sitemend_core::gate::Change;
use sitemend_core::journey::parse_suite;
use sitemend_core::manifest::SourceFile;
use sitemend_core::traffic::Exchange;

use crate::Trials;
use crate::journey_pair::JourneyPair;
use crate::testing::{listed, matches_file};

const JOURNEY: &str = "name: write
steps: [open: /, click: Contact, fill: { label: Name, value: Ada Byron }, click: Send, expect: Thank you]";
const SOURCE: &str = "<a href=/contact>Contact</a>\n<a href=/help>Help</a>\n<button>Send</button>\nfetch('/sned')\n";
const CANDIDATE: &str = "GET / 200; page / Home; has a Contact; has a Help
on a Contact href=/contact; GET /contact 200; page /contact Contact_us
on input Name name=name; typed Ada_Byron; page /contact Contact_us; has input News type=checkbox name=news; has button Send
on button Send; POST /send 200 name=Ada_Byron; page /contact Contact_us; has button Send type=submit
page /contact Thank_you";
const DEAD_BUTTON: (&str, &str) = ("; POST /send 200 name=Ada_Byron", "");

fn record(line: &str) -> StepRecord {
    let mut record = StepRecord { summary: "a step".into(), ..StepRecord::default() };
    for part in line.split("; ") {
        let words: Vec<String> = part.split(' ').map(|word| word.replace('_', " ")).collect();
        let pairs = || words.iter().skip(3).filter_map(|word| word.split_once('=')).map(|(a, b)| (a.into(), b.into()));
        let element = || Element {
            tag: words[1].clone(),
            name: words[2].clone(),
            attributes: pairs().collect(),
            form: Some([("method".into(), "post".into())].into()),
            ..Element::default()
        };
        let page = record.page.as_mut();
        match words[0].as_str() {
            "on" => record.element = Some(element()),
            "has" => page.unwrap().controls.push(element()),
            "stores" => page.unwrap().storage.push(("draft".into(), words[1].clone())),
            "typed" => record.entered.push(words[1].clone()),
            "page" => record.page = Some(Page { url: words[1].clone(), text: words[2].clone(), ..Page::default() }),
            "error" => record.console.push(ConsoleEntry {
                level: Level::Error,
                message: words[1].clone(),
                source: words.get(2).cloned(),
            }),
            "asks" => {
                record.outside.push(OutsideRequest { method: "GET".into(), url: words[1].clone(), blocked: true })
            }
            method => record.exchanges.push(Exchange {
                method: method.into(),
                path: words[1].clone(),
                status: words[2].parse().ok(),
                destination: if method == "GET" { "document" } else { "empty" }.into(),
                fields: pairs().collect(),
                ..Exchange::default()
            }),
        }
    }
    record
}

/// Each of the three is an edit: of the sound records for the baseline and for the candidate, and of the source.
fn findings(fault: (&str, &str), flaw: (&str, &str), patch: (&str, &str)) -> String {
    let journeys = parse_suite(&["a.yaml".into()], &mut |_| Ok(JOURNEY.into())).unwrap();
    let result = |status, text: String| JourneyResult {
        steps: text.lines().map(record).collect(),
        ..JourneyResult::new("write".into(), status, None)
    };
    let before = [result(Status::Failed, CANDIDATE.replace(fault.0, fault.1).replace("Thank_you", "Contact_us"))];
    let after = result(Status::Passed, CANDIDATE.replace(flaw.0, flaw.1));
    let sources = [SourceFile { path: "page.html".into(), text: SOURCE.into() }];
    let (path, patched) = (sources[0].path.clone(), SOURCE.replace(patch.0, patch.1));
    let changes = [Change { path, before: Some(SOURCE.into()), after: Some(patched.into()), mode: 0o644 }];
    let pairs = Vec::from_iter(JourneyPair::new(&journeys[0], Some(&before[0]), &after));
    let trials = Trials::new(&sources, &changes, &before, pairs);
    super::examine(&trials);
    listed(trials.findings.into_challenged())
}

#[test]
fn a_sound_fix_gets_no_finding() {
    assert_eq!(findings(DEAD_BUTTON, ("", ""), ("<button>", "<button type=submit>")), "");
}

/// What a fix's text alone gives.
fn of_source(before: &str, find: &str, replace: &str) -> String {
    let after = before.replace(find, replace);
    let sources = [SourceFile { path: "app.py".into(), text: before.into() }];
    let changes =
        [Change { path: "app.py".into(), before: Some(before.into()), after: Some(after.into()), mode: 0o644 }];
    let trials = Trials { mends_nothing: false, ..Trials::new(&sources, &changes, &[], Vec::new()) };
    super::examine(&trials);
    listed(trials.findings.into_challenged())
}

#[test]
fn a_value_keeps_a_use_and_a_new_column_is_set() {
    let code = "def tell(me):\n    for boss in all('SELECT mail FROM users WHERE news = 1'):\n        send(boss.mial)\nSCHEMA = 'users (mail)'\n";
    assert!(of_source(code, "boss.mial", "me.mail").contains("`boss` its value"));
    assert!(of_source(code, "(mail)", "(mail, news INTEGER DEFAULT 0)").contains("adds the column `news`"));
    assert_eq!(of_source(code, "boss.mial", "boss.mail"), "");
}

#[test]
fn a_query_keeps_its_tests_or_leaves_them_to_a_helper() {
    let before = "def own(id):\n    return one('SELECT * FROM bills WHERE id = ? AND payer = ?')\n\n\
        bill = one('SELECT * FROM bills WHERE number = ? AND payer = ?')\n";
    let lost = |call| of_source(before, "one('SELECT * FROM bills WHERE number = ? AND payer = ?')", call);
    assert!(lost("one('SELECT * FROM bills WHERE month = ?')").contains("no longer tests `payer`,"));
    assert_eq!([lost("own(id)"), lost("one('SELECT * FROM bills WHERE month = ? AND payer = ?')")], ["", ""]);
}

#[test]
fn each_flaw_is_named() {
    let (sent, plain) = ("POST /send 200 name=Ada_Byron", ("<button>", "<button type=submit>"));
    let flaws = [
        (DEAD_BUTTON, DEAD_BUTTON, ("<button>", "<button onclick=say('Thank you')>")),
        (DEAD_BUTTON, ("name=Ada_Byron", "name="), plain),
        (DEAD_BUTTON, (sent, &format!("{sent}; {sent}")), plain),
        (DEAD_BUTTON, ("/send 200", "/send 500"), plain),
        (DEAD_BUTTON, ("200 name=", "200 news=true name="), ("<button>", "<button name=go>")),
        (
            DEAD_BUTTON,
            ("Ada_Byron; page /contact Contact_us; has input", "Ada_Byron; page /contact Thank_you; has input"),
            plain,
        ),
        (DEAD_BUTTON, ("; has a Help", "; error Uncaught_TypeError; asks https://example.org/a.js"), plain),
        (
            DEAD_BUTTON,
            ("Thank_you", "Thank_you; has button Send disabled="),
            ("<button>", "<button onclick='this.disabled = true'>"),
        ),
        (DEAD_BUTTON, ("", ""), ("<a href=/help>Help</a>\n", "")),
        (("/send 200", "/sned 404"), ("", ""), ("'/sned'", "late ? '/sned' : '/send'")),
        (("GET /contact 200", "GET /contact 200; GET /total.js 200; error TypeError /total.js:2"), ("", ""), plain),
        (("has button Send type=submit", "stores Ada_Byron"), ("name=Ada_Byron", "ok=1"), plain),
    ];
    let mut found = Vec::from_iter(flaws.map(|(fault, flaw, patch)| findings(fault, flaw, patch)));
    let dead_link = CANDIDATE.split_once("/contact 200").unwrap().1;
    let stays = ("GET /contact 200; page /contact Contact_us", "page / Home");
    found.push(findings((&format!("200{dead_link}"), "404; page /contact Not_found"), stays, ("/contact", "#")));
    assert!(found.iter().all(|text| !text.is_empty()), "{found:#?}");
    matches_file("src/trial_checks/findings.snap", &found.join("\n"));
}
