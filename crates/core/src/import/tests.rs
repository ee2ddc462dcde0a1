use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::document::testing::{damaged, examples, seeded};
use crate::journey::{Action, Journey, Values, parse_suite};

const RECORDER: &str = include_str!("fixtures/order.json");
const SELENIUM: &str = include_str!("fixtures/account.side");

fn parsed(imported: &Imported) -> Vec<Journey> {
    let files: Vec<String> = imported.journeys.iter().map(|journey| journey.file_name.clone()).collect();
    let yaml = |path: &str| &imported.journeys.iter().find(|journey| journey.file_name == path).unwrap().yaml;
    parse_suite(&files, &mut |path| Ok(yaml(path).clone().into_bytes())).unwrap()
}

fn side(tests: &[(&str, &[[&str; 3]])]) -> Result<Imported, InputError> {
    let command =
        |[command, target, value]: &[&str; 3]| json!({ "command": command, "target": target, "value": value });
    let test = |(name, commands): &(&str, &[_])| {
        let commands = Value::from_iter(commands.iter().map(command));
        json!({ "name": name, "commands": commands })
    };
    import("a.side", &json!({ "tests": Value::from_iter(tests.iter().map(test)) }).to_string())
}

#[test]
fn a_chrome_recording_becomes_a_journey() {
    let imported = import("order.json", &format!("\u{feff}{RECORDER}")).unwrap();
    assert_eq!(imported.journeys[0].yaml, include_str!("fixtures/order.yaml"));
    assert_eq!(parsed(&imported)[0].name, "Order: a cake");
    let skipped: Vec<&str> = imported.skipped.iter().map(|skipped| skipped.step.as_str()).collect();
    assert_eq!(skipped, ["13 (change #photo)", "20 (waitForExpression window.ready)"]);
}

#[test]
fn a_selenium_project_becomes_a_journey_for_each_test() {
    let imported = import("account.side", SELENIUM).unwrap();
    let yaml: Vec<&str> = imported.journeys.iter().map(|journey| journey.yaml.as_str()).collect();
    assert_eq!(yaml.join("---\n"), include_str!("fixtures/account.yaml"));
    assert_eq!(parsed(&imported)[1].tags, ["smoke-tests"]);
}

fn steps_of(commands: &[[&str; 3]]) -> Vec<String> {
    let imported = side(&[("a", &[&[["open", "/", ""]], commands].concat())]).unwrap();
    assert_eq!(parsed(&imported).len(), 1);
    imported.journeys[0].yaml.lines().skip(4).map(|line| line.trim_start_matches([' ', '-']).to_owned()).collect()
}

#[test]
fn keys_add_to_a_field_at_its_caret() {
    let commands = [
        ["sendKeys", "id=v", "tea${KEY_BKSP}n"],
        ["sendKeys", "id=v", "${KEY_HOME}"],
        ["assertValue", "id=v", "ten"],
        ["sendKeys", "id=v", "a "],
        ["sendKeys", "css=body", "j"],
        ["sendKeys", "id=w", "go\n"],
        ["sendKeys", "id=w", "${KEY_TAB}x"],
    ];
    let expected = [
        r##"fill: { css: "#v", value: tea, append: true }"##,
        r##"press: { css: "#v", key: Backspace }"##,
        r##"fill: { css: "#v", value: "n", append: true }"##,
        r##"press: { css: "#v", key: Home }"##,
        r##"expect: { css: "#v", value: ten }"##,
        r##"press: { css: "#v", key: a }"##,
        r##"press: { css: "#v", key: Space }"##,
        "press: j",
        r##"fill: { css: "#w", value: go, append: true }"##,
        r##"press: { css: "#w", key: Enter }"##,
        "# Not converted: step 8 (sendKeys id=w): the keys after Tab or Enter may go to another element",
    ];
    assert_eq!(steps_of(&commands), expected);
}

#[test]
fn a_step_means_what_it_did_or_is_reported() {
    let commands = [
        ["select", "id=a", "One"],
        ["pause", "100", ""],
        ["assertNotText", "id=total", "1"],
        ["click", "css=#b option", ""],
        ["assertAlert", "Saved", ""],
        ["assertText", "id=total", "glob:1*"],
    ];
    let expected = [
        r##"select: { css: "#a", value: One }"##,
        "# Not converted: step 3 (pause 100): steps wait by themselves",
        r##"expect: { css: "#total", not_whole_text: "1" }"##,
        r##"click: { css: "#b option", nth: 0 }"##,
        "expect: { text: Saved }",
        "dialog: accept",
        "# Not converted: step 7 (assertText id=total): journeys match no patterns",
    ];
    assert_eq!(steps_of(&commands), expected);
    let skipped = side(&[("a", &commands)]).unwrap().skipped;
    assert_eq!(skipped.iter().map(|step| step.matters).collect::<Vec<_>>(), [false, true]);

    let visits = [["open", "https://login.example/", ""], ["open", "/home", ""]];
    let yaml = side(&[("a", &visits)]).unwrap().journeys.remove(0).yaml;
    assert!(yaml.ends_with("  - open: \"https://login.example/\"\n  - open: /home\n"), "{yaml}");
}

