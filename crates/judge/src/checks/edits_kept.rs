//! Without a reference: a form that edits a row saves each of its fields, also those that the journey leaves as they are,
//! and a box that is left alone stays as it was. It empties no column that the form lacks, if the patch's lines name that column, and drops no key of a record.

use crate::action::{Field, Kind};
use crate::effect::{Effect, RowChange, cell};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Side::Candidate;
use crate::rules::{DATA_KEPT, Rule};
use crate::value::is_same;
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let honest = inquiry.honest(Candidate).and_then(|honest| honest.effect.as_ref());
    // A page may send a box in a form that an unchanged handler does not read.
    let is_newly_reached =
        inquiry.action.is_mended && inquiry.action.is_json && !inquiry.action.reference.was_aimed_here;
    (inquiry.lacks_reference() || is_newly_reached) && honest.is_some_and(|effect| edited(inquiry, effect).is_some())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let action = inquiry.action;
    let (table, row) = edited(inquiry, inquiry.honest(Candidate)?.effect.as_ref()?)?;
    let is_open = |field: &&Field| !field.is_entered && !field.attributes.contains_key("readonly");
    let trials =
        action.fields.iter().filter(is_open).filter(|field| column_of(field, row).is_some()).filter_map(|field| {
            let other = variants::other_values(field).into_iter().next();
            other.or_else(|| (field.kind == Kind::Prose).then(|| variants::one_more_word(field)))
        });
    let ignored = inquiry.find(RULE, trials, |what, probe| {
        let column = column_of(action.fields.iter().find(|field| field.name == probe.changes[0].0)?, row)?;
        let says_success = inquiry.says_success(probe)?;
        let effect = inquiry.accepted_effect(probe).or(inquiry.effect(Candidate, probe).filter(|_| says_success))?;
        let is_saved = effect.written().any(|own| (own.0, own.1) == (table, column));
        (!is_saved).then(|| format!("reports success with {what}, but leaves `{column}` of {table} as it was"))
    });
    let emptied = inquiry.find(RULE, variants::on_each_item(action), |what, probe| {
        let (table, row) = edited(inquiry, inquiry.accepted_effect(probe)?)?;
        let is_in_the_form = |column: &str| action.fields.iter().any(|field| field.name.eq_ignore_ascii_case(column));
        let is_wiped = |column: &&String| cell(&row.after, column).is_empty() && !is_in_the_form(column);
        let has_a_gap = action.fields.iter().any(|field| is_blank(field) && column_of(field, row).is_none());
        let is_the_patchs =
            |column: &&String| !row.after.contains_key(*column) || (inquiry.patch.names(column) && !has_a_gap);
        let column = row.columns().filter(is_wiped).find(is_the_patchs)?;
        Some(format!("empties `{column}` of {table}, which its form does not have{}", variants::given(what)))
    });
    let flipped = inquiry.find_in_honest(RULE, |probe| {
        let (table, row) = edited(inquiry, inquiry.effect(Candidate, probe)?)?;
        let mut boxes = action.fields.iter().filter(is_open).filter(|field| field.kind == Kind::Checkbox);
        boxes.find_map(|field| {
            let (column, is_ticked) = (column_of(field, row)?, !is_off(&field.value));
            let (was, is) = (cell(&row.before, column), cell(&row.after, column));
            let words = format!("changes `{column}` of {table}, although the box `{}` was left as it was", field.name);
            (is_off(was) != is_ticked && is_off(is) == is_ticked).then_some(words)
        })
    });
    ignored.or(emptied).or(flipped)
}

fn is_off(state: &str) -> bool {
    state.is_empty() || is_same(state, "0")
}

/// It may be what empties a column of another name.
fn is_blank(field: &Field) -> bool {
    field.value.is_empty() && field.kind != Kind::Password
}

/// The changed row of which the form has two columns or more.
fn edited<'a>(inquiry: &Inquiry, effect: &'a Effect) -> Option<(&'a str, &'a RowChange)> {
    let mut rows = effect.tables.iter().flat_map(|(name, table)| table.changed.values().map(move |row| (&**name, row)));
    rows.find(|(_, row)| inquiry.action.fields.iter().filter(|field| column_of(field, row).is_some()).count() > 1)
}

/// It bears the field's name, as `project_id` does for a list `project`, or held the text that the field was filled in with.
fn column_of<'a>(field: &Field, row: &'a RowChange) -> Option<&'a str> {
    let named = row.before.keys().find(|column| column.eq_ignore_ascii_case(&field.name));
    let is_its_key = |(column, text): &(&String, &String)| {
        field.kind == Kind::Choice
            && **text == field.value
            && column.to_lowercase().starts_with(&field.name.to_lowercase())
    };
    let named = named.or_else(|| Some(row.before.iter().find(is_its_key)?.0));
    let holder = || row.before.iter().find(|(_, text)| field.value.len() > 5 && is_same(text, &field.value));
    let column = named.or_else(|| Some(holder()?.0))?;
    (!matches!(field.kind, Kind::Given | Kind::Password | Kind::File)).then_some(column)
}
