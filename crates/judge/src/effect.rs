//! The rows that an action added, changed and removed.

use std::collections::{BTreeMap, HashMap};

use sitemend_core::state::{MAIL, Row, Stored};

use crate::value::{holds_typed, is_made_up};

/// A value that a visitor entered, other than a password or a secret.
#[derive(Debug, Clone, PartialEq)]
pub struct Typed {
    pub field: String,
    pub value: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Effect {
    pub(crate) tables: BTreeMap<String, TableEffect>,
    /// The stores that could not be read.
    pub unread: Vec<String>,
}

/// Rows that were there go by their position, since each copy may have made up its own ids.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct TableEffect {
    pub added: Vec<Row>,
    pub changed: BTreeMap<usize, Change>,
    pub removed: BTreeMap<usize, Row>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Change {
    pub before: Row,
    pub after: Row,
}

impl Change {
    /// Those that differ.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        let all = self.after.keys().chain(self.before.keys().filter(|column| !self.after.contains_key(*column)));
        all.filter(|column| cell(&self.before, column) != cell(&self.after, column))
    }
}

pub(crate) fn cell<'a>(row: &'a Row, column: &str) -> &'a str {
    row.get(column).map_or("", String::as_str)
}

impl Effect {
    /// A row that holds the value of one of `cookies` is a session, and no part of the site's data.
    pub fn of(stored: &Stored, cookies: &[String]) -> Self {
        let is_data = |(key, row): &&(String, Row)| {
            !cookies
                .iter()
                .any(|cookie| cookie.len() >= 16 && row.values().chain([key]).any(|text| text.contains(cookie)))
        };
        let mut tables = BTreeMap::new();
        for name in stored.after.keys().chain(stored.before.keys().filter(|name| !stored.after.contains_key(*name))) {
            let [before, after] =
                [&stored.before, &stored.after].map(|side| side.get(name).into_iter().flatten().filter(is_data));
            let mut left: HashMap<&String, &Row> = after.clone().map(|(key, row)| (key, row)).collect();
            let mut effect = TableEffect::default();
            for (position, (key, before)) in before.enumerate() {
                match left.remove(key) {
                    Some(after) if after == before => {}
                    Some(after) => {
                        drop(effect.changed.insert(position, Change { before: before.clone(), after: after.clone() }))
                    }
                    None => drop(effect.removed.insert(position, before.clone())),
                }
            }
            effect.added = after.filter(|(key, _)| left.contains_key(key)).map(|(_, row)| row.clone()).collect();
            if name == MAIL {
                effect.added.sort_by(|one, other| cell(one, "to").cmp(cell(other, "to")));
            }
            // Such as the time of a user's last login.
            effect.changed.retain(|_, change| {
                change
                    .columns()
                    .any(|column| !is_made_up(cell(&change.after, column)) || cell(&change.before, column).is_empty())
            });
            if effect != TableEffect::default() {
                tables.insert(name.clone(), effect);
            }
        }
        Self { tables, unread: stored.unread.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// Both change or remove one and the same row.
    pub fn alters_a_row_of(&self, other: &Self) -> bool {
        self.tables.iter().filter_map(|(name, own)| Some((own, other.tables.get(name)?))).any(|(own, other)| {
            own.changed.keys().any(|row| other.changed.contains_key(row))
                || own.removed.keys().any(|row| other.removed.contains_key(row))
        })
    }

    /// Such as "1 row added to bookings, 1 mail to the typed address".
    pub fn summary(&self, typed: &[Typed]) -> String {
        let mut parts = Vec::new();
        for (name, table) in self.tables.iter().filter(|(name, _)| *name != MAIL) {
            let counts = [
                (table.added.len(), "added to"),
                (table.changed.len(), "changed in"),
                (table.removed.len(), "removed from"),
            ];
            parts.extend(
                counts
                    .iter()
                    .filter(|(count, _)| *count > 0)
                    .map(|(count, what)| format!("{} {what} {name}", counted(*count, "row"))),
            );
        }
        let to_typed = self.mails().filter(|mail| is_to_typed(mail, typed)).count();
        let counts =
            [(to_typed, "the typed address"), (self.mails().count() - to_typed, "an address that was not typed")];
        parts.extend(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, to)| format!("{} to {to}", counted(*count, "mail"))),
        );
        parts.join(", ")
    }

    pub(crate) fn mails(&self) -> impl Iterator<Item = &Row> {
        self.tables.get(MAIL).into_iter().flat_map(|table| &table.added)
    }

    /// Each cell that it wrote: its table, column and content.
    pub(crate) fn written(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.tables.iter().flat_map(|(name, table)| {
            let added = table.added.iter().flatten().map(|(column, text)| (column, text.as_str()));
            let changed = table.changed.values();
            let changed =
                changed.flat_map(|change| change.columns().map(|column| (column, cell(&change.after, column))));
            added.chain(changed).map(move |(column, text)| (name.as_str(), column.as_str(), text))
        })
    }
}

pub(crate) fn is_to_typed(mail: &Row, typed: &[Typed]) -> bool {
    typed.iter().any(|typed| typed.value.contains('@') && holds_typed(cell(mail, "to"), typed))
}

pub(crate) fn counted(count: usize, thing: &str) -> String {
    match count {
        0 => format!("no {thing}"),
        1 => format!("1 {thing}"),
        _ => format!("{count} {thing}s"),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{effect, stored, typed};

    #[test]
    fn says_what_was_stored_without_sessions_and_login_times() {
        let before = "seats: id=1 free=9\nusers: id=1 seen=2031-01-01T10:00:00";
        let after = "seats: id=1 free=7\nusers: id=1 seen=2031-01-01T10:00:09\nbookings: id=1 n=2\n\
            mail: id=1 to=ada@example.com\nlogins: id=0123456789abcdef user=1";
        let booked = super::Effect::of(&stored(before, after), &["0123456789abcdef".to_owned()]);
        let wanted = "1 row added to bookings, 1 row changed in seats, 1 mail to the typed address";
        assert_eq!(booked.summary(&typed("email=Ada@example.com")), wanted);
        assert!(effect(before, before).is_empty());
    }
}
