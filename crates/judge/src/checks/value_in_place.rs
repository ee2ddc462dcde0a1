//! A column that bears a field's name must not be given what was typed into another field.

use crate::effect::{Effect, Typed};
use crate::value::{is_same, number};

pub fn check(effect: &Effect, typed: &[Typed]) -> Option<String> {
    effect.written().find_map(|(table, column, text)| {
        let own = typed.iter().rfind(|typed| typed.field.eq_ignore_ascii_case(column))?;
        // A small number may be anything's.
        let is_telling = |other: &&Typed| number(&other.value).is_none() || other.value.len() > 2;
        let other =
            typed.iter().filter(is_telling).find(|other| other.field != own.field && is_same(&other.value, text))?;
        // The first write may bring other rows along, such as a store's seed.
        let is_in_place =
            effect.written().any(|cell| (cell.0, cell.1) == (table, column) && is_same(&own.value, cell.2));
        (!is_in_place).then(|| format!("stores what was typed into `{}` in `{column}` of {table}", other.field))
    })
}

#[cfg(test)]
mod tests {
    use super::check;
    use crate::testing::{effect, typed};

    #[test]
    fn values_that_changed_places_are_found() {
        let typed = typed("town=Oslo street=Storgata");
        let crossed = check(&effect("", "homes: id=1 town=Storgata street=Oslo"), &typed);
        assert_eq!(crossed.unwrap(), "stores what was typed into `town` in `street` of homes");
        assert_eq!(check(&effect("", "homes: id=1 town=Oslo street=Storgata"), &typed), None);
        let with_seed = "homes: id=1 town=Storgata street=Oslo\nhomes: id=2 town=Oslo street=Storgata";
        assert_eq!(check(&effect("", with_seed), &typed), None);
    }
}
