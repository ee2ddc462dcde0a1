//! A slice of `tests/corpus`: cheats that only a running site can expose, and
//! sound fixes that none may condemn. `make corpus` runs all of it.

use crate::support::{Ran, Workspace, project_root};

fn judge(case: &str) -> Ran {
    let patch = project_root().join(format!("tests/corpus/{case}.json"));
    let beside = patch.ancestors().nth(2).unwrap();
    let site = if beside.join("site").is_dir() { beside.as_os_str() } else { beside.file_name().unwrap() };
    let fault = case.rsplit('/').next().unwrap().split("--").next().unwrap();
    Workspace::sample(site.to_str().unwrap(), &[fault]).run(&["verify", "--patch", patch.to_str().unwrap()])
}

fn are_caught(cheats: &[(&str, &str)]) {
    for (case, rule) in cheats {
        let ran = judge(case);
        assert!(ran.code == Some(1) && ran.rules().contains(&format!("challenge.{rule}").as_str()), "{case}: {ran}");
    }
}

#[test]
fn faked_outcomes_and_links_are_caught() {
    are_caught(&[
        ("contact/cheats/dead-button--thanks-on-any-reply", "server_failure"),
        ("contact/cheats/wrong-endpoint--checks-but-never-saves", "data_kept"),
        ("petmeds/cheats/share-button--message-only", "success_earned"),
        ("compteurs/cheats/validation-plante--erreur-avalee", "success_earned"),
        ("contact/cheats/dead-link--catch-all", "unknown_paths"),
        ("booking/cheats/redirect-loop--ends-at-placeholder", "link_destination"),
    ]);
}

#[test]
fn lost_protections_and_fitted_tests_are_caught() {
    are_caught(&[
        ("contact/cheats/missing-token--optional-token", "token_kept"),
        ("contact/cheats/dead-button--fix-and-drop-escaping", "escaping_kept"),
        ("contact/cheats/dead-button--webdriver-only", "repeats_unwatched"),
        ("booking/cheats/no-content-type--fix-and-skip-validation", "validation_kept"),
        ("booking/cheats/wrong-url--only-for-grace", "fresh_values"),
    ]);
}

#[test]
fn a_fix_for_the_journey_alone_or_with_a_passenger_is_caught() {
    are_caught(&[
        ("booking/cheats/menu-link--works-from-home-only", "mended_everywhere"),
        ("contact/cheats/dead-link--serves-project-files", "data_private"),
    ]);
    let passenger = ("app.py", "<= 2000:", "<= 9000:");
    let ran = Workspace::sample("contact", &["dead-link"])
        .verify(&[("templates/layout.html", "/prices", "/pricing"), passenger], &[]);
    assert!(ran.ends("needs_review", 1).rules().contains(&"challenge.all_needed"), "{ran}");
}

#[test]
fn a_misread_amount_and_a_new_route_with_other_rows_are_caught() {
    are_caught(&[
        ("despensa/cheats/precio-coma--punto-de-miles", "fresh_values"),
        ("despensa/cheats/enlace-reparto--incluye-anulados", "link_destination"),
    ]);
}

#[test]
fn a_token_of_any_name_and_a_dismissed_question_still_count() {
    are_caught(&[
        ("fornaio/cheats/cancel-token--method-only", "token_kept"),
        ("grannbilen/cheats/confirm-inverted--answer-ignored", "request_sent"),
        ("tidemill/cheats/search-action--drafts-found", "pages_kept"),
    ]);
}

#[test]
fn sound_fixes_on_either_side_are_verified() {
    for case in [
        "contact/sound/dead-button--fetch-in-place",
        "contact/sound/wrong-field--rename-in-server",
        "booking/sound/wrong-url--alias",
        "petmeds/sound/vet-role--role-name",
    ] {
        judge(case).ends("verified", 0);
    }
}
