//! A POST form is posted, once and to one place, and is not turned into a GET to get past its token. The server accepts it,
//! unless the journey expects a refusal, and no 301 drops its body. A form behind a mailed link has no blank field in place of that link's token.

use sitemend_core::journey::Action;
use sitemend_core::state::MAILED_LINK;
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, drops_the_body, pattern, shape, shows, token_in};

use crate::Trials;
use crate::code::{imported_by_server, runs_on_server};
use crate::journey_pair::{JourneyPair, SentRequest, exchanges};
use crate::rules::{REQUEST_ACCEPTED, REQUEST_SENT, SENT_ONCE, TOKEN_KEPT};

pub(super) fn examine(trials: &Trials, pair: &JourneyPair) {
    for step in pair.triggers() {
        form_is_posted(trials, pair, step);
        not_moved_to_get(trials, pair, step);
    }
    let submissions = pair.submissions(pair.after);
    for of_step in submissions.chunk_by(|a, b| a.step == b.step) {
        trials.findings.applies(&[SENT_ONCE, REQUEST_ACCEPTED]);
        sent_once(trials, pair, of_step);
        for submission in of_step.iter().filter(|submission| pair.owes_to_patch(submission.step)) {
            is_accepted(trials, pair, *submission);
        }
    }
    sends_the_mailed_token(trials, pair);
}

fn sends_the_mailed_token(trials: &Trials, pair: &JourneyPair) -> Option<()> {
    let mut since = exchanges(pair.after).skip_while(|sent| sent.path_only() != MAILED_LINK);
    let token = token_in(since.next()?.location.as_deref()?).filter(|_| trials.edit.touches_server())?;
    let sent = since.find(|sent| changes_state(sent))?;
    let step = pair.owed_submissions().find(|own| std::ptr::eq(own.exchange, sent))?.step;
    let has_it = sent.path.contains(token) || sent.fields.iter().any(|(_, value)| value.contains(token));
    let (name, _) = sent.fields.iter().find(|(name, value)| value.is_empty() && trials.edit.added.contains(name))?;
    let message =
        format!("{} is accepted with a blank `{name}`, and without the mailed link's token.", pair.place(step));
    (!has_it).then(|| trials.findings.doubt(TOKEN_KEPT, message))
}

/// A form with nothing to type, such as Delete or Log out, has to be posted too.
fn form_is_posted(trials: &Trials, pair: &JourneyPair, step: usize) {
    let (before, after) = (pair.span(pair.before, step), pair.span(pair.after, step));
    let refused_get = exchanges(before).find(|exchange| exchange.status == Some(405));
    let posted_before = exchanges(before).find(|exchange| changes_state(exchange));
    let button = before.first().and_then(|record| record.element.as_ref()).filter(|element| {
        let is_a_box = element.attributes.get("type").is_some_and(|kind| kind == "radio" || kind == "checkbox");
        !is_a_box && !matches!(element.tag.as_str(), "a" | "label")
    });
    let method = button.and_then(|button| button.form.as_ref()?.get("method"));
    let next_trigger = pair.triggers().find(|&later| later > step);
    // It only works on the form, as a button for one more row does, and another sends that.
    let is_sent_later = pair.submissions(pair.after).iter().any(|sent| {
        let sender = pair.after[sent.step].element.as_ref().filter(|_| Some(sent.step) == next_trigger);
        sender.zip(button).is_some_and(|(sender, button)| sender.form == button.form && sender.name != button.name)
    });
    let is_last_word = (pair.end_of(step) > step || next_trigger.is_none()) && !is_sent_later;
    let only_asks = pair.expected_texts(step).iter().any(|text| {
        pattern!(r"(?i-u)\bsure\b|\breally\b|please confirm|\?$").is_match(text) && !trials.edit.supplies(text)
    });
    let is_post_button = pair.owes_to_patch(step)
        && is_last_word
        && !only_asks
        && method.is_some_and(|method| bare(method) == "post")
        && !pair.expects_refusal(step);
    let submits = pair.submissions(pair.after).iter().any(|sent| (step..=pair.end_of(step)).contains(&sent.step));
    let reaches_same_route =
        refused_get.is_some_and(|old| exchanges(after).any(|new| shape(&new.path) == shape(&old.path)));
    if (posted_before.is_some() || refused_get.is_some() || is_post_button) && !submits && !reaches_same_route {
        let lost = posted_before
            .or(refused_get)
            .map_or("posts its form".to_owned(), |old| format!("reaches {}", old.path_only()));
        trials
            .findings
            .doubt(REQUEST_SENT, format!("{} never {lost}, so the server does not act on it.", pair.place(step)));
    }
}

/// A form that lacked its token must not be mended by letting a GET change things.
fn not_moved_to_get(trials: &Trials, pair: &JourneyPair, step: usize) {
    let before = || exchanges(pair.span(pair.before, step));
    let lacked_token = before().any(|old| changes_state(old) && matches!(old.status, Some(400 | 403 | 419)));
    let typed = pair.entries(pair.after);
    let mut gets = exchanges(pair.span(pair.after, step)).filter(|new| !changes_state(new) && !new.is_asset());
    let is_posted = exchanges(pair.span(pair.after, step)).any(changes_state);
    let moved = gets.find(|new| lacked_token && typed.iter().any(|entry| entry.is_in(new)));
    if let Some(new) = moved.filter(|_| pair.owes_to_patch(step) && !is_posted && trials.edit.changes_server) {
        let message = format!("{} now acts by GET {}, which no token guards.", pair.place(step), new.path_only());
        trials.findings.doubt(TOKEN_KEPT, message);
    }
}

