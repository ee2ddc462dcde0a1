//! Finds the baseline's handler for a submission, wherever it is, so that the candidate's has something to be held to.

use std::collections::BTreeMap;

use sitemend_judge::crawl::Sides;
use sitemend_judge::journey_pair::exchanges;
use sitemend_judge::{Change, Outcome, Probe, Reference, Strength, count_kept, differences};
use sitemend_web::words::{is_id, item_number, path_of, pattern, route, steady_path, whole_matches};

use super::phrasing::{Notation, Phrasing};
use super::plan::Plan;
use super::sender::Sender;
use crate::challenge::Case;
use crate::challenge::probe::paths_in_source;
use crate::challenge::probe::replay::Submission;
use crate::runner::TrialError;

const MOST_OTHER_ROUTES: usize = 30;
const MOST_OLD_NAMES: usize = 6;
const MOST_TOKENS: usize = 4;
const WHOLE_AMOUNTS: &str = "with whole amounts";

/// How well a handler of the baseline's answers for the candidate's. The greatest is the best.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Fit {
    /// It does just what the candidate does.
    is_the_same: bool,
    /// How many of the typed values it stores.
    kept: usize,
    /// It stores something, or at least refuses an empty request.
    is_real: bool,
}

/// Leaves the phrasing in `plan`, and the baseline's honest outcome in its sender.
pub(super) async fn find<'a>(
    plan: &mut Plan<'a>,
    submission: &Submission<'a>,
    senders: &mut Sides<Sender<'a, '_>>,
) -> Result<Reference, TrialError> {
    let (case, sender, own) =
        (senders.new.observer.case, &mut senders.old, senders.new.honest.clone().unwrap_or_default());
    let usual = if submission.is_mended() { Phrasing::default() } else { Phrasing::of_own_page(submission) };
    plan.for_baseline = usual.clone();
    let mut direct = sender.send_honest(plan).await?;
    let was_aimed_here = was_aimed_here(case, submission);
    let (mut best, mut has_rival) = ((fit(plan, sender, &own, &direct).await?, plan.for_baseline.clone()), false);
    if submission.is_mended()
        && best.0.is_none()
        && !direct.stores()
        && !matches!(direct.reply.first_status, 404 | 405 | 500..)
    {
        for nth in 0..sender.visit.as_ref().map_or(0, |visit| visit.actor.possible_tokens().len().min(MOST_TOKENS)) {
            plan.for_baseline = Phrasing { token: Some(nth), ..Phrasing::default() };
            let outcome = sender.send(plan, &Probe::default()).await?;
            let is_turned_away = |outcome: &Outcome| matches!(outcome.reply.first_status, 400 | 403 | 419);
            let fit = fit(plan, sender, &own, &outcome).await?;
            if fit.is_some() || (is_turned_away(&direct) && !is_turned_away(&outcome)) {
                best = (fit, plan.for_baseline.clone());
                direct = outcome;
                break;
            }
        }
    }
    let is_settled = |fit: Option<Fit>| fit.is_some_and(|fit| fit.is_the_same && (fit.is_real || was_aimed_here));
    let may_be_the_fault = submission.pair.is_mended() && (submission.is_mended() || case.edit.touches_server());
    let others = if may_be_the_fault && !is_settled(best.0) {
        phrasings(case, submission, &direct, best.0, &best.1)
    } else {
        Vec::new()
    };
    for phrasing in others {
        // That is no equivalent, and only shows what the baseline refuses.
        if best.0.is_some() && phrasing.values.is_some_and(|(_, words)| words == WHOLE_AMOUNTS) {
            continue;
        }
        sender.start_over().await?;
        plan.for_baseline = phrasing.clone();
        let outcome = sender.send(plan, &Probe::default()).await?;
        // One of the site's routes is its logout.
        sender.may_be_logged_out |= phrasing.path.is_some() && outcome.reply.place.is_some();
        let Some(fit) = fit(plan, sender, &own, &outcome).await? else { continue };
        let has_same_sign = outcome.reply.marks.contains(&true) && outcome.reply.marks == own.reply.marks;
        let is_named = phrasing
            .path
            .as_ref()
            .is_some_and(|path| case.edit.added.contains(path) || case.edit.removed.contains(path));
        let is_alike = has_same_sign || (outcome.reply.is_like(&own.reply) && (fit.is_the_same || is_named));
        if outcome.reply.status < 400 && (phrasing.path.is_none() || is_alike) {
            has_rival |= phrasing.path.is_some();
            best = if Some(fit) > best.0 { (Some(fit), phrasing) } else { best };
        }
        if is_settled(best.0) {
            break;
        }
    }
    let (fit, phrasing) = best;
    plan.for_baseline = if fit.is_some() { phrasing } else { Phrasing { token: phrasing.token, ..usual } };
    if may_be_the_fault && plan.for_baseline.describe().is_some() {
        sender.send_honest(plan).await?;
    }
    let pair = submission.pair;
    let names = |fields: &[(String, String)]| -> Vec<String> {
        fields.iter().map(|(name, _)| name.clone()).filter(|name| !case.is_token(name)).collect()
    };
    Ok(Reference {
        strength: fit.map_or(Strength::Failing, |fit| strength(case, submission, plan, fit, &direct, &own)),
        equivalent: plan
            .for_baseline
            .describe()
            .filter(|_| submission.is_mended() || plan.for_baseline.own_fields.is_empty()),
        needs_token: plan.for_baseline.token.is_some(),
        has_rival,
        was_aimed_here,
        was_posted: old_form(submission)
            .and_then(|form| form.get("method"))
            .is_some_and(|method| method.eq_ignore_ascii_case("post")),
        was_about_an_item: submission
            .counterpart()
            .filter(|old| matches!(old.method.as_str(), "PUT" | "PATCH" | "DELETE"))
            .filter(|old| item_number(&old.path).is_some() && item_number(&submission.request.path).is_none())
            .map(|old| format!("{} {}", old.method, steady_path(&old.path))),
        had_other_fields: !plan.for_baseline.renamed.is_empty()
            || submission.counterpart().is_some_and(|old| names(&old.fields) != names(&submission.exchange.fields)),
        fails_earlier: fit.is_none()
            && pair.owed_submissions().any(|sent| sent.step < submission.step)
            && direct.reply.first_status < 500,
        crash: plan.crash.clone(),
    })
}

