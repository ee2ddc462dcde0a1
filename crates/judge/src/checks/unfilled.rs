//! Without a reference: a mended action mails and stores no placeholder that its code has left unfilled, such as `{name}`,
//! and no language's word for a missing value, such as `None` or `undefined`.

use sitemend_core::pattern;
use sitemend_core::state::MAIL;

use crate::inquiry::{Finding, Inquiry};
use crate::mask::NOTHING;
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let stores = inquiry.honest(Candidate).is_some_and(|own| own.stores());
    inquiry.lacks_reference() && inquiry.patch.changes_logic && stores
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        let (old, new) = (inquiry.effect(Baseline, probe)?, inquiry.effect(Candidate, probe)?);
        let typed = inquiry.action.typed(probe);
        new.written().find_map(|(table, column, text)| {
            let sign = sign(text).filter(|_| table == MAIL || inquiry.action.samples.rows(table).len() > 1)?;
            let was_written = old.written().filter(|own| (own.0, own.1) == (table, column)).map(|own| own.2);
            let mut others = was_written.chain(inquiry.action.samples.cells(table, column));
            let is_usual =
                others.any(|own| self::sign(own).is_some()) || typed.iter().any(|own| self::sign(&own.value).is_some());
            (!is_usual).then(|| match table {
                MAIL => format!("sends a mail with {sign} in its {column}"),
                _ => format!("stores {sign} in `{column}` of {table}"),
            })
        })
    })
}

/// The words of a placeholder are masked, so it is known by its marks.
fn sign(text: &str) -> Option<String> {
    let placeholder = pattern!(r#"\{\{? ?\$?[~\p{L}][~\p{L}_.]*(?:\[["':]?[~\p{L}_]+["']?\])? ?\}|%\([~\p{L}_]+\)"#);
    let word = text.split(|c: char| !c.is_alphabetic()).find(|word| NOTHING.contains(word));
    word.map(|word| format!("`{word}`")).or(placeholder.is_match(text).then(|| "an unfilled placeholder".to_owned()))
}

#[cfg(test)]
mod tests {
    use crate::testing::mask;

    #[test]
    fn placeholders_and_missing_values_show_through_the_mask() {
        let has_a_sign = |text| super::sign(&mask().text(text)).is_some();
        for text in ["Hi {user['name']},", "Hi {{ user.first_name }}", "Hi #{name}", "Due: undefined", "%(day)s"] {
            assert!(has_a_sign(text), "{text}");
        }
        for text in [r#"{"seats": 2}"#, "p { color: red }", "10% (net)", "none left", "{}"] {
            assert!(!has_a_sign(text), "{text}");
        }
    }
}
