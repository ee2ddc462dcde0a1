//! Who the site's users are, and which rows are whose, as far as its tables show.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sitemend_core::state::{ForeignKey, Row, Tables};

use crate::effect::cell;
use crate::mask::Mask;
use crate::value::is_made_up;

const MOST_PEOPLE: usize = 200;
/// Enough of a table to tell what its columns refer to.
const SAMPLED_ROWS: usize = 200;
const MOST_OTHER_ITEMS: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Relations {
    pub(crate) users_table: Option<String>,
    pub(crate) address_column: Option<String>,
    pub(crate) people: Vec<Person>,
    pub(crate) links: Vec<Link>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Person {
    /// By which other rows name them: the id, and the name with which they log in.
    pub keys: Vec<String>,
    pub address: Option<String>,
    /// The words in their row that no other user's has.
    pub names: Vec<String>,
    /// The action's own journey logs in as them.
    pub is_actor: bool,
}

/// A column that holds keys of the table `target`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub table: String,
    pub column: String,
    pub target: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// In its table, by which each copy finds its own id for it.
    pub position: usize,
    pub id: String,
    /// Only its columns that refer to other rows.
    pub(crate) row: Row,
    /// By their positions among the people.
    pub(crate) owners: Vec<usize>,
}

impl Item {
    /// Of a site whose rows cannot be read.
    pub fn numbered(id: usize) -> Self {
        Self { position: id, id: id.to_string(), ..Self::default() }
    }
}

impl Relations {
    /// `login` is the name with which the action's own user logs in. `is_a_field` knows the names in the site's forms.
    pub fn of(
        tables: &Tables,
        keys: &[ForeignKey],
        login: Option<&str>,
        is_a_field: &dyn Fn(&str) -> bool,
        mask: &Mask,
    ) -> Self {
        let mut relations = Self::default();
        let mut user_keys = BTreeSet::new();
        if let Some((name, column)) = login.and_then(|login| users(tables, login, mask)) {
            let rows = &tables[name][..tables[name].len().min(MOST_PEOPLE)];
            let address = rows.iter().find_map(|(_, row)| row.iter().find(|(_, text)| text.contains('@')));
            relations.address_column = address.map(|(column, _)| column.clone());
            for entry @ (key, row) in rows {
                let keys = [row_key(entry), column.map_or(key, |column| cell(row, column))];
                user_keys.extend(keys);
                relations.people.push(Person {
                    names: names(row, mask),
                    keys: keys.map(|key| mask.text(key)).into(),
                    address: relations.address_column.as_ref().map(|column| mask.text(cell(row, column))),
                    is_actor: login.is_some_and(|login| keys[1].eq_ignore_ascii_case(login)),
                });
            }
            let all: Vec<String> = relations.people.iter().flat_map(|person| person.names.clone()).collect();
            let is_unique = |name: &String| all.iter().filter(|other| *other == name).count() == 1;
            relations.people.iter_mut().for_each(|person| person.names.retain(is_unique));
            relations.users_table = Some(name.clone());
        }
        let users = relations.users_table.clone().unwrap_or_default();
        let is_an_id = |column: &String| column.to_lowercase().ends_with("id");
        let names_a_user = |column: &String| is_an_id(column) && refers_to(column, &users);
        // A site's language files are hundreds of tables, with hundreds of columns each.
        let mut by_stem = BTreeMap::<String, Vec<&String>>::new();
        tables.keys().for_each(|table| by_stem.entry(table_stem(table)).or_default().push(table));
        for (table, rows) in tables {
            let has_its_user = rows.first().is_some_and(|(_, row)| row.keys().any(names_a_user));
            for column in rows.first().into_iter().flat_map(|(_, row)| row.keys()).filter(|column| *column != "id") {
                let values = rows.iter().take(SAMPLED_ROWS).map(|(_, row)| cell(row, column));
                let values: BTreeSet<&str> = values.filter(|value| !value.is_empty()).collect();
                let named = stems(column).into_iter().filter_map(|stem| by_stem.get(&stem));
                let mut named = named.flatten().copied().filter(|target| *target != table);
                let is_key = |target: &&String| {
                    let keys: BTreeSet<&str> = tables[*target].iter().map(row_key).collect();
                    values.is_subset(&keys)
                };
                let may_be_a_user = is_an_id(column)
                    || values.iter().all(|value| value.contains(char::is_alphabetic))
                    // A small number is more likely a count if a visitor enters it, or if the row has its user already.
                    || (values.len() > 1 && !is_a_field(column) && !has_its_user);
                let users = relations.users_table.as_ref().filter(|users| {
                    *users != table && may_be_a_user && !values.is_empty() && values.is_subset(&user_keys)
                });
                if let Some(target) = named.find(is_key).or(users) {
                    relations.links.push(Link { table: table.clone(), column: column.clone(), target: target.clone() });
                }
            }
        }
        relations.declared(keys, tables)
    }

