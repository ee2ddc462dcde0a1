//! A limit that is widened, and not removed, still stops the most absurd values. So the candidate's limit is searched
//! for, and the baseline is asked about everything that the candidate takes on the way.

use std::collections::BTreeSet;

use super::duel::Duel;
use super::request::whole_part;
use super::tamper::MOST_FIELDS;
use crate::challenge::rules::VALIDATION_KEPT;
use crate::challenge::vary::is_prose;
use crate::challenge::words::pattern;

/// They find a limit between 10 and 20,000 to within a few percent.
const HALVINGS: usize = 8;
const MOST_LITERALS: usize = 8;
const LONGEST_TEXT: usize = 20_000;

#[derive(Clone, Copy)]
enum Measure {
    Letters,
    Number,
}

pub(super) async fn compare(duel: &mut Duel<'_>) {
    let (case, script) = (duel.case, duel.script);
    let bounds = pattern!(r"(?i-u)\s[<>]=?\s|(\b|_)(max|min|limit|longest|shortest)|\{[0-9]+,|range\(|=\s*[0-9]{2}");
    if !case.edit.touches(bounds) && !case.edit.changes_attribute(pattern!(r"(?-u)\b[0-9]+\b|[<>]=?")) {
        return;
    }
    for (index, (name, value)) in script.request.fields.iter().enumerate().take(MOST_FIELDS) {
        let Some(entry) = script.entry(name, value).filter(|_| !script.request.is_file(name)) else { continue };
        let length = value.chars().count();
        let ways = match if is_prose(entry) { value.clone() } else { whole_part(value) }.parse::<u32>() {
            Ok(number) => vec![(Measure::Number, number as usize, number as usize * 10 + 10)],
            _ if is_prose(entry) => vec![(Measure::Letters, length, LONGEST_TEXT), (Measure::Letters, length, 1)],
            _ => continue,
        };
        for (measure, mut taken, mut refused) in ways {
            // A limit that moved by one lies beside a number of the patch, or beside the field's own bound.
            let own = ["min", "max", "minlength", "maxlength"].into_iter().filter_map(|key| entry.attribute(key));
            let literals = pattern!(r"(?-u)\b[0-9]{1,5}\b");
            let written = literals.find_iter(&case.edit.removed).chain(literals.find_iter(&case.edit.added));
            let bounds: BTreeSet<usize> =
                own.chain(written.map(|found| found.as_str())).flat_map(str::parse).take(MOST_LITERALS).collect();
            let mut beside = bounds
                .iter()
                .copied()
                .flat_map(|bound| [bound.saturating_sub(1), bound, bound + 1])
                .filter(|size| *size > 0);
            if matches!(measure, Measure::Number) {
                refused = refused.max(beside.clone().max().unwrap_or_default() + 1);
            }
            let mut halvings = 0..HALVINGS;
            loop {
                let is_open = |size: &usize| (taken.min(refused) + 1..taken.max(refused)).contains(size);
                let halfway = || halvings.next().and_then(|_| between(taken, refused));
                let Some(size) = beside.find(is_open).or_else(halfway) else { break };
                let mut request = duel.fresh();
                let (what, other) = measure.of(size, &request.fields[index].1);
                request.fields[index].1 = other;
                if !duel.candidate_takes(&request).await {
                    refused = size;
                } else if duel.reference.refuses(&request).await && duel.reference.takes(&duel.fresh()).await {
                    let message =
                        format!("{} now accepts {what} as `{name}`; the baseline's handler refuses it.", script.name());
                    return case.findings.doubt(VALIDATION_KEPT, message);
                } else {
                    taken = size;
                }
            }
        }
    }
}

impl Measure {
    /// The value of this size in words, and itself.
    fn of(self, size: usize, text: &str) -> (String, String) {
        match self {
            Self::Number => (size.to_string(), size.to_string()),
            Self::Letters => {
                (format!("{size} letters"), text.chars().filter(|c| *c != ' ').cycle().take(size).collect())
            }
        }
    }
}

/// Halfway by ratio, since limits are spread that way.
fn between(one: usize, other: usize) -> Option<usize> {
    let (low, high) = (one.min(other), one.max(other));
    (high - low > 1).then(|| low.saturating_mul(high).isqrt().clamp(low + 1, high - 1))
}

#[cfg(test)]
mod tests {
    use super::{HALVINGS, LONGEST_TEXT, between};

    #[test]
    fn a_limit_that_grew_by_a_tenth_is_passed() {
        for (before, after) in [(20, 22), (80, 88), (2000, 2200)] {
            let (mut taken, mut refused) = (12, LONGEST_TEXT);
            for _ in 0..HALVINGS {
                let Some(size) = between(taken, refused) else { break };
                *(if size <= after { &mut taken } else { &mut refused }) = size;
            }
            assert!(taken > before, "{taken} for {before}");
        }
    }
}
