//! Whether a model's journey fails for the reason that its mission gives, and not by a mistake of its own.

use std::ops::Range;
use std::time::Duration;

use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::{Action, ElementState, Expectation, Journey, Locator, Step, parse_suite};
use sitemend_core::manifest::SourceFile;
use sitemend_core::mission::Mission;

use super::grounds::Grounds;
use crate::site::Site;

pub const FILE: &str = "goal.yaml";
const MOST_STEPS: usize = 80;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(60);

/// The mission's journey, with what must hold put in before the step that is to fail.
pub struct Probe {
    pub journey: Journey,
    inserted: Range<usize>,
    /// One written step may stand for several.
    failing: Range<usize>,
}

impl Probe {
    /// Also returns the site with the mission's own journey added. Errors are for the model.
    pub fn of(mission: &Mission, site: &Site) -> Result<(Site, Self), String> {
        let mut extended = site.clone();
        extended
            .add_generated(FILE, &format!("{}\n", mission.journey))
            .map_err(|error| format!("the journey does not parse: {error}"))?;
        let [journey] = &extended.journeys[site.journeys.len()..] else {
            return Err("the reply must hold exactly one journey".to_owned());
        };
        let probe = Self::around(journey.clone(), mission)?;
        let known: Vec<String> = site.journeys.iter().flat_map(Journey::secret_names).map(|(name, _)| name).collect();
        match probe.journey.secret_names().into_iter().find(|(name, _)| !known.contains(name)) {
            Some((name, _)) => Err(format!("no journey of the suite uses the secret {name}")),
            None if !site.has_server() => Err("sitemend.toml does not say how to start the site".to_owned()),
            None => Ok((extended, probe)),
        }
    }

    fn around(mut journey: Journey, mission: &Mission) -> Result<Self, String> {
        let is_expectation = |step: &Step| matches!(step.action, Action::Expect(_));
        let last = journey.steps.iter().rposition(is_expectation).ok_or("the journey expects nothing")?;
        let named = parse_step("failing_step", &mission.failing_step)?;
        let failing = if named.is_empty() {
            let first = journey.steps.iter().position(|step| step.location == journey.steps[last].location);
            first.unwrap_or(last)..last + 1
        } else {
            let is_named = |steps: &[Step]| steps.iter().zip(&named).all(|(own, named)| own.action == named.action);
            let start = journey.steps.windows(named.len()).rposition(is_named);
            start
                .map(|start| start..start + named.len())
                .ok_or("`failing_step` is not a copy of a step of the journey")?
        };
        if last < failing.start {
            return Err("the journey expects nothing after its failing step".to_owned());
        }
        let mut inserted = parse_step("symptom", &mission.symptom)?;
        if !inserted.iter().all(is_expectation) {
            return Err("`symptom` is not an expectation".to_owned());
        }
        inserted.extend(journey.steps[failing.clone()].iter().filter_map(precondition));
        let (at, count) = (failing.start, inserted.len());
        journey.steps.splice(at..at, inserted);
        refuse_unbounded(&journey)?;
        Ok(Self { journey, inserted: at..at + count, failing: at + count..failing.end + count })
    }

    /// How it failed, or why that is no reproduction.
    pub fn assess(&self, result: &JourneyResult, goal: &str, sources: &[SourceFile]) -> Result<String, String> {
        let (Status::Failed, Some(record)) = (result.status, result.steps.last()) else {
            return Err("the journey passes, so it does not show the problem".to_owned());
        };
        let at = result.steps.len() - 1;
        let failure = result.failure.clone().unwrap_or_default();
        let message = format!("{}: {}", record.summary, failure.saw);
        self.refuse_wrong_addresses(result, goal)?;
        let has_its_element = record.element.is_some() || failure.obstacle.is_some();
        match &self.journey.steps[at].action {
            _ if at < self.inserted.start => Err(format!("the journey fails before its failing step, at {message}")),
            _ if self.inserted.contains(&at) => {
                Err(format!("what should hold before the failing step does not: {message}"))
            }
            _ if !self.failing.contains(&at) => {
                Err(format!("the failing step passes, and a later one fails: {message}"))
            }
            Action::Expect(_) | Action::Open(_) | Action::Request(_) => Ok(()),
            _ if has_its_element => Ok(()),
            _ => Err(format!("the failing step does not find its element, so its locator may be wrong: {message}")),
        }?;
        // The steps from here on have never passed, so nothing else says that they ask for something real.
        let grounds = Grounds::new(goal, sources, result, &self.journey);
        self.journey.steps[at..].iter().try_for_each(|step| grounds.support(&step.action))?;
        Ok(message)
    }

