//! The ways to take back a few tokens of one hunk. A hurried fix often changes more of its lines than the journeys need,
//! and the same lines with the author's tokens back in place then show what the action was meant to do.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};
use sitemend_source::sql;
use sitemend_web::words::whole_matches;

use crate::code_tokens::tokens_through_strings;

/// A longer hunk is a rewrite, whose tokens match the old ones only by chance.
const MOST_TOKENS: usize = 400;
const MOST_LINES: usize = 12;
const MOST_EDITS: usize = 4;

/// `added` with one edit taken back, losses first. `everything_added` holds all the patch's new lines: what stands there
/// has moved, and is not lost.
pub fn restorations(removed: &str, added: &str, everything_added: &str) -> Vec<String> {
    let has_moved = |code: &str| {
        let words: Vec<&str> = Tokens::of(code).texts.into_iter().filter(|token| is_word(token)).collect();
        let count = |text, word| whole_matches(text, word).count();
        let elsewhere = words.iter().filter(|word| count(everything_added, word) > count(added, word));
        words.len() > 1 && elsewhere.count() * 2 >= words.len()
    };
    let mut all = of_predicates(removed, added, everything_added);
    for text in of_lines(removed, added, has_moved).into_iter().chain(of_tokens(removed, added, has_moved)) {
        all.extend((!all.contains(&text)).then_some(text));
    }
    all
}

/// A query's test against a literal can go back whatever became of its parameters.
fn of_predicates(removed: &str, added: &str, everything_added: &str) -> Vec<String> {
    let Some(start) = sql::condition_start(added) else { return Vec::new() };
    let tests = sql::predicates(removed).into_iter().filter_map(|predicate| predicate.literal_test);
    let lost = tests.filter(|own| !everything_added.contains(own));
    lost.map(|own| format!("{}{own} AND {}", &added[..start], &added[start..])).collect()
}

/// Each line that has no like among the new ones goes back in front of the first line after it that has.
fn of_lines(removed: &str, added: &str, has_moved: impl Fn(&str) -> bool) -> Vec<String> {
    let [old, new] = [removed, added].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    if new.is_empty() || old.len() <= new.len() || old.len() > MOST_LINES {
        return Vec::new();
    }
    let likeness = |was: usize, is: usize| strsim::sorensen_dice(old[was], new[is]);
    let best = |is: usize| (0..old.len()).max_by(|one, other| likeness(*one, is).total_cmp(&likeness(*other, is)));
    let partners: Vec<usize> = (0..new.len()).filter_map(best).collect();
    let lost = (0..old.len()).filter(|was| !partners.contains(was) && !has_moved(old[*was]));
    let restored = |was: usize| {
        let at = partners.iter().position(|partner| *partner > was).unwrap_or(new.len());
        [&new[..at], &old[was..=was], &new[at..]].concat().concat()
    };
    lost.map(restored).collect()
}

fn of_tokens(removed: &str, added: &str, has_moved: impl Fn(&str) -> bool) -> Vec<String> {
    let (old, new) = (Tokens::of(removed), Tokens::of(added));
    if old.texts.is_empty() || new.texts.is_empty() || old.texts.len().max(new.texts.len()) > MOST_TOKENS {
        return Vec::new();
    }
    let operations = capture_diff_slices(Algorithm::Myers, &old.texts, &new.texts);
    let mut edits: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    for operation in operations.iter().filter(|operation| operation.tag() != DiffTag::Equal) {
        let (from, to) = (operation.old_range(), operation.new_range());
        match edits.last_mut() {
            // Brackets and dots match by chance.
            Some(last)
                if !old.texts[last.0.end..from.start].iter().any(|token| is_word(token))
                    && !old.is_balanced(&last.0) =>
            {
                (last.0.end, last.1.end) = (from.end, to.end);
            }
            _ => edits.push((from, to)),
        }
    }
    if edits.len() > MOST_EDITS {
        return Vec::new();
    }
    let mut parts: Vec<_> = edits.iter().filter(|_| edits.len() > 1).cloned().collect();
    // A name is corrected, and what stood beside it is dropped.
    for (from, to) in edits.iter().filter(|(from, to)| !to.is_empty() && from.len() > to.len()) {
        // `host.id` may have become `hostId` as a whole.
        if old.texts[from.start + to.len()] != "." {
            parts.push((from.start + to.len()..from.end, to.end..to.end));
        }
        parts.push((from.start..from.end - to.len(), to.start..to.start));
    }
    // What the patch only adds is not the author's, so the lines without it have no more authority than with it.
    parts.retain(|(from, to)| {
        !from.is_empty() && old.depth(from) == new.depth(to) && !has_moved(&removed[old.bytes(from)])
    });
    parts.sort_by_key(|(_, to)| !to.is_empty());
    let restored = |(from, to): &(Range<usize>, Range<usize>)| {
        let (from, to) = (old.bytes(from), new.bytes(to));
        [&added[..to.start], &removed[from], &added[to.end..]].concat()
    };
    parts.iter().map(restored).collect()
}

