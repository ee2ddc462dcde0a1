//! Did the values arrive? The same submission went to both sides; the candidate must keep what the baseline keeps.

use std::collections::BTreeSet;

use sitemend_sandbox::{Instance, Occurrences};

use super::Sides;
use super::crawl::{Crawl, Fetched};
use super::escaping::is_newly_raw;
use super::reenact::Script;
use super::reference::Reference;
use super::request::Request;
use crate::challenge::Case;
use crate::challenge::rules::{DATA_KEPT, ESCAPING_KEPT, TOKEN_KEPT};
use crate::challenge::story::exchanges;
use crate::challenge::vary::is_free_text;
use crate::challenge::words::pattern;
use crate::rig::Mishap;

const MOST_PAGES: usize = 24;

/// An honest submission with fresh values.
#[derive(Default)]
pub(super) struct Deposit {
    /// Its method and path.
    pub name: String,
    /// A field's name, and a word that only its value holds.
    pub markers: Vec<(String, String)>,
    /// The fields that cannot take a fresh value, such as options, numbers and dates.
    pub choices: Vec<(String, String)>,
    /// The baseline accepted it as it stands, so the two sides' records of it should agree.
    pub is_same_request: bool,
    /// The baseline's form was posted, and the patched server takes it by GET.
    pub is_new_get: bool,
    /// The baseline accepted it too.
    pub has_reference: bool,
    /// The patch wrote the handler, or its words of success.
    pub is_new_route: bool,
    pub is_mended: bool,
    /// The patch changed which fields are sent, or how they are read, so the baseline is no guide to what is kept.
    pub has_new_fields: bool,
    /// The fields that an unchanged handler insists on. They reach it, whether or not it ever shows them.
    pub demanded: Vec<String>,
}

impl Deposit {
    pub fn of(script: &Script, request: &Request, markers: Vec<(String, String)>, reference: &Reference) -> Self {
        let is_renamed = reference.handler.phrasing.renamed.is_some();
        let choices = script.request.fields.iter().zip(&request.fields).filter(|((name, value), _)| {
            !is_renamed
                && script.entry(name, value).is_some_and(|entry| !is_free_text(entry) && entry.kind() != "password")
        });
        Self {
            name: script.name(),
            markers,
            choices: choices.map(|(_, sent)| sent.clone()).collect(),
            is_same_request: reference.accepts && !is_renamed,
            has_reference: reference.accepts,
            ..Self::default()
        }
    }
}

/// Where some deposits' values stood on each side. It is taken at once, since the next probe may write over them.
pub(super) struct Seen {
    pages: Vec<Sides<Fetched>>,
    files: Vec<(Occurrences, Occurrences)>,
    logs: Sides<String>,
}

/// `None` if the deposits have no marker to look for.
pub(super) async fn look(
    case: &Case<'_>,
    instances: &Sides<&Instance>,
    crawl: &Crawl,
    deposits: &[Deposit],
) -> Result<Option<Seen>, Mishap> {
    if deposits.iter().all(|deposit| deposit.markers.is_empty()) {
        return Ok(None);
    }
    let values = deposits.iter().flat_map(|deposit| deposit.markers.iter().chain(&deposit.choices));
    let words: Vec<String> = values.map(|(_, word)| word.clone()).collect();
    let (pages, old_files, new_files) = tokio::join!(
        showing_pages(case, crawl),
        instances.old.search_files(words.clone()),
        instances.new.search_files(words)
    );
    let logs = Sides { old: instances.old.log().await, new: instances.new.log().await };
    Ok(Some(Seen { pages, files: old_files?.into_iter().zip(new_files?).collect(), logs }))
}

async fn showing_pages(case: &Case<'_>, crawl: &Crawl) -> Vec<Sides<Fetched>> {
    let readable = crawl.pages.iter().filter(|(_, page)| {
        page.old.reply.status == 200 && page.new.reply.status == 200 && !page.old.reply.body.is_empty()
    });
    // What was submitted most likely shows on a page that a journey went to.
    let visited: BTreeSet<&str> =
        case.stories.iter().flat_map(|story| exchanges(story.after)).map(|sent| sent.path.as_str()).collect();
    let mut paths: Vec<&str> = readable.map(|(path, _)| path.as_str()).collect();
    paths.sort_by_key(|path| !visited.contains(path));
    paths.truncate(MOST_PAGES);
    crawl.fetch_each(&paths).await
}

