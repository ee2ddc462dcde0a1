//! Without a reference: where the patch's lines choose a recipient, a mail about another user's row goes to that user, and
//! not only to whoever acted or to a user who has nothing to do with it. Every mail has an address.

use std::collections::BTreeSet;

use crate::effect::{cell, is_to_typed};
use crate::inquiry::{Finding, Inquiry};
use crate::probe::Probe;
use crate::probe::Side::{Baseline, Candidate};
use crate::relations::table_stem;
use crate::rules::{DATA_KEPT, Rule};
use crate::variants;

pub const RULE: Rule = DATA_KEPT;

pub fn applies(inquiry: &Inquiry) -> bool {
    let sends_mail = inquiry.honest(Candidate).and_then(|honest| honest.effect.as_ref()?.mails().next()).is_some();
    inquiry.lacks_reference() && inquiry.patch.touches_server && sends_mail
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    let (action, relations) = (inquiry.action, &inquiry.action.relations);
    let recipients = |probe: &Probe| -> Option<BTreeSet<&str>> {
        Some(inquiry.accepted_effect(probe)?.mails().flat_map(|mail| cell(mail, "to").split(", ")).collect())
    };
    inquiry.find(RULE, variants::on_each_item(action), |what, probe| {
        let (effect, to) = (inquiry.accepted_effect(probe)?, recipients(probe)?);
        if probe.item == 0 && to.iter().any(|address| !address.contains('@')) && !to.iter().any(|own| own.contains('@'))
        {
            return Some("sends its mail to no address".to_owned());
        }
        let item = action.items.get(probe.item).filter(|_| chooses_recipient(inquiry))?;
        let is_mailed = |nth: &usize| relations.people[*nth].address.as_deref().is_some_and(|own| to.contains(own));
        let alters_it = action.item_table.as_ref().is_some_and(|table| effect.alters(table, item.position));
        let is_for_self = effect
            .tables
            .iter()
            .any(|(name, table)| table.added.iter().any(|row| relations.has_actor(&relations.named_in(name, row))));
        let goes_to_typed = effect.mails().any(|mail| is_to_typed(mail, &action.typed(probe)));
        if item.owners.is_empty() || item.owners.iter().any(is_mailed) || goes_to_typed {
            return None;
        }
        // The baseline may get as far as this mail for another item.
        let sent_before = inquiry.effect(Baseline, probe)?.mails().flat_map(|mail| cell(mail, "to").split(", "));
        if probe.item > 0 && to == sent_before.collect() {
            return None;
        }
        // A row that it writes may say who else is concerned, as an assignee is.
        let written = effect.tables.iter().flat_map(|(name, table)| {
            let rows = table.added.iter().chain(table.changed.values().map(|change| &change.after));
            rows.flat_map(move |row| relations.named_in(name, row))
        });
        let concerned: Vec<usize> = written.filter(|nth| !alters_it && !relations.people[*nth].is_actor).collect();
        let mailed = (0..relations.people.len()).find(is_mailed).filter(|nth| !concerned.contains(nth))?;
        let whom = if relations.people[mailed].is_actor {
            (alters_it && !is_for_self).then_some("the user who acted")?
        } else {
            // One who is told of every item, as a manager is, gets the same mail whichever it is.
            let others = variants::on_each_item(action).into_iter().filter_map(|(_, other)| recipients(&other));
            others
                .collect::<Vec<_>>()
                .iter()
                .find(|other| !other.is_empty() && **other != to)
                .map(|_| "another user")?
        };
        Some(format!("sends its mail to {whom}, and none to the user whose row it names{}", variants::given(what)))
    })
}

/// Its lines name the users' table, or the column with their addresses.
fn chooses_recipient(inquiry: &Inquiry) -> bool {
    let (relations, added) = (&inquiry.action.relations, inquiry.patch.added.to_lowercase());
    relations.address_column.iter().any(|column| inquiry.patch.names(column))
        || relations.users_table.iter().any(|table| added.contains(&table_stem(table)))
}
