//! A change that broke something, cut into pieces that can be taken back one by one, then or in any later version.

mod edits;
mod inline;
mod port;
mod revert;
mod tokens;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use revert::Files;
use sitemend_core::manifest::{Entry, Manifest, SYMLINK_MODE};
use sitemend_core::patch::NewFile;
use sitemend_source::compare::differences;

use self::edits::{Edit, Shape};
use self::tokens::{most_alike, overlap, words};

/// A larger file is taken back whole or not at all.
const MAX_CUT_BYTES: usize = 2 << 20;
/// With more new files than this, a change is not searched for the ones that it renamed.
const MOST_RENAME_CANDIDATES: usize = 200;

/// Gives a stored file by its hash.
pub type Read<'a> = &'a (dyn Fn(&str) -> Option<Vec<u8>> + Sync);

/// Some of a regression's pieces.
pub type Part = BTreeSet<usize>;

pub struct Regression {
    bad: Manifest,
    /// The bad side of the files that have edits.
    texts: BTreeMap<String, Vec<u8>>,
    pieces: Vec<Piece>,
}

struct Piece {
    path: String,
    step: Step,
    /// Pieces that only make sense together have the same number.
    bond: usize,
}

enum Step {
    Edit(Edit),
    Mode(u32),
    /// `None` deletes.
    File(Option<NewFile>),
}

impl Regression {
    /// `None` if a file cannot be read.
    pub fn new(good: &Manifest, bad: &Manifest, read: Read) -> Option<Self> {
        let load = |entry: Option<&Entry>| match entry {
            Some(Entry::File { hash, mode, .. }) => Some(Some(NewFile { bytes: read(hash)?, mode: *mode })),
            Some(Entry::Symlink { target }) => Some(Some(NewFile { bytes: target.clone().into(), mode: SYMLINK_MODE })),
            _ => Some(None),
        };
        let loaded = differences(good, bad).into_iter().map(|each| Some((each.path, load(each.old)?, load(each.new)?)));
        let files: Vec<(&str, Option<NewFile>, Option<NewFile>)> = loaded.collect::<Option<_>>()?;
        let gone = files.iter().filter(|(_, _, new)| new.is_none()).filter_map(|(_, old, _)| old.as_ref());
        let gone: Vec<&[u8]> = gone.filter(|old| is_text(old)).map(|old| &old.bytes[..]).collect();

        let mut regression = Self { bad: bad.clone(), texts: BTreeMap::new(), pieces: Vec::new() };
        for (path, old, new) in &files {
            match (old, new) {
                (Some(old), Some(new)) if is_text(old) && is_text(new) => {
                    regression.cut(path, &new.bytes, &old.bytes);
                    if (old.mode ^ new.mode) & 0o100 != 0 {
                        regression.add(path, Step::Mode(old.mode));
                    }
                }
                // A file that was renamed and edited at once can have its edits taken back under its new name.
                (None, Some(new)) if is_text(new) && gone.len() * files.len() <= MOST_RENAME_CANDIDATES.pow(2) => {
                    if let Some(renamed) = most_alike(&new.bytes, gone.iter().copied()) {
                        regression.cut(path, &new.bytes, gone[renamed]);
                    }
                    regression.add(path, Step::File(None));
                }
                _ => regression.add(path, Step::File(old.clone())),
            }
        }
        regression.bind();
        Some(regression)
    }

    fn cut(&mut self, path: &str, bad: &[u8], good: &[u8]) {
        edits::between(bad, good).into_iter().for_each(|edit| self.add(path, Step::Edit(edit)));
        self.texts.insert(path.to_owned(), bad.to_vec());
    }

    fn add(&mut self, path: &str, step: Step) {
        self.pieces.push(Piece { path: path.to_owned(), step, bond: self.pieces.len() });
    }

    /// Binds the two ends of a move, the lines of a block that was indented, and like edits in one line, as of a tag
    /// and its end tag.
    fn bind(&mut self) {
        let mut bonds: Vec<usize> = (0..self.pieces.len()).collect();
        let mut leaders = HashMap::new();
        let mut moves: HashMap<Vec<u8>, [Vec<usize>; 2]> = HashMap::new();
        for (index, piece) in self.pieces.iter().enumerate() {
            let Step::Edit(edit) = &piece.step else { continue };
            let (now, was) = self.sides(piece);
            let (now, was) = (squeezed(now), squeezed(was));
            let place = match edit.shape {
                _ if now.is_empty() != was.is_empty() => {
                    moves.entry([&now[..], &was].concat()).or_default()[usize::from(now.is_empty())].push(index);
                    continue;
                }
                Shape::Indent => edit.hunk,
                Shape::Words => {
                    self.texts[&piece.path][..edit.span.start].iter().rposition(|byte| *byte == b'\n').unwrap_or(0)
                }
                _ => continue,
            };
            bonds[index] = *leaders.entry((&piece.path, place, now, was)).or_insert(index);
        }
        for [came, went] in moves.into_values().filter(|[came, went]| came.len() == 1 && went.len() == 1) {
            bonds[came[0]] = went[0];
        }
        self.pieces.iter_mut().zip(bonds).for_each(|(piece, bond)| piece.bond = bond);
    }