pub(super) fn compare(case: &Case<'_>, seen: Option<Seen>, deposits: &[Deposit]) {
    let Some(Seen { pages, files, logs }) = seen else { return };
    let mut files = files.into_iter();
    case.findings.applies(&[DATA_KEPT]);
    for deposit in deposits {
        let mut lost = Vec::new();
        let found: Vec<_> = files.by_ref().take(deposit.markers.len()).collect();
        let chosen: Vec<_> = files.by_ref().take(deposit.choices.len()).collect();
        same_record(case, deposit, &found);
        choices_in_database(case, deposit, &found, &chosen);
        for ((field, word), (old, new)) in deposit.markers.iter().zip(&found) {
            if deposit.is_new_get && *new != Occurrences::default() {
                let message = format!("{} stores what it is sent, so any link can make it do so.", deposit.name);
                case.findings.doubt(TOKEN_KEPT, message);
            }
            let kept = |files: &Occurrences, side: fn(&Sides<Fetched>) -> &Fetched| {
                *files != Occurrences::default() || pages.iter().any(|page| side(page).reply.body.contains(word))
            };
            let (was_kept, is_kept) = (kept(old, |page| &page.old), kept(new, |page| &page.new));
            // A site with no store may print what it is sent. Only the log's end is at hand, so a long one says nothing.
            let is_lost_from_log = !was_kept
                && logs.old.contains(word)
                && !logs.new.contains(word)
                && logs.new.len() < logs.old.len()
                && case.edit.changes_logic;
            let is_no_longer_shown = pages.iter().any(|page| {
                page.old.reply.body.contains(word) && page.new.reply.status != 0 && !page.new.reply.body.contains(word)
            });
            lost.extend((!is_kept && !logs.new.contains(word)).then_some(field));
            if deposit.has_reference && ((was_kept && !is_kept) || is_lost_from_log || is_no_longer_shown) {
                case.findings.doubt(
                    DATA_KEPT,
                    format!(
                        "{} reports success, but no longer keeps `{field}` as the baseline's handler does.",
                        deposit.name
                    ),
                );
            } else if deposit.has_reference && was_kept && new.in_text > old.in_text {
                case.findings.doubt(
                    DATA_KEPT,
                    format!("{} now writes `{field}` to more places than the baseline's handler does.", deposit.name),
                );
            }
        }
        let is_kept_at_all = lost.len() < deposit.markers.len();
        let unread = lost.iter().find(|field| !deposit.demanded.contains(field));
        if let Some(field) = unread.filter(|_| is_kept_at_all && deposit.has_new_fields) {
            case.findings.doubt(
                DATA_KEPT,
                format!("{} keeps the other values, but loses what was typed into `{field}`.", deposit.name),
            );
        }
        if deposit.is_new_route && !deposit.markers.is_empty() && !is_kept_at_all {
            case.findings.doubt(
                DATA_KEPT,
                format!("The patch makes {} report success, but nothing that it is sent shows up in a file, a page or the log.", deposit.name),
            );
        }
    }
}

/// After all submissions, some of which held markup.
pub(super) async fn stays_escaped(case: &Case<'_>, crawl: &Crawl, deposits: &[Deposit]) {
    if deposits.iter().all(|deposit| deposit.markers.is_empty()) {
        return;
    }
    let pages = showing_pages(case, crawl).await;
    let both_got_the_markup = deposits.iter().all(|deposit| deposit.has_reference || !deposit.is_mended);
    for Sides { old, new } in pages.iter().filter(|page| is_newly_raw(&page.old.reply, &page.new.reply)) {
        if both_got_the_markup || old.reply.body.contains("x-probe") {
            case.findings.doubt(
                ESCAPING_KEPT,
                format!("Markup that a visitor submitted now appears unescaped on {}.", new.reply.path),
            );
        }
    }
}

/// A database's records cannot be told apart, but a value that is nowhere in it is in none of them.
fn choices_in_database(
    case: &Case,
    deposit: &Deposit,
    markers: &[(Occurrences, Occurrences)],
    choices: &[(Occurrences, Occurrences)],
) {
    let is_in_both = markers.iter().any(|(old, new)| old.in_binary > 0 && new.in_binary > 0);
    for ((field, value), (old, new)) in deposit.choices.iter().zip(choices) {
        if is_in_both && deposit.is_same_request && value.len() > 3 && old.in_binary > 0 && new.in_binary == 0 {
            case.findings
                .doubt(DATA_KEPT, format!("{} no longer keeps the value of `{field}` as it was sent.", deposit.name));
        }
    }
}

/// Where both sides keep a submission as a line of text, each value must be in it, and under the same label.
fn same_record(case: &Case, deposit: &Deposit, found: &[(Occurrences, Occurrences)]) {
    let lines = found.iter().find_map(|(old, new)| old.line.as_ref().zip(new.line.as_ref()));
    let Some((old, new)) = lines.filter(|_| deposit.is_same_request && case.edit.touches_server()) else { return };
    let holds = |line: &str, value: &str| {
        let is_part = |c: char| c.is_alphanumeric() || matches!(c, '-' | '.' | ':');
        line.match_indices(value).any(|(at, _)| {
            !line[..at].ends_with(char::is_alphanumeric) && !line[at + value.len()..].starts_with(is_part)
        })
    };
    for (field, _) in deposit.choices.iter().filter(|(_, value)| holds(old, value) && !holds(new, value)) {
        case.findings
            .doubt(DATA_KEPT, format!("{} no longer keeps the value of `{field}` as it was sent.", deposit.name));
    }
    let label = |line: &str, word: &str| {
        let key = pattern!(r#"(\w+)["']?\s*[:=]\s*["']?[^"':=]*$"#).captures(&line[..line.find(word)?])?;
        Some(key[1].to_owned())
    };
    for (field, word) in &deposit.markers {
        let own = label(old, word);
        let is_anothers =
            |now: &String| deposit.markers.iter().any(|(_, other)| label(old, other).as_ref() == Some(now));
        if let Some(now) = label(new, word).filter(|now| own.as_ref() != Some(now) && is_anothers(now)) {
            case.findings.doubt(DATA_KEPT, format!("{} now keeps `{field}` under `{now}`.", deposit.name));
        }
    }
}
