//! `scan` finds each kind of fault and nothing on a sound site; `repair --scan` mends what it can vouch for.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::{Ran, Workspace, project_root, statuses};

fn fixture(pages: &str) -> Workspace {
    let (site, folder) = (Workspace::new(), project_root().join("tests/fixtures/scan"));
    for name in ["app.py", "sitemend.toml"] {
        site.write(name, fs::read(folder.join(name)).unwrap());
    }
    for page in fs::read_dir(folder.join(pages)).unwrap().map(Result::unwrap) {
        site.write(&format!("pages/{}", page.file_name().display()), fs::read(page.path()).unwrap());
    }
    site
}

/// Each page is its path, its heading and the rest of its body.
fn static_site(pages: &[(&str, &str, &str)]) -> Workspace {
    let site = Workspace::new();
    site.write("sitemend.toml", "[site]\nstatic = \"public\"\n");
    for (path, heading, body) in pages {
        site.write(
            &format!("public/{path}"),
            format!("<!doctype html>\n<title>{heading}</title>\n<h1>{heading}</h1>\n{body}\n"),
        );
    }
    site
}

fn findings(ran: &Ran) -> &[Value] {
    ran.json["findings"].as_array().unwrap_or_else(|| panic!("{ran}"))
}

fn kinds_and_targets(ran: &Ran) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    findings(ran).iter().map(|finding| format!("{} {}", text(&finding["kind"]), text(&finding["target"]))).collect()
}

