//! `sitemend grade`, and the guards that follow a verified fix.

use serde_json::Value;

use crate::repair::PRICING_LINK;
use crate::support::{Ran, Workspace, statuses};

fn misses(ran: &Ran) -> Vec<&Value> {
    let breakages = ran.json["grades"][0]["breakages"].as_array().unwrap_or_else(|| panic!("{ran}"));
    breakages.iter().filter(|breakage| breakage["caught_by"].is_null()).collect()
}

fn kinds<'a>(breakages: &[&'a Value]) -> Vec<&'a str> {
    breakages.iter().map(|breakage| breakage["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_weak_journey_misses_breakages_and_the_suggested_steps_catch_them() {
    let workspace = Workspace::sample("contact", &[]);
    workspace.replace("templates/contact.html", "name=\"name\" required", "name=\"name\" value=\"Ada\"");
    workspace.replace("templates/contact.html", "type=\"email\"", "value=\"ada@example.com\"");
    workspace.replace("templates/contact.html", "</textarea>", "Hello</textarea>");
    let journey = "name: sends\nsteps:\n  - open: /contact\n  - select: { label: Topic, value: Sales }\n  \
                   - click: Send\n  - expect: Juniper Studio\n";
    workspace.write("acceptance/journeys.yaml", journey);
    let weak = workspace.run(&["grade", "--min-score", "50%", "--junit", "../junit.xml"]);
    assert_eq!(weak.ends("failed", 1).rules(), ["grade.below_minimum"]);
    assert!(workspace.read("../junit.xml").contains("<failure"));
    assert_eq!(kinds(&misses(&weak)), ["dead_control", "lost_submission", "sent_twice", "dropped_field"]);

    let suggested = misses(&weak).into_iter().filter_map(|missed| missed["suggested_step"].as_str());
    let stronger = suggested.fold(journey.to_owned(), |journey, step| format!("{journey}  {step}\n"));
    let strong = workspace.write("acceptance/journeys.yaml", stronger).run(&["grade", "--min-score", "50"]);
    assert_eq!(kinds(&misses(strong.ends("passed", 0))), ["lost_submission"]);
    assert_eq!(strong.json["score"]["breakages"], weak.json["score"]["breakages"]);
}

#[test]
fn guards_pass_with_the_patch_and_stay_out_of_the_site() {
    let workspace = Workspace::sample("contact", &["dead-link"]);
    let journey =
        "name: plans\nsteps:\n  - open: /\n  - click: Pricing\n  - expect: { text: Plans and prices, timeout: 1s }\n";
    let files = workspace.write("acceptance/journeys.yaml", journey).files();
    let ran = workspace.verify(&[PRICING_LINK], &["--guards"]);
    let guards = ran.ends("verified", 0).json["guards"].as_array().unwrap();
    assert!(guards.iter().all(|guard| guard["catches_fault"] == true) && workspace.files() == files, "{ran}");

    workspace.write("acceptance/guards.yaml", workspace.read(&format!("../home/runs/{}/guards.yaml", ran.run())));
    workspace.replace(PRICING_LINK.0, PRICING_LINK.1, PRICING_LINK.2);
    assert_eq!(statuses(&workspace.run(&["test", "--tag", "guard"]).json["baseline"]), ["passed"; 3]);
}
