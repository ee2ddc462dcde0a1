//! The rows that an action added, changed and removed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use sitemend_core::state::{MAIL, Row, Stored};
use sitemend_web::words::is_password_name;

use crate::mask::{MADE_UP, Mask};
use crate::relations::Relations;
use crate::value::holds_typed;

/// Of those that one action adds to a table, changes or removes.
const MOST_ROWS: usize = 100;
const SHORTEST_HASH: usize = 32;

/// A value that a visitor entered, other than a password or a secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Typed {
    pub field: String,
    pub value: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    pub(crate) tables: BTreeMap<String, TableEffect>,
    /// The stores that could not be read.
    pub unread: Vec<String>,
}

/// Rows that were there go by their position, since each copy may have made up its own ids.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct TableEffect {
    pub added: Vec<Row>,
    pub changed: BTreeMap<usize, RowChange>,
    pub removed: BTreeMap<usize, Row>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RowChange {
    pub before: Row,
    pub after: Row,
}

impl RowChange {
    /// One hash reads like any other once it is masked, so a new password's is marked as new.
    fn of(before: &Row, after: &Row, mask: &Mask) -> Self {
        let mut change = Self { before: mask.row(before), after: mask.row(after) };
        for (column, text) in &mut change.after {
            let is_a_hash = cell(after, column).len() >= SHORTEST_HASH && !cell(after, column).contains(' ');
            let is_new = cell(before, column) != cell(after, column) && cell(&change.before, column) == text;
            if is_new && is_a_hash && (is_password_name(column) || mask.hides_two_passwords()) {
                text.push_str(MADE_UP);
            }
        }
        change
    }

    /// Those that differ.
    pub fn columns(&self) -> impl Iterator<Item = &String> {
        let all = self.after.keys().chain(self.before.keys().filter(|column| !self.after.contains_key(*column)));
        all.filter(|column| cell(&self.before, column) != cell(&self.after, column))
    }
}

pub(crate) fn cell<'a>(row: &'a Row, column: &str) -> &'a str {
    row.get(column).map_or("", String::as_str)
}

impl TableEffect {
    fn of<'a>(
        before: impl Iterator<Item = &'a (String, Row)>,
        after: impl Iterator<Item = &'a (String, Row)> + Clone,
        mask: &Mask,
    ) -> Self {
        let mut left: HashMap<&String, &Row> = after.clone().map(|(key, row)| (key, row)).collect();
        let mut effect = Self::default();
        for (position, (key, before)) in before.enumerate() {
            match left.remove(key) {
                Some(after) if after != before && effect.changed.len() < MOST_ROWS => {
                    effect.changed.insert(position, RowChange::of(before, after, mask));
                }
                None if effect.removed.len() < MOST_ROWS => drop(effect.removed.insert(position, mask.row(before))),
                _ => {}
            }
        }
        let added = after.filter(|(key, _)| left.contains_key(key)).take(MOST_ROWS);
        effect.added = added.map(|(_, row)| mask.row(row)).collect();
        effect.pair_rows_without_ids();
        // Such as the time of a user's last login.
        effect.changed.retain(|_, change| change.columns().next().is_some());
        effect
    }

    /// A row with no id is known by its content, so a change to it arrives as a removal and an addition.
    fn pair_rows_without_ids(&mut self) {
        if self.added.len() != self.removed.len() || self.added.iter().any(|row| row.contains_key("id")) {
            return;
        }
        let pairs = std::mem::take(&mut self.removed).into_iter().zip(std::mem::take(&mut self.added));
        self.changed.extend(pairs.map(|((position, before), after)| (position, RowChange { before, after })));
    }

    /// The rows that were there, as they were.
    pub fn altered(&self) -> impl Iterator<Item = &Row> {
        self.changed.values().map(|change| &change.before).chain(self.removed.values())
    }
}

impl Effect {
    /// A row or a file's name that holds the value of one of `cookies` is a session, and no part of the site's data.
    pub fn of(stored: &Stored, cookies: &[String], mask: &Mask) -> Self {
        let is_data = |(key, row): &&(String, Row)| {
            let is_held = |cookie: &String| row.values().chain([key]).any(|text| text.contains(cookie));
            !cookies.iter().any(|cookie| cookie.len() >= 16 && is_held(cookie))
        };
        let mut tables = BTreeMap::new();
        for name in stored.after.keys().chain(stored.before.keys()).collect::<BTreeSet<_>>() {
            let [before, after] = [&stored.before, &stored.after].map(|side| side.get(name));
            if before == after || cookies.iter().any(|cookie| cookie.len() >= 16 && name.contains(cookie)) {
                continue;
            }
            let [before, after] = [before, after].map(|rows| rows.into_iter().flatten().filter(is_data));
            let mut effect = TableEffect::of(before, after, mask);
            if name == MAIL {
                effect.added.sort_by(|one, other| cell(one, "to").cmp(cell(other, "to")));
            }
            if effect != TableEffect::default() {
                tables.insert(name.clone(), effect);
            }
        }
        Self { tables, unread: stored.unread.clone() }
    }

    pub fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// A site may add a row for each visitor's session, which holds nothing but ids and times.
    #[must_use]
    pub fn without_visits(mut self) -> Self {
        let is_a_visit = |row: &Row| {
            row.values().any(|text| text.contains(MADE_UP))
                && !row.values().any(|text| text.contains(char::is_alphabetic))
        };
        self.tables.values_mut().for_each(|table| table.added.retain(|row| !is_a_visit(row)));
        self.tables.retain(|_, table| *table != TableEffect::default());
        self
    }

