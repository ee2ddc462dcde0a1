//! Finds the item that a request names, and names another in its place.

use sitemend_core::state::Tables;
use sitemend_judge::{Action, Effect, Field, Item, Kind, Mask, find_by_key, key_of, table_stem};
use sitemend_web::request::Request;
use sitemend_web::words::{item_number, path_of, pattern, query_pairs, whole_matches};

/// Seed data numbers its items from 1.
pub(in crate::challenge) const NUMBERS: std::ops::RangeInclusive<usize> = 1..=6;

/// How the requests of one action name their item.
#[derive(Clone)]
pub(super) struct Naming {
    /// `None` for the address.
    field: Option<String>,
    /// With the column of its keys.
    table: Option<(String, String)>,
    /// Of [`Action::items`].
    positions: Vec<usize>,
}

impl Naming {
    /// Also fills in the action's items. `effect` is that of `request`.
    pub fn find(action: &mut Action, request: &Request, effect: &Effect, tables: &Tables, mask: &Mask) -> Option<Self> {
        let in_path =
            path_of(&request.path).rsplit('/').map(|part| (None, path_of(&request.path).to_owned(), part.to_owned()));
        let in_query = query_pairs(&request.path)
            .into_owned()
            .map(|(name, value)| (None, format!("{} {name}", request.path), value));
        let given = request
            .fields
            .iter()
            .filter(|(name, _)| action.fields.iter().any(|field| field.name == *name && may_name_a_row(field)));
        let given = given.map(|(name, value)| (Some(name.clone()), format!("{} {name}", request.path), value.clone()));
        let values: Vec<_> = in_path.chain(in_query).chain(given).filter(|(.., value)| !value.is_empty()).collect();
        let position = |table: &str, value: &str| find_by_key(tables.get(table)?, value);
        let by_name = values.iter().flat_map(|(field, about, value)| {
            let is_named =
                move |table: &&String| table_stem(table).len() > 2 && about.to_lowercase().contains(&table_stem(table));
            tables.keys().filter(is_named).map(move |table| (field, table.as_str(), value))
        });
        let by_change = values.iter().flat_map(|(field, _, value)| {
            let is_altered =
                move |table: &&String| position(table, value).is_some_and(|(_, at)| effect.alters(table, at));
            tables.keys().filter(is_altered).map(move |table| (field, table.as_str(), value))
        });
        let by_link = values.iter().flat_map(|(field, _, value)| {
            let holders = effect.written().filter(move |(.., text)| *text == mask.text(value));
            let targets = holders.filter_map(|(table, column, _)| action.relations.target(table, column));
            targets.map(move |table| (field, table, value))
        });
        let (by_name, by_effect): (Vec<_>, Vec<_>) = (by_name.collect(), by_change.chain(by_link).collect());
        let is_plausible = |(field, ..): &&(&Option<String>, &str, &String)| {
            field.as_ref().is_none_or(|name| {
                action.fields.iter().all(|own| own.name != *name || own.kind == Kind::Given || by_name.is_empty())
            })
        };
        let both = by_name.iter().filter(|found| by_effect.contains(found));
        let is_id = |(name, _): &&(String, String)| pattern!(r"(?:^|[_-])id$|Id$").is_match(name);
        let in_field = || request.fields.iter().find(is_id).map(|(name, value)| (Some(name.clone()), value.clone()));
        let id = item_number(&request.path).map(|at| (None, request.path[at].to_owned())).or_else(in_field);
        // It may alter another row than the one that it names.
        let by_table = id.iter().flat_map(|(field, value)| {
            let altered = tables.keys().filter(|table| effect.alters_only_rows_without(table, &mask.text(value)));
            altered.map(move |table| (field, table.as_str(), value))
        });
        let by_table: Vec<_> = by_table.collect();
        let mut all = both.chain(by_effect.iter().filter(is_plausible)).chain(&by_name).chain(&by_table);
        let found =
            all.find_map(|(field, table, value)| Some(((*field).clone(), table.to_string(), position(table, value)?)));
        let (field, table) = match found {
            Some((field, table, own)) => {
                action.items = action.relations.items(tables, &table, own, mask);
                let listed = request.fields.iter().filter(|(name, _)| Some(name) == field.as_ref());
                let rows = listed.filter_map(|(_, value)| Some(position(&table, value)?.1));
                action.further_rows = rows.filter(|at| *at != own.1).collect();
                (field, Some((table, own.0.to_owned())))
            }
            None => {
                let (field, own) = id.clone()?;
                let own: usize = own.parse().ok()?;
                action.items = [own].into_iter().chain(NUMBERS.filter(|id| *id != own)).map(Item::numbered).collect();
                (field, None)
            }
        };
        action.item_table = table.clone().map(|(name, _)| name);
        Some(Self { field, table, positions: action.items.iter().map(|item| item.position).collect() })
    }

    pub fn is_by_field(&self) -> bool {
        self.field.is_some()
    }

    /// A copy's own id for each item.
    pub fn ids(&self, tables: &Tables) -> Vec<Option<String>> {
        let id = |position: &usize| match &self.table {
            Some((table, key)) => Some(key_of(tables.get(table)?.get(*position)?, key).to_owned()),
            None => Some(position.to_string()),
        };
        self.positions.iter().map(id).collect()
    }

    /// `None` if the request does not name `own`.
    pub fn rename(&self, request: &mut Request, own: &str, other: &str) -> Option<()> {
        let named = request.fields.iter_mut().filter(|(name, value)| {
            self.field.is_some()
                && value == own
                && (Some(name) == self.field.as_ref() || name.to_lowercase().ends_with("id"))
        });
        if named.map(|(_, value)| other.clone_into(value)).count() == 0 {
            let at = whole_matches(&request.path, own).filter(|at| request.path[..*at].ends_with(['/', '='])).last()?;
            request.path.replace_range(at..at + own.len(), other);
        }
        Some(())
    }
}

/// A voucher's code is typed, but has to be the right one.
fn may_name_a_row(field: &Field) -> bool {
    matches!(field.kind, Kind::Given | Kind::Choice) || field.refused_text.is_some()
}

/// A page has `other` in a place such as one where it has `own`.
pub(super) fn offers(pages: &[String], own: &str, other: &str) -> bool {
    let surroundings = |page: &str, at: usize| {
        let (start, rest) = (page.ceil_char_boundary(at.saturating_sub(10)), &page[at + own.len()..]);
        let end = rest.find(['"', '\'', ',', '}', '>', '&']).map_or(0, |end| end + 1);
        page[..at]
            .trim_end()
            .ends_with(['/', '=', '"', '\'', ':'])
            .then(|| format!("{}{other}{}", &page[start..at], &rest[..end]))
    };
    pages.iter().any(|page| {
        whole_matches(page, own).filter_map(|at| surroundings(page, at)).take(20).any(|text| page.contains(&text))
    })
}

#[cfg(test)]
mod tests {
    use super::offers;

    #[test]
    fn an_item_is_offered_where_it_stands_as_the_journeys_does() {
        let pages = [r#"<a href="/loans/1/edit">1</a> <a href="/loans/3/edit">2</a>"#.to_owned()];
        assert!(offers(&pages, "1", "3") && !offers(&pages, "1", "2"));
    }
}