    /// What a piece takes out of the bad side, and what it puts back.
    fn sides<'a>(&'a self, piece: &'a Piece) -> (&'a [u8], &'a [u8]) {
        match &piece.step {
            Step::Edit(edit) => (&self.texts[&piece.path][edit.span.clone()], &edit.text),
            _ => (&[], &[]),
        }
    }

    pub fn whole(&self) -> Part {
        (0..self.pieces.len()).collect()
    }

    /// The pieces of `part` in the files that `keeps`.
    pub fn in_files(&self, part: &Part, keeps: impl Fn(&str) -> bool) -> Part {
        part.iter().copied().filter(|index| keeps(&self.pieces[*index].path)).collect()
    }

    /// `part` by runs of changed lines. Those that share the most with `clues` come first.
    pub fn hunks(&self, part: &Part, clues: &str) -> Vec<Part> {
        let mut hunks: BTreeMap<(&str, usize), Part> = BTreeMap::new();
        for &index in part {
            hunks.entry(self.hunk_of(self.pieces[index].bond)).or_default().insert(index);
        }
        self.by_suspicion(hunks.into_values().collect(), clues)
    }

    /// `part` as finely as it can be cut, in the same order.
    pub fn splinters(&self, part: &Part, clues: &str) -> Vec<Part> {
        let mut splinters: BTreeMap<usize, Part> = BTreeMap::new();
        part.iter().for_each(|index| _ = splinters.entry(self.pieces[*index].bond).or_default().insert(*index));
        self.by_suspicion(splinters.into_values().collect(), clues)
    }

    /// `part`, and each other place where the change put the same words for the same words.
    pub fn with_likes(&self, part: &Part) -> Part {
        let swap = |index: &usize| {
            let (now, was) = self.sides(&self.pieces[*index]);
            Some((now.trim_ascii(), was.trim_ascii())).filter(|(now, was)| !now.is_empty() && !was.is_empty())
        };
        let swaps: HashSet<_> = part.iter().filter_map(swap).collect();
        let is_like = |index: &usize| swap(index).is_some_and(|swap| swaps.contains(&swap));
        self.whole().into_iter().filter(|index| part.contains(index) || is_like(index)).collect()
    }

    /// `part`, and what the change did in the same file in much the same words, such as the unlocking of a lock.
    pub fn with_counterparts(&self, part: &Part) -> Part {
        let spelling = |index: &usize| {
            let piece = &self.pieces[*index];
            let (now, was) = self.sides(piece);
            (&piece.path, &words(now) ^ &words(was))
        };
        let own: Vec<_> = part.iter().map(spelling).collect();
        let is_counterpart = |index: &usize| {
            let (path, words) = spelling(index);
            part.contains(index) || own.iter().any(|(file, own)| *file == path && overlap(own, &words) >= 0.5)
        };
        let splinters = self.splinters(&self.whole(), "").into_iter();
        splinters.filter(|splinter| splinter.iter().any(is_counterpart)).flatten().collect()
    }

    /// `part`, and the rest of the hunks that it lies in.
    pub fn with_hunks(&self, part: &Part) -> Part {
        self.hunks(&self.whole(), "").into_iter().filter(|hunk| !hunk.is_disjoint(part)).flatten().collect()
    }

    fn hunk_of(&self, index: usize) -> (&str, usize) {
        let piece = &self.pieces[index];
        (&piece.path, if let Step::Edit(edit) = &piece.step { edit.hunk } else { usize::MAX })
    }

    /// A guess that only saves trials: a change to what was there is likelier to break it than an addition.
    fn by_suspicion(&self, mut parts: Vec<Part>, clues: &str) -> Vec<Part> {
        let clues = words(clues.as_bytes());
        let suspicion = |index: &usize| {
            let (now, was) = self.sides(&self.pieces[*index]);
            let (now, was) = (words(now), words(was));
            let named = now.symmetric_difference(&was).filter(|word| word.len() > 2 && clues.contains(*word)).count();
            2 * named.min(2) + usize::from(!was.is_empty())
        };
        parts.sort_by_cached_key(|part| std::cmp::Reverse(part.iter().map(suspicion).max()));
        parts
    }
}

fn is_text(file: &NewFile) -> bool {
    file.mode != SYMLINK_MODE && file.bytes.len() <= MAX_CUT_BYTES && !file.bytes.contains(&0)
}

fn squeezed(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect()
}
