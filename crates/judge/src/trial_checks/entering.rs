//! Every typed value and each uploaded file's content reaches the server, and no two have changed places. No password is in a
//! URL. The patch does not test for a value of the journey's, or put one into a hidden field. A form that was never meant for a
//! server is exempt.

use sitemend_core::evidence::Element;
use sitemend_core::journey::Action;
use sitemend_web::outline::{Field, Outline};
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, is_token_name, pattern};

use crate::Trials;
use crate::journey_pair::{Entry, JourneyPair, SentRequest, exchanges, last_page, page_before};
use crate::rules::{FRESH_VALUES, REQUEST_SENT};

pub(super) fn examine(trials: &Trials, pair: &JourneyPair) {
    for entry in pair.entries(pair.after) {
        trials.findings.applies(&[REQUEST_SENT]);
        value_is_sent(trials, pair, entry);
        file_is_sent(trials, pair, entry);
        not_known_beforehand(trials, pair, entry);
        if pair.is_mended() && trials.edit.compares_with(entry.value, entry.attribute("name").unwrap_or_default()) {
            let message =
                format!("{}: the patch tests for the very value that this step enters.", pair.place(entry.step));
            trials.findings.doubt(FRESH_VALUES, message);
        }
    }
    pair.submissions(pair.after).into_iter().for_each(|sent| not_crossed(trials, pair, sent));
}

/// Two values that have changed places pass every check of their own.
fn not_crossed(trials: &Trials, pair: &JourneyPair, sent: SentRequest) {
    let sent_before = pair.sent_before(sent.step);
    let (old_entries, entries) = (pair.entries(pair.before), pair.entries(pair.after));
    if sent_before.is_some_and(|old| crossed(&old_entries, old).is_some()) {
        return;
    }
    // Where the handler never read the values, the controls' old names were not the fault.
    let was_unread = sent_before.is_none_or(|old| matches!(old.exchange.status, Some(403..=405 | 415)));
    if let Some((own, other)) = crossed(&entries, sent).or(crossed(&old_entries, sent).filter(|_| was_unread)) {
        let message = format!("{} sends what was entered for `{own}` as `{other}`.", pair.place(sent.step));
        trials.findings.doubt(REQUEST_SENT, message);
    }
}

/// The names of two controls, of which the first one's value is sent in the second one's place.
fn crossed(entries: &[Entry], sent: SentRequest) -> Option<(String, String)> {
    let named = || entries.iter().filter_map(|entry| Some((entry.attribute("name")?, entry)));
    let holds = |name: &str, entry: &Entry| {
        sent.exchange.fields.iter().any(|(field, value)| field == name && value.trim() == entry.value.trim())
    };
    // An earlier form may have controls of the same names.
    let is_misplaced = |name: &str| named().all(|(other, entry)| other != name || !holds(name, entry));
    let misplaced = || named().filter(|(name, entry)| entry.step <= sent.step && is_misplaced(name));
    misplaced().find_map(|(own, entry)| {
        let (other, _) = misplaced().find(|(other, theirs)| holds(other, entry) && holds(own, theirs))?;
        Some((own.to_owned(), other.to_owned()))
    })
}

fn value_is_sent(trials: &Trials, pair: &JourneyPair, entry: Entry) {
    let carriers = |side, entry: Entry| -> Vec<SentRequest> {
        let sent = pair.submissions(side).into_iter();
        sent.filter(|submission| submission.step >= entry.step && entry.is_in(submission.exchange)).collect()
    };
    let sent_before = pair
        .entries(pair.before)
        .into_iter()
        .filter(|old| old.step == entry.step)
        .flat_map(|old| carriers(pair.before, old))
        .next();
    if let Some(sent) = carriers(pair.after, entry).first() {
        if entry.kind() == "password"
            && !changes_state(sent.exchange)
            && (pair.owes_to_patch(sent.step) || sent_before.is_some_and(|old| changes_state(old.exchange)))
        {
            trials.findings.doubt(
                REQUEST_SENT,
                format!("{} puts the password into the URL of a GET request.", pair.place(sent.step)),
            );
        }
        return;
    }
    let is_in_a_path =
        exchanges(&pair.after[entry.step..]).any(|exchange| !exchange.is_asset() && entry.is_in(exchange));
    // A journey that opens another page has left the form.
    let is_on_the_page = |step: &usize| !matches!(pair.journey.steps[*step].action, Action::Open(_));
    let trigger = pair.triggers().find(|&step| step > entry.step).filter(is_on_the_page);
    let is_owed = trigger.is_some_and(|step| pair.owes_to_patch(step) && must_send(trials, pair, entry, step));
    if sent_before.is_some() || (is_owed && !is_in_a_path) {
        let message = format!("{} enters a value that no request then carries to the server.", pair.place(entry.step));
        trials.findings.doubt(REQUEST_SENT, message);
    }
}

/// A new hidden field that holds the journey's value sends it for every visitor, whatever they enter.
fn not_known_beforehand(trials: &Trials, pair: &JourneyPair, entry: Entry) {
    let holder = |side| {
        let outline = Outline::of(&page_before(side, entry.step)?.source);
        let holds = |field: &&Field| field.kind == "hidden" && bare(&field.value) == bare(entry.value);
        Some(outline.fields().find(holds).map(|field| field.title().to_owned()))
    };
    if trials.edit.gains(pattern!(r"(?i-u)hidden"))
        && entry.kind() != "checkbox"
        && let (Some(None), Some(Some(name))) = (holder(pair.before), holder(pair.after))
        && !is_token_name(&name)
        && (entry.value.len() > 2 || entry.element.attributes.values().any(|own| *own == name))
    {
        let message =
            format!("{}: the new hidden field `{name}` holds this value before it is entered.", pair.place(entry.step));
        trials.findings.doubt(FRESH_VALUES, message);
    }
}

