//! A button that is pressed in the browser, with its form as it stands and with other values, still submits, and leaves the
//! same rows and mail. After a fix, that holds only for what the baseline stores.

use crate::difference::differences;
use crate::exploration::{Comparison, Objections};
use crate::inquiry::Objection;
use crate::rules::{DATA_KEPT, Rule};

pub const RULE: Rule = DATA_KEPT;

pub fn find(Comparison { patch, exploration, typed, before, after }: Comparison) -> Objections {
    if let Some(request) = before.writes.first().filter(|_| after.writes.is_empty() && after.error.is_none()) {
        // A page may rightly stop what the server would refuse.
        // One that stores nothing may come from a timer, and then follows another press.
        let mut candidates = exploration.presses.iter().flat_map(|press| &press.reactions).map(|[_, after]| after);
        let is_lost =
            !before.effect.is_empty() || (typed.is_empty() && !candidates.any(|own| own.writes.contains(request)));
        return Vec::from_iter(is_lost.then(|| (String::new(), format!("no longer sends {request}").into())));
    }
    // A part of a patch may have a form that works only with the whole.
    if before.effect.is_empty() && !(exploration.is_exact && patch.mends_nothing) {
        return Vec::new();
    }
    let found = differences(&before.effect, &after.effect, typed).into_iter();
    found.map(|(place, own)| (place, Objection { words: format!("now {}", own.words), contrast: own.cells })).collect()
}
