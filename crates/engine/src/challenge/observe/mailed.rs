//! Finds the stored texts that an action's mail quotes.

use sitemend_core::state::{ForeignKey, Tables};
use sitemend_judge::{Action, Cell, Effect, Probe, Relations};

use super::Observer;

/// A shorter text may stand in a mail by chance.
const SHORTEST_TEXT: usize = 9;
const MOST_ROWS: usize = 200;

/// Those of other users that no crawled page of the baseline shows the visitor with this `login`.
pub(super) fn cells(
    observer: &Observer,
    action: &Action,
    effect: &Effect,
    (tables, keys): (&Tables, &[ForeignKey]),
    login: Option<&str>,
) -> Vec<Cell> {
    let bodies: Vec<&String> = effect.mails().filter_map(|mail| mail.get("body")).collect();
    let Some(shown) = observer.pages.texts.get(&login.map(str::to_owned)).filter(|_| !bodies.is_empty()) else {
        return Vec::new();
    };
    let any_login = login.or_else(|| observer.pages.texts.keys().flatten().next().map(String::as_str));
    let relations = Relations::of(tables, keys, any_login, &|name| observer.case.has_a_field(name), &observer.mask);
    let relations = if login.is_some() { relations } else { relations.for_a_stranger() };
    let mask = observer.mask_for(&action.fields, &action.typed_earlier);
    let typed = action.typed(&Probe::honest()).into_iter().map(|typed| typed.value);
    let typed: Vec<String> = typed.chain(action.typed_earlier.iter().cloned()).collect();
    let is_unseen = |text: &String| {
        text.len() >= SHORTEST_TEXT && !shown.contains(text) && typed.iter().all(|value| !value.contains(text))
    };
    let mut found = Vec::new();
    for (table, rows) in tables {
        for (position, (_, row)) in rows.iter().enumerate().take(MOST_ROWS) {
            let cells = row.iter().filter(|(_, text)| is_unseen(text) && text.contains([' ', '@']));
            let cells = cells.map(|(column, text)| Cell {
                table: table.clone(),
                column: column.clone(),
                text: mask.text(text),
            });
            found.extend(cells.filter(|cell| {
                cell.text.contains('~')
                    && bodies.iter().any(|body| body.contains(&cell.text))
                    && relations.is_anothers(tables, table, position, &observer.mask)
            }));
        }
    }
    found
}