    /// A path that the model typed and the site turned away explains any failure after it.
    fn refuse_wrong_addresses(&self, result: &JourneyResult, goal: &str) -> Result<(), String> {
        for (index, (step, record)) in self.journey.steps.iter().zip(&result.steps).enumerate() {
            let copies = match &step.action {
                Action::Open(_) => 1,
                Action::Request(request) => request.concurrent,
                _ => continue,
            };
            let Some(first) = record.exchanges.iter().find(|exchange| !exchange.is_asset()) else { continue };
            let mut sent = record
                .exchanges
                .iter()
                .filter(|other| (&other.method, &other.path) == (&first.method, &first.path))
                .take(copies);
            let Some(status) = first.status.filter(|_| sent.all(|copy| matches!(copy.status, Some(400..500)))) else {
                continue;
            };
            let next = self.journey.steps.get(index + 1).map(|next| &next.action);
            let is_intended =
                next == Some(&Action::Expect(Expectation::Status(status))) && !self.inserted.contains(&(index + 1));
            let is_the_goal = goal.split_whitespace().any(|word| {
                let word = word.trim_matches(|c: char| c != '/' && !c.is_alphanumeric());
                word.contains('/') && word.ends_with(first.path_only())
            });
            if !is_intended && !is_the_goal {
                return Err(format!(
                    "the site turned away an address or a request that the journey made up ({first}); reach it through the site's own links and forms"
                ));
            }
        }
        Ok(())
    }
}

/// Written with or without its dash, and an expectation with or without `expect`.
fn parse_step(key: &str, written: &str) -> Result<Vec<Step>, String> {
    if written.is_empty() {
        return Ok(Vec::new());
    }
    let parse = |step: String| {
        let yaml = format!("name: step\nsteps:\n- {}\n", step.replace('\n', "\n  "));
        let mut read =
            |path: &str| if path == key { Ok(yaml.clone().into_bytes()) } else { Err("it is not here".to_owned()) };
        parse_suite(&[key.to_owned()], &mut read)
            .map(|journeys| journeys.into_iter().flat_map(|one| one.steps).collect())
    };
    let step = written.strip_prefix("- ").map_or(written.to_owned(), |rest| rest.replace("\n  ", "\n"));
    parse(step.clone())
        .or_else(|error| parse(format!("expect:\n  {}", step.replace('\n', "\n  "))).map_err(|_| error))
        .map_err(|error| format!("`{key}` does not parse: {}", error.message))
}

/// An expectation also fails when the place where it looks is missing or ambiguous.
fn precondition(step: &Step) -> Option<Step> {
    let Action::Expect(Expectation::Element { target, state }) = &step.action else { return None };
    let place = match state {
        ElementState::Value(_) | ElementState::WholeText(..) | ElementState::Checked(_) => target.clone(),
        _ => Locator { frame: target.frame.clone(), ..*target.within.clone()? },
    };
    Some(Step {
        action: Action::Expect(Expectation::Element { target: place, state: ElementState::Visible }),
        ..step.clone()
    })
}

fn refuse_unbounded(journey: &Journey) -> Result<(), String> {
    if journey.steps.len() > MOST_STEPS || journey.steps.iter().any(|step| step.timeout > Some(LONGEST_TIMEOUT)) {
        return Err(format!("a journey may have {MOST_STEPS} steps of at most {} s", LONGEST_TIMEOUT.as_secs()));
    }
    let mut addresses = journey.steps.iter().filter_map(|step| match &step.action {
        Action::Open(path) => Some(path.to_string()),
        Action::Request(request) => Some(request.path.to_string()),
        _ => None,
    });
    // Browsers read `\` as `/`, and drop tabs and line ends.
    let leaves = |path: &String| {
        !path.starts_with('/')
            || path[1..].starts_with(['/', '\\'])
            || path.contains(char::is_control)
            || path.starts_with("/${secret")
    };
    addresses.find(leaves).map_or(Ok(()), |path| Err(format!("`{path}` is not a path on this site")))
}

