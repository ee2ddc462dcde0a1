//! Finds the least of a change that has to be taken back for a journey to pass: first by hunks, then within them.
//!
//! It works on the version that brought the fault, where taking back everything is known to pass.

use std::collections::HashMap;

use sitemend_core::bisection::Sight;
use sitemend_propose::history::{Files, Part, Regression};
use sitemend_sandbox::Snapshot;
use sitemend_source::compare::syntax_errors;

use super::probe::Prober;
use crate::runner::{TrialError, TrialRunner};

/// Enough for a fault in four places among thousands of hunks. Past it, the answer is only larger than it could be.
const MOST_TRIALS: usize = 60;
/// Most reverts that are ruled out need no trial, but each has to be made and parsed.
const MOST_CHECKED: usize = 400;
/// Up to this many parts, pairs of them are dropped too: two harmless changes may need each other.
const MOST_PAIRED: usize = 5;

pub(super) struct Narrowing<'n, 'a> {
    pub runner: &'a TrialRunner<'a>,
    pub prober: &'n mut Prober<'a>,
    pub journey: &'n str,
    pub clues: &'n str,
    pub regression: &'n Regression,
    pub good: &'n Snapshot,
    pub bad: &'n Snapshot,
}

struct Session<'n, 'a> {
    narrowing: Narrowing<'n, 'a>,
    last_trial: usize,
    checked: usize,
    /// By path: as many as either side has.
    allowed_errors: HashMap<String, usize>,
}

impl Narrowing<'_, '_> {
    /// `None` if taking back all of `within` does not mend the journey.
    pub async fn least(self, within: Part) -> Result<Option<Part>, TrialError> {
        let (regression, clues) = (self.regression, self.clues);
        self.runner.journal.progress("narrowing the change");
        let last_trial = self.prober.trials + MOST_TRIALS;
        let mut session = Session { narrowing: self, last_trial, checked: 0, allowed_errors: HashMap::new() };
        if within.is_empty() || within != regression.whole() && !session.mends(within.clone()).await? {
            return Ok(None);
        }
        let hunks = session.least(regression.hunks(&within, clues)).await?;
        session.least(regression.splinters(&hunks, clues)).await.map(Some)
    }
}

impl Session<'_, '_> {
    /// Each needed part costs one binary search: it ends the shortest start of the list that mends.
    async fn least(&mut self, mut pool: Vec<Part>) -> Result<Part, TrialError> {
        let mut needed: Vec<Part> = Vec::new();
        while !pool.is_empty() {
            if self.is_spent() {
                return Ok(union(&needed, &pool));
            }
            let (mut too_few, mut enough) = (0, pool.len());
            // The list starts with the likeliest.
            let mut count = 1;
            while enough - too_few > 1 {
                match self.mends(union(&needed, &pool[..count])).await? {
                    true => enough = count,
                    false => too_few = count,
                }
                count = too_few.midpoint(enough);
            }
            pool.truncate(enough);
            needed.extend(pool.pop());
            if !pool.is_empty() && self.mends(union(&needed, &[])).await? {
                break;
            }
        }
        self.without_needless(needed).await
    }

    /// Half of a harmless change can break the site, which makes its other half look needed.
    async fn without_needless(&mut self, mut needed: Vec<Part>) -> Result<Part, TrialError> {
        'shrinking: while needed.len() > 1 && !self.is_spent() {
            let count = needed.len();
            let all_but = |dropped: [usize; 2]| (0..count).filter(|at| !dropped.contains(at)).collect::<Vec<_>>();
            let mut choices: Vec<Vec<usize>> = (0..count).map(|at| vec![at]).collect();
            for first in 0..count {
                let last = if count <= MOST_PAIRED { count - 1 } else { first };
                choices.extend((first..=last).map(|second| all_but([first, second])));
            }
            for choice in choices.into_iter().filter(|choice| !choice.is_empty()) {
                let kept: Vec<Part> = choice.into_iter().map(|at| needed[at].clone()).collect();
                if self.mends(union(&kept, &[])).await? {
                    needed = kept;
                    continue 'shrinking;
                }
            }
            break;
        }
        Ok(union(&needed, &[]))
    }

    async fn mends(&mut self, part: Part) -> Result<bool, TrialError> {
        let Narrowing { runner, journey, regression, bad, .. } = self.narrowing;
        if self.is_spent() {
            return Ok(false);
        }
        self.checked += 1;
        let home = &runner.options.home;
        let Some(files) = home.revert(bad, regression, &part).filter(|files| self.is_well_formed(files)) else {
            return Ok(false);
        };
        let snapshot = home.with_files(bad, files)?;
        Ok(self.narrowing.prober.probe(journey, &snapshot).await?.sight == Sight::Good)
    }

    fn is_spent(&self) -> bool {
        self.narrowing.prober.trials >= self.last_trial || self.checked >= MOST_CHECKED
    }

    /// A browser forgives a tag without its end, so passing would not be enough.
    fn is_well_formed(&mut self, files: &Files) -> bool {
        let Narrowing { good, bad, .. } = self.narrowing;
        files.iter().all(|(path, file)| {
            let errors = |bytes: &[u8]| syntax_errors(path, &String::from_utf8_lossy(bytes));
            let on_either_side = || [good, bad].iter().map(|side| errors(&side.read(path).unwrap_or_default())).max();
            let found = file.as_ref().map_or(0, |file| errors(&file.bytes));
            found == 0
                || found <= *self.allowed_errors.entry(path.clone()).or_insert_with(|| on_either_side().unwrap_or(0))
        })
    }
}

fn union(some: &[Part], others: &[Part]) -> Part {
    some.iter().chain(others).flatten().copied().collect()
}
