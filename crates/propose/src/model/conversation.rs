//! One round: ask, answer the tool calls, ask again. The budgets are checked before every request.

use sitemend_core::redact::Redactor;

use super::provider::{Call, Question, Reply, SHORTEST_REPLY_TOKENS, Stop, Turn};
use super::tools::{self, Desk, Workbench};
use super::{Answer, Model, Round, answer};
use crate::Brief;
use crate::prompt::{Prompt, data};

const SCREENSHOT_TOKENS: u64 = 1600;
const TOOL_LIST_TOKENS: u64 = 500;
/// About what a turn of tool calls adds to a conversation.
const TURN_TOKENS: u64 = 4000;
const NO_MORE_CALLS: &str = "No tool calls are left. Answer now with the JSON object.";

impl Model {
    /// `write` is given the budget for source, and `read` the reply's text.
    pub(super) async fn converse<T>(
        &mut self,
        write: impl Fn(usize) -> Prompt,
        read: impl Fn(&str) -> Result<T, String>,
        brief: &Brief<'_>,
        redactor: &Redactor,
        workbench: &impl Workbench,
    ) -> Round<T> {
        let offered = tools::offered(&workbench.checks());
        let mut desk = Desk::new(brief, redactor, workbench);
        if self.looked_up.0 != brief.manifest.digest() {
            self.looked_up = (brief.manifest.digest(), Vec::new());
        }
        let (mut prompt, mut turns) = (self.tailor(&write), Vec::<Turn>::new());
        let (mut input_tokens, mut output_tokens, mut resent) = (0u64, 0u64, false);
        let answer = loop {
            let left = self.options.token_budget.saturating_sub(self.spent);
            let size = estimate(&prompt, &turns);
            // A call is allowed only while the request after it, and one more round, can still be paid for.
            let may_call =
                self.manner.tools && desk.calls.len() < self.options.tool_calls && left > 3 * size + 2 * TURN_TOKENS;
            let tools = if may_call || !turns.is_empty() { &offered[..] } else { &[] };
            if let Some((_, last)) = turns.last_mut().and_then(|turn| turn.results.last_mut())
                && !(may_call || last.ends_with(NO_MORE_CALLS))
            {
                last.extend(["\n\n", NO_MORE_CALLS]);
            }
            let needed = size + if tools.is_empty() { 0 } else { TOOL_LIST_TOKENS };
            let room = left.saturating_sub(needed);
            if room < SHORTEST_REPLY_TOKENS {
                break Answer::BudgetSpent(format!(
                    "{} of the run's {} tokens are spent, and another request needs about {}",
                    self.spent,
                    self.options.token_budget,
                    needed + SHORTEST_REPLY_TOKENS
                ));
            }
            let manner = self.manner;
            let max_tokens = room.min(manner.cap).min(self.provider().longest_reply() >> manner.halvings);
            let is_in_the_way = may_call && !self.provider().calls_tools_under_a_schema() && !self.needs_schema;
            let schema = prompt.schema.as_ref().filter(|_| manner.schema && !is_in_the_way);
            let question = Question { prompt: &prompt, turns: &turns, tools, may_call, schema, max_tokens, manner };
            let reply = match self.ask(&question).await {
                Ok(reply) => reply,
                // From the start, since earlier turns may not be edited.
                Err(failure) if self.adapt(&failure, &question) => {
                    (prompt, turns) = (self.tailor(&write), Vec::new());
                    continue;
                }
                Err(failure) => break Answer::Unavailable(redactor.text(&self.explain(&failure))),
            };
            // A server that reports no usage must not get an endless budget.
            let input = reply.input_tokens.filter(|count| *count > 0).unwrap_or(needed);
            let output = reply.output_tokens.unwrap_or_else(|| tokens_in(&reply.message.to_string()));
            (input_tokens, output_tokens) = (input_tokens.saturating_add(input), output_tokens.saturating_add(output));
            self.spent = self.spent.saturating_add(input).saturating_add(output);
            if reply.stop == Stop::Resend && !std::mem::replace(&mut resent, true) {
                continue;
            }
            match conclusion(&reply, &read, may_call) {
                Some(answer) => break answer,
                None => turns
                    .push(Turn { results: self.answer_calls(&reply.calls, &mut desk).await, message: reply.message }),
            }
        };
        self.needs_schema = matches!(answer, Answer::Unusable(_)) && desk.calls.is_empty();
        self.looked_up.1.extend(desk.calls.iter().cloned().zip(desk.answers));
        Round { input_tokens, output_tokens, tool_calls: desk.calls, answer }
    }

    fn tailor(&self, write: &impl Fn(usize) -> Prompt) -> Prompt {
        let mut prompt = write(self.options.source_budget >> self.manner.halvings);
        let mut room = (self.options.source_budget >> self.manner.halvings) / 2;
        let fits = |(_, answer): &&(String, String)| room.checked_sub(answer.len()).map(|left| room = left).is_some();
        let earlier = self.looked_up.1.iter().rev().filter(fits);
        let earlier: String = earlier.map(|(call, answer)| format!("{}\n{answer}\n\n", data(call))).collect();
        if !earlier.is_empty() {
            prompt.user = format!("# Your earlier tool calls, and their answers\n\n{earlier}{}", prompt.user);
        }
        prompt.user = self.without_keys(&prompt.user);
        prompt.screenshots.retain(|_| self.manner.images);
        prompt
    }

    /// Every call gets a result, as the providers demand, but only those within the limit are carried out.
    async fn answer_calls(&self, calls: &[Call], desk: &mut Desk<'_, impl Workbench>) -> Vec<(String, String)> {
        let mut results = Vec::new();
        for call in calls {
            let result = match desk.calls.len() < self.options.tool_calls {
                true => self.without_keys(&desk.answer(call).await),
                false => NO_MORE_CALLS.to_owned(),
            };
            results.push((call.id.clone(), result));
        }
        results
    }
}

/// `None` while the model is still looking around.
fn conclusion<T>(reply: &Reply, read: impl Fn(&str) -> Result<T, String>, may_call: bool) -> Option<Answer<T>> {
    if let Some(problem) = answer::cut_short(&reply.stop) {
        return Some(Answer::Unusable(problem));
    }
    // Some models hand their answer to a tool of their own invention.
    if let Some(given) = reply.calls.iter().find_map(|call| read(&call.input.to_string()).ok()) {
        return Some(Answer::Given(given));
    }
    match read(&reply.text) {
        _ if may_call && !reply.calls.is_empty() => None,
        Ok(given) => Some(Answer::Given(given)),
        Err(_) if !reply.calls.is_empty() => {
            Some(Answer::Unusable("the model called tools when none were left".to_owned()))
        }
        Err(problem) => Some(Answer::Unusable(problem)),
    }
}

fn estimate(prompt: &Prompt, turns: &[Turn]) -> u64 {
    let turn = |turn: &Turn| {
        tokens_in(&turn.message.to_string()) + turn.results.iter().map(|(_, text)| tokens_in(text)).sum::<u64>()
    };
    let pictures = SCREENSHOT_TOKENS * prompt.screenshots.len() as u64;
    tokens_in(&prompt.system) + tokens_in(&prompt.user) + pictures + turns.iter().map(turn).sum::<u64>()
}

/// Errs on the high side: code and markup run at three to four bytes a token.
fn tokens_in(text: &str) -> u64 {
    text.len().div_ceil(3) as u64
}
