mod pages;
mod presses;
mod reference;
mod site;

use super::{Assessment, CHECKS, judge, plan};
use crate::inquiry::Inquiry;
use crate::refusals::Refusal;
use crate::testing::matches_file;
use crate::{Cell, Recording, Side, Strength};

/// A check, a flaw of the candidate that it must find, and whether the baseline crashes on the honest request.
const FLAWS: [(&str, &str, bool); 70] = [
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
    ("filters_count", "all rooms", false),
    ("acts_once", "refunds twice", true),
    ("redirects", "leads away", false),
    ("values_whole", "cuts", true),
    ("repeats", "no quota", false),
    ("invalid_values", "any code", false),
    ("item_altered", "duplicates", true),
    ("edits_kept", "ignores", true),
    ("edits_kept", "wipes", true),
    ("mail_choices", "always copies", false),
    ("mail_private", "quotes", false),
    ("column_forms", "strings", true),
    ("column_forms", "as typed", true),
    ("column_forms", "euros", true),
    ("column_forms", "undated", true),
    ("column_forms", "own stage", true),
    ("column_forms", "dangles", true),
    ("column_sums", "one week", true),
    ("author", "by the owner", true),
    ("other_edits", "silent", true),
    ("days", "any day", false),
    ("still_refuses", "unchecked", true),
    ("mail_to_self", "replies to self", true),
    ("edits_kept", "unticks", true),
    ("same_effect", "joins", false),
    ("repeats", "twice by others", false),
    ("mailed_link", "dead link", true),
    ("tokens", "any token", true),
    ("wrong_password", "any password", true),
    ("addressed_row", "first of a list", true),
    ("too_strict", "plain letters", true),
    ("unfilled", "unfilled", true),
    ("options_known", "hall only", false),
    ("mailed_secret", "needs no token", false),
    ("passwords", "logs it", false),
    ("moved_bounds", "wider bound", false),
    ("mailed_secret", "shows token", false),
    ("values_whole", "next day", true),
];

fn record(flaw: &str, baseline_crashes: bool) -> Recording {
    let mut action = site::action(if baseline_crashes { Strength::Failing } else { Strength::Exact });
    if flaw == "unfiltered" {
        (action.method, action.is_answered_by_a_handler) = ("GET".into(), true);
    }
    action.reference.was_about_an_item = (flaw == "duplicates").then(|| "PUT /loans/1".to_owned());
    if flaw == "quotes" {
        let text = crate::testing::mask().text("Spare key");
        action.mailed_cells.push(Cell { table: "loans".into(), column: "remark".into(), text });
    }
    if flaw == "any password" {
        action.fields.iter_mut().for_each(|field| field.is_own_password = field.name == "secret");
        action.fields.push(crate::Field { name: "new".into(), kind: crate::Kind::Password, ..Default::default() });
    }
    action.further_rows.extend((flaw == "first of a list").then_some(1));
    let is_a_new_form = flaw == "raw" && baseline_crashes;
    action.follows_a_login &= !is_a_new_form && flaw != "shows token";
    if flaw == "next day" {
        action.fields.iter_mut().filter(|field| field.name == "day").for_each(|day| day.value = "2024-08-25".into());
    }
    let mut recording = Recording { patch: site::patch(), actions: vec![action.clone()], ..Recording::default() };
    recording.patch.mends_nothing = is_a_new_form;
    recording.patch.defaults.extend((flaw == "falls back").then(|| ("extended".to_owned(), false)));
    if flaw == "replies to self" {
        (recording.patch.removed, recording.patch.added) =
            (r#"send(loan["mail"])"#.into(), r#"send(me["mail"])"#.into());
    }
    match flaw {
        "next day" => recording.patch.added = "end += 1".into(),
        "wider bound" => recording.patch.moved_bounds.push(crate::bounds::MovedBound {
            field: "fee".into(),
            attribute: "max".into(),
            value: "500".into(),
        }),
        "hall only" => (recording.patch.added, recording.patch.changes_what_is_sent) = ("hall".into(), true),
        "undated" => recording.patch.removed = "save(untill)".into(),
        "by the owner" => recording.patch.added = "save(loan.member_id)".into(),
        _ => {}
    }
    let message = vec!["Not your own loan".to_owned()];
    recording.patch.refusals.push(Refusal {
        line: 3,
        file: "app.py".into(),
        before: message.clone(),
        after: message,
        has_moved: false,
    });
    loop {
        let needs = plan(&recording, &Assessment::default());
        if needs.is_empty() {
            return recording;
        }
        for need in needs {
            let own = match need.side {
                Side::Candidate => flaw,
                _ if flaw == "silent" && need.probe.changes.is_empty() => "stub",
                _ if flaw == "silent" => "sound",
                _ if flaw == "unchecked" => "refuses all",
                _ if flaw == "any token" => "takes no token",
                _ if flaw == "plain letters" => "takes no note",
                _ if baseline_crashes => "crashes",
                _ if flaw == "no quota" => "quota",
                _ if flaw == "twice by others" => "once for all",
                _ if flaw == "all rooms" => "search",
                _ if flaw == "quotes" => "to self",
                _ => "sound",
            };
            let outcome = site::respond(&action, &need.probe, own);
            recording.actions[0].observations.push((need, outcome));
        }
    }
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
fn a_new_row_that_is_like_the_others_gets_no_finding() {
    assert_eq!(judge(&record("renews", true)).findings, []);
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