/// Answers `/` with `page` and all else with 404, and notes each request's first line.
fn serve(page: &'static str) -> (String, Arc<Mutex<Vec<String>>>) {
    let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let (address, noted) = (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let Some(line) = head.first() else { continue };
            let (status, body) = if line.contains(" / ") { (200, page) } else { (404, "") };
            noted.lock().unwrap().push(line.clone());
            let _ = write!(
                stream,
                "HTTP/1.1 {status} X\r\nContent-Type: text/html\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    (address, requests)
}

#[test]
fn every_kind_of_fault_is_found_once() {
    let site = fixture("broken");
    let before = site.files();
    let ran = site.run(&["scan"]);
    ran.ends("failed", 1);
    let wanted = [
        ("dead_link", "/gone"),
        ("dead_link", "/undrawn"),
        ("dead_link", "/itmes"),
        ("redirect_loop", "/ping"),
        ("server_error", "/crash"),
        ("dead_anchor", "#nowhere"),
        ("link_scheme", "ada@example.com"),
        ("link_scheme", "//unsent"),
        ("missing_asset", "/logo.png"),
        ("wrong_method", "Sign out"),
        ("wrong_method", "Methodless"),
        ("dead_submit", "Plain"),
        ("dead_submit", "Locked"),
        ("dead_submit", "Outside"),
        ("hidden_required", "Blocked"),
        ("covered_control", "Covered"),
        ("wrong_default_button", "Delete"),
        ("nested_form", "Nested"),
        ("dead_endpoint", "Misspelt"),
        ("dead_endpoint", "Slashless"),
        ("password_in_url", "Exposed"),
        ("missing_token", "Tokenless"),
        ("dead_redirect", "Misled"),
        ("field_name", "Nameless"),
        ("field_name", "Doubled"),
        ("field_name", "Misnamed"),
        ("wrong_encoding", "Unencoded"),
        ("wrong_encoding", "Unlabelled"),
        ("dead_control", "Menu"),
        ("unhandled_submit", "Unprevented"),
        ("unhandled_submit", "Reloading"),
        ("dead_submit", "Masked"),
        ("dead_submit", "Search suggested"),
        ("dead_control", "Dangling"),
        ("wrong_method", "Prefilled"),
        ("double_submit", "Twice"),
        ("double_submit", "Pay now"),
        ("script_error", "submit is not a function"),
        ("script_error", "of null"),
        ("script_error", "policy"),
    ];
    let is_found = |(kind, words): &&(&str, &str)| {
        findings(&ran)
            .iter()
            .any(|finding| finding["kind"] == *kind && finding["message"].as_str().unwrap().contains(words))
    };
    assert_eq!(wanted.iter().filter(|one| !is_found(one)).collect::<Vec<_>>(), [] as [&(&str, &str); 0], "{ran}");
    assert_eq!(findings(&ran).len(), wanted.len(), "{ran}");
    assert_eq!((&findings(&ran)[0]["page"], &findings(&ran)[0]["page_count"]), (&"/".into(), &2.into()));
    assert!(site.files() == before, "scan wrote into the site");
}

#[test]
fn a_sound_site_gives_none_however_odd_it_is() {
    let ran = fixture("sound").run(&["scan"]);
    ran.ends("passed", 0);
    assert_eq!(ran.json["coverage"]["forms_submitted"], 10, "{ran}");
    assert!(ran.json["coverage"]["unjudged"].to_string().contains("not a valid voucher"), "{ran}");
}

#[test]
fn a_fault_behind_the_login_is_found_with_the_journey_that_enters_a_password() {
    let site = Workspace::sample("notes", &["relative-link"]);
    site.replace("templates/account.html", "{% block content %}", "{% block content %}<a href=\"/export\">Export</a>");
    let ran = site.run(&["scan", "--no-forms"]);
    assert_eq!(kinds_and_targets(&ran), ["dead_link /account/help", "dead_link /export"], "{ran}");
    assert!(findings(&ran)[0]["page_count"].as_u64() > Some(1), "{ran}");
    assert!(site.run(&["scan", "--login", "nobody"]).fails("bad_input", 2).contains("no journey is called"));
}

#[test]
fn forms_behind_the_login_share_it_and_a_fault_among_them_is_found() {
    let site = Workspace::sample("notes", &["missing-token"]);
    let ran = site.run(&["scan", "--jobs", "1"]);
    assert_eq!(findings(&ran).iter().map(|finding| &finding["kind"]).collect::<Vec<_>>(), ["missing_token"], "{ran}");
}

#[test]
fn a_trap_ends_at_a_limit_that_is_reported() {
    let site = fixture("sound");
    site.write("pages/index.html", "<a href=/calendar>Calendar</a>");
    let ran = site.run(&["scan"]);
    ran.ends("passed", 0);
    assert_eq!(
        ran.json["coverage"]["limits_reached"][0],
        "Only the first 200 addresses like /calendar?month=* were followed."
    );
    assert_eq!(ran.json["coverage"]["pages_in_browser"], 0);
    assert_eq!(site.run(&["scan", "--exclude", "month"]).json["coverage"]["pages"], 2);
    assert_eq!(site.run(&["scan", "--max-addresses", "5"]).json["coverage"]["pages"], 5);
}

#[test]
fn a_site_that_is_up_gets_no_submission_and_other_sites_no_request_unless_asked() {
    let (address, requests) =
        serve("<form method=post action=/send><button>Send</button></form><a href=/delete>x</a><a href=/gone>Gone</a>");
    let ran = Workspace::new().run(&["scan", "--url", &address]);
    assert_eq!(kinds_and_targets(&ran), ["dead_link /gone"], "{ran}");
    assert!(requests.lock().unwrap().drain(..).all(|line| line.starts_with("GET") && !line.contains("delete")));

    let site =
        static_site(&[("index.html", "Home", &format!("<a href={address}/>Up</a> <a href={address}/gone>Gone</a>"))]);
    site.run(&["scan"]).ends("passed", 0);
    assert_eq!(*requests.lock().unwrap(), [] as [&str; 0]);
    assert_eq!(kinds_and_targets(&site.run(&["scan", "--outside"])), [format!("dead_outside_link {address}/gone")]);
}

#[test]
fn a_scan_that_cannot_see_is_inconclusive() {
    let site = fixture("sound");
    site.run(&["scan", "--browser", "/bin/false"]).ends("inconclusive", 3);
    site.write("app.py", "raise SystemExit('no database')");
    assert!(site.run(&["scan"]).ends("inconclusive", 3).json["start_log"].as_str().unwrap().contains("no database"));
}

#[test]
fn findings_become_journeys_that_fail_first_and_can_be_kept() {
    let links = "<a href=\"/abuot.html\">About</a>\n<a href=\"/about.html#taem\">Team</a>\n<a href=\"ada@example.com\">Write</a>";
    let site = static_site(&[("index.html", "Home", links), ("about.html", "About", "<h2 id=\"team\">Team</h2>")]);
    let before = site.files();
    let ran = site.run(&["repair", "--scan", "--proposers", "rules"]);
    ran.ends("verified", 0);
    assert_eq!(statuses(&ran.json["baseline"]), ["failed"; 3]);
    assert!(site.files() == before, "repair wrote into the site");

    site.run(&["apply", "last"]);
    site.run(&["scan"]).ends("passed", 0);
    let offered = site.home().join("runs").join(ran.run()).join("journeys/scan.yaml");
    site.write("acceptance/scan.yaml", fs::read(offered).unwrap());
    assert_eq!(statuses(&site.run(&["test"]).json["baseline"]), ["passed"; 3]);
}

#[test]
fn a_link_with_two_likely_pages_needs_review_and_still_does_when_rechecked() {
    let home = ("index.html", "Home", "<a href=\"/pricing.html\">Pricing</a>");
    let site = static_site(&[
        home,
        ("pricing-home.html", "Pricing", "For homes"),
        ("pricing-work.html", "Pricing", "For firms"),
    ]);
    for command in [&["repair", "--scan", "--proposers", "rules", "--max-candidates", "1"][..], &["recheck", "last"]] {
        let ran = site.run(command);
        assert!(ran.ends("needs_review", 1).rules().contains(&"scan.clear_target"), "{ran}");
    }
}

/// The pastebin, with the journey that a scan would write for one of its faults.
fn pastes(kind: &str, steps: &str) -> Workspace {
    let (site, folder) = (Workspace::new(), project_root().join("tests/fixtures/scan"));
    site.write("app.py", fs::read(folder.join("pastes.py")).unwrap());
    site.write("sitemend.toml", fs::read(folder.join("sitemend.toml")).unwrap());
    let steps = format!("[open: /, {steps}, expect: {{ status: 200 }}]");
    site.write("acceptance/scan.yaml", format!("name: it works\ntags: [scan, {kind}]\nsteps: {steps}\n"));
    site
}

fn assert_unclear(ran: &Ran, why: &str) {
    assert!(ran.ends("needs_review", 1).rules().contains(&"scan.clear_target") && ran.stdout.contains(why), "{ran}");
}

#[test]
fn a_page_that_nothing_links_to_and_the_source_never_spells_is_still_a_rival() {
    let site = pastes("dead_link", "click: Rules");
    let pointing_at = |address| site.verify(&[("app.py", "/rulez", address)], &[]);
    assert_unclear(&pointing_at("/staff/rules"), "but /rules would fit");
    assert_unclear(&pointing_at("/api/rules"), "JSON and not a page");
    pointing_at("/rules").ends("verified", 0);
}

#[test]
fn the_page_after_a_form_is_rivalled_by_the_new_items_other_pages() {
    let site = pastes("dead_redirect, form", "fill: { label: Text, value: \"maple${unique}\" }, click: Share");
    let leading_to = |address| site.verify(&[("app.py", "/paste/{key}", address)], &[]);
    assert_unclear(&leading_to("/repaste/{key}"), "would fit as well");
    leading_to("/{key}").ends("verified", 0);
}

#[test]
fn a_finding_that_cannot_be_mended_does_not_stop_the_form_from_being_mended() {
    let site = Workspace::sample("contact", &["dead-button"]);
    site.replace("templates/about.html", "</h1>", "</h1><a href=\"/qqq\">Xyzzy</a>");
    fs::remove_dir_all(site.site().join("acceptance")).unwrap();
    let ran = site.run(&["repair", "--scan", "--proposers", "rules"]);
    ran.ends("partial", 1);
    let form = findings(&ran).iter().find(|finding| finding["kind"] == "dead_submit").unwrap()["journeys"][0]
        .as_str()
        .unwrap();
    site.run(&["repair", "--scan", "--proposers", "rules", "--target", form]).ends("verified", 0);
}

#[test]
fn a_login_that_hides_most_of_the_site_is_no_pass() {
    let site = fixture("sound");
    site.write("pages/index.html", "<a href=/members/a>A</a> <a href=/members/b>B</a>")
        .write("pages/door.html", "Who?");
    for command in [&["scan"][..], &["repair", "--scan"]] {
        let ran = site.run(command);
        assert_eq!(ran.ends("inconclusive", 3).json["reasons"][0]["rule"], "scan.behind_login");
        assert!(ran.json["headline"].to_string().contains("Not seen: 2 addresses behind the login"), "{ran}");
    }
    let told = Ran::of(&mut site.command(&["scan", "--no-login"]));
    assert!(told.code == Some(0) && told.stdout.contains("PASSED IN THE PART SEEN"), "{told}");
}

#[test]
fn a_finding_that_no_journey_reproduces_keeps_the_repair_partial() {
    let links = "<a href=\"/abuot.html\">About</a>\n<a hidden href=\"/qqq.html\">Xyzzy</a>";
    let site = static_site(&[("index.html", "Home", links), ("about.html", "About", "")]);
    let ran = site.run(&["repair", "--scan", "--proposers", "rules"]);
    assert!(ran.ends("partial", 1).rules().contains(&"scan.finding_remains"), "{ran}");
}

#[test]
fn a_page_in_latin_1_is_scanned_and_mended_in_latin_1() {
    let site = static_site(&[("bücher.html", "Bücher", "")]);
    let page = |link: &[u8]| {
        [
            b"<meta charset=latin1><title>Caf\xe9</title><a href=#gr\xfcn id=gr\xfcn>x</a><a href=\"",
            link,
            b"\">B\xfccher</a>",
        ]
        .concat()
    };
    site.write("public/index.html", page(b"b\xfcchr.html"));
    let ran = site.run(&["repair", "--scan", "--proposers", "rules"]);
    assert_eq!(kinds_and_targets(ran.ends("verified", 0)), ["dead_link /b%C3%BCchr.html"]);
    site.run(&["apply", "last"]);
    assert_eq!(fs::read(site.site().join("public/index.html")).unwrap(), page(b"b%C3%BCcher.html"));
}

#[test]
fn a_button_that_opens_a_tab_in_place_of_sending_its_form_is_not_dead() {
    let form = |then: &str| {
        format!("<form method=post action=/save><button onclick='event.preventDefault();{then}'>View</button></form>")
    };
    let site = static_site(&[
        ("index.html", "Opens", &form("window.open()")),
        ("dead.html", "Dead", &form("").replace("save", "other")),
    ]);
    let found = kinds_and_targets(&site.run(&["scan"]));
    assert!(
        found.contains(&"dead_submit /other".to_owned()) && !found.contains(&"dead_submit /save".to_owned()),
        "{found:?}"
    );
}
