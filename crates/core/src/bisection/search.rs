//! Chooses the revisions to try. They are numbered back in time from 0, which is known to fail.
//!
//! No good revision is given, and those from before a feature existed fail its journey too. So the good ones are a
//! window, which steps that double can leap over. Failures on its two sides seldom look alike, which gives it away.

use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Good,
    /// With a hash of the way in which it failed.
    Bad(u64),
    Skipped,
}

/// Whatever lies between the two was skipped or never tried.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Boundary {
    pub bad: usize,
    pub good: usize,
}

pub struct Search {
    length: usize,
    seen: BTreeMap<usize, Sight>,
    /// Tries left for places that may hold nothing. All others halve or double, so the total is logarithmic.
    spare: usize,
}

impl Search {
    pub fn new(length: usize, failure: u64, spare: usize) -> Self {
        Self { length, seen: BTreeMap::from([(0, Sight::Bad(failure))]), spare }
    }

    pub fn record(&mut self, revision: usize, sight: Sight) {
        self.seen.insert(revision, sight);
    }

    pub fn untried(&self) -> usize {
        self.length - self.seen.len()
    }

    /// The newest good revision, and the failing one that follows it.
    pub fn boundary(&self) -> Option<Boundary> {
        let good = *self.seen.iter().find(|(_, sight)| **sight == Sight::Good)?.0;
        let bad = *self.seen.range(..good).rfind(|(_, sight)| matches!(sight, Sight::Bad(_)))?.0;
        Some(Boundary { bad, good })
    }

    /// `None` when there is no more to learn.
    pub fn choose(&mut self) -> Option<usize> {
        let boundary = self.boundary();
        let end = boundary.map_or(self.length, |boundary| boundary.good);
        let failures: Vec<(usize, Sight)> =
            self.seen.range(..end).map(|(at, sight)| (*at, *sight)).filter(|seen| seen.1 != Sight::Skipped).collect();
        let mut turns = failures.windows(2).filter(|pair| pair[0].1 != pair[1].1);
        let at_a_turn = turns.find_map(|pair| self.halve(pair[0].0, pair[1].0));
        if let Some(revision) = self.spend(at_a_turn) {
            return Some(revision);
        }
        match boundary {
            Some(Boundary { bad, good }) => self.halve(bad, good).or_else(|| self.spend(self.widest(bad, good))),
            None => self.double().or_else(|| {
                // The oldest revisions often do not start, and the window may lie just this side of them.
                let before_skips = self.halve(failures.last()?.0, self.length);
                self.spend(before_skips.or_else(|| self.widest(0, self.length)))
            }),
        }
    }

    fn spend(&mut self, revision: Option<usize>) -> Option<usize> {
        let revision = revision?;
        self.spare = self.spare.checked_sub(1)?;
        Some(revision)
    }

    fn double(&self) -> Option<usize> {
        let steps = std::iter::successors(Some(1), |step| Some(step * 2)).take_while(|step| *step < self.length);
        steps.chain([self.length - 1]).find(|revision| !self.seen.contains_key(revision))
    }

    /// Works inwards from both ends, so that a stretch of skipped revisions is fenced in and not walked through.
    fn halve(&self, newer: usize, older: usize) -> Option<usize> {
        let at_an_end = self.gaps(newer, older).into_iter().filter(|gap| gap.start == newer + 1 || gap.end == older);
        at_an_end.max_by_key(Range::len).map(middle)
    }

    /// Measured against its age, since recent changes are the likelier ones.
    fn widest(&self, newer: usize, older: usize) -> Option<usize> {
        self.gaps(newer, older).into_iter().max_by_key(|gap| (gap.len() << 20) / gap.end).map(middle)
    }

    fn gaps(&self, newer: usize, older: usize) -> Vec<Range<usize>> {
        let tried: Vec<usize> = self.seen.range(newer..older).map(|(at, _)| *at).chain([older]).collect();
        tried.windows(2).map(|pair| pair[0] + 1..pair[1]).filter(|gap| !gap.is_empty()).collect()
    }
}

fn middle(gap: Range<usize>) -> usize {
    gap.start.midpoint(gap.end - 1)
}
