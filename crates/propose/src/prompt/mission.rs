//! Asks for a journey that shows a problem which no journey shows yet.

use serde_json::json;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::redact::Redactor;

use super::{MOST_JOURNEYS, Prompt, Quote, data, evidence, goal, routes, source};
use crate::{Brief, Study};

const MOST_ROUTES: usize = 60;

/// An earlier try that did not reproduce the problem.
#[derive(Debug, Clone)]
pub struct Draft {
    /// Empty when the reply held none.
    pub journey: String,
    pub problem: String,
    /// If it ran.
    pub result: Option<JourneyResult>,
}

pub fn for_mission(brief: &Brief, earlier: &[Draft], source_budget: usize, redactor: &Redactor) -> Prompt {
    let (quote, study) = (Quote(redactor), Study::new(*brief));
    let mut parts = source(&study, source_budget, &quote);
    let routes: Vec<String> =
        routes(&study.site).iter().take(MOST_ROUTES).map(|route| quote.line(route, 200)).collect();
    if !routes.is_empty() {
        parts.push(format!("# Routes\n\n{}", data(&routes.join("\n"))));
    }

    let words: Vec<String> =
        brief.goal.iter().flat_map(|goal| goal.split_whitespace()).map(str::to_lowercase).collect();
    let mut examples: Vec<&JourneyResult> = brief.passed().filter(|journey| !journey.steps.is_empty()).collect();
    examples.sort_by_cached_key(|journey| {
        let steps = journey.steps.iter().map(|step| step.summary.as_str());
        let text = steps.chain([journey.name.as_str()]).collect::<String>().to_lowercase();
        std::cmp::Reverse(words.iter().filter(|word| word.len() > 3 && text.contains(*word)).count())
    });
    if !examples.is_empty() {
        parts.push("# Journeys that pass, and so miss the problem".to_owned());
    }
    parts.extend(examples.iter().take(MOST_JOURNEYS).map(|journey| data(&evidence::describe(journey, &quote))));
    parts.extend(goal(brief, &quote));

    if !earlier.is_empty() {
        parts.push("# Your earlier tries, and why they did not count".to_owned());
    }
    for draft in earlier {
        let ran = draft.result.iter().map(|result| evidence::describe(result, &quote));
        let told = [quote.block(&draft.journey, 4000), format!("Problem: {}", quote.line(&draft.problem, 1000))];
        parts.push(data(told.into_iter().chain(ran).collect::<Vec<_>>().join("\n").trim()));
    }
    parts.push("Answer with the JSON mission whose journey fails because of this problem.".to_owned());

    let keys = ["summary", "expected", "observed", "journey", "failing_step", "symptom"];
    let properties: serde_json::Value = keys.iter().map(|key| (*key, json!({ "type": "string" }))).collect();
    let pictures = earlier.last().and_then(|draft| evidence::screenshot(draft.result.as_ref()?, redactor));
    Prompt {
        system: include_str!("mission.md").to_owned(),
        user: redactor.text(&parts.join("\n\n")),
        screenshots: pictures.into_iter().collect(),
        schema: Some(
            json!({ "type": "object", "properties": properties, "required": keys, "additionalProperties": false }),
        ),
        answer_name: "mission",
    }
}
