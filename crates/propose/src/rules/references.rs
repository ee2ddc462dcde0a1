//! Which of the places that spell a broken reference may be edited together.
//!
//! Some are known to mean the broken target: `/contcat` does wherever it stands. What others mean, such as `toy.js` in
//! a script, depends on the page that uses them. Of those, a fix edits only one set that is sure to mean the same: the
//! set that the failing element was made from, or else each in a fix of its own, which the journey then bears out or not.

use std::collections::BTreeMap;

use super::change::Change;
use sitemend_source::origin::Origin;
use sitemend_source::{File, Language};

const MOST_ALTERNATIVES: usize = 3;
/// Of the likelihood, for each alternative after the first.
const STEP: f64 = 0.9;

#[derive(Default)]
pub struct References {
    resolved: Vec<Change>,
    unresolved: BTreeMap<Scope, Vec<Change>>,
}

/// Unresolved references with the same scope mean the same thing.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// What they all say, in any file.
    Spelling(String),
    /// A file, and what they say in it.
    File(usize, String),
    /// A file and an offset: it stands alone.
    Place(usize, usize),
}

impl Scope {
    /// A template or a page is seen as a whole. A program may make another page with each line.
    pub fn around(file: &File, offset: usize, spelling: &str) -> Self {
        match file.language {
            Language::Markup | Language::Prose => Self::File(file.index, spelling.to_owned()),
            _ => Self::Place(file.index, offset),
        }
    }
}

impl References {
    pub fn add_resolved(&mut self, change: Change) {
        self.resolved.push(change);
    }

    pub fn add_unresolved(&mut self, scope: Scope, change: Change) {
        self.unresolved.entry(scope).or_default().push(change);
    }

    pub fn is_empty(&self) -> bool {
        self.resolved.is_empty() && self.unresolved.is_empty()
    }

    /// The changes of each fix to try, with its share of the likelihood. `origins` are where the failing element may be
    /// written, and `involved` the files that had a part in the failure.
    pub fn alternatives(self, origins: &[Origin], involved: &[&File]) -> Vec<(f64, Vec<Change>)> {
        let holds = |changes: &[Change], origin: &Origin| {
            let is_in_tag = |change: &Change| origin.tag().span.contains(&change.range.start);
            changes.iter().any(|change| change.file == origin.file.index && is_in_tag(change))
        };
        let rank = |changes: &[Change]| origins.iter().position(|origin| holds(changes, origin));
        let is_involved =
            |changes: &[Change]| changes.iter().any(|change| involved.iter().any(|file| file.index == change.file));
        let mut sets: Vec<Vec<Change>> = self.unresolved.into_values().collect();
        sets.sort_by_cached_key(|set| (rank(set).unwrap_or(usize::MAX), !is_involved(set)));
        let (own, best) = (rank(&self.resolved), sets.first().and_then(|set| rank(set)));
        if own.or(best).is_some() {
            sets.retain(|set| rank(set).is_some());
        }
        // The resolved ones always get a try by themselves, or a needless set could ride along with them.
        if !self.resolved.is_empty() {
            let is_second = best.is_some_and(|best| own.is_none_or(|own| best < own));
            sets.insert(usize::from(is_second), Vec::new());
        }
        let shares = std::iter::successors(Some(1.0), |share| Some(share * STEP));
        let fixes = sets.into_iter().map(|set| [self.resolved.clone(), set].concat());
        shares.zip(fixes).take(MOST_ALTERNATIVES).collect()
    }
}