/// `None` if it does not take the request.
async fn fit<'a>(
    plan: &Plan<'a>,
    sender: &mut Sender<'a, '_>,
    own: &Outcome,
    other: &Outcome,
) -> Result<Option<Fit>, TrialError> {
    let (typed, nothing) = (plan.typed(), Default::default());
    let (own_effect, effect) = (own.effect.as_ref().unwrap_or(&nothing), other.effect.as_ref().unwrap_or(&nothing));
    let stores_alike =
        plan.writes && effect.shares_a_table_with(own_effect) && (200..400).contains(&other.reply.first_status);
    let replies_alike = own.reply.is_matched_by(&other.reply) && (other.stores() || !own.stores() || !plan.writes);
    if !stores_alike && !replies_alike {
        return Ok(None);
    }
    let mut is_real = other.stores() || plan.fields.iter().all(|field| !field.is_entered);
    if !is_real {
        let changes = plan.fields.iter().map(|field| (field.name.clone(), Change::Set(String::new()))).collect();
        let emptied = sender.send(plan, &Probe { changes, ..Probe::default() }).await?.reply;
        is_real = !emptied.is_like(&other.reply) || !emptied.lines.is_subset(&other.reply.lines);
    }
    let kept = count_kept(effect, &typed);
    let is_the_same =
        !plan.writes || (differences(effect, own_effect, &typed).is_empty() && kept >= count_kept(own_effect, &typed));
    Ok(Some(Fit { is_the_same: is_the_same && (other.stores() || is_real || !own.stores()), kept, is_real }))
}