#[cfg(test)]
mod tests {
    use sitemend_core::evidence::{Page, StepRecord};
    use sitemend_core::traffic::Exchange;

    use super::*;

    fn probe(steps: &str, failing_step: &str, symptom: &str) -> Result<Probe, String> {
        let yaml = format!("name: a\nsteps: [{steps}]");
        let journey = parse_suite(&["a".to_owned()], &mut |_| Ok(yaml.clone().into_bytes())).unwrap().remove(0);
        Probe::around(
            journey,
            &Mission { failing_step: failing_step.into(), symptom: symptom.into(), ..Mission::default() },
        )
    }

    /// Fails at step `number`, after the first step has got `status`.
    fn assess(probe: &Probe, number: usize, status: u16, goal: &str) -> Result<String, String> {
        let mut steps = vec![StepRecord::default(); number];
        steps[0].exchanges =
            vec![Exchange { method: "GET".into(), path: "/cart".into(), status: Some(status), ..Exchange::default() }];
        steps[0].page = Some(Page { text: "Assam".into(), ..Page::default() });
        let result = JourneyResult {
            test: None,
            name: String::new(),
            status: Status::Failed,
            message: None,
            duration_ms: 0,
            steps,
            failure: None,
        };
        let source =
            SourceFile { path: "a.html".into(), text: "<li class=order>One <b>tin</b> of $tea, confirmed".into() };
        probe.assess(&result, goal, &[source])
    }

    #[test]
    fn only_a_failure_at_the_named_step_counts() {
        let steps = "{open: /cart}, {click: Assam}, {expect: {css: .order, count: 1}}, {expect: One tin of Assam}";
        let named = probe(steps, "- expect:\n    count: 1\n    css: .order", "{ css: .order, nth: 1 }").unwrap();
        assert!(assess(&named, 4, 200, "").is_ok());
        for (number, problem) in [(2, "fails before"), (3, "should hold before"), (5, "a later one")] {
            assert!(assess(&named, number, 200, "").unwrap_err().contains(problem), "{problem}");
        }
        assert!(assess(&probe(steps, "", "").unwrap(), 4, 200, "").is_ok());
        assert!(
            assess(&probe(steps, "click: Assam", "").unwrap(), 2, 200, "")
                .unwrap_err()
                .contains("locator may be wrong")
        );
    }

    #[test]
    fn what_the_model_made_up_is_no_reproduction() {
        let expecting = |expected: &str| probe(&format!("{{open: /cart}}, {{expect: {expected}}}"), "", "").unwrap();
        for made_up in
            ["Order confirmed", "{css: .purchase, count: 1}", "{css: 'li >'}", "{url: /thanks}", "{xpath: //li}"]
        {
            assert!(assess(&expecting(made_up), 2, 200, "").is_err(), "{made_up}");
        }
        assert!(assess(&expecting("Order confirmed"), 2, 200, "it never says order confirmed").is_ok());
        assert!(assess(&expecting("One tin"), 2, 404, "").unwrap_err().contains("made up"));
        assert!(assess(&expecting("One tin"), 2, 404, "`/cart` is gone.").is_ok());
    }

    #[test]
    fn a_journey_stays_on_the_site_and_expects_something() {
        for (steps, named, problem) in [
            ("{open: 'http://localhost/'}, {expect: a}", "", "not a path"),
            ("{open: /}", "", "expects nothing"),
            ("{open: /}, {expect: a}", "expect: b", "not a copy"),
            ("{open: /}, {expect: {text: a, timeout: 1h}}", "", "at most 60 s"),
        ] {
            assert!(probe(steps, named, "").err().unwrap().contains(problem), "{problem}");
        }
    }
}