/// A form without `enctype` sends a file's name and nothing else.
fn file_is_sent(trials: &Trials, pair: &JourneyPair, entry: Entry) {
    let Action::Upload { files, .. } = &pair.journey.steps[entry.step].action else { return };
    let sent: Vec<SentRequest> =
        pair.submissions(pair.after).into_iter().filter(|sent| sent.step >= entry.step).collect();
    let typed = pair.entries(pair.after);
    let could_be_the_file = |(name, value): &(String, String)| {
        let is_long_enough = files.iter().any(|file| value.len() >= file.bytes.trim_ascii().len());
        is_long_enough && !is_token_name(name) && !typed.iter().any(|other| other.value == value)
    };
    let has_content = |SentRequest { exchange, .. }: &SentRequest| {
        exchange
            .request
            .header("content-type")
            .is_some_and(|kind| !kind.contains("urlencoded") && !kind.contains("json"))
            || exchange.request.truncated
            || exchange.fields.iter().any(could_be_the_file)
    };
    let names_it = sent.iter().find(|sent| pair.owes_to_patch(sent.step) && entry.is_in(sent.exchange));
    if let Some(named) = names_it.filter(|_| !sent.iter().any(has_content)) {
        trials
            .findings
            .doubt(REQUEST_SENT, format!("{} sends the file's name, but not the file.", pair.place(named.step)));
    }
}

/// With no request of the baseline's to go by, the page has to tell whether this value is meant for the server.
fn must_send(trials: &Trials, pair: &JourneyPair, entry: Entry, trigger: usize) -> bool {
    let old_element = pair.before.get(entry.step).and_then(|record| record.element.as_ref());
    let name = old_element.and_then(|old| old.attributes.get("name")).map(String::as_str).or(entry.attribute("name"));
    let sent: Vec<SentRequest> = pair.submissions(pair.after).into_iter().filter(|sent| sent.step >= trigger).collect();
    if !sent.is_empty() {
        let fields = || sent.iter().flat_map(|sent| &sent.exchange.fields);
        let was_reworked = !trials.edit.changes_logic
            && fields().any(|(field, value)| Some(field.as_str()) == name && !value.is_empty());
        let only_steers_the_page = name.is_none() && entry.is_choice();
        return !was_reworked && !only_steers_the_page;
    }
    let is_stopped_on_purpose =
        pair.expects_refusal(trigger) && !pair.expected_texts(trigger).iter().any(|text| trials.edit.supplies(text));
    let names_a_server = |element: &Element| {
        let form = element.form.iter().flatten();
        form.into_iter().any(|(key, value)| {
            (key == "action" && !bare(value).is_empty()) || (key == "method" && bare(value) == "post")
        })
    };
    // The site's own script keeps the form in the page, and the browser could not send a field that has no name.
    let stops = pattern!(r"preventDefault|return false");
    let stays_in_the_page = name.is_none()
        && !trials.edit.gains(stops)
        && page_script_has(trials, pair, trigger, stops)
        && entry.element.form.iter().flatten().all(|(key, value)| key != "method" || bare(value) != "post");
    // The site's own code keeps it in the browser. A library beside that may well be able to send.
    let is_kept_in_the_browser = entry.element.form.is_none()
        && super::browser_storage::keeps(pair.after, &entry)
        && !trials.edit.gains(pattern!(r"Storage"))
        && !sends().is_match(&trials.edit.removed);
    !is_stopped_on_purpose
        && !is_kept_in_the_browser
        && (!stays_in_the_page && old_element.into_iter().chain([entry.element]).any(names_a_server)
            || page_script_sends(trials, pair, trigger))
}

/// Whether the baseline's own scripts for this page talk to a server. Libraries always can, so they do not count.
fn page_script_sends(trials: &Trials, pair: &JourneyPair, step: usize) -> bool {
    // The script did its work in the page, and a patch that calls nothing new cannot have made it skip a request.
    let span = pair.span(pair.before, step);
    let has_answered = page_before(pair.before, step).zip(last_page(span)).is_some_and(|(was, is)| was.text != is.text);
    let works_in_the_page = has_answered && !trials.edit.gains(pattern!(r"\w\(|\.\w+\s*=[^=]"));
    sends().is_match(&trials.edit.removed) || (!works_in_the_page && page_script_has(trials, pair, step, sends()))
}

fn sends() -> &'static regex::Regex {
    pattern!(
        r#"(?i-u)method\s*:\s*["'`]?(post|put|patch|delete)|\.(post|put|ajax|sendBeacon|submit)\(|\.open\(\s*["']post"#
    )
}

fn page_script_has(trials: &Trials, pair: &JourneyPair, step: usize, code: &regex::Regex) -> bool {
    let Some(page) = page_before(pair.before, step).or_else(|| page_before(pair.after, step)) else { return false };
    let loaded: Vec<&str> = exchanges(pair.after)
        .chain(exchanges(pair.before))
        .filter(|exchange| exchange.destination == "script")
        .map(|exchange| sitemend_core::manifest::file_name(exchange.path_only()))
        .filter(|name| !name.contains(".min."))
        .collect();
    let mut scripts =
        trials.sources.iter().filter(|file| loaded.contains(&sitemend_core::manifest::file_name(&file.path)));
    code.is_match(&page.source) || scripts.any(|file| code.is_match(&file.text))
}