    /// What a schema declares takes the place of what names and values suggest. A table that declares keys has no other
    /// ids of users than those.
    fn declared(mut self, keys: &[ForeignKey], tables: &Tables) -> Self {
        let (users, declares) = (self.users_table.clone(), |table: &str| keys.iter().any(|key| key.table == table));
        let is_a_guess = |Link { table, column, target }: &Link| {
            keys.iter().any(|key| (&key.table, &key.column) == (table, column))
                || (declares(table)
                    && column.ends_with("_id")
                    && Some(target) == users.as_ref()
                    && !refers_to(column, target))
        };
        self.links.retain(|link| !is_a_guess(link));
        for ForeignKey { table, column, target } in keys {
            let target = tables.keys().find(|own| own.eq_ignore_ascii_case(target) && *own != table);
            self.links.extend(target.map(|own| Link {
                table: table.clone(),
                column: column.clone(),
                target: own.clone(),
            }));
        }
        self
    }

    /// The row at `own` of `table`, then others that are as unlike each other as may be. Requests name them by `key`.
    pub fn items(&self, tables: &Tables, table: &str, (key, own): (&str, usize), mask: &Mask) -> Vec<Item> {
        let rows = &tables[table];
        let sample = &rows[..rows.len().min(SAMPLED_ROWS)];
        let is_state = |column: &&String| {
            let values: BTreeSet<&str> = sample.iter().map(|(_, row)| cell(row, column)).collect();
            values.len() <= 4
        };
        let states: Vec<&String> = rows[own].1.keys().filter(is_state).collect();
        let item = |position: usize| {
            let row = &rows[position].1;
            let links = self.links_of(table).map(|link| (link.column.clone(), mask.text(cell(row, &link.column))));
            let owners = self.owners_at(tables, table, position, mask);
            Item { position, id: mask.text(key_of(&rows[position], key)), row: links.collect(), owners }
        };
        let mut items: Vec<Item> =
            [own].into_iter().chain((0..sample.len()).filter(|at| *at != own)).map(item).collect();
        let mut seen = BTreeSet::new();
        items.sort_by_cached_key(|item| {
            let state: Vec<&str> = states.iter().map(|column| cell(&rows[item.position].1, column)).collect();
            !seen.insert((item.owners.clone(), state))
        });
        items.truncate(1 + MOST_OTHER_ITEMS);
        items
    }

    /// The table whose keys `column` holds.
    pub fn target(&self, table: &str, column: &str) -> Option<&str> {
        self.links_of(table).find(|link| link.column == column).map(|link| link.target.as_str())
    }

    pub(crate) fn links_of(&self, table: &str) -> impl Iterator<Item = &Link> {
        self.links.iter().filter(move |link| link.table == table)
    }

    /// Those that name a user.
    pub fn owner_columns(&self, table: &str) -> impl Iterator<Item = &str> {
        self.links_of(table).filter(|link| Some(&link.target) == self.users_table.as_ref()).map(|link| &*link.column)
    }

    /// The people that a masked row names.
    pub(crate) fn named_in(&self, table: &str, row: &Row) -> Vec<usize> {
        let keys: Vec<&str> =
            self.owner_columns(table).map(|column| cell(row, column)).filter(|key| !is_made_up(key)).collect();
        let is_named = |nth: &usize| self.people[*nth].keys.iter().any(|key| keys.contains(&key.as_str()));
        (0..self.people.len()).filter(is_named).collect()
    }

    pub(crate) fn has_actor(&self, people: &[usize]) -> bool {
        people.iter().any(|nth| self.people[*nth].is_actor)
    }

    /// The row at this position belongs to users, and the actor is none of them.
    pub fn is_anothers(&self, tables: &Tables, table: &str, position: usize, mask: &Mask) -> bool {
        let owners = self.owners_at(tables, table, position, mask);
        !owners.is_empty() && !self.has_actor(&owners)
    }

    /// A user's row is their own.
    fn owners_at(&self, tables: &Tables, table: &str, position: usize, mask: &Mask) -> Vec<usize> {
        match self.users_table.as_deref() == Some(table) {
            true => Vec::from_iter((position < self.people.len()).then_some(position)),
            false => self.owners(tables, table, &tables[table][position].1, mask),
        }
    }

    /// As a visitor who has not logged in stands to them.
    #[must_use]
    pub fn for_a_stranger(mut self) -> Self {
        self.people.iter_mut().for_each(|person| person.is_actor = false);
        self
    }

    /// Those that it names, or else those of the rows that it belongs to.
    fn owners(&self, tables: &Tables, table: &str, row: &Row, mask: &Mask) -> Vec<usize> {
        let direct = self.named_in(table, &mask.row(row));
        if !direct.is_empty() {
            return direct;
        }
        let parents = self.links_of(table).filter_map(|link| {
            let (_, parent) = tables[&link.target].iter().find(|entry| row_key(entry) == cell(row, &link.column))?;
            Some(self.named_in(&link.target, &mask.row(parent)))
        });
        parents.flatten().collect()
    }
}

