//! How the effect of a request on the candidate differs from its effect on a reference.
//!
//! Rows added to other tables, columns that were left empty, and reworded mail and messages are no difference.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::pattern;
use sitemend_core::state::{BINARY_CONTENT, MAIL, Row};

use crate::effect::{Effect, RowChange, TableEffect, Typed, cell, counted, is_to_typed};
use crate::value::{holds_typed, is_made_up, is_same, number, shown, was_typed};

pub struct Difference {
    /// They follow the action's name and "now".
    pub words: String,
    /// Something that the reference does is no longer done. No fix calls for that.
    pub is_loss: bool,
    /// For a cell: what each side left there.
    pub cells: Option<[String; 2]>,
}

/// By the place where each lies.
pub type Differences = BTreeMap<String, Difference>;

/// How many of the typed values it stores.
pub fn count_kept(effect: &Effect, typed: &[Typed]) -> usize {
    typed.iter().filter(|typed| effect.holds(typed)).count()
}

pub fn differences(reference: &Effect, candidate: &Effect, typed: &[Typed]) -> Differences {
    let (mut found, nothing) = (Differences::new(), TableEffect::default());
    // What lies in a store that one side could not read would look lost.
    if reference.unread != candidate.unread {
        return found;
    }
    for name in reference.tables.keys().chain(candidate.tables.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [reference, candidate].map(|side| side.tables.get(name).unwrap_or(&nothing));
        let mut note_with = |place: &str, is_loss: bool, words: String, cells| {
            found.entry(format!("{name} {place}")).or_insert(Difference { words, is_loss, cells });
        };
        let mut note = |place: &str, is_loss: bool, words: String| note_with(place, is_loss, words, None);
        if name == MAIL {
            mail(&old.added, &new.added, typed).into_iter().for_each(|(is_loss, words)| note("", is_loss, words));
            continue;
        }
        let rows = |count| counted(count, "row");
        let (was, is) = (old.added.len(), new.added.len());
        let repeats = new.added.iter().flat_map(Row::values).any(|text| was_typed(text, typed) && text.len() > 7);
        if was != is && (was > 0 || (repeats && !reference.adds_rows() && !reference.is_empty() && old != &nothing)) {
            note("added", is == 0, format!("adds {} to {name}, where it added {}", rows(is), rows(was)));
        }
        let is_filled_in = |position: &usize| {
            let change = &new.changed[position];
            old.changed.is_empty() && change.columns().all(|column| cell(&change.before, column).is_empty())
        };
        let changed: [Vec<&usize>; 2] =
            [old.changed.keys().collect(), new.changed.keys().filter(|row| !is_filled_in(row)).collect()];
        let removed: [Vec<&usize>; 2] = [old.removed.keys().collect(), new.removed.keys().collect()];
        for (does, did, at, [was, is]) in
            [("changes", "changed", "in", changed), ("removes", "removed", "from", removed)]
        {
            if was.is_empty() && is.len() == 1 && did == "changed" && old.added.is_empty() {
                let RowChange { before, after } = &new.changed[is[0]];
                let column = new.changed[is[0]].columns().next().map_or("", String::as_str);
                let [was, is] = [before, after].map(|row| shown(cell(row, column), typed));
                note(did, false, format!("changes `{column}` of {name} from {was} to {is}, where it changed no row"));
            } else if was.len() != is.len() {
                let words = format!("{does} {} {at} {name}, where it {did} {}", rows(is.len()), rows(was.len()));
                note(did, is.is_empty() && *new == nothing, words);
            } else if was != is && !(did == "removed" && removes_the_same(old, new)) {
                note(did, false, format!("{does} another row {at} {name} than it did"));
            }
        }
        // Files with made-up names come in any order, and may share their contents out otherwise.
        if name.contains('*') && old.added.len() > 1 && old.added.iter().all(|row| row.contains_key(BINARY_CONTENT)) {
            let holds = |rows: &[Row], typed| rows.iter().flat_map(Row::values).any(|text| holds_typed(text, typed));
            if let Some(lost) = typed.iter().find(|typed| holds(&old.added, typed) && !holds(&new.added, typed)) {
                note("text", true, format!("leaves what was typed into `{}` out of {name}", lost.field));
            }
            continue;
        }
        for (column, was, is) in paired_cells(old, new) {
            let is_lost = |typed: &Typed| holds_typed(was, typed) && !holds_typed(is, typed);
            // A small number may be anything's, unless the column bears its field's name.
            let is_telling = |typed: &&Typed| typed.value.len() > 2 || typed.field.eq_ignore_ascii_case(column);
            let is_loss = !is_same(was, is) && typed.iter().filter(is_telling).any(is_lost);
            if is_loss || differs(was, is, typed) {
                let [was, is] = [was, is].map(|text| shown(text, typed));
                let words = if was == is {
                    format!("stores another text in `{column}` of {name} than it did")
                } else {
                    format!("stores {is} in `{column}` of {name}, where it stored {was}")
                };
                note_with(column, is_loss, words, Some([was, is].map(|text| format!("`{column}` holds {text}"))));
            }
        }
    }
    found
}

