//! Edge cases of a mended journey, derived from what it did on the candidate.

use sitemend_core::journey::{Action, Expectation, Journey, RequestPattern, Step, Text};
use sitemend_judge::journey_pair::{Entry, JourneyPair, SentRequest};
use sitemend_web::request::changes_state;

use crate::challenge::vary::{echoes, is_free_text};
use crate::grade::suggest;

const AWKWARD_TEXT: &str = " Zoë O'Neil & <b>Söhne</b> 茶";
const LONGEST_TEXT: usize = 2000;
const CROWD: usize = 20;

struct Edges<'a> {
    pair: &'a JourneyPair<'a>,
    found: Vec<Journey>,
}

pub fn of(pair: &JourneyPair) -> Vec<Journey> {
    let mut edges = Edges { pair, found: Vec::new() };
    edges.add("on a phone", |steps| steps.insert(0, Step::from(Action::Viewport { width: 375, height: 667 })));
    let submissions = pair.submissions(pair.after);
    // Where the journey failed on reading something back, the submission lies before the mended step.
    let owed = submissions.iter().find(|sent| pair.owes_to_patch(sent.step));
    match (owed.or(submissions.last()), pair.mended_from) {
        (Some(sent), _) if matches!(pair.journey.steps[sent.step].action, Action::Request(_)) => edges.race(sent.step),
        (Some(sent), _) if owed.is_some() && !pair.expects_refusal(sent.step) => edges.form(sent),
        (_, Some(mended)) => edges.link(mended),
        _ => {}
    }
    edges.found
}

impl Edges<'_> {
    fn add(&mut self, edge: &str, change: impl FnOnce(&mut Vec<Step>)) {
        let journey = self.pair.journey;
        let mut edge =
            Journey { name: format!("{}, {edge}", journey.name), tags: vec!["guard".to_owned()], ..journey.clone() };
        change(&mut edge.steps);
        self.found.push(edge);
    }

    /// The journey as far as the expectations of step `at`, and then `ending`.
    fn add_ending(&mut self, edge: &str, at: usize, ending: Vec<Action>, change: impl FnOnce(&mut Vec<Step>)) {
        let end = self.pair.end_of(at);
        self.add(edge, |steps| {
            steps.splice(end + 1.., ending.into_iter().map(Step::from));
            change(steps);
        });
    }

    fn link(&mut self, at: usize) {
        let (click @ Action::Click(_), Some(arrival)) =
            (&self.pair.journey.steps[at].action, suggest::arrival(self.pair, at))
        else {
            return;
        };
        let arrives = [Action::Expect(arrival), Action::Expect(Expectation::Status(200))];
        self.add_ending("again after going back", at, [&[Action::Back, click.clone()], &arrives[..]].concat(), |_| ());
        self.add_ending("and reloads", at, [&[Action::Reload], &arrives[..]].concat(), |_| ());
    }

    fn race(&mut self, at: usize) {
        let Action::Request(request) = &self.pair.journey.steps[at].action else { return };
        if request.concurrent > 1 {
            let mut crowd = request.clone();
            crowd.concurrent = CROWD.max(request.concurrent + 1).min(100);
            self.add("in a crowd", |steps| steps[at].action = Action::Request(crowd));
            self.add("in two bursts", |steps| steps.insert(at, steps[at].clone()));
        }
    }

    fn form(&mut self, sent: &SentRequest) {
        let (pair, at) = (self.pair, sent.step);
        let counted = suggest::counted(pair, sent);
        let expect = |pattern: RequestPattern| Action::Expect(Expectation::Request(pattern));
        let once = vec![expect(counted.clone())];
        let whole =
            expect(RequestPattern { fields: suggest::entered_fields(pair, sent), ..suggest::request(sent.exchange) });
        self.add_ending("sending every value once", at, vec![whole, expect(counted.clone())], |_| ());
        let since = pair.triggers().take_while(|step| *step < at).last().unwrap_or(0);
        let is_typed = |entry: &Entry| {
            (since..at).contains(&entry.step) && matches!(pair.journey.steps[entry.step].action, Action::Fill { .. })
        };
        let typed: Vec<Entry> = pair.entries(pair.after).into_iter().filter(is_typed).collect();
        if let Action::Click(button) = &pair.journey.steps[at].action {
            let line = typed.iter().rfind(|entry| entry.element.tag == "input");
            if let Some(Action::Fill { target, .. }) = line.map(|entry| &pair.journey.steps[entry.step].action) {
                let enter = Action::Press { key: "Enter".to_owned(), target: Some(target.clone()) };
                self.add_ending("with the Enter key", at, once.clone(), |steps| steps[at].action = enter);
            }
            if changes_state(sent.exchange) {
                self.add_ending("with a double click", at, once.clone(), |steps| {
                    steps[at].action = Action::DoubleClick(button.clone())
                });
                self.add_ending("and reloads", at, [vec![Action::Reload], once].concat(), |_| ());
            }
        }
        if let Some(required) = typed.iter().rfind(|entry| entry.attribute("required").is_some()) {
            let unsent =
                expect(RequestPattern { count: counted.count.map(|count| count.saturating_sub(1)), ..counted });
            self.add(&format!("with {} left empty", required.element.name), |steps| {
                steps.splice(at + 1.., [Step::from(unsent)]);
                steps.remove(required.step);
            });
        }
        // A login takes only its own name.
        if typed.iter().all(|entry| entry.kind() != "password") {
            self.texts(&typed);
        }
    }

    fn texts(&mut self, typed: &[Entry]) {
        let is_prose = |entry: &&Entry| {
            is_free_text(entry)
                && !matches!(entry.kind().as_str(), "email" | "url")
                && entry.attribute("pattern").is_none()
        };
        let Some(entry) = typed.iter().rfind(is_prose) else { return };
        let Action::Fill { value, fixed: false, .. } = &self.pair.journey.steps[entry.step].action else { return };
        let limit = entry.attribute("maxlength").and_then(|limit| limit.parse::<usize>().ok());
        let room = limit.map(|limit| limit.saturating_sub(entry.value.encode_utf16().count()));
        let awkward = room
            .is_none_or(|room| room >= AWKWARD_TEXT.len())
            .then(|| ("with accents and markup", AWKWARD_TEXT.to_owned()));
        let longest = room
            .filter(|room| (1..=LONGEST_TEXT).contains(room))
            .map(|room| ("with the longest text allowed", "w".repeat(room)));
        for (edge, addition) in awkward.into_iter().chain(longest) {
            let Ok(longer) = Text::parse(&format!("{value}{addition}")) else { continue };
            self.add(edge, |steps| {
                let repeats = steps[entry.step..]
                    .iter_mut()
                    .flat_map(|step| echoes(&mut step.action))
                    .filter(|text| *text == value);
                repeats.for_each(|text| *text = longer.clone());
            });
        }
    }
}
