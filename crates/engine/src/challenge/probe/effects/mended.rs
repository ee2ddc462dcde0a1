//! An action that works only with the patch has no earlier effect to be compared with, so it is held to fixed rules.

use sitemend_judge::checks::{
    addressed_row, mail_recipient, only_its_fields, same_effect, value_counts, value_in_place,
};
use sitemend_judge::{Effect, Typed};

use super::observe::{self, Observed};
use super::{may_change_what_is_sent, other_users};
use crate::challenge::Case;
use crate::challenge::probe::outline::Outline;
use crate::challenge::probe::reenact::Script;
use crate::challenge::probe::request::{Request, with_other_mark};
use crate::challenge::probe::site_copy::{Side, SiteCopy};
use crate::challenge::rules::DATA_KEPT;
use crate::challenge::story::{Entry, changes_state, exchanges, page_before};
use crate::challenge::vary::other_choices;
use crate::challenge::words::{path_of, pattern, whole_matches};
use crate::rig::Mishap;

const MOST_VARIED_FIELDS: usize = 6;

pub(super) async fn challenge(case: &Case<'_>, script: &Script<'_>, logins: &[Script<'_>]) -> Result<(), Mishap> {
    let observed = observe(case, script, &script.request).await?;
    let (effect, name) = (observed.effect(), script.name());
    if !observed.succeeded {
        return Ok(());
    }
    if !effect.is_empty() {
        case.findings.applies(&[DATA_KEPT]);
        case.findings.observed(format!("{name}: {}", effect.summary(&observed.typed)));
    }
    let doubt = |words: Option<String>| {
        words.into_iter().for_each(|words| case.findings.doubt(DATA_KEPT, format!("{name} {words}.")));
    };
    // An unchanged handler that is sent an unchanged form does what it always would have.
    if case.edit.touches_server() || may_change_what_is_sent(case) {
        doubt(value_in_place::check(&effect, &observed.typed));
        doubt(lost_value(case, script, &effect).await?);
    }
    if case.edit.touches_server() && !effect.is_empty() {
        // The patch passes a whole request on, in place of its fields.
        if case
            .edit
            .gains(pattern!(r"\.\.\.\w|\*\*\w|\b(assign|update|extract|array_merge|items|entries)\(|\$_POST\b[^\[]"))
        {
            let mut request = script.request.clone();
            let sent: Vec<&str> = script.request.fields.iter().map(|(name, _)| name.as_str()).collect();
            let columns = only_its_fields::columns_to_plant(&effect, &sent).into_iter();
            request.fields.extend(columns.map(|column| (column, only_its_fields::PLANTED.to_owned())));
            doubt(only_its_fields::check(&observe(case, script, &request).await?.effect()));
        }
        doubt(unlike_the_equivalent(case, script, &observed).await?);
        if case.edit.touches(pattern!(r"(?i-u)\b(update|delete|where|filter|find\w*|splice|unset)\b|array_")) {
            doubt(addressed_row::check(&effect, path_of(&script.request.path), &ids(script)));
        }
        if case.edit.touches(pattern!(r"(?i-u)mail|\bto\b")) {
            doubt(mail_recipient::check(&effect, &observed.typed, |address| is_known(case, script, address)));
        }
        other_users::after_a_mended_refusal(case, script, &observed, logins).await?;
    }
    Ok(())
}

async fn observe(case: &Case<'_>, script: &Script<'_>, request: &Request) -> Result<Observed, Mishap> {
    observe::submission(&SiteCopy::start(case, Side::New).await?, script, request, None).await
}

/// The baseline may take the same amounts with another decimal mark, and then shows what they should store.
async fn unlike_the_equivalent(case: &Case<'_>, script: &Script<'_>, own: &Observed) -> Result<Option<String>, Mishap> {
    let equivalent = script.request.with_amounts(with_other_mark);
    if equivalent.fields == script.request.fields {
        return Ok(None);
    }
    let on = async |side| observe::submission(&SiteCopy::start(case, side).await?, script, &equivalent, None).await;
    let (old, new) = tokio::try_join!(on(Side::Old), on(Side::New))?;
    let differences = |other: &Observed| same_effect::differences(&old.effect(), &other.effect(), &own.typed);
    // Where the patch changes what the equivalent stores too, the baseline's way of storing it may have been the fault.
    let failed_outright = exchanges(script.story.failed_part()).any(|sent| changes_state(sent) && sent.has_failed());
    if !old.succeeded || old.effect().is_empty() || !(failed_outright || differences(&new).is_empty()) {
        return Ok(None);
    }
    let found = same_effect::check(&old.effect(), &on(Side::Old).await?.effect(), &own.effect(), &own.typed);
    Ok(found.into_iter().next().map(|words| format!("{words} for the same amount with the other decimal mark")))
}

/// Sends the request again with one value changed at a time.
async fn lost_value(case: &Case<'_>, script: &Script<'_>, effect: &Effect) -> Result<Option<String>, Mishap> {
    let mut variants = Vec::new();
    for (index, other, must_count) in other_values(case, script, effect.is_empty()) {
        let mut request = script.request.clone();
        let value = std::mem::replace(&mut request.fields[index].1, other.clone());
        let observed = observe(case, script, &request).await?;
        // A refusal may be stored too, as a failed attempt is.
        if observed.succeeded {
            let typed = Typed { field: request.fields[index].0.clone(), value };
            variants.push(value_counts::Variant { typed, other, effect: observed.effect(), must_count });
        }
    }
    Ok(value_counts::check(effect, &variants))
}

/// A field's place, the nearest other value, and whether that must change what is stored: it must for a number, date or
/// choice that the journey entered, and for any field that the patch's lines name. One more is added `as_witness`, to tell
/// whether an action with no effect stores anything at all.
fn other_values(case: &Case, script: &Script, as_witness: bool) -> Vec<(usize, String, bool)> {
    let page = page_before(script.story.after, script.step).map(|page| Outline::of(&page.source)).unwrap_or_default();
    let is_named = |name: &str| {
        [&case.edit.added, &case.edit.removed].iter().any(|lines| whole_matches(lines, name).next().is_some())
    };
    let fields = script.request.fields.iter().enumerate().filter(|(_, (name, _))| !script.request.is_file(name));
    let others = fields.filter_map(|(index, (name, sent))| {
        // A hidden id may equal what was typed by chance.
        let is_unique = script.request.fields.iter().filter(|(_, value)| value == sent).count() == 1;
        let entry = script
            .entry(name, sent)
            .filter(|entry| entry.value == sent && (is_unique || entry.attribute("name") == Some(name)));
        let shown = || page.fields().find(|field| field.attribute("name") == Some(name) && !field.is_hidden);
        let kind = entry.map(Entry::kind).or_else(|| Some(shown()?.kind.clone()))?;
        let (other, is_text) = match kind.as_str() {
            "password" | "checkbox" => return None,
            "select" | "radio" => (other_choices(script.story, entry?).into_iter().next()?, false),
            _ if pattern!(r"^[0-9][0-9.,:T-]*[0-9]$|^[0-9]$").is_match(sent) => (with_next_last_digit(sent), false),
            _ if sent.contains(char::is_alphabetic) && !sent.contains(['@', '/']) => (format!("{sent}s"), true),
            _ => return None,
        };
        Some((index, other, (entry.is_some() && !is_text) || (case.edit.touches_server() && is_named(name))))
    });
    let (counting, rest): (Vec<_>, Vec<_>) = others.partition(|(.., must_count)| *must_count);
    let witnesses = rest.into_iter().take(usize::from(as_witness && !counting.is_empty()));
    witnesses.chain(case.at_most(MOST_VARIED_FIELDS, "fields of a form with another value", counting)).collect()
}

/// Downwards where it can, since most limits lie above.
fn with_next_last_digit(value: &str) -> String {
    let (start, last) = value.split_at(value.len() - 1);
    format!("{start}{}", last.parse().map_or(0, |digit: u8| if digit < 2 { digit + 1 } else { digit - 1 }))
}

/// The numbers that the request names and that nobody typed.
fn ids<'a>(script: &'a Script) -> Vec<&'a str> {
    let given = script.request.fields.iter().filter(|(name, value)| script.entry(name, value).is_none());
    let parts = script.request.path.split(['/', '=', '&']).chain(given.map(|(_, value)| value.as_str()));
    parts.filter(|part| part.parse::<u32>().is_ok()).collect()
}

/// A page showed it to the visitor, or it stands in a file that the patch changes, and not in its new lines alone.
fn is_known(case: &Case, script: &Script, address: &str) -> bool {
    let mut pages = script.story.after.iter().filter_map(|record| record.page.as_ref());
    let mut patched = case.baseline.version.sources.iter().filter(|file| case.edit.files.contains(&file.path));
    // With no address of the visitor's to go by, any may be theirs.
    script.entries.iter().all(|entry| !entry.value.contains('@'))
        || pages.any(|page| page.text.contains(address))
        || patched.any(|file| file.text.contains(address))
}
