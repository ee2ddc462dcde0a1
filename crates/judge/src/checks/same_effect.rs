//! An action must do to the data what it does on a reference.
//!
//! It may add rows to other tables, fill columns that were left empty, and word its mail and messages otherwise.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::state::{MAIL, Row};

use crate::effect::{Effect, TableEffect, Typed, cell, counted, is_to_typed};
use crate::value::{holds_typed, is_made_up, is_same, number, shown, was_typed};

/// The differences in words, by the place where each lies.
pub type Differences = BTreeMap<String, String>;

/// `control` is a second run on the reference. Where that differs too, a difference is noise.
pub fn check(reference: &Effect, control: &Effect, candidate: &Effect, typed: &[Typed]) -> Vec<String> {
    let mut noise = differences(reference, control, typed);
    noise.extend(differences(control, reference, typed));
    differences(reference, candidate, typed)
        .into_iter()
        .filter(|(place, _)| !noise.contains_key(place))
        .map(|(_, words)| words)
        .collect()
}

pub fn differences(reference: &Effect, candidate: &Effect, typed: &[Typed]) -> Differences {
    let (mut found, nothing) = (Differences::new(), TableEffect::default());
    // What lies in a store that one side could not read would look lost.
    if reference.unread != candidate.unread {
        return found;
    }
    for name in reference.tables.keys().chain(candidate.tables.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [reference, candidate].map(|side| side.tables.get(name).unwrap_or(&nothing));
        let mut note = |place: &str, words: String| {
            found.entry(format!("{name} {place}")).or_insert(words);
        };
        if name == MAIL {
            mail(&old.added, &new.added, typed).into_iter().for_each(|words| note("", words));
            continue;
        }
        let rows = |count| counted(count, "row");
        if old.added.len() != new.added.len() && !old.added.is_empty() {
            note(
                "added",
                format!("adds {} to {name}, where it added {}", rows(new.added.len()), rows(old.added.len())),
            );
        }
        let positions = [
            (
                "changes",
                "changed",
                "in",
                old.changed.keys().collect::<Vec<_>>(),
                new.changed.keys().collect::<Vec<_>>(),
            ),
            ("removes", "removed", "from", old.removed.keys().collect(), new.removed.keys().collect()),
        ];
        for (does, did, at, old_rows, new_rows) in positions {
            let is_only_filled_in = |position: &&usize| {
                new.changed
                    .get(position)
                    .is_some_and(|change| change.columns().all(|column| is_gain(cell(&change.before, column))))
            };
            let new_rows: Vec<_> =
                new_rows.into_iter().filter(|row| old_rows.contains(row) || !is_only_filled_in(row)).collect();
            if old_rows.len() != new_rows.len() {
                note(
                    did,
                    format!("{does} {} {at} {name}, where it {did} {}", rows(new_rows.len()), rows(old_rows.len())),
                );
            } else if old_rows != new_rows {
                note(did, format!("{does} another row {at} {name} than it did"));
            }
        }
        let added = old.added.iter().zip(&new.added).filter(|_| old.added.len() == new.added.len());
        let added =
            added.flat_map(|(old, new)| old.keys().map(move |column| (column, cell(old, column), cell(new, column))));
        let changed = old.changed.iter().filter_map(|(position, old)| Some((old, new.changed.get(position)?)));
        let changed = changed.flat_map(|(old, new)| {
            let began_alike = |column: &&String| cell(&old.before, column) == cell(&new.before, column);
            let columns = old.columns().chain(new.columns()).filter(began_alike);
            columns.map(move |column| (column, cell(&old.after, column), cell(&new.after, column)))
        });
        for (column, was, is) in added.chain(changed).filter(|(_, was, is)| differs(was, is, typed)) {
            note(
                column,
                format!("stores {} in `{column}` of {name}, where it stored {}", shown(is, typed), shown(was, typed)),
            );
        }
    }
    found
}

fn is_gain(earlier: &str) -> bool {
    earlier.is_empty()
}

fn differs(was: &str, is: &str, typed: &[Typed]) -> bool {
    if is_same(was, is) || is_gain(was) {
        return false;
    }
    if typed.iter().any(|typed| holds_typed(was, typed) && !holds_typed(is, typed)) {
        return true;
    }
    let is_sentence = |text: &str| text.trim().contains(' ') && !was_typed(text, typed);
    let is_reworded = is_sentence(was) && is_sentence(is) && numbers(was).is_subset(&numbers(is));
    // What was typed is now stored, in place of something else.
    let is_mended = was_typed(is, typed) && !was_typed(was, typed) && number(is).is_none();
    let is_made_up_on_both = is_made_up(was) && is_made_up(is);
    !(is_reworded || is_mended || is_made_up_on_both)
}

fn numbers(text: &str) -> BTreeSet<&str> {
    let words = text.split_whitespace().filter(|word| !is_made_up(word));
    words.flat_map(|word| word.split(|c: char| !c.is_ascii_digit())).filter(|digits| !digits.is_empty()).collect()
}

fn mail(old: &[Row], new: &[Row], typed: &[Typed]) -> Option<String> {
    let recipients = |mails: &[Row]| mails.iter().map(|mail| cell(mail, "to").to_lowercase()).collect::<Vec<_>>();
    let mails = |count| counted(count, "mail");
    if old.is_empty() && new.iter().all(|mail| is_to_typed(mail, typed)) {
        return None;
    }
    if old.len() != new.len() {
        return Some(format!("sends {}, where it sent {}", mails(new.len()), mails(old.len())));
    }
    if recipients(old) != recipients(new) {
        return Some("sends its mail to another address than it did".to_owned());
    }
    let tells = |mails: &[Row], typed: &Typed| mails.iter().flat_map(Row::values).any(|text| holds_typed(text, typed));
    let lost = typed.iter().find(|typed| tells(old, typed) && !tells(new, typed))?;
    Some(format!("leaves what was typed into `{}` out of its mail", lost.field))
}

#[cfg(test)]
mod tests {
    use super::check;
    use crate::testing::{effect, typed};

    const BEFORE: &str = "seats: id=1 free=9 room=Hall\nseats: id=2 free=9 room=Loft";
    const BOOKED: &str = "seats: id=1 free=7 room=Hall\nseats: id=2 free=9 room=Loft\n\
        bookings: id=1 note=By_the_window code=k7 at=10:00:01 log=Booked_2_seats\nmail: id=1 to=ada@example.com body=By_the_window";

    fn found(find: &str, replace: &str) -> Vec<String> {
        let control = effect(BEFORE, &BOOKED.replace("k7", "m2"));
        let candidate = effect(BEFORE, &BOOKED.replace("k7", "z9").replace(find, replace));
        check(&effect(BEFORE, BOOKED), &control, &candidate, &typed("note=By_the_window seats=2 email=ada@example.com"))
    }

    #[test]
    fn names_each_harm_with_before_and_after() {
        for (find, replace, words) in [
            ("free=7", "free=8", "stores 8 in `free` of seats, where it stored 7"),
            ("free=9", "free=7", "changes 2 rows in seats, where it changed 1 row"),
            ("room=Hall", "room=", "stores nothing in `room` of seats, where it stored a text that was not typed"),
            (
                "note=By_the_window",
                "note=By_the",
                "stores a text that was not typed in `note` of bookings, where it stored \"By the window\"",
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
