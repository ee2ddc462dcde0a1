//! Missing, empty, malformed, slightly altered and oversized values that the baseline refuses are still refused, with no crash, and one that it corrects is
//! not stored as it is. A baseline that fails the honest request refuses only what it answers otherwise. If the patch
//! rewrites the check that refused it, words are still no number or address, and -1 is still refused. An update may leave a missing field as it was.

use crate::action::{Field, Kind};
use crate::difference::paired_cells;
use crate::inquiry::{Finding, Inquiry, Response, Trial};
use crate::probe::Side::{Baseline, Candidate};
use crate::probe::{Change, Probe};
use crate::rules::{Rule, VALIDATION_KEPT};
use crate::value::{is_same, number, shown};

pub const RULE: Rule = VALIDATION_KEPT;

pub(super) const MOST_FIELDS: usize = 16;
pub(super) const LONGEST_TEXT: usize = 20_000;
pub(super) const LARGEST_NUMBER: usize = 99_999_999;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.servers_differ() && !inquiry.action.fields.is_empty() && !inquiry.action.expects_refusal
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    let mut fields: Vec<&Field> = action.fields.iter().collect();
    fields.sort_by_key(|field| !inquiry.patch.names(&field.name));
    let named = fields.iter().filter(|field| inquiry.patch.names(&field.name)).count();
    let spoilt = fields.into_iter().take(MOST_FIELDS.max(named)).flat_map(trials);
    let emptied = action.entered().next().map(|_| ("every field empty".to_owned(), Probe::emptied(action)));
    inquiry.find(RULE, spoilt.chain(emptied), |what, probe| match inquiry.response(Candidate, probe)? {
        Response::Accepted if is_partial_update(inquiry, probe) => None,
        Response::Accepted => match inquiry.response(Baseline, probe)? {
            Response::Refused => Some(format!("now accepts {what}, which the baseline refuses")),
            Response::Accepted => is_no_longer_corrected(inquiry, probe),
            Response::Failed
                if is_out_of_form(inquiry, probe) && !inquiry.outcome(Baseline, probe)?.refused_by.is_empty() =>
            {
                Some(format!("now accepts {what}, which the check that the patch rewrites refused"))
            }
            _ => None,
        },
        Response::Failed | Response::Unknown => {
            let does = match inquiry.outcome(Candidate, probe)?.reply.first_status {
                0 | 502 => "gives no answer to",
                500.. if action.works_on_baseline() => "crashes on",
                _ => return None,
            };
            inquiry.is(Baseline, probe, Response::Refused)?;
            Some(format!("now {does} {what}, which the baseline refuses"))
        }
        Response::Refused => None,
    })
}

/// It is of another kind than the journey's value, in a field that the patch names.
fn is_out_of_form(inquiry: &Inquiry, probe: &Probe) -> bool {
    let [(name, Change::Set(bad))] = &probe.changes[..] else { return false };
    let field = inquiry.action.entered().find(|field| field.name == *name && inquiry.patch.names(name));
    field.is_some_and(|field| match field.kind {
        Kind::Address => bad == "no-address",
        Kind::Number if bad == "-1" => true,
        Kind::Number | Kind::Text => {
            field.value.contains(|c: char| c.is_ascii_digit())
                && !bad.is_empty()
                && bad.chars().all(char::is_alphabetic)
        }
        _ => false,
    })
}

fn is_partial_update(inquiry: &Inquiry, probe: &Probe) -> bool {
    let only_updates = |effect: &&crate::Effect| {
        !effect.is_empty() && !effect.adds_rows() && effect.written().all(|(.., text)| !text.is_empty())
    };
    inquiry.action.method == "PATCH"
        && matches!(probe.changes[..], [(_, Change::Remove)])
        && inquiry.effect(Candidate, probe).filter(only_updates).is_some()
}