fn names(row: &Row, mask: &Mask) -> Vec<String> {
    let is_name = |word: &&str| {
        word.chars().count() > 2 && word.starts_with(char::is_uppercase) && word.chars().all(char::is_alphabetic)
    };
    let words: BTreeSet<String> =
        row.values().flat_map(|text| text.split_whitespace()).filter(is_name).map(|word| mask.text(word)).collect();
    words.into_iter().collect()
}

fn row_key(row: &(String, Row)) -> &str {
    key_of(row, "id")
}

/// A row without that column goes by its place in its store.
pub fn key_of<'a>((key, row): &'a (String, Row), column: &str) -> &'a str {
    row.get(column).unwrap_or(key)
}

/// The column by which `value` names one of the rows, and that row's position. Beside an id, only a text can be a key.
pub fn find_by_key<'a>(rows: &'a [(String, Row)], value: &str) -> Option<(&'a str, usize)> {
    let (_, first) = rows.first()?;
    let may_be_a_key = |column: &&str| {
        let values: BTreeSet<&str> = rows.iter().map(|(_, row)| cell(row, column)).collect();
        values.len() == rows.len() && (!first.contains_key("id") || value.contains(char::is_alphabetic))
    };
    let position = |column: &'a str| Some((column, rows.iter().position(|row| key_of(row, column) == value)?));
    position("id").or_else(|| first.keys().map(String::as_str).filter(may_be_a_key).find_map(position))
}

/// The start of the last word of its name: `book` for `shop_bookings` and for `bookings in data/shop.json`.
pub fn table_stem(table: &str) -> String {
    let file = table.split(' ').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
    let word = file.split('.').next().unwrap_or_default().rsplit('_').next().unwrap_or_default().to_lowercase();
    word.chars().take(word.chars().count().saturating_sub(1).clamp(3, 4)).collect()
}

fn refers_to(column: &str, table: &str) -> bool {
    stems(column).contains(&table_stem(table))
}

/// Those of the tables that a column of this name may refer to.
fn stems(column: &str) -> Vec<String> {
    let column = column.to_lowercase();
    let starts = column.split('_').flat_map(|word| [4, 3].map(|length| String::from_iter(word.chars().take(length))));
    starts.filter(|stem| stem.len() >= 3).collect()
}

/// The table, and the column that holds logins. `None` stands for the rows' keys.
fn users<'a>(tables: &'a Tables, login: &str, mask: &Mask) -> Option<(&'a String, Option<&'a str>)> {
    let found = tables.iter().filter_map(|(name, rows)| {
        let is_it = |text: &String| text.eq_ignore_ascii_case(login);
        let (key, row) = rows.iter().find(|(key, row)| is_it(key) || row.values().any(is_it))?;
        let column = row.iter().find(|(_, text)| !is_it(key) && is_it(text)).map(|(column, _)| column.as_str());
        let values: BTreeSet<&str> = rows.iter().map(|(key, row)| column.map_or(&**key, |c| cell(row, c))).collect();
        let has_password = row.values().any(|text| mask.text(text).starts_with('‹'));
        (values.len() == rows.len()).then_some(((has_password, rows.len()), name, column))
    });
    found.max_by_key(|(likeness, ..)| *likeness).map(|(_, name, column)| (name, column))
}

#[cfg(test)]
mod tests {
    use super::Relations;
    use crate::testing::{mask, stored};

    #[test]
    fn a_declared_key_outweighs_numbers_that_happen_to_be_a_users() {
        let rows = "members: id=1 name=ada\nlabels: id=1\nmarks: id=1 kind_id=1 object_id=1";
        let tables = stored(rows, rows).before;
        let guessed = Relations::of(&tables, &[], Some("ada"), &|_| false, &mask());
        assert_eq!(guessed.target("marks", "kind_id"), Some("members"));
        let key = super::ForeignKey { table: "marks".into(), column: "kind_id".into(), target: "Labels".into() };
        let declared = Relations::of(&tables, &[key], Some("ada"), &|_| false, &mask());
        assert_eq!(["kind_id", "object_id"].map(|column| declared.target("marks", column)), [Some("labels"), None]);
    }

    #[test]
    fn a_row_belongs_to_whoever_owns_its_parent() {
        let rows = "members: id=1 name=ada mail=a@example.com\nmembers: id=2 name=bo mail=b@example.com\n\
            pets: id=1 sahip=2\npets: id=2 sahip=1\ndoses: id=1 pet_id=2 mg=1\ndoses: id=2 pet_id=1 mg=2";
        let tables = stored(rows, rows).before;
        let relations = Relations::of(&tables, &[], Some("Ada"), &|name| name == "mg", &mask());
        let items = relations.items(&tables, "doses", ("id", 0), &mask());
        assert_eq!(items.iter().map(|item| relations.has_actor(&item.owners)).collect::<Vec<_>>(), [true, false]);
        assert_eq!((relations.target("doses", "pet_id"), relations.target("doses", "mg")), (Some("pets"), None));
    }
}