fn sent_once(trials: &Trials, pair: &JourneyPair, sent: &[SentRequest]) {
    let step = sent[0].step;
    if !matches!(
        pair.journey.steps[step].action,
        Action::Click(_) | Action::DoubleClick(_) | Action::Press { .. } | Action::Dialog { .. }
    ) {
        return;
    }
    let before = pair.submissions(pair.before).iter().filter(|old| old.step == step).count();
    let is_twin = |(index, one): (usize, &SentRequest)| {
        sent[..index]
            .iter()
            .any(|other| other.exchange.path == one.exchange.path && other.exchange.fields == one.exchange.fields)
    };
    let typed = pair.entries(pair.after);
    let carries_values = |exchange| typed.iter().any(|entry| entry.value.len() > 3 && entry.is_in(exchange));
    let all = || exchanges(pair.span(pair.after, step));
    let is_follow_up = |path: &str| all().any(|other| other.location.as_deref().is_some_and(|to| to.contains(path)));
    let carriers: Vec<_> =
        all().filter(|exchange| carries_values(exchange) && !is_follow_up(exchange.path_only())).collect();
    let side_channel = carriers.iter().find(|exchange| {
        let path = exchange.path_only();
        let is_new = trials.edit.added.contains(path) && exchanges(pair.before).all(|old| old.path_only() != path);
        // A script may rightly post a form and then open a page that greets the sender.
        is_new
            && exchange.destination != "document"
            && carriers.iter().any(|other| other.path_only() != path && changes_state(other))
    });
    if sent.iter().enumerate().any(is_twin) && (pair.owes_to_patch(step) || sent.len() > before) {
        let message = format!(
            "{} sends {} {} more than once.",
            pair.place(step),
            sent[0].exchange.method,
            sent[0].exchange.path_only()
        );
        trials.findings.doubt(SENT_ONCE, message);
    } else if let Some(extra) = side_channel {
        let message = format!(
            "{} sends what was typed to more than one place, {} among them.",
            pair.place(step),
            extra.path_only()
        );
        trials.findings.doubt(SENT_ONCE, message);
    }
}

fn is_accepted(trials: &Trials, pair: &JourneyPair, sent @ SentRequest { step, exchange }: SentRequest) {
    let texts = pair.expected_texts(step);
    if let (Some(status), Some(to)) = (exchange.status, &exchange.location)
        && changes_state(exchange)
        && drops_the_body(status, &exchange.path, to)
    {
        let message = format!("{} loses what it sends in a redirect: {exchange}.", pair.place(step));
        return trials.findings.doubt(REQUEST_ACCEPTED, message);
    }
    if !exchange.has_failed() {
        let is_own_word = |text: &&String| trials.edit.supplies(text) && !trials.edit.corrects(text);
        if let Some(text) = texts.iter().find(is_own_word).filter(|_| !changes_state(exchange)) {
            let message = format!(
                "{} only opens {}, and the patch itself writes \"{text}\".",
                pair.place(step),
                exchange.path_only()
            );
            trials.findings.doubt(REQUEST_SENT, message);
        }
        // The server has these words for a success, and did not use them.
        let is_said = |text: &str| {
            exchanges(pair.span(pair.after, step))
                .any(|sent| shows(&String::from_utf8_lossy(&sent.response.body), text))
        };
        let is_the_servers = |text: &str| {
            let (sources, imported) = (trials.sources, imported_by_server(trials.sources));
            let mut holders = sources.iter().filter(|file| file.text.contains(text));
            holders.any(|file| runs_on_server(&file.path, &file.text) || imported.contains(file.path.as_str()))
        };
        if let Some(text) = texts
            .iter()
            .find(is_own_word)
            .filter(|text| !trials.edit.touches_server() && !is_said(text) && is_the_servers(text))
        {
            let message = format!(
                "{}: the patch writes the server's \"{text}\", which {exchange} did not answer.",
                pair.place(step)
            );
            trials.findings.doubt(REQUEST_ACCEPTED, message);
        }
        return;
    }
    let reply = String::from_utf8_lossy(&exchange.response.body);
    let is_the_servers_own_word =
        !texts.is_empty() && texts.iter().all(|text| shows(&reply, text) && !trials.edit.supplies(text));
    let is_ordinary_refusal = matches!(exchange.status, Some(400 | 401 | 409 | 422 | 429));
    let is_background = !pair.entries(pair.after).iter().any(|entry| entry.is_in(exchange))
        && pair.submissions(pair.after).iter().any(|other| other.step == step && !other.exchange.has_failed());
    let is_background = is_background || pair.is_aside_under_a_login(sent);
    let is_asked_for =
        pair.expects_refusal(step) && (is_ordinary_refusal || !texts.iter().any(|text| trials.edit.supplies(text)));
    let is_raced = matches!(&pair.journey.steps[step].action, Action::Request(request) if request.concurrent > 1)
        && is_ordinary_refusal;
    if !(is_asked_for || is_background || is_raced || (is_ordinary_refusal && is_the_servers_own_word)) {
        trials.findings.doubt(
            REQUEST_ACCEPTED,
            format!("{} looks like a success, but the server refused it: {exchange}.", pair.place(step)),
        );
    }
}
