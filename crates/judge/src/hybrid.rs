//! A part of a patch is code that nobody wrote as a whole. It is no reference if it breaks what the baseline gets right.

use crate::action::Action;
use crate::difference::differences;
use crate::effect::{Effect, Typed};
use crate::exploration::{Exploration, Press};
use crate::probe::{Probe, Side};
use crate::recording::Recording;

impl Recording {
    /// `rest` compares the candidate with a part of the patch. Is there a request for which the baseline and the candidate
    /// store the same, and that part something else?
    pub fn discredits(&self, rest: &Recording) -> bool {
        self.presses_discredit(rest)
            || rest.actions.iter().any(|action| {
                let is_it = |own: &&Action| own.name() == action.name() && own.journey == action.journey;
                let Some(own) = self.actions.iter().find(is_it) else { return false };
                action.observations.iter().map(|(need, _)| &need.probe).any(|probe| {
                    let is_valid = !probe.is_invalid && probe.again.is_none();
                    is_valid && sides_agree(own, probe) == Some(true) && sides_agree(action, probe) == Some(false)
                })
            })
    }

    fn presses_discredit(&self, rest: &Recording) -> bool {
        let stores_alike = |press: &Press| {
            let [old, new] = press.reactions.first()?.each_ref().map(|reaction| &reaction.effect);
            (!new.is_empty()).then(|| are_alike(old, new, &press.typed))
        };
        let own = || self.explorations.iter().flat_map(Exploration::comparable);
        rest.explorations.iter().flat_map(Exploration::comparable).any(|press| {
            let twin = own().find(|own| (&own.page, &own.words) == (&press.page, &press.words));
            twin.and_then(stores_alike) == Some(true) && stores_alike(press) == Some(false)
        })
    }
}

impl Exploration {
    /// For one that compares the candidate with a part of the patch: drops the presses from the part's own fault on.
    pub fn end_at_the_parts_fault(&mut self) {
        let at = self.presses.iter().position(edits_unasked);
        self.presses.truncate(at.unwrap_or(usize::MAX));
    }
}

/// The part changes a row when a form is saved as it stands, and the candidate saves it and changes none.
fn edits_unasked(press: &Press) -> bool {
    let Some([part, whole]) = press.reactions.first().filter(|_| press.is_as_it_stands) else { return false };
    let only_edits = part.effect.tables.values().all(|table| table.added.is_empty() && table.removed.is_empty());
    only_edits && !part.effect.is_empty() && whole.effect.is_empty() && !whole.writes.is_empty()
}

fn are_alike(old: &Effect, new: &Effect, typed: &[Typed]) -> bool {
    differences(old, new, typed).is_empty() && differences(new, old, typed).is_empty()
}

/// `None` unless the candidate was seen to store something.
fn sides_agree(action: &Action, probe: &Probe) -> Option<bool> {
    let effect = |side: Side| -> Option<&Effect> {
        let (_, outcome) = action.observations.iter().find(|(need, _)| need.side == side && need.probe == *probe)?;
        outcome.effect.as_ref()
    };
    let (old, new) = (effect(Side::Baseline)?, effect(Side::Candidate).filter(|own| !own.is_empty())?);
    Some(are_alike(old, new, &action.typed(probe)))
}
