//! Most faults are brought in by a change. If the journeys pass with the patched lines as they were before that, those lines
//! show what the mended action is meant to do.

use std::collections::BTreeSet;

use crate::code_tokens::{is_like, terms};
use crate::hunks::Hunk;

/// A line that the history deleted may be written again a little way off.
const NEAR_LINES: usize = 8;

/// The sets of `history` that may be the fault, the smallest first. Both kinds of hunks start from the baseline: `history`
/// leads to an earlier version, and `patch` to the candidate.
pub fn suspects<'a>(history: &'a [Hunk<'a>], patch: &[Hunk]) -> Vec<Vec<&'a Hunk<'a>>> {
    let is_suspect = |change: &&Hunk| {
        let reach = if change.removed.is_empty() { NEAR_LINES } else { 0 };
        let is_patched = patch.iter().any(|own| own.is_within(reach, change));
        is_patched && change.changes_meaning() && !is_kept(change, patch)
    };
    let all: Vec<&Hunk> = history.iter().filter(is_suspect).collect();
    match all.len() {
        0 => Vec::new(),
        1 => vec![all],
        2 => vec![vec![all[0]], vec![all[1]], all],
        _ => vec![all],
    }
}

/// The change brought in a name or a number that the patch keeps, or only spells rightly. So it was meant.
fn is_kept(change: &Hunk, patch: &[Hunk]) -> bool {
    let earlier = terms(&change.added);
    let patched: BTreeSet<String> = patch.iter().flat_map(|own| &terms(&own.added) - &earlier).collect();
    let is_telling = |term: &&String| term.len() > 3 || term.starts_with(|first: char| first.is_ascii_digit());
    let brought_in = &terms(change.removed) - &earlier;
    let is_a_slip = |term: &str| earlier.iter().any(|own| is_like(own, term));
    let stays = |term: &String| patched.iter().any(|own| own == term || (is_like(own, term) && !is_a_slip(term)));
    brought_in.iter().filter(is_telling).any(stays)
}

#[cfg(test)]
mod tests {
    use super::suspects;
    use crate::hunks::{applied, hunks};

    fn references(earlier: &str, baseline: &str, patched: &str) -> Vec<String> {
        let history = hunks(0, baseline, earlier);
        let found = suspects(&history, &hunks(0, baseline, patched));
        found.into_iter().map(|set| applied(baseline, set.into_iter())).collect()
    }

    #[test]
    fn a_patched_line_goes_back_and_the_rest_of_its_commit_stays() {
        let (earlier, baseline) = ("most = 80\nsum = dish.price\n", "most = 90\nsum = dish.amount\n");
        let reference = ["most = 90\nsum = dish.price\n"];
        assert_eq!(references(earlier, baseline, "most = 90\nsum = dish.cost\n"), reference);
        assert_eq!(references(earlier, baseline, "limit = 90\nsum = dish.cost\n"), reference);
    }

    #[test]
    fn a_line_whose_new_part_the_patch_keeps_is_no_reference() {
        let (earlier, baseline) = ("sum = price\n", "sum = price - discuont\n");
        assert_eq!(references(earlier, baseline, "sum = price - discount\n"), [""; 0]);
        assert_eq!(references("a()\n", "a()\nmail(onwer)\n", "a()\nmail(user)\n"), [""; 0]);
    }

    #[test]
    fn a_deleted_line_is_put_back_beside_the_patchs_own() {
        let (earlier, baseline) = ("fee = rate * 2\nlog()\nsave(fee)\n", "log()\nsave(fee)\n");
        assert_eq!(references(earlier, baseline, "log()\nfee = 0\nsave(fee)\n"), [earlier]);
    }
}