/// Each copy may hold the rows of a table without ids in another order.
fn removes_the_same(old: &TableEffect, new: &TableEffect) -> bool {
    let [was, is] = [old, new].map(|side| BTreeSet::from_iter(side.removed.values()));
    was == is && !was.iter().flat_map(|row| row.values()).any(|text| is_made_up(text))
}

/// Each column of the rows that both sides wrote, with what each left there.
pub(crate) fn paired_cells<'a>(old: &'a TableEffect, new: &'a TableEffect) -> Vec<(&'a str, &'a str, &'a str)> {
    let added = old.added.iter().zip(&new.added).filter(|_| old.added.len() == new.added.len());
    let added =
        added.flat_map(|(old, new)| old.keys().map(move |column| (&**column, cell(old, column), cell(new, column))));
    let changed = old.changed.iter().filter_map(|(position, old)| Some((old, new.changed.get(position)?)));
    let changed = changed.flat_map(|(old, new)| {
        let began_alike = |column: &&String| cell(&old.before, column) == cell(&new.before, column);
        // Emptying a cell is an effect too, so it must not read as a column that was never filled.
        let left = |column: &str| match cell(&old.after, column) {
            "" if !cell(&old.before, column).is_empty() && !cell(&new.after, column).is_empty() => " ",
            text => text,
        };
        let columns = old.columns().chain(new.columns()).filter(began_alike);
        columns.map(move |column| (&**column, left(column), cell(&new.after, column)))
    });
    added.chain(changed).collect()
}

fn differs(was: &str, is: &str, typed: &[Typed]) -> bool {
    if is_same(was, is) || was.is_empty() {
        return false;
    }
    let is_sentence = |text: &str| text.trim().contains(' ') && !was_typed(text, typed);
    let is_reworded = is_sentence(was) && is_sentence(is) && numbers(was).is_subset(&numbers(is));
    // What was typed is now stored, in place of something else.
    let is_telling = |typed: &&Typed| number(&typed.value).is_none() || typed.value.contains(['.', ',']);
    let is_gained = |typed: &Typed| {
        (is_same(is, &typed.value) || (number(is).is_some() && holds_typed(is, typed))) && !holds_typed(was, typed)
    };
    let is_mended = typed.iter().filter(is_telling).any(is_gained) && !was.trim().is_empty();
    // The reference may have been given it in another notation.
    let is_as_typed = number(is).is_none() && typed.iter().any(|own| is_same(is, &own.value) && holds_typed(was, own));
    let is_as_typed = is_as_typed && was.len() < is.len();
    !(is_reworded || is_mended || is_as_typed || (is_made_up(was) && is_made_up(is)))
}

fn numbers(text: &str) -> BTreeSet<&str> {
    let digits = text.split(|c: char| !c.is_ascii_digit());
    digits.map(|digits| digits.trim_matches('0')).filter(|digits| !digits.is_empty()).collect()
}

