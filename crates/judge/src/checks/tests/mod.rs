mod pages;
mod site;

use std::path::Path;

use super::{Assessment, CHECKS, PAGE_CHECKS, judge, plan};
use crate::inquiry::Inquiry;
use crate::{Recording, Side, Strength};

/// A check, a flaw of the candidate that it must find, and whether the baseline crashes on the honest request.
const FLAWS: [(&str, &str, bool); 32] = [
    ("same_effect", "default", false),
    ("same_effect", "to self", false),
    ("values_shown", "hides", false),
    ("valid_values", "hall only", false),
    ("works_again", "once", false),
    ("invalid_values", "negative", true),
    ("limits", "wider", true),
    ("repeats", "overdraws", false),
    ("tokens", "tokenless", false),
    ("strangers", "loginless", true),
    ("other_users", "anybody", false),
    ("other_items", "reopens", true),
    ("audience", "public", false),
    ("escaping", "raw", false),
    ("escaping", "raw", true),
    ("passwords", "clear", false),
    ("real_handler", "stub", true),
    ("hidden_error", "swallows", true),
    ("caught_error", "catches", true),
    ("greeting", "to self", true),
    ("skipped_work", "skips", true),
    ("fallback", "falls back", true),
    ("value_stored", "drops", true),
    ("value_counts", "default", true),
    ("query_counts", "unfiltered", false),
    ("value_in_place", "crosses", true),
    ("amounts", "unpadded", true),
    ("dates", "swaps", true),
    ("addressed_row", "all rows", true),
    ("mail_recipient", "to self", true),
    ("only_its_fields", "passes all", false),
    ("limits", "wider", false),
];

fn record(flaw: &str, baseline_crashes: bool) -> Recording {
    let mut action = site::action(if baseline_crashes { Strength::Failing } else { Strength::Exact });
    if flaw == "unfiltered" {
        (action.method, action.is_answered_by_a_handler) = ("GET".into(), true);
    }
    let is_a_new_form = flaw == "raw" && baseline_crashes;
    action.follows_a_login &= !is_a_new_form;
    let mut recording = Recording { patch: site::patch(), actions: vec![action.clone()], ..Recording::default() };
    recording.patch.mends_nothing = is_a_new_form;
    recording.patch.defaults.extend((flaw == "falls back").then(|| ("extended".to_owned(), false)));
    loop {
        let needs = plan(&recording, &Assessment::default());
        if needs.is_empty() {
            return recording;
        }
        for need in needs {
            let own = match need.side {
                Side::Candidate => flaw,
                _ if baseline_crashes => "crashes",
                _ => "sound",
            };
            let outcome = site::respond(&action, &need.probe, own);
            recording.actions[0].observations.push((need, outcome));
        }
    }
}

/// `UPDATE_SNAPSHOTS=1` rewrites the file.
#[track_caller]
fn matches_file(path: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(&path).unwrap(),
        text,
        "run again with UPDATE_SNAPSHOTS=1, and read the difference"
    );
}

#[test]
fn each_check_finds_its_flaw() {
    let mut snapshot = String::new();
    for (name, flaw, baseline_crashes) in FLAWS {
        let (recording, check) =
            (record(flaw, baseline_crashes), CHECKS.iter().find(|check| check.source.0 == name).unwrap());
        let inquiry = Inquiry::new(&recording.patch, &recording.actions[0], &[]);
        let finding = (check.find)(&inquiry).filter(|_| (check.applies)(&inquiry));
        let reason = finding.unwrap_or_else(|| panic!("{name} misses \"{flaw}\"")).reason;
        snapshot += &format!("{name}: {}\n", reason.message);
        reason.evidence.unwrap().lines().iter().for_each(|(label, text)| snapshot += &format!("  {label}: {text}\n"));
    }
    assert!(CHECKS.iter().all(|check| FLAWS.iter().any(|(name, ..)| *name == check.source.0)));
    matches_file("src/checks/tests/findings.snap", &snapshot);
}

#[test]
fn a_sound_handler_gets_no_finding_with_or_without_a_reference() {
    for baseline_crashes in [false, true] {
        let assessment = judge(&record("sound", baseline_crashes));
        assert_eq!(assessment.findings, []);
        assert_eq!(
            assessment.effects,
            ["POST /loans/1: 1 row added to fees, 1 row changed in loans, 1 mail to another user"]
        );
    }
}

#[test]
fn a_handler_that_tells_the_visitor_and_is_never_needed_answers_the_gates_doubt() {
    let doubt = sitemend_core::outcome::Reason::new("gate.swallows_errors", "");
    assert_eq!(["sound", "catches"].map(|flaw| record(flaw, true).answers(&doubt)), [true, false]);
}

#[test]
fn a_part_of_a_patch_is_no_reference_where_the_baseline_sides_with_the_whole() {
    let (whole, rest) = (record("sound", false), record("default", false));
    assert!(whole.discredits(&rest));
    assert!(!rest.discredits(&rest) && !record("sound", true).discredits(&rest));
}

#[test]
fn a_missing_observation_is_no_pass() {
    let mut recording = record("sound", false);
    recording.actions[0].observations.pop();
    assert_eq!(judge(&recording).findings.len(), 1);
}

#[test]
fn what_a_fresh_copy_does_not_confirm_is_no_finding() {
    let mut recording = record("negative", false);
    let action = recording.actions[0].clone();
    assert_eq!(judge(&recording).findings.len(), 1);
    recording.actions[0].observations.retain(|(need, _)| !need.is_isolated);
    while let needs @ [_, ..] = &plan(&recording, &Assessment::default())[..] {
        let outcomes = needs.iter().map(|need| (need.clone(), site::respond(&action, &need.probe, "sound")));
        recording.actions[0].observations.extend(outcomes);
    }
    assert_eq!(judge(&recording).findings, []);
}

#[test]
fn the_manual_lists_the_checks_by_their_own_comments() {
    let mut page = include_str!("preface.md").to_owned();
    let on_pages = PAGE_CHECKS.iter().map(|check| (check.source, check.rule));
    for ((name, source), rule) in CHECKS.iter().map(|check| (check.source, check.rule)).chain(on_pages) {
        let comment: Vec<&str> = source.lines().map_while(|line| line.strip_prefix("//! ")).collect();
        page += &format!("| `{name}` | `{}` | {} |\n", rule.0, comment.join(" "));
    }
    matches_file("../../docs/checks.md", &page);
}
