//! What one hunk of a past fix did, token by token.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::tokens::Text;

/// A larger hunk is a rewrite, which says little about another site.
const MOST_TOKENS: usize = 600;

/// One hunk's text before and after.
#[derive(Default)]
pub struct Hunk {
    pub file: String,
    before: String,
    after: String,
    /// Each run of changed lines, in both texts.
    runs: Vec<(Range<usize>, Range<usize>)>,
}

pub struct Lesson<'a> {
    pub file: &'a str,
    pub before: Text<'a>,
    pub after: Text<'a>,
    /// In order; never empty.
    pub steps: Vec<Step>,
}

/// Tokens that gave way to others. Either may be none.
pub struct Step {
    pub removed: Range<usize>,
    pub added: Range<usize>,
}

pub fn hunks(diff: &str) -> Vec<Hunk> {
    let (mut hunks, mut file, mut is_in_hunk) = (Vec::<Hunk>::new(), "", false);
    for line in diff.lines() {
        match (line.split_at_checked(1), hunks.last_mut()) {
            (Some(("@", _)), _) => {
                hunks.push(Hunk { file: file.to_owned(), ..Hunk::default() });
                is_in_hunk = true;
            }
            (Some((sign @ (" " | "-" | "+"), text)), Some(hunk)) if is_in_hunk => hunk.add(sign, text),
            (Some(("\\", _)) | None, _) => {}
            _ => (file, is_in_hunk) = (line.strip_prefix("+++ b/").map_or(file, str::trim_end), false),
        }
    }
    hunks
}

impl Hunk {
    fn add(&mut self, sign: &str, line: &str) {
        let starts = (self.before.len(), self.after.len());
        self.before.extend([line, "\n"].into_iter().filter(|_| sign != "+"));
        self.after.extend([line, "\n"].into_iter().filter(|_| sign != "-"));
        let ends = (self.before.len(), self.after.len());
        match self.runs.last_mut() {
            _ if sign == " " => {}
            Some((before, after)) if (before.end, after.end) == starts => (before.end, after.end) = ends,
            _ => self.runs.push((starts.0..ends.0, starts.1..ends.1)),
        }
    }

    /// `None` if it changes only white space, or has nothing around it to know its place by.
    pub fn lesson(&self) -> Option<Lesson<'_>> {
        let (before, after) = (Text::new(&self.before), Text::new(&self.after));
        if before.tokens.is_empty() || before.tokens.len().max(after.tokens.len()) > MOST_TOKENS {
            return None;
        }
        let within = |text: &Text, bytes: &Range<usize>| {
            let index = |offset: usize| text.tokens.partition_point(|token| token.span.start < offset);
            index(bytes.start)..index(bytes.end)
        };
        let mut steps = Vec::new();
        for (old, new) in self.runs.iter().map(|(old, new)| (within(&before, old), within(&after, new))) {
            let words: [Vec<&str>; 2] = [before.words(old.clone()).collect(), after.words(new.clone()).collect()];
            let (mut old_at, mut new_at) = (old.start, new.start);
            for operation in similar::capture_diff_slices(Algorithm::Myers, &words[0], &words[1]) {
                let (removed, added) =
                    (old_at..old_at + operation.old_range().len(), new_at..new_at + operation.new_range().len());
                (old_at, new_at) = (removed.end, added.end);
                steps.extend((operation.tag() != DiffTag::Equal).then_some(Step { removed, added }));
            }
        }
        (!steps.is_empty()).then_some(Lesson { file: &self.file, before, after, steps })
    }
}

impl Lesson<'_> {
    /// The step that removed the very tokens that `step` adds.
    pub fn source_of(&self, step: &Step) -> Option<usize> {
        let is_source =
            |other: &Step| self.before.words(other.removed.clone()).eq(self.after.words(step.added.clone()));
        self.steps.iter().position(is_source).filter(|_| step.added.len() > 1)
    }
}