    /// The mask puts its mark in the place of a copy's own address.
    pub fn mails_a_link_to_the_site(&self) -> bool {
        self.mails().any(|mail| cell(mail, "body").contains(&format!(":{MADE_UP}/")))
    }

    pub fn shares_a_table_with(&self, other: &Self) -> bool {
        self.tables.keys().any(|name| other.tables.contains_key(name))
    }

    /// It changes each table that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        other.tables.keys().all(|name| self.tables.contains_key(name))
    }

    /// Both add as many rows to the same tables, and alter the same ones.
    pub fn has_the_shape_of(&self, other: &Self) -> bool {
        let shape = |effect: &Self| -> Vec<(String, usize, Vec<usize>, Vec<usize>)> {
            let table = |(name, own): (&String, &TableEffect)| {
                (
                    name.clone(),
                    own.added.len(),
                    own.changed.keys().copied().collect(),
                    own.removed.keys().copied().collect(),
                )
            };
            effect.tables.iter().map(table).collect()
        };
        shape(self) == shape(other)
    }

    /// In a table other than that of the mail.
    pub fn adds_rows(&self) -> bool {
        self.tables.iter().any(|(name, table)| name != MAIL && !table.added.is_empty())
    }

    /// It changes or removes the row at this position.
    pub fn alters(&self, table: &str, position: usize) -> bool {
        self.tables
            .get(table)
            .is_some_and(|own| own.changed.contains_key(&position) || own.removed.contains_key(&position))
    }

    /// It changes or removes rows of this table, none of which has this value anywhere.
    pub fn alters_only_rows_without(&self, table: &str, value: &str) -> bool {
        let rows: Vec<&Row> = self.tables.get(table).into_iter().flat_map(TableEffect::altered).collect();
        !rows.is_empty() && rows.into_iter().flat_map(Row::values).all(|text| text != value)
    }

    /// Both change or remove one and the same row.
    pub(crate) fn alters_a_row_of(&self, other: &Self) -> bool {
        self.tables.iter().filter_map(|(name, own)| Some((own, other.tables.get(name)?))).any(|(own, other)| {
            own.changed.keys().any(|row| other.changed.contains_key(row))
                || own.removed.keys().any(|row| other.removed.contains_key(row))
        })
    }

    /// A row that it wrote has this value.
    pub(crate) fn holds(&self, typed: &Typed) -> bool {
        let rows = self
            .tables
            .values()
            .flat_map(|table| table.added.iter().chain(table.changed.values().map(|row| &row.after)));
        // A line of a text file is cut into cells at its commas.
        let whole = |row: &Row| row.values().map(String::as_str).collect::<String>();
        rows.into_iter().any(|row| row.values().any(|text| holds_typed(text, typed)) || holds_typed(&whole(row), typed))
    }

    /// Such as "1 row added to bookings, 1 mail to the typed address".
    pub(crate) fn summary(&self, typed: &[Typed], relations: &Relations) -> String {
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
        let mut mails = BTreeMap::<&str, usize>::new();
        for mail in self.mails() {
            let user = relations.people.iter().find(|person| person.address.as_deref() == Some(cell(mail, "to")));
            let whom = match user {
                _ if is_to_typed(mail, typed) => "the typed address",
                Some(user) if user.is_actor => "the user who acted",
                Some(_) => "another user",
                None => "an address that was not typed",
            };
            *mails.entry(whom).or_default() += 1;
        }
        parts.extend(mails.into_iter().map(|(whom, count)| format!("{} to {whom}", counted(count, "mail"))));
        parts.join(", ")
    }

    pub fn mails(&self) -> impl Iterator<Item = &Row> {
        self.tables.get(MAIL).into_iter().flat_map(|table| &table.added)
    }

    /// Each cell that it wrote: its table, column and content.
    pub fn written(&self) -> impl Iterator<Item = (&str, &str, &str)> {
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
    #[test]
    fn a_new_password_is_an_effect_and_a_new_time_is_none() {
        let row = |hash: &str, time| format!("users: id=1 password={} seen=12:00:0{time}", hash.repeat(16));
        assert!(!crate::testing::effect(&row("a1", 1), &row("b2", 1)).is_empty());
        assert!(crate::testing::effect(&row("a1", 1), &row("a1", 2)).is_empty());
    }

    use crate::testing::{effect, mask, stored, typed};

    #[test]
    fn a_row_of_ids_alone_is_a_visit() {
        let adding = |row: &str| effect("notes: id=1", &format!("notes: id=1\n{row}")).without_visits();
        assert!(adding("sessions: id=4 key=0123456789abcdef01").is_empty());
        assert!(!adding("notes: id=2 key=0123456789abcdef01 text=Hello").is_empty());
    }

    #[test]
    fn says_what_was_stored_without_sessions_and_login_times() {
        let before = "seats: id=1 free=9\nusers: id=1 seen=2031-01-01T10:00:00";
        let after = "seats: id=1 free=7\nusers: id=1 seen=2031-01-01T10:00:09\nbookings: id=1 n=2\n\
            mail: id=1 to=ada@example.com\nlogins: id=0123456789abcdef user=1\nsess_0123456789abcdef: id=1 flash=1";
        let booked = super::Effect::of(&stored(before, after), &["0123456789abcdef".to_owned()], &mask());
        let wanted = "1 row added to bookings, 1 row changed in seats, 1 mail to the typed address";
        assert_eq!(booked.summary(&typed("email=Ada@example.com"), &Default::default()), wanted);
        assert!(effect(before, before).is_empty());
    }
}
