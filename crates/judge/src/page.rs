//! One page as both sides showed it to one visitor, before anything was submitted.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sitemend_core::outcome::{Evidence, Reason};
use sitemend_core::pattern;
use sitemend_core::state::Tables;

use crate::inquiry::{Finding, Objection};
use crate::rules::Rule;

/// Of one table. A page shows few, and seed data has few.
const MOST_ROWS: usize = 2000;
const MOST_FIGURES: usize = 500;
/// A longer number may be a card's or a phone's.
const LONGEST_FIGURE: usize = 10;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    pub path: String,
    pub visitor: String,
    /// A journey failed at it, so its difference is the fix.
    pub is_mended: bool,
    /// Some page of the baseline shows this visitor each row that it now shows, with the same columns.
    #[serde(default)]
    pub has_known_rows: bool,
    /// It is a file for other programs to read.
    #[serde(default)]
    pub is_export: bool,
    pub before: Content,
    pub after: Content,
    #[serde(default)]
    pub way: Way,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revealed: Vec<Revealed>,
}

/// How the visitor came by a page's address.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    #[default]
    Linked,
    Searched {
        works_on_baseline: bool,
    },
    /// It is another user's, or has another number.
    Guessed,
    /// The baseline lacks it, or a journey failed at it.
    Mended,
}

/// A cell that the page shows, and that no page of the baseline shows this visitor.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Revealed {
    pub table: String,
    pub column: String,
    /// The row belongs to users, and the visitor is none of them.
    pub is_anothers: bool,
    /// The baseline shows them another cell of the row.
    pub is_row_known: bool,
    /// It shows them other users' rows of this table.
    pub sees_such_rows: bool,
    /// It is a mail address, or the baseline shows it to some other visitor.
    pub is_personal: bool,
    /// The server's changed files name a column that says whose the row is less often than they did.
    #[serde(default)]
    pub has_lost_its_owner: bool,
}

/// What a page shows of the site's data.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// In the page's order.
    pub rows: Vec<ShownRow>,
    /// As they are written, without times of day.
    pub figures: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ShownRow {
    pub table: String,
    pub position: usize,
    /// Those by which it was known.
    pub columns: Vec<String>,
}

impl Content {
    /// A row is known by a text that no other row of its table has. `other` holds the other side's rows, and what differs
    /// there was made up by each copy.
    pub fn of(text: &str, own: &Tables, other: &Tables) -> Self {
        let (mut rows, mut made_up) = (Vec::new(), BTreeSet::new());
        for (table, all) in own {
            let all = &all[..all.len().min(MOST_ROWS)];
            for (position, (_, row)) in all.iter().enumerate() {
                let twin = other.get(table).and_then(|rows| rows.get(position));
                let (steady, unsteady): (Vec<_>, Vec<_>) =
                    row.iter().partition(|(column, cell)| twin.is_some_and(|twin| twin.1.get(*column) == Some(cell)));
                // Those of both sides, or a figure that is in one side's time by chance would seem lost.
                let cells = unsteady
                    .into_iter()
                    .flat_map(|(column, cell)| [Some(cell), twin.and_then(|twin| twin.1.get(column))]);
                made_up.extend(cells.flatten().flat_map(|cell| digit_groups(cell)));
                let places = steady.into_iter().filter_map(|(column, cell)| {
                    let at = place_of(cell, text)?;
                    let mut alike = all.iter().filter(|(_, row)| row.values().any(|own| own.contains(cell)));
                    alike.nth(1).is_none().then_some((at, column.clone()))
                });
                let (places, columns): (Vec<usize>, _) = places.unzip();
                rows.extend(places.iter().min().map(|at| (*at, ShownRow { table: table.clone(), position, columns })));
            }
        }
        rows.sort_by_key(|(at, _)| *at);
        // A token or a code may have digits in it.
        let words = pattern!(r"(?-u)\w+(?:[.,:/+=-]+\w+)*").find_iter(text).map(|found| found.as_str());
        let figures = words.filter(|figure| {
            figure.len() <= LONGEST_FIGURE
                && !figure.contains(|c: char| c.is_ascii_alphabetic() || c == '_')
                && !figure.contains(':')
                && !digit_groups(figure).all(|group| made_up.contains(group))
        });
        Self {
            rows: rows.into_iter().map(|(_, row)| row).collect(),
            figures: figures.take(MOST_FIGURES).map(str::to_owned).collect(),
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.rows.iter().all(|row| {
            let twin = self.rows.iter().find(|own| (&own.table, own.position) == (&row.table, row.position));
            twin.is_some_and(|own| row.columns.iter().all(|column| own.columns.contains(column)))
        })
    }

    /// The positions of the rows of `table`.
    pub(crate) fn listed(&self, table: &str) -> Vec<usize> {
        self.rows.iter().filter(|row| row.table == table).map(|row| row.position).collect()
    }
}

/// A short text, or one with no letter, may stand anywhere by chance.
fn place_of(cell: &str, text: &str) -> Option<usize> {
    let is_whole = |at: &usize| {
        !text[..*at].ends_with(|c: char| c.is_ascii_alphanumeric())
            && !text[at + cell.len()..].starts_with(|c: char| c.is_ascii_alphanumeric())
    };
    (cell.len() > 3 && cell.contains(char::is_alphabetic)).then_some(())?;
    text.match_indices(cell).map(|(at, _)| at).find(is_whole)
}

/// Without the zeros that only pad them.
pub(crate) fn digit_groups(text: &str) -> impl Iterator<Item = &str> {
    let groups = text.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty());
    groups.map(|group| group.trim_start_matches('0'))
}

impl Page {
    pub(crate) fn finding(&self, rule: Rule, Objection { words, contrast }: Objection) -> Finding {
        let [before, after] = contrast.unwrap_or_default();
        let evidence = Evidence { actor: self.visitor.clone(), request: format!("GET {}", self.path), before, after };
        let reason = Reason::new(rule.0, format!("{} {words}.", self.path)).identified();
        Finding { rule, reason: Reason { evidence: Some(evidence.into()), ..reason } }
    }
}

#[cfg(test)]
mod tests {
    use super::Content;
    use crate::testing::stored;

    #[test]
    fn rows_are_known_by_their_own_texts_and_made_up_numbers_are_left_out() {
        let rows = "jobs: id=1 item=Lamp state=open code=4711\njobs: id=2 item=Kettle state=open code=815";
        let sides = stored(rows, &rows.replace("4711", "90"));
        let content =
            Content::of("open\nKettle 815 12,50\nLamps\nLamp 4711 at 10:30 83af-12", &sides.before, &sides.after);
        assert_eq!(content.listed("jobs"), [1, 0]);
        assert_eq!(content.figures, ["815", "12,50"]);
        assert!(Content::of("90 left", &sides.before, &sides.after).figures.is_empty());
    }
}
