//! After a press, the page shows the same rows and figures, as `rows_listed` and `figures` ask. Where the fault may lie in
//! what a script shows, only the patch without the parts that no journey needs is a reference for that.

use super::{figures, rows_listed};
use crate::exploration::{Comparison, Objections};
use crate::inquiry::Objection;
use crate::page::Page;
use crate::rules::{PAGES_KEPT, Rule};

pub const RULE: Rule = PAGES_KEPT;

pub fn find(Comparison { patch, exploration, before, after, .. }: Comparison) -> Objections {
    let (visitor, before, after) = (exploration.visitor.clone(), before.content.clone(), after.content.clone());
    let page = Page { visitor, has_known_rows: true, before, after, ..Page::default() };
    let found = rows_listed::find(patch, &[], &page).or_else(|| figures::find(patch, &[], &page));
    let found = found.map(|own| Objection { words: format!("leaves a page that {}", own.words), ..own });
    Vec::from_iter(found.filter(|_| exploration.is_exact).map(|objection| (String::new(), objection)))
}
