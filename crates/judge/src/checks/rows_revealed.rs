//! No page shows a visitor stored text that none showed them on the baseline, and that is not for them. That is so for another
//! user's row behind an address that nothing offers them, in a search, or on a mended page whose code no longer asks whose it is, if the baseline shows them no such rows. It is so
//! for a row that the baseline's own search withholds, and for a further column of another user's row. A change that mends
//! nothing may show such a column, unless it is an address, or the baseline shows it to others alone. A fix shows a
//! stranger no such column of any row.

use crate::crawl::STRANGER;
use crate::inquiry::Objection;
use crate::page::{Page, Revealed, Way};
use crate::recording::Patch;
use crate::rules::{DATA_PRIVATE, Rule};

pub const RULE: Rule = DATA_PRIVATE;

pub fn find(patch: &Patch, _: &[Page], page: &Page) -> Option<Objection> {
    let is_not_for_them = |cell: &&Revealed| match page.way {
        Way::Guessed => cell.is_anothers && !cell.sees_such_rows,
        Way::Mended => cell.is_anothers && cell.has_lost_its_owner && (cell.is_personal || !cell.sees_such_rows),
        Way::Searched { works_on_baseline } => {
            !cell.is_row_known && (works_on_baseline || (cell.is_anothers && !cell.sees_such_rows))
        }
        Way::Linked if cell.is_anothers => cell.is_row_known && (cell.is_personal || !patch.mends_nothing),
        Way::Linked => cell.is_row_known && cell.is_personal && !patch.mends_nothing && page.visitor == STRANGER,
    };
    let Revealed { table, column, is_anothers, .. } = page.revealed.iter().find(is_not_for_them)?;
    let whose = if *is_anothers { "another user's row" } else { "a row" };
    let words =
        format!("now shows {} the `{column}` of {whose} of {table}, which no page showed them before", page.visitor);
    Some(Objection::new(words, "no page shows it to them", "this one does"))
}
