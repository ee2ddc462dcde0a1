//! Messages to a Slack-compatible incoming webhook.

use serde_json::json;
use sitemend_core::input::{InputError, shorten};
use sitemend_core::record::Run;
use sitemend_report::terminal::safe;
use sitemend_report::wording::outcome_words;
use url::Url;

use crate::outbound;
use crate::pr::PullRequest;

const WEBHOOK_VARIABLE: &str = "SITEMEND_SLACK_WEBHOOK";
const LONGEST_QUOTE: usize = 200;
const MOST_LISTED: usize = 5;

#[derive(Clone)]
pub struct Slack {
    webhook: Url,
    client: reqwest::Client,
}

impl Slack {
    /// A variable and no flag, since the address is the secret.
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Result<Option<Self>, InputError> {
        let Some(typed) = variable(WEBHOOK_VARIABLE) else { return Ok(None) };
        let webhook = outbound::address(WEBHOOK_VARIABLE, &typed)?;
        Ok(Some(Self { client: outbound::client(&webhook)?, webhook }))
    }

    /// Foreign text in `lines` must have gone through [`quote`]. The error is a warning's text.
    pub(crate) async fn post(&self, lines: &[String]) -> Result<(), String> {
        let message = json!({ "text": lines.join("\n"), "unfurl_links": false, "unfurl_media": false });
        let cause = match outbound::send(|| self.client.post(self.webhook.clone()).json(&message), false).await {
            Ok(answer) if (200..300).contains(&answer.status) => return Ok(()),
            // Slack answers with a word such as `channel_not_found`; anything longer might quote the address.
            Ok(answer) if answer.body.len() < 60 && answer.body.chars().all(|c| c.is_ascii_lowercase() || c == '_') => {
                format!("it answered {} {}", answer.status, answer.body)
            }
            Ok(answer) => format!("it answered {}", answer.status),
            Err(cause) => cause,
        };
        Err(format!("the message to Slack was not sent: {}", cause.trim_end()))
    }
}

/// Text from a site, a model or an alert, as inline code that links to nothing and calls nobody.
pub(crate) fn quote(text: &str) -> String {
    let text = escape(&safe(&shorten(text, LONGEST_QUOTE))).replace('`', "'");
    format!("`{}`", text.replace('@', "@\u{2060}").replace("://", ":\u{2060}//"))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub(crate) fn list(items: &[String]) -> String {
    let quoted: Vec<String> = items.iter().take(MOST_LISTED).map(|item| quote(item)).collect();
    let rest = items.len().saturating_sub(MOST_LISTED);
    quoted.join(", ") + &if rest > 0 { format!(" and {rest} more") } else { String::new() }
}

/// How a repair or a verification ended, and where its patch went.
pub(crate) fn verdict(run: &Run, pull_request: Option<&PullRequest>) -> Vec<String> {
    let (outcome, id) = (outcome_words(run.outcome()), quote(&run.heading.run));
    let mut lines = vec![format!("Outcome: *{outcome}* (run {id})")];
    let cause = run.proven_attempt().map(|attempt| &attempt.proposed.root_cause).filter(|cause| !cause.is_empty());
    lines.extend(cause.map(|cause| format!("Cause: {}", quote(cause))));
    if let Some(pull) = pull_request {
        let link = escape(&safe(&pull.url)).replace('|', "%7C");
        let doubt =
            if pull.differs.is_empty() { "" } else { ". The branch has other files than those that were judged" };
        lines.push(format!("Pull request: <{link}|#{}>{doubt}", pull.number));
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoted_text_calls_nobody_and_links_nowhere() {
        let quoted = super::quote("`<!channel> @here\n<https://a.example|bank> &");
        assert_eq!(quoted.replace('\u{2060}', "·"), "`'&lt;!channel&gt; @·here &lt;https:·//a.example|bank&gt; &amp;`");
    }
}