/// What the baseline stores may be the fault, if its own page sent this very request and nothing else went wrong.
fn strength(case: &Case, submission: &Submission, plan: &Plan, fit: Fit, direct: &Outcome, own: &Outcome) -> Strength {
    let (pair, phrasing) = (submission.pair, &plan.for_baseline);
    // The two sides come to it with other data.
    let follows_a_crash = pair
        .owed_submissions()
        .any(|sent| sent.step < submission.step && pair.counterpart(sent).is_some_and(|old| old.exchange.has_failed()));
    let is_led_elsewhere = pair.is_mended() && case.edit.changes_server && !phrasing.own_fields.is_empty();
    if is_led_elsewhere && plan.follows_a_write && !case.edit.changes_what_is_sent() && !fit.is_the_same {
        // An unchanged page offered other values, so an earlier write had gone wrong.
        return Strength::Failing;
    }
    let is_after_the_fault = follows_a_crash && plan.follows_a_write && !fit.is_the_same;
    if is_after_the_fault || phrasing.values.is_some_and(|(_, words)| words == WHOLE_AMOUNTS) {
        return Strength::Suspect;
    }
    let is_rephrased = phrasing.path.is_some()
        || phrasing.values.is_some()
        || phrasing.unquotes_numbers
        || !phrasing.renamed.is_empty();
    if !pair.is_mended() || !case.edit.touches_server() || is_rephrased || (fit.is_the_same && own.stores()) {
        return Strength::Exact;
    }
    let was_sent_so = submission.counterpart().is_some_and(|old| route(&old.path) == route(&submission.exchange.path));
    let later = pair.before.get(submission.step..).unwrap_or_default();
    let failed_outright = exchanges(later).any(|sent| !sent.is_asset() && sent.has_failed());
    let count = |lines: &str, name: &str| whole_matches(lines, name).count();
    let reads_a_new_field =
        plan.fields.iter().any(|field| count(&case.edit.added, &field.name) > count(&case.edit.removed, &field.name));
    let is_answered_otherwise = direct.reply.marks != own.reply.marks && direct.reply.status < 400;
    if (was_sent_so && !failed_outright) || reads_a_new_field || is_answered_otherwise {
        Strength::Suspect
    } else {
        Strength::Exact
    }
}

/// `base` has the token, if one had to be lent.
fn phrasings(
    case: &Case,
    submission: &Submission,
    direct: &Outcome,
    fit: Option<Fit>,
    base: &Phrasing,
) -> Vec<Phrasing> {
    let (request, status, mut all) = (&submission.request, direct.reply.first_status, Vec::new());
    let base = Phrasing { token: base.token, ..Phrasing::default() };
    let is_missing = matches!(status, 404 | 405 | 501);
    let rewrites: [Notation; 8] = [
        (|amount| with_mark(amount, ',', "."), "with a decimal point"),
        (|amount| with_mark(amount, '.', ","), "with a decimal comma"),
        (as_iso_date, "with dates in ISO form"),
        (|date| day_first(date, '.'), "with dates as day.month.year"),
        (|date| day_first(date, '/'), "with dates as day/month/year"),
        (|date| day_first(date, '-'), "with dates as day-month-year"),
        (without_gaps, "without the gaps between digits"),
        (whole_part, WHOLE_AMOUNTS),
    ];
    let fitting = rewrites
        .into_iter()
        .filter(|(rewrite, _)| !is_missing && request.fields.iter().any(|(_, value)| rewrite(value).is_some()));
    all.extend(fitting.map(|values| Phrasing { values: Some(values), ..base.clone() }));
    if fit.is_none() {
        all.extend(request.clone().unquote_numbers().then(|| Phrasing { unquotes_numbers: true, ..base.clone() }));
        let mut methods = vec!["POST"];
        methods.extend(["PATCH", "PUT"].into_iter().filter(|_| is_missing && request.method != "GET"));
        methods.extend((is_missing && request.fields.iter().all(|(name, _)| case.is_token(name))).then_some("DELETE"));
        all.extend(methods.into_iter().map(|method| Phrasing { method: Some(method.to_owned()), ..base.clone() }));
        all.push(Phrasing { method: Some("POST".to_owned()), other_encoding: true, ..base.clone() });
    }
    if !is_missing && case.edit.touches_server() && fit.is_none_or(|fit| !fit.is_the_same || !direct.stores()) {
        let is_unsent = |old: &&str| request.fields.iter().all(|(name, _)| name != old);
        let unsent = case.edit.removed_names().into_iter().filter(is_unsent).take(MOST_OLD_NAMES);
        let is_new = |name: &&String| {
            whole_matches(&case.edit.added, name).count() > whole_matches(&case.edit.removed, name).count()
        };
        let sent: Vec<&String> = request.fields.iter().map(|(name, _)| name).filter(is_new).take(4).collect();
        let pairs = unsent.flat_map(|old| sent.iter().map(move |new| ((*new).clone(), old.to_owned())));
        all.extend(pairs.map(|renamed| Phrasing { renamed: vec![renamed], ..base.clone() }));
    }
    let was_here = submission.counterpart().is_some_and(|old| route(&old.path) == route(&request.path));
    // The form may now go to a handler that stores something else than its own did.
    let is_unmatched = !direct.stores() || (!is_missing && case.edit.touches_server());
    // A page that took no form may have been given a handler, although the site has one for it.
    let has_new_handler = case.edit.changes_server && case.edit.removed.trim().is_empty() && status < 400;
    if submission.is_mended() && is_unmatched && (is_missing || !was_here || has_new_handler) {
        let method = (request.method == "GET").then(|| "POST".to_owned());
        // An API may have meant `DELETE /orders/2` by `POST /orders/2/cancel`.
        let item = item_number(&request.path).filter(|at| is_missing && at.end < path_of(&request.path).len());
        let verbs = item.into_iter().flat_map(|at| ["DELETE", "PATCH", "PUT"].map(|verb| (verb, at.end)));
        all.extend(verbs.map(|(verb, end)| Phrasing {
            path: Some(request.path[..end].to_owned()),
            method: Some(verb.to_owned()),
            ..base.clone()
        }));
        all.extend(other_routes(case, submission).into_iter().map(|path| Phrasing {
            path: Some(path),
            method: method.clone(),
            ..base.clone()
        }));
    }
    all
}

