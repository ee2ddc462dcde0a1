//! Sets of attempts as bits by serial number: a word that every attempt holds costs no more to weigh than a rare one.

/// An attempt's id. Later ones have higher numbers, and none is used twice.
pub type Serial = usize;

const SPARSE: u8 = 0;
const DENSE: u8 = 1;
/// The serial numbers that one stored page covers: all that 16 bits can tell apart.
pub const PAGE: usize = 1 << 16;
const PAGE_WORDS: usize = PAGE / 64;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Set(Vec<u64>);

impl Set {
    pub fn put(&mut self, serial: Serial, is_member: bool) {
        let (word, bit) = (serial / 64, 1 << (serial % 64));
        if self.0.len() <= word {
            self.0.resize(word + 1, 0);
        }
        self.0[word] = if is_member { self.0[word] | bit } else { self.0[word] & !bit };
    }

    pub fn has(&self, serial: Serial) -> bool {
        self.word(serial / 64) >> (serial % 64) & 1 == 1
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(a, b)| a & b).collect())
    }

    pub fn or(&self, other: &Self) -> Self {
        Self((0..self.0.len().max(other.0.len())).map(|at| self.word(at) | other.word(at)).collect())
    }

    pub fn without(&self, other: &Self) -> Self {
        Self((0..self.0.len()).map(|at| self.0[at] & !other.word(at)).collect())
    }

    pub fn highest_first(&self) -> impl Iterator<Item = Serial> {
        self.0.iter().enumerate().rev().filter(|(_, word)| **word != 0).flat_map(|(at, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest ^ 1 << rest.ilog2()).filter(|r| *r != 0));
            rests.map(move |rest| at * 64 + rest.ilog2() as usize)
        })
    }

    /// For a set within the first page: a list of its members or its bits, whichever is shorter.
    pub fn to_page(&self) -> Vec<u8> {
        if self.count() * 2 < self.0.len() * 8 {
            [SPARSE].into_iter().chain(self.highest_first().flat_map(|serial| (serial as u16).to_le_bytes())).collect()
        } else {
            [DENSE].into_iter().chain(self.0.iter().flat_map(|word| word.to_le_bytes())).collect()
        }
    }

    /// Pages are added in their order.
    pub fn add_page(&mut self, page: usize, bytes: &[u8]) {
        self.0.resize(page * PAGE_WORDS, 0);
        match bytes {
            [DENSE, words @ ..] => self.0.extend(words.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word))),
            [_, members @ ..] => members.as_chunks().0.iter().for_each(|member| {
                self.put(page * PAGE + usize::from(u16::from_le_bytes(*member)), true);
            }),
            [] => {}
        }
    }

    fn word(&self, at: usize) -> u64 {
        if at < self.0.len() { self.0[at] } else { 0 }
    }
}

/// A sum for every attempt at once: one set for each binary digit.
#[derive(Default)]
pub struct Tally(Vec<Set>);

impl Tally {
    pub fn add(&mut self, set: &Set, points: u32) {
        for digit in (0..u32::BITS as usize).filter(|digit| points >> digit & 1 == 1) {
            for (at, &word) in set.0.iter().enumerate() {
                let (mut carry, mut digit) = (word, digit);
                while carry != 0 {
                    if self.0.len() <= digit {
                        self.0.resize(digit + 1, Set::default());
                    }
                    let sums = &mut self.0[digit].0;
                    if sums.len() <= at {
                        sums.resize(set.0.len(), 0);
                    }
                    (sums[at], carry) = (sums[at] ^ carry, sums[at] & carry);
                    digit += 1;
                }
            }
        }
    }

    /// Those with any points.
    pub fn members(&self) -> Set {
        self.0.iter().fold(Set::default(), |all, digit| all.or(digit))
    }

    /// The `limit` of `among` with the most points, in no order. Of equals, the later are taken.
    pub fn best(&self, among: Set, limit: usize) -> Vec<Serial> {
        let (mut chosen, mut tied) = (Vec::new(), among);
        for digit in self.0.iter().rev() {
            let ahead = tied.and(digit);
            if chosen.len() + ahead.count() > limit {
                tied = ahead;
            } else {
                chosen.extend(ahead.highest_first());
                tied = tied.without(digit);
            }
        }
        chosen.extend(tied.highest_first().take(limit - chosen.len()));
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(members: impl IntoIterator<Item = Serial>) -> Set {
        let mut set = Set::default();
        members.into_iter().for_each(|member| set.put(member, true));
        set
    }

    #[test]
    fn pages_of_either_form_join_into_one_set() {
        let (few, many) = (set([0, 77, PAGE - 1]), set(5..3000));
        assert_eq!((few.to_page()[0], many.to_page()[0]), (SPARSE, DENSE));
        let mut joined = Set::default();
        joined.add_page(0, &few.to_page());
        joined.add_page(2, &many.to_page());
        let expected = (5..3000).rev().map(|member| 2 * PAGE + member).chain([PAGE - 1, 77, 0]);
        assert!(joined.highest_first().eq(expected));
    }

    #[test]
    fn the_best_of_a_tally_are_those_of_a_plain_sum() {
        let terms = [(2, 3), (3, 5), (7, 12), (50, 45), (1, 1)];
        let mut tally = Tally::default();
        terms.iter().for_each(|&(step, points)| tally.add(&set((0..900).step_by(step)), points));
        let sum =
            |serial: Serial| terms.iter().filter(|(step, _)| serial.is_multiple_of(*step)).map(|t| t.1).sum::<u32>();
        let mut expected: Vec<Serial> = (100..900).collect();
        expected.sort_by_key(|serial| std::cmp::Reverse((sum(*serial), *serial)));
        for limit in [0, 1, 17, 300, 800] {
            let best = tally.best(tally.members().and(&set(100..2000)), limit);
            assert!(set(best).highest_first().eq(set(expected[..limit].to_vec()).highest_first()), "{limit}");
        }
    }
}
