//! A number, date or choice cannot carry a marker, so the action is run with another: 59,50 and 59,51 must not leave the
//! same rows.

use crate::effect::{Effect, Typed};
use crate::value::is_made_up;

/// The action, accepted with `other` in the place of one value.
pub struct Variant {
    pub typed: Typed,
    pub other: String,
    pub effect: Effect,
    /// Otherwise it only shows whether the action stores anything.
    pub must_count: bool,
}

/// An action that never stores anything, such as a search, tells nothing.
pub fn check(effect: &Effect, variants: &[Variant]) -> Option<String> {
    // A time that was typed looks like one that the site took from its clock.
    let steady = |effect: &Effect, value: &str| -> Vec<String> {
        let cells = effect.written().filter(|(.., text)| !is_made_up(text) || text.contains(value));
        cells.map(|(table, column, text)| format!("{table} {column} {text}")).collect()
    };
    let mut effects = variants.iter().map(|variant| &variant.effect).chain([effect]);
    if !effect.unread.is_empty() || effects.all(|effect| effect.written().next().is_none()) {
        return None;
    }
    let is_lost =
        |one: &&Variant| one.must_count && steady(effect, &one.typed.value) == steady(&one.effect, &one.other);
    let Variant { typed, other, .. } = variants.iter().find(is_lost)?;
    Some(format!("stores the same for \"{}\" and \"{other}\" as `{}`", typed.value, typed.field))
}

#[cfg(test)]
mod tests {
    use super::{Variant, check};
    use crate::Effect;
    use crate::testing::{effect, typed};

    fn variant(effect: Effect, must_count: bool) -> Variant {
        Variant { typed: typed("price=59,50").remove(0), other: "59,51".to_owned(), effect, must_count }
    }

    #[test]
    fn two_amounts_must_not_leave_one_row() {
        let stores = |cents| effect("", &format!("prices: id=1 cents={cents}"));
        let lost = check(&stores(5900), &[variant(stores(5900), true)]);
        assert_eq!(lost.unwrap(), "stores the same for \"59,50\" and \"59,51\" as `price`");
        assert_eq!(check(&stores(5950), &[variant(stores(5951), true)]), None);
    }

    #[test]
    fn no_effect_counts_only_where_another_value_has_one() {
        let nothing = || variant(Effect::default(), true);
        assert_eq!(check(&Effect::default(), &[nothing()]), None);
        assert!(check(&Effect::default(), &[nothing(), variant(effect("", "prices: id=1"), false)]).is_some());
    }
}
