//! A run as one OpenTelemetry trace, with OpenInference and GenAI attributes. It is folded from the journal's events,
//! so it holds nothing that was not redacted.

use std::time::{Duration, SystemTime};

use opentelemetry::trace::{Status as SpanStatus, TraceContextExt, Tracer};
use opentelemetry::{Context, KeyValue};
use sitemend_core::event::{Event, Heading, Proposed, Side, StoredJourney};
use sitemend_core::evidence::Status;
use sitemend_core::input::shorten;
use sitemend_core::outcome::{Outcome, Reason};

use crate::wording::status_word;

const LONGEST_VALUE: usize = 8000;

pub struct Trace<T> {
    tracer: T,
    run: Context,
    attempt: Option<Context>,
    trial: Option<Context>,
    /// Events tell when something ended. It began with the event before.
    last_event: SystemTime,
    /// The last event that was more than a remark. Stages that tell of their progress began there.
    last_milestone: SystemTime,
}

impl<T: Tracer<Span: Send + Sync + 'static>> Trace<T> {
    pub fn begin(tracer: T, heading: &Heading, now: SystemTime) -> Self {
        let (last_event, last_milestone) = (now, now);
        let mut trace = Self { tracer, run: Context::new(), attempt: None, trial: None, last_event, last_milestone };
        let attributes = vec![
            text("session.id", &heading.site),
            text("sitemend.run", &heading.run),
            text("sitemend.sandbox", &heading.sandbox),
            text("input.value", heading.goal.as_ref().unwrap_or(&heading.site)),
        ];
        trace.run = trace.open(&trace.run, format!("sitemend {}", heading.command), "AGENT", now, attributes);
        trace
    }

    pub fn add(&mut self, event: &Event, now: SystemTime) {
        let since = self.last_event;
        let is_remark = matches!(event, Event::Progress { .. } | Event::Warning { .. });
        let stage = self.last_milestone..now;
        if !is_remark {
            if !matches!(event, Event::JourneyFinished { .. }) {
                close(self.trial.take(), self.last_milestone);
            }
            self.last_milestone = now;
        }
        match event {
            Event::Warning { message } | Event::Progress { message } => {
                self.run.span().add_event_with_timestamp(message.clone(), now, Vec::new())
            }
            Event::Scanned { scan, .. } => {
                let findings: Vec<&str> = scan.findings.iter().map(|finding| finding.message.as_str()).collect();
                self.leaf("scan", "CHAIN", stage, vec![text("output.value", &findings.join("\n"))]);
            }
            Event::Bisected(found) => {
                let first_bad = found.first_bad.as_deref().unwrap_or_default();
                self.leaf("bisect", "CHAIN", stage, vec![text("output.value", first_bad)]);
            }
            Event::GoalTried { .. } => self.leaf("reproduce the goal", "CHAIN", stage, Vec::new()),
            Event::Graded(_) => self.leaf("grade", "EVALUATOR", stage, Vec::new()),
            Event::Guarded { .. } => self.leaf("guards", "CHAIN", stage, Vec::new()),
            Event::TrialStarted { side, .. } => {
                let name = if *side == Side::Baseline { "baseline" } else { "candidate" };
                self.trial = Some(self.open(self.stage(), name.to_owned(), "CHAIN", now, Vec::new()));
            }
            Event::JourneyFinished { journey, .. } => self.journey(journey, now),
            Event::Recalled { runs, .. } => {
                let documents = runs.iter().enumerate();
                let documents = documents
                    .map(|(at, run)| KeyValue::new(format!("retrieval.documents.{at}.document.id"), run.clone()));
                self.leaf("recall", "RETRIEVER", since..now, documents.collect());
            }
            Event::Located { hypotheses } => {
                let places: Vec<String> =
                    hypotheses.iter().map(|guess| format!("{}:{}", guess.file, guess.line)).collect();
                self.leaf("locate", "CHAIN", since..now, vec![text("output.value", &places.join("\n"))]);
            }
            Event::ModelAnswered { model, input_tokens, output_tokens, .. } => {
                self.leaf(
                    &format!("chat {model}"),
                    "LLM",
                    since..now,
                    model_call(model, *input_tokens, *output_tokens),
                );
            }
            Event::AttemptStarted(proposed) => self.begin_attempt(proposed, now),
            Event::AttemptJudged { verdict, reasons, challenges, .. } => {
                if !challenges.is_empty() {
                    self.leaf(
                        "challenges",
                        "EVALUATOR",
                        since..now,
                        vec![text("output.value", &challenges.join("\n"))],
                    );
                }
                self.leaf("verdict", "EVALUATOR", now..now, judged(*verdict, reasons));
                close(self.attempt.take(), now);
            }
            Event::RunFinished(ending) => {
                if let Some(outage) = ending.reasons.iter().find(|reason| reason.rule == "model.unavailable") {
                    let call = self.open(&self.run, "chat".to_owned(), "LLM", since, Vec::new());
                    call.span().set_status(SpanStatus::error(outage.message.clone()));
                    close(Some(call), now);
                }
                self.run.span().set_attributes(judged(ending.outcome, &ending.reasons));
                let is_judged = ending.outcome != Outcome::Inconclusive;
                self.end(if is_judged { SpanStatus::Ok } else { SpanStatus::error("inconclusive") }, now);
            }
            Event::Interrupted => self.end(SpanStatus::error("interrupted"), now),
            _ => {}
        }
        self.last_event = now;
    }

    fn begin_attempt(&mut self, proposed: &Proposed, now: SystemTime) {
        let attributes = vec![text("sitemend.proposer", &proposed.proposer), text("input.value", &proposed.root_cause)];
        self.attempt =
            Some(self.open(&self.run, format!("attempt from {}", proposed.proposer), "CHAIN", now, attributes));
        let answer = if proposed.changes.is_empty() { "refused" } else { "passed" };
        if !proposed.diff.is_empty() {
            self.leaf(
                "gate",
                "GUARDRAIL",
                now..now,
                vec![text("input.value", &proposed.diff), text("output.value", answer)],
            );
        }
    }

    fn journey(&self, StoredJourney { result, .. }: &StoredJourney, now: SystemTime) {
        let mut at = now - Duration::from_millis(result.duration_ms);
        let attributes = vec![text("output.value", status_word(result.status))];
        let journey = self.open(self.stage(), result.name.clone(), "CHAIN", at, attributes);
        let failure = || SpanStatus::error(result.message.clone().unwrap_or_default());
        for (index, step) in result.steps.iter().enumerate() {
            let requests: Vec<String> =
                step.exchanges.iter().filter(|sent| !sent.is_asset()).map(ToString::to_string).collect();
            let attributes = vec![text("input.value", &step.summary), text("output.value", &requests.join("\n"))];
            let span = self.open(&journey, step.summary.clone(), "TOOL", at, attributes);
            if result.status == Status::Failed && index + 1 == result.steps.len() {
                span.span().set_status(failure());
            }
            at += Duration::from_millis(step.duration_ms);
            close(Some(span), at);
        }
        journey.span().set_status(match result.status {
            Status::Passed => SpanStatus::Ok,
            _ => failure(),
        });
        close(Some(journey), now);
    }

    fn end(&mut self, status: SpanStatus, now: SystemTime) {
        close(self.attempt.take(), now);
        self.run.span().set_status(status);
        self.run.span().end_with_timestamp(now);
    }

    fn stage(&self) -> &Context {
        self.trial.as_ref().or(self.attempt.as_ref()).unwrap_or(&self.run)
    }

    fn leaf(&self, name: &str, kind: &'static str, time: std::ops::Range<SystemTime>, attributes: Vec<KeyValue>) {
        close(Some(self.open(self.stage(), name.to_owned(), kind, time.start, attributes)), time.end);
    }

    fn open(
        &self,
        parent: &Context,
        name: String,
        kind: &'static str,
        at: SystemTime,
        mut attributes: Vec<KeyValue>,
    ) -> Context {
        attributes.push(KeyValue::new("openinference.span.kind", kind));
        let builder = self.tracer.span_builder(name).with_start_time(at).with_attributes(attributes);
        parent.with_span(builder.start_with_context(&self.tracer, parent))
    }
}