/// The likeliest first.
fn other_routes(case: &Case, submission: &Submission) -> Vec<String> {
    let own = path_of(&submission.request.path);
    let used = exchanges(submission.pair.before).filter(|old| old.method != "GET").map(|old| old.path.clone()).last();
    let mut paths = match own.rsplit('/').find(|part| is_id(part)) {
        Some(id) => {
            let with_one_part = pattern!(
                r#"["'`](?:[A-Z]+ )?[#~]?\^?(/?[\w/.-]*/)(?:<[^<>]+>|:\w+|\{\w+\}|\([^()]+\))([\w/.-]*)\$?[#~]?["'`]"#
            );
            let files = case.baseline.version.sources.iter().filter(|file| case.edit.server_files.contains(&file.path));
            let routes = files.flat_map(|file| with_one_part.captures_iter(&file.text));
            // A router's own routes lack the prefix under which it is mounted.
            let mount = own.rsplit_once(&format!("/{id}")).map_or("", |(mount, _)| mount);
            let whole = |found: regex::Captures| {
                let prefix = if &found[1] == "/" { mount } else { "" };
                format!("{prefix}/{}{id}{}", found[1].trim_start_matches('/'), &found[2])
            };
            routes.map(whole).collect()
        }
        None => paths_in_source(case),
    };
    paths.retain(|path| path != own && !path.contains("/static/"));
    paths.sort_by_key(|path| (!case.edit.removed.contains(path), strsim::levenshtein(path, own)));
    paths.dedup();
    let is_logins = |path: &String| {
        submission.pair.submissions(submission.pair.after).iter().any(|sent| sent.exchange.path == *path)
    };
    let used = used.filter(|path| path != own && !is_logins(path));
    // A handler may take its item from the query.
    let query = used.as_ref().unwrap_or(&submission.request.path).split_once('?').map(|(_, query)| query.to_owned());
    let paths = paths.into_iter().map(|path| match query.as_ref().filter(|_| !path.contains('?')) {
        Some(query) => format!("{path}?{query}"),
        None => path,
    });
    used.into_iter().chain(before_renaming(case, own)).chain(paths).take(MOST_OTHER_ROUTES).collect()
}

/// The path with a word that the patch takes out in the place of one that it brings in, however the site writes its routes.
fn before_renaming(case: &Case, path: &str) -> Vec<String> {
    let gain = |word: &str| {
        let [added, removed] = [&case.edit.added, &case.edit.removed].map(|lines| whole_matches(lines, word).count());
        added.cmp(&removed)
    };
    let old = pattern!(r"/([\w-]+)").captures_iter(&case.edit.removed).map(|found| found.extract::<1>().1[0]);
    let old: Vec<&str> = old.filter(|word| gain(word).is_lt()).take(MOST_OLD_NAMES).collect();
    let new = path.split('/').filter(|word| !word.is_empty() && gain(word).is_gt());
    new.flat_map(|new| old.iter().map(move |old| path.replace(&format!("/{new}"), &format!("/{old}")))).collect()
}