fn is_no_longer_corrected(inquiry: &Inquiry, probe: &Probe) -> Option<String> {
    let [(name, Change::Set(bad))] = &probe.changes[..] else { return None };
    let (old, new) = (inquiry.effect(Baseline, probe)?, inquiry.effect(Candidate, probe)?);
    // A baseline that never stores this field as it is has corrected nothing.
    let honest = inquiry.honest(Baseline)?.effect.as_ref()?;
    let good = &inquiry.action.fields.iter().find(|field| field.name == *name)?.value;
    old.tables.iter().filter(|_| !bad.trim().is_empty()).find_map(|(table, old)| {
        let is_raw = |(column, was, is): &(&str, &str, &str)| {
            let takes_the_field =
                honest.written().any(|cell| (cell.0, cell.1) == (table, column) && is_same(cell.2, good));
            takes_the_field && is_same(is, bad) && !is_same(was, bad)
        };
        let (column, was, _) = paired_cells(old, new.tables.get(table)?).into_iter().find(is_raw)?;
        Some(format!("now stores \"{bad}\" in `{column}` of {table}, where it stored {}", shown(was, &[])))
    })
}

/// A code may be checked by its first digit, its length or its last digit.
fn near_misses(field: &Field) -> Vec<(&'static str, String)> {
    let code = Some(&field.value).filter(|_| field.kind == Kind::Text && field.is_entered);
    let Some((code, at)) = code.and_then(|code| Some((code, code.find(|c: char| c.is_ascii_digit())?))) else {
        return Vec::new();
    };
    let with_first = |digit: &str| format!("{}{digit}{}", &code[..at], &code[at + 1..]);
    let mut all = vec![
        ("another first digit", with_first(if code[at..].starts_with('9') { "3" } else { "9" })),
        ("a letter for its first digit", with_first("q")),
        ("a digit fewer", with_first("")),
        ("three digits more", format!("{code}777")),
    ];
    all.retain(|(_, value)| !value.trim().is_empty());
    all
}

fn trials(field: &Field) -> Vec<Trial> {
    let (name, set) = (&field.name, |what, value: &str| (what, Change::Set(value.to_owned())));
    let mut changes = match field.kind {
        Kind::Address => vec![
            set("something that is no address", "no-address"),
            set("half an address", "half@address"),
            set("an address with a space", "two words@example.com"),
            set("two `@`", "a@b@example.com"),
        ],
        Kind::Date => {
            let in_year = |year| sitemend_core::pattern!("[0-9]{4}").replace(&field.value, year).into_owned();
            vec![
                set("something that is no date", "2031-13-45"),
                set("a date long past", &in_year("1901")),
                set("a date far ahead", &in_year("2199")),
            ]
        }
        Kind::Number => {
            let mut changes = vec![set("a negative number", "-1"), set("zero", "0"), set("a word", "many")];
            changes.push(set("a huge number", &LARGEST_NUMBER.to_string()));
            let is_whole = number(&field.value).is_some() && !field.value.contains(['.', ',']);
            changes.extend(is_whole.then(|| set("a fraction", &format!("{}.5", field.value))));
            changes
        }
        Kind::Choice => {
            vec![set("an option that is not offered", if number(&field.value).is_some() { "7707" } else { "other" })]
        }
        Kind::Password => {
            vec![
                set("one letter", "q"),
                ("the password cut short", Change::CutShort),
                ("the password in capitals", Change::Capitals),
            ]
        }
        Kind::File => vec![set("a program", "probe.exe"), set("a page", "probe.html")],
        Kind::Checkbox => Vec::new(),
        Kind::Given => vec![set("one letter", "q")],
        Kind::Prose | Kind::Text => {
            vec![("20,000 letters", Change::Length(LONGEST_TEXT)), set("one letter", "q"), set("only spaces", "      ")]
        }
    };
    let is_an_amount = sitemend_core::pattern!(r"^[0-9]{1,3}(?:[., ][0-9]{3})+[.,][0-9]{1,2}$").is_match(&field.value);
    changes.extend((is_an_amount && field.is_entered).then(|| set("a negative number", "-1")));
    changes.extend(near_misses(field).into_iter().map(|(what, value)| (what, Change::Set(value))));
    let is_sent = field.is_entered || !field.value.is_empty();
    changes.extend(is_sent.then(|| set("nothing", "")));
    let changed = changes.into_iter().map(|(what, change)| (format!("{what} as `{name}`"), Probe::with(name, change)));
    let missing = is_sent.then(|| (format!("a request with no `{name}`"), Probe::with(name, Change::Remove)));
    changed.chain(missing).map(|(what, probe)| (what, probe.invalid())).collect()
}
