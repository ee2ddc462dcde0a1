//! A request that names one item changes or removes that row of its table, and no other in the same way.

use sitemend_core::state::Row;

use crate::effect::{Change, Effect, cell, counted};
use crate::value::is_made_up;

/// `address` is the request's path, and `ids` are the numbers that it and its hidden fields name.
pub fn check(effect: &Effect, address: &str, ids: &[&str]) -> Option<String> {
    effect.tables.iter().find_map(|(name, table)| {
        let is_addressed = |row: &Row| ids.contains(&cell(row, "id"));
        // Rows of other tables rightly go with it.
        let stem: String = name.split([' ', '.']).next()?.rsplit('/').next()?.chars().take(5).collect();
        let is_named = address.to_lowercase().contains(&stem.to_lowercase());
        let is_its_table = is_named || effect.tables.len() == 1;
        let has_ids = table
            .removed
            .values()
            .chain(table.changed.values().map(|change| &change.before))
            .all(|row| row.contains_key("id"));
        if ids.is_empty() || !is_its_table || !has_ids {
            return None;
        }
        let own = table.changed.values().find(|change| is_addressed(&change.before));
        let is_alike = |other: &&Change| {
            let gets_the_same = |column: &String| {
                let text = cell(&other.after, column);
                !is_made_up(text) && own.is_some_and(|own| cell(&own.after, column) == text)
            };
            let moves_alike = |column: &String| {
                step(other, column).is_some_and(|by| own.is_some_and(|own| step(own, column) == Some(by)))
            };
            !is_addressed(&other.before) && other.columns().any(|column| gets_the_same(column) || moves_alike(column))
        };
        let changed = table.changed.values().filter(is_alike).count();
        let removed = table.removed.values().filter(|row| !is_addressed(row)).count();
        if changed > 0 {
            Some(format!("changes {} of {name} beside the one that it names", counted(changed, "row")))
        } else if removed > 0 && (is_named || removed < table.removed.len()) {
            Some(format!("removes {} of {name} that it does not name", counted(removed, "row")))
        } else {
            None
        }
    })
}

/// How much a whole number has grown.
fn step(change: &Change, column: &str) -> Option<i64> {
    cell(&change.after, column).parse::<i64>().ok()?.checked_sub(cell(&change.before, column).parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::check;
    use crate::testing::effect;

    const BEFORE: &str = "loans: id=1 state=open place=1\nloans: id=2 state=open place=2";

    #[test]
    fn only_the_named_row_may_change_or_go() {
        let found = |after| check(&effect(BEFORE, after), "/loans/2/close", &["2"]);
        let both = found("loans: id=1 state=closed place=1\nloans: id=2 state=closed place=2");
        assert_eq!(both.unwrap(), "changes 1 row of loans beside the one that it names");
        assert_eq!(found("loans: id=2 state=open place=2").unwrap(), "removes 1 row of loans that it does not name");
        assert_eq!(found("loans: id=1 state=open place=1"), None);
        assert_eq!(found("loans: id=1 state=open place=2\nloans: id=2 state=open place=1"), None);
        assert!(found("loans: id=1 state=open place=0\nloans: id=2 state=open place=1").is_some());
    }
}