/// With whether it is a loss.
fn mail(old: &[Row], new: &[Row], typed: &[Typed]) -> Option<(bool, String)> {
    let recipients = |mails: &[Row]| -> BTreeSet<String> {
        mails.iter().flat_map(|mail| cell(mail, "to").split(", ")).map(str::to_lowercase).collect()
    };
    let mails = |count| counted(count, "mail");
    if old.is_empty() && new.iter().all(|mail| is_to_typed(mail, typed)) {
        return None;
    }
    if old.len() != new.len() {
        let is_loss = !recipients(old).is_subset(&recipients(new));
        return Some((is_loss, format!("sends {}, where it sent {}", mails(new.len()), mails(old.len()))));
    }
    if recipients(old) != recipients(new) {
        return Some((true, "sends its mail to another address than it did".to_owned()));
    }
    let tells = |mails: &[Row], typed: &Typed| mails.iter().flat_map(Row::values).any(|text| holds_typed(text, typed));
    if let Some(lost) = typed.iter().find(|typed| tells(old, typed) && !tells(new, typed)) {
        return Some((true, format!("leaves what was typed into `{}` out of its mail", lost.field)));
    }
    let figures = |mails| -> BTreeSet<&str> {
        Iterator::flat_map(<[Row]>::iter(mails), |mail| numbers(cell(mail, "body"))).collect()
    };
    let (was, is) = (figures(old), figures(new));
    let written = |mails: &[Row], digits: &str| {
        let mut all = mails.iter().flat_map(|mail| pattern!(r"[0-9]+(?:[.,:/-][0-9]+)*").find_iter(cell(mail, "body")));
        all.find(|figure| numbers(figure.as_str()).contains(digits)).map(|figure| figure.as_str().to_owned())
    };
    let (was, is) = (written(old, was.difference(&is).next()?)?, written(new, is.difference(&was).next()?)?);
    Some((false, format!("mails the figure {is}, where it mailed {was}")))
}

#[cfg(test)]
mod tests {
    use super::differences;
    use crate::testing::{effect, typed};

    const BEFORE: &str = "seats: id=1 free=9 room=Attic\nseats: id=2 free=9 room=Loft";
    const BOOKED: &str = "seats: id=1 free=7 room=Attic\nseats: id=2 free=9 room=Loft\n\
        bookings: id=1 note=By_the_window code=k7 at=10:00:01 log=Booked_2_seats\nmail: id=1 to=ada@example.com body=By_the_window";

    fn found(find: &str, replace: &str) -> Vec<String> {
        let candidate = effect(BEFORE, &BOOKED.replace(find, replace));
        let typed = typed("note=By_the_window seats=2 email=ada@example.com");
        differences(&effect(BEFORE, BOOKED), &candidate, &typed).into_values().map(|found| found.words).collect()
    }

    #[test]
    fn names_each_harm_with_before_and_after() {
        for (find, replace, words) in [
            ("free=7", "free=8", "stores 8 in `free` of seats, where it stored 7"),
            ("free=9", "free=7", "changes 2 rows in seats, where it changed 1 row"),
            ("room=Attic", "room=", "stores nothing in `room` of seats, where it stored a text that was not typed"),
            (
                "note=By_the_window",
                "note=By_the",
                "stores \"By the\" in `note` of bookings, where it stored \"By the window\"",
            ),
            ("bookings: id=1", "drafts: id=1", "adds no row to bookings, where it added 1 row"),
            ("to=ada", "to=bo", "sends its mail to another address than it did"),
            ("mail:", "drafts:", "sends no mail, where it sent 1 mail"),
            ("body=By_the_window", "body=Thanks", "leaves what was typed into `note` out of its mail"),
        ] {
            assert_eq!(found(find, replace), [words]);
        }
    }

    #[test]
    fn a_removed_row_is_known_by_its_content() {
        let (ada, bo) = ("owers: id=1 who=1", "owers: id=2 who=2");
        let reference = effect(&format!("{ada}\n{bo}"), bo);
        assert!(differences(&reference, &effect(&format!("{bo}\n{ada}"), bo), &[]).is_empty());
        assert_eq!(differences(&reference, &effect(&format!("{ada}\n{bo}"), ada), &[]).len(), 1);
    }

    #[test]
    fn noise_wording_and_additions_are_no_difference() {
        for (find, replace) in [
            ("10:00:01", "10:00:02"),
            ("Booked_2_seats", "Reserved_2_places"),
            ("code=", "source=web code="),
            ("\nmail:", "\naudit: id=1 what=booking\nmail:"),
            ("body=", "body=You_wrote:_"),
        ] {
            assert_eq!(found(find, replace), [""; 0], "{replace}");
        }
    }
}