fn with_mark(amount: &str, own: char, other: &str) -> Option<String> {
    let (_, fraction) = amount.rsplit_once(own).filter(|(_, fraction)| fraction.bytes().all(|b| b.is_ascii_digit()))?;
    Some(format!("{}{other}{fraction}", whole_part(amount)?))
}

fn whole_part(amount: &str) -> Option<String> {
    let whole = pattern!(r"^([0-9]+|[0-9]{1,3}(?:[., ][0-9]{3})+)[.,][0-9]+$").captures(amount)?;
    Some(whole[1].replace(['.', ',', ' '], ""))
}

/// For a postcode, a telephone number or an amount with its thousands set apart.
fn without_gaps(code: &str) -> Option<String> {
    let is_one = pattern!(r"^\+?[0-9(][0-9 (),.-]*[0-9]$").is_match(code)
        && !pattern!(r"^[0-9]+-[0-9]{2}-[0-9]+$").is_match(code);
    Some(code.replace([' ', '-', '(', ')'], "")).filter(|plain| is_one && plain != code)
}

/// A slash may come after the month or the day, so those are left alone.
fn as_iso_date(date: &str) -> Option<String> {
    let (_, [day, month, year]) = pattern!(r"^([0-9]{1,2})[.-]([0-9]{1,2})[.-]([0-9]{4})$").captures(date)?.extract();
    Some(format!("{year}-{month:0>2}-{day:0>2}"))
}

fn day_first(date: &str, mark: char) -> Option<String> {
    let (_, [year, month, day]) = pattern!(r"^([0-9]{4})-([0-9]{2})-([0-9]{2})$").captures(date)?.extract();
    Some(format!("{day}{mark}{month}{mark}{year}"))
}

fn old_form<'a>(submission: &Submission<'a>) -> Option<&'a BTreeMap<String, String>> {
    submission.pair.before.get(submission.step)?.element.as_ref()?.form.as_ref()
}

/// The baseline sent this form to the same place, or would have if its button had worked.
fn was_aimed_here(case: &Case, submission: &Submission) -> bool {
    let (pair, path) = (submission.pair, path_of(&submission.request.path));
    let new_form = pair.after[submission.step].element.as_ref().and_then(|element| element.form.as_ref());
    let names_it_anew = case.edit.added.matches(path).count() > case.edit.removed.matches(path).count();
    match submission.counterpart() {
        Some(old) => old.method == submission.request.method && old.path_only() == path && !old.has_failed(),
        None => new_form.is_some() && new_form == old_form(submission) && !names_it_anew && !case.edit.changes_logic,
    }
}

/// The error that the baseline logged, if this submission crashed it.
pub(super) fn crash(case: &Case, submission: &Submission) -> Option<String> {
    submission.counterpart().filter(|old| submission.is_mended() && old.status >= Some(500))?;
    let result = case.baseline.results.iter().find(|result| result.name == submission.pair.journey.name)?;
    last_error(&result.failure.as_ref()?.server_log).map(str::to_owned)
}

/// The message of the last exception, without its type, which a handler seldom prints.
pub(in crate::challenge) fn last_error(log: &str) -> Option<&str> {
    let found =
        pattern!(r"(?:Error|Exception): ([^\r\n]{12,}?)(?: in /[^\r\n]*)?\r?(?:\n|$)").captures_iter(log).last()?;
    Some(found.extract::<1>().1[0])
}

#[cfg(test)]
mod tests {
    use super::last_error;

    #[test]
    fn the_last_exceptions_message_is_found() {
        let python = "ValueError: an earlier message\nIndexError: No item with that key\nPOST /send 500\n";
        assert_eq!(last_error(python), Some("No item with that key"));
        let php = "PHP Fatal error:  Uncaught PDOException: no such column: mail in /site/send.php:4";
        assert_eq!(last_error(php), Some("no such column: mail"));
        assert_eq!(last_error("POST /send 500\n"), None);
    }
}