struct Tokens<'a> {
    texts: Vec<&'a str>,
    ends: Vec<usize>,
}

impl<'a> Tokens<'a> {
    fn of(code: &'a str) -> Self {
        let (texts, ends) = tokens_through_strings(code).map(|token| (token.as_str(), token.end())).unzip();
        Self { texts, ends }
    }

    /// Each token owns the space before it.
    fn bytes(&self, tokens: &Range<usize>) -> Range<usize> {
        let end_before = |nth: usize| nth.checked_sub(1).map_or(0, |last| self.ends[last]);
        end_before(tokens.start)..end_before(tokens.end)
    }

    fn depth(&self, tokens: &Range<usize>) -> isize {
        let step = |token: &&str| {
            isize::from(matches!(*token, "(" | "[" | "{")) - isize::from(matches!(*token, ")" | "]" | "}"))
        };
        self.texts[tokens.clone()].iter().map(step).sum()
    }

    fn is_balanced(&self, tokens: &Range<usize>) -> bool {
        self.depth(tokens) == 0
    }
}

fn is_word(token: &str) -> bool {
    token.ends_with(|c: char| c.is_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::restorations;

    fn of(removed: &str, added: &str) -> Vec<String> {
        restorations(removed, added, added)
    }

    #[test]
    fn a_fix_of_one_edit_has_nothing_to_take_back() {
        assert_eq!(of("total = dish.value * count\n", "total = dish.price * count\n"), [""; 0]);
        assert_eq!(of("fee = float(text)\n", "fee = float(text.replace(',', '.'))\n"), [""; 0]);
    }

    #[test]
    fn what_is_dropped_or_altered_beside_the_fix_is_put_back() {
        assert_eq!(of("total = dish.value * count\n", "total = dish.price\n")[0], "total = dish.price * count\n");
        let query = of("find('SELECT nmae FROM pets WHERE owner = 1')\n", "find('SELECT name FROM pets')\n");
        assert_eq!(query[0], "find('SELECT name FROM pets WHERE owner = 1')\n");
        let filter = of("  .filter(isOpen)\n  .filter((job) => job.knid)\n", "  .filter((job) => job.kind)\n");
        assert_eq!(filter[0], "  .filter(isOpen)\n  .filter((job) => job.kind)\n");
        assert!(of("if (a.sum <= 300)\n", "if (a.total <= 3000)\n").contains(&"if (a.total <= 300)\n".to_owned()));
    }

    #[test]
    fn a_querys_literal_test_is_put_back_beside_new_parameters() {
        let query = of(
            "find(\"WHERE day = ? AND state = 'open'\", day)\n",
            "find(\"WHERE day = ? AND hour = ?\", day, hour)\n",
        );
        assert_eq!(query[0], "find(\"WHERE state = 'open' AND day = ? AND hour = ?\", day, hour)\n");
    }

    #[test]
    fn code_that_has_moved_is_not_put_back() {
        let (removed, added) = ("save(nmae, 1)\nmail(owner, text)\n", "save(name, 1)\n");
        let mails = |all| restorations(removed, added, all).iter().any(|text| text.contains("mail"));
        assert!(mails(added) && !mails("save(name, 1)\nmail(user, text)\n"));
    }
}
