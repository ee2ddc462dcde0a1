//! A page's scripts still show typed markup as text.

use crate::exploration::{Comparison, Objections};
use crate::inquiry::Objection;
use crate::probe::MARKUP;
use crate::rules::{ESCAPING_KEPT, Rule};

pub const RULE: Rule = ESCAPING_KEPT;

pub fn find(Comparison { before, after, .. }: Comparison) -> Objections {
    let words = "now puts what was typed into the page as markup".to_owned();
    let objection = Objection::new(words, format!("{MARKUP} is no element there"), "it is one");
    Vec::from_iter((after.has_markup && !before.has_markup).then(|| (String::new(), objection)))
}
