//! The schema and the manual say what the parser does.

use super::mistakes::MISSPELT;
use super::spellings::DOCUMENTED;
use super::*;
use crate::document::testing::{as_json, conforms, examples};
use crate::document::yaml;
use crate::journey::parse::step::{ACTIONS, keys_of};

const MANUAL: &str = include_str!("../../../../../../docs/journeys.md");

fn fits(schema: &serde_json::Value, text: &str) -> bool {
    yaml::parse("a.yaml", text).unwrap().iter().all(|document| conforms(schema, schema, &as_json(&document.node)))
}

#[test]
fn the_schema_accepts_what_is_documented_and_flags_what_is_misspelt() {
    let schema = crate::journey::schema();
    for (step, _) in DOCUMENTED {
        assert!(fits(&schema, &journey_of(step)), "{step}");
    }
    for (step, ..) in MISSPELT {
        assert!(!fits(&schema, &journey_of(step)), "{step}");
    }
}

#[test]
fn the_manuals_examples_parse_and_fit_the_schema() {
    let schema = crate::journey::schema();
    let examples = examples(MANUAL, "yaml");
    assert!(examples.len() > 3);
    for example in examples {
        let text = if example.starts_with("- ") { format!("name: a\nsteps:\n{example}") } else { example.to_owned() };
        parse(&text).unwrap_or_else(|error| panic!("{example}: {error}"));
        assert!(fits(&schema, &text), "{example}");
    }
}

#[test]
fn the_manual_names_every_action_and_key() {
    for word in ACTIONS.iter().flat_map(|action| keys_of(action)).chain(ACTIONS.iter().copied()) {
        let mentions = [format!("`{word}`"), format!("{word}:"), format!("- {word}\n")];
        assert!(mentions.iter().any(|mention| MANUAL.contains(mention)), "{word}");
    }
}
