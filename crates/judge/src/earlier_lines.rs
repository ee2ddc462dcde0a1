//! Most faults are brought in by a change. If the journeys pass with the patched lines as they were before that, those lines
//! show what the mended action is meant to do.

use std::collections::BTreeSet;

use sitemend_web::words::pattern;

use crate::code_tokens::{is_like, terms};
use crate::hunks::Hunk;

/// A line that the history deleted may be written again a little way off.
const NEAR_LINES: usize = 8;
/// In a history with more runs of changed lines, only those that the patch touches are tried.
const FEW_RUNS: usize = 6;

/// The sets of `history` that may be the fault, the likeliest first. Both kinds of hunks start from the baseline: `history`
/// leads to an earlier version, and `patch` to the candidate.
pub fn suspects<'a>(history: &'a [Hunk<'a>], patch: &[Hunk]) -> Vec<Vec<&'a Hunk<'a>>> {
    let is_patched = |change: &Hunk| {
        let reach = if change.removed.is_empty() { NEAR_LINES } else { 0 };
        patch.iter().any(|own| own.is_within(reach, change))
    };
    let runs: Vec<Vec<&Hunk>> = history.chunk_by(Hunk::is_followed_by).map(Vec::from_iter).collect();
    let (near, far): (Vec<_>, Vec<_>) = runs.iter().cloned().partition(|run| run.iter().copied().any(is_patched));
    let lines = history.iter().filter(|own| is_patched(own)).map(|own| vec![own]);
    let far = far.into_iter().filter(|_| runs.len() <= FEW_RUNS);
    let declared =
        |lines| pattern!(r"\b(?:def|function) +(\w+)").captures_iter(lines).map(|found| found[1].to_lowercase());
    let new_functions: BTreeSet<String> = history.iter().flat_map(|own| declared(own.removed)).collect();
    let mut sets: Vec<Vec<&Hunk>> = Vec::new();
    for set in lines.chain(near.clone()).chain([near.concat()]).chain(far) {
        let untouched = set.iter().filter(|own| !is_patched(own)).map(|own| own.removed);
        let kept: String = untouched.chain(patch.iter().map(|own| own.added.as_str())).collect();
        let is_new = sets.iter().all(|own| own.len() != set.len() || !std::ptr::eq(own[0], set[0]));
        if is_new && set.iter().any(|own| own.changes_meaning()) && !was_meant(&set, &kept, &new_functions) {
            sets.push(set);
        }
    }
    sets
}

/// The change brought in a statement, a value or a number that the patched site keeps, or only spells rightly. Its own
/// variables tell nothing, and nor do its calls, unless the history also wrote the function.
fn was_meant(change: &[&Hunk], kept: &str, new_functions: &BTreeSet<String>) -> bool {
    let earlier = terms(&String::from_iter(change.iter().map(|own| own.added.as_str())));
    let later = String::from_iter(change.iter().map(|own| own.removed));
    let means = pattern!(r"(?m)(\w+)\(|^\W*(?:const |let |var )?\$?(\w+) *=[^=]").captures_iter(&later);
    let means = means.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_lowercase()));
    let means: BTreeSet<String> = means.filter(|name| !earlier.is_empty() && !new_functions.contains(name)).collect();
    let is_telling = |term: &&String| term.len() > 3 || term.starts_with(|first: char| first.is_ascii_digit());
    let is_a_slip = |term: &str| earlier.iter().any(|own| is_like(own, term));
    let kept = &terms(kept) - &earlier;
    let stays = |term: &String| kept.iter().any(|own| own == term || (is_like(own, term) && !is_a_slip(term)));
    (&(&terms(&later) - &earlier) - &means).iter().filter(is_telling).any(stays)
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
        let with_helper = |call: &str| format!("def with_bonus(n):\n    return n * 3\n\nstart()\npay = {call}\n");
        let found =
            references("\nstart()\npay = hours\n", &with_helper("with_bonus()"), &with_helper("with_bonus(hours)"));
        assert!(found.iter().all(|text| !text.contains("pay = hours")));
        assert_eq!(references("a()\n", "a()\nmail(onwer)\n", "a()\nmail(user)\n"), [""; 0]);
    }

    #[test]
    fn a_fault_that_the_patch_works_round_is_put_back() {
        let (earlier, baseline) = ("rate = read() / 100\n\ncheck(rate)\n", "rate = read()\n\ncheck(rate)\n");
        assert_eq!(references(earlier, baseline, "rate = read()\n\ncheck(rate / 100)\n"), [earlier]);
    }

    #[test]
    fn a_deleted_line_is_put_back_beside_the_patchs_own() {
        let (earlier, baseline) = ("fee = rate * 2\nlog()\nsave(fee)\n", "log()\nsave(fee)\n");
        assert_eq!(references(earlier, baseline, "log()\nfee = 0\nsave(fee)\n"), [earlier]);
    }
}