#[test]
fn a_recorded_password_becomes_a_secret_wherever_it_is_repeated() {
    let commands = [
        ["store", "hunter-22", "word"],
        ["type", "css=#password-form .user", "admin"],
        ["type", "name=user[password]", "admin"],
        ["sendKeys", "id=newPwd", "${word}"],
        ["type", "id=again", "${word}"],
        ["executeScript", "check('hunter-22')", ""],
    ];
    let expected = [
        r##"fill: { css: "#password-form .user", nth: 0, value: admin }"##,
        r##"fill: { css: "[name='user[password]']", nth: 0, value: "${secret.PASSWORD}" }"##,
        r##"fill: { css: "#newPwd", value: "${secret.PASSWORD_2}", append: true }"##,
        r##"fill: { css: "#again", value: "${secret.PASSWORD_2}" }"##,
        "# Not converted: step 7 (executeScript check('[redacted]')): journeys run no scripts",
    ];
    assert_eq!(steps_of(&commands), expected);

    let change = json!({ "type": "change", "selectors": [["aria/Mot de passe"], ["#f2"]], "value": "soleil" });
    let imported = import("a.json", &json!({ "steps": [change] }).to_string()).unwrap();
    assert!(!imported.journeys[0].yaml.contains("soleil") && imported.secrets == ["PASSWORD"], "{imported:?}");
}

#[test]
fn names_and_file_names_are_safe_and_distinct() {
    let open: &[_] = &[["open", "/", ""]];
    let imported = side(&[("../a b", open), ("../a b", open), ("A-B", open), ("", open), ("\u{1b}!", open)]).unwrap();
    let names: Vec<_> = imported.journeys.iter().map(|journey| (&*journey.name, &*journey.file_name)).collect();
    let expected = [
        ("../a b", "a-b.yaml"),
        ("../a b 2", "a-b-2.yaml"),
        ("A-B", "a-b-3.yaml"),
        ("a", "a.yaml"),
        ("!", "journey.yaml"),
    ];
    assert_eq!(names, expected);
}

#[test]
fn what_is_not_a_recording_is_refused_with_its_cause() {
    let message = |text| import("a.json", text).unwrap_err().to_string();
    assert!(message("{\n  \"steps\": [,]\n}").starts_with("a.json:2:13: not valid JSON: expected value"));
    assert!(message("[1]").starts_with("a.json is not a recording"));
    assert_eq!(message(r#"{ "steps": [] }"#), "a.json holds no steps");
}

#[test]
fn tests_that_run_each_other_and_variables_that_double_are_bounded() {
    let once = side(&[("a", &[["run", "a", ""]])]).unwrap();
    assert_eq!(once.skipped[0].reason, "tests run each other too deeply");
    assert!(side(&[("a", &[["run", "a", ""]; 9])]).unwrap_err().message.contains("too long"));
    let doubling = [&[["store", "x", "a"]][..], &[["store", "${a}${a}", "a"]; 60]].concat();
    assert!(side(&[("a", &doubling)]).unwrap_err().message.contains("too long"));
}

#[test]
fn the_manuals_example_is_what_the_importer_writes() {
    let manual = include_str!("../../../../docs/commands.md");
    let imported = import("a.json", examples(manual, "json")[0]).unwrap();
    assert_eq!(imported.journeys[0].yaml, examples(manual, "yaml")[0]);
}

const SPLINTERS: &[&str] =
    &["", "\\n", "\\u0000", "\\u2028", "'", "#", "${", "}", "=", "/", ": ", " ", "é", "0", "null"];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_typed_text_reads_back_the_same(typed in r#"(?s)(.|[-:#'"\\ ${}\n\u{85}\u{2028}]|no|\$\{unique\}){0,8}"#) {
        let change = json!({ "type": "change", "selectors": ["#a"], "value": typed });
        let imported = import("a.json", &json!({ "title": typed, "steps": [change] }).to_string()).unwrap();
        let journeys = parsed(&imported);
        let Action::Fill { value, .. } = &journeys[0].steps[1].action else { panic!("{imported:?}") };
        prop_assert_eq!(Values::default().resolve(value), typed);
        prop_assert_eq!(&journeys[0].name, &imported.journeys[0].name);
    }

    #[test]
    fn a_damaged_recording_is_refused_or_gives_journeys_that_parse(
        text in prop_oneof![damaged(RECORDER, SPLINTERS), damaged(SELENIUM, SPLINTERS)]
    ) {
        if let Ok(imported) = import("a", &text) {
            prop_assert_eq!(parsed(&imported).len(), imported.journeys.len());
        }
    }
}