fn close(span: Option<Context>, at: SystemTime) {
    span.inspect(|open| open.span().end_with_timestamp(at));
}

fn text(key: &'static str, value: &str) -> KeyValue {
    KeyValue::new(key, shorten(value, LONGEST_VALUE))
}

fn judged(outcome: Outcome, reasons: &[Reason]) -> Vec<KeyValue> {
    let lines = reasons.iter().map(|reason| format!("\n{}: {}", reason.rule, reason.message));
    vec![
        text("sitemend.outcome", outcome.as_str()),
        text("output.value", &format!("{outcome}{}", lines.collect::<String>())),
    ]
}

fn model_call(model: &str, input: u64, output: u64) -> Vec<KeyValue> {
    let (provider, name) = model.split_once(':').unwrap_or(("", model));
    let count = |key: &'static str, tokens: u64| KeyValue::new(key, i64::try_from(tokens).unwrap_or(i64::MAX));
    vec![
        text("gen_ai.operation.name", "chat"),
        text("gen_ai.provider.name", if provider == "bedrock" { "aws.bedrock" } else { provider }),
        text("gen_ai.request.model", name),
        count("gen_ai.usage.input_tokens", input),
        count("gen_ai.usage.output_tokens", output),
        text("llm.provider", if provider == "bedrock" { "aws" } else { provider }),
        text("llm.model_name", name),
        count("llm.token_count.prompt", input),
        count("llm.token_count.completion", output),
        count("llm.token_count.total", input.saturating_add(output)),
    ]
}
