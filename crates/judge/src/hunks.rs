//! A file's change in the smallest parts that can be left out one at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use similar::{DiffTag, TextDiff};
use sitemend_source::compare::only_imports;
use sitemend_source::sql;
use sitemend_web::words::{pattern, whole_matches};

use crate::code_tokens::{data_terms, is_string, meaning, strings_only_in, terms, tokens, words};
use crate::edit::Edit;
use crate::refusals::is_a_test;

/// Of fields that are added in a row, each is a part by itself.
const MOST_SINGLE_TAGS: usize = 3;
const LEAST_LIKENESS: f64 = 0.5;

#[derive(Clone)]
pub struct Hunk<'a> {
    /// Its place among the patch's changes.
    pub file: usize,
    pub removed: &'a str,
    pub added: String,
    /// From 1, in the patched file.
    pub line: usize,
    before: &'a str,
    /// The names in `removed` that the patched file has nowhere.
    dropped_names: Vec<&'a str>,
    old_bytes: Range<usize>,
}

pub fn hunks<'a>(file: usize, before: &'a str, after: &str) -> Vec<Hunk<'a>> {
    let old: Vec<&str> = before.split_inclusive('\n').collect();
    let new: Vec<&str> = after.split_inclusive('\n').collect();
    let offset = |line: usize| old[..line].iter().map(|text| text.len()).sum::<usize>();
    let hunk = |from: Range<usize>, to: Range<usize>| {
        let old_bytes = offset(from.start)..offset(from.end);
        let removed = &before[old_bytes.clone()];
        let is_dropped =
            |token: &&str| token.len() > 2 && token.starts_with(char::is_alphabetic) && !after.contains(token);
        Hunk {
            file,
            removed,
            dropped_names: tokens(removed).into_iter().filter(is_dropped).collect(),
            line: to.start + 1,
            added: new[to].concat(),
            before,
            old_bytes,
        }
    };
    let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_slices(&old, &new);
    let is_one_tag = |line: &&str| pattern!(r"(?i)^\s*<input\s.*>\s*$").is_match(line);
    let mut found = Vec::new();
    for change in diff.ops().iter().filter(|change| change.tag() != DiffTag::Equal) {
        match (change.old_range(), change.new_range()) {
            // Lines that are changed one for one may have nothing to do with their neighbours.
            (from, to) if are_paired(&old[from.clone()], &new[to.clone()]) => {
                found.extend(from.zip(to).map(|(a, b)| hunk(a..a + 1, b..b + 1)))
            }
            (from, to) if from.is_empty() && to.len() <= MOST_SINGLE_TAGS && new[to.clone()].iter().all(is_one_tag) => {
                found.extend(to.map(|line| hunk(from.clone(), line..line + 1)));
            }
            (from, to) => found.push(hunk(from, to)),
        }
    }
    found
}

/// A rewrite may have as many lines as before by chance.
fn are_paired(old: &[&str], new: &[&str]) -> bool {
    let unlike = || old.iter().zip(new).filter(|(was, is)| strsim::sorensen_dice(was, is) < LEAST_LIKENESS).count();
    old.len() == new.len() && (old.len() <= 2 || unlike() * 2 <= old.len())
}

/// `before` with only these of its hunks, which are in order.
pub fn applied<'h>(before: &str, hunks: impl Iterator<Item = &'h Hunk<'h>>) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for hunk in hunks {
        text.extend([&before[copied..hunk.old_bytes.start], &hunk.added]);
        copied = hunk.old_bytes.end;
    }
    text + &before[copied..]
}

/// For each hunk, the first of those that it belongs with: they bring in, move or drop the same name or string.
pub fn groups(hunks: &[Hunk]) -> Vec<usize> {
    let subjects: Vec<BTreeSet<&str>> = hunks.iter().map(Hunk::subjects).collect();
    let mut group: Vec<usize> = (0..hunks.len()).collect();
    for (one, other) in (0..hunks.len()).flat_map(|one| (0..one).map(move |other| (one, other))) {
        let is_same_edit = (hunks[one].removed.trim(), hunks[one].added.trim())
            == (hunks[other].removed.trim(), hunks[other].added.trim());
        let (was, is) = hunks[one].changed_text();
        let is_same_renaming = (was, is) == hunks[other].changed_text()
            && is.len() > 2
            && !was.is_empty()
            && is.chars().all(char::is_alphabetic);
        let has_moved = hunks[one].has_moved_to(&hunks[other]) || hunks[other].has_moved_to(&hunks[one]);
        if is_same_edit || is_same_renaming || has_moved || !subjects[one].is_disjoint(&subjects[other]) {
            let (kept, merged) = (group[one].min(group[other]), group[one].max(group[other]));
            group.iter_mut().filter(|own| **own == merged).for_each(|own| *own = kept);
        }
    }
    group
}

impl Hunk<'_> {
    /// The strings that it adds or takes away, without their quotes, and the names that its file gains or loses.
    pub fn subjects(&self) -> BTreeSet<&str> {
        let strings = &strings_only_in(&self.added, self.removed) | &strings_only_in(self.removed, &self.added);
        self.new_words().into_iter().chain(strings).chain(self.dropped_names.iter().copied()).collect()
    }

    /// It only deletes a statement, nearly all of which `other` adds. With one and not the other, that would run twice.
    fn has_moved_to(&self, other: &Hunk) -> bool {
        let own = self.added.trim().is_empty().then(|| terms(self.removed));
        own.is_some_and(|own| own.len() > 4 && own.is_subset(&terms(&other.added)))
    }

    /// Their old lines overlap, or lie at most this many apart. Lines that are only added touch those on both sides.
    pub(crate) fn is_within(&self, lines: usize, other: &Hunk) -> bool {
        let (own, others) = (&self.old_bytes, &other.old_bytes);
        let (start, end) = (own.start.max(others.start), own.end.min(others.end));
        let are_near = || (own.is_empty() || others.is_empty()) && self.before[end..start].lines().count() <= lines;
        self.file == other.file && (start < end || are_near())
    }

    /// No unchanged line lies between them.
    pub(crate) fn is_followed_by(&self, next: &Hunk) -> bool {
        (self.file, self.old_bytes.end) == (next.file, next.old_bytes.start)
    }

    /// A number is no name: a changed limit only alters what was there.
    pub fn brings_a_name(&self) -> bool {
        self.new_words().iter().any(|word| !word.starts_with(|first: char| first.is_ascii_digit()))
    }

    /// The names and numbers that its file did not have, a template's placeholders among them.
    fn new_words(&self) -> Vec<&str> {
        let placeholders =
            pattern!(r"(?:\$\{?|\{\{\s*)(\w{3,})").captures_iter(&self.added).map(|found| found.extract::<1>().1[0]);
        let names = tokens(&self.added).into_iter().chain(placeholders);
        names.filter(|token| token.len() > 2 && !is_string(token) && !self.before.contains(token)).collect()
    }

    /// Its first old and its first new line that are no comments.
    pub fn first_lines(&self) -> [&str; 2] {
        [self.removed, &self.added]
            .map(|text| text.lines().find(|line| !tokens(line).is_empty()).unwrap_or_default().trim())
    }

    /// It may act otherwise for a request that nobody sent: it changes a condition, or drops a value or an attribute that
    /// `edit` puts nowhere else. Tidying keeps those.
    pub fn changes_what_is_done(&self, edit: &Edit) -> bool {
        let is_a_condition = |token: &&str| {
            matches!(*token, "if" | "elif" | "else" | "unless" | "while" | "or" | "and" | "|" | "&" | "?")
        };
        let [added, removed] = [&edit.added, &edit.removed].map(|lines| lines.to_lowercase());
        let mut lost = data_terms(self.removed);
        lost.retain(|term| whole_matches(&added, term).count() < whole_matches(&removed, term).count());
        // What a whole statement did shows in the effects, unlike a query's clause.
        lost.retain(|term| !meaning(&self.added).is_empty() || matches!(term.as_str(), "where" | "and"));
        // A line that has only moved tests what it did.
        let is_changed = |(own, others): (&str, &str)| {
            let has_moved = |line: &&str| others.lines().any(|other| other.trim() == line.trim());
            own.lines().filter(|line| !has_moved(line)).any(|line| tokens(line).iter().any(is_a_condition))
        };
        let has_a_condition = [(&*self.added, &*edit.removed), (self.removed, &edit.added)].into_iter().any(is_changed);
        !lost.is_empty() || (has_a_condition && !self.only_names_a_value())
    }

    /// It puts a part of its lines into new variables, and has the old lines again once those are written out.
    fn only_names_a_value(&self) -> bool {
        let assignment = pattern!(r"^\s*(?:(?:const|let|var) )?([$\w, ]+?) *= *([^=].*?);?\s*$");
        let (mut values, mut rest) = (BTreeMap::new(), Vec::new());
        for line in self.added.lines() {
            match assignment.captures(line).filter(|_| !self.removed.contains(line.trim())).map(|found| found.extract())
            {
                Some((_, [names, value])) if names.contains(',') => {
                    values.extend(names.split(',').map(|name| name.trim_matches([' ', '$'])).zip(value.split(',')));
                }
                Some((_, [name, value])) => drop(values.insert(name.trim_start_matches('$'), value)),
                None => rest.extend(meaning(line)),
            }
        }
        let written_out =
            rest.into_iter().flat_map(|token| values.get(token).map_or(vec![token], |value| meaning(value)));
        let is_no_sigil = |token: &&str| *token != "$";
        !values.is_empty() && written_out.filter(is_no_sigil).eq(meaning(self.removed).into_iter().filter(is_no_sigil))
    }

    /// It takes a condition out of a template, and `edit` puts that nowhere else.
    pub fn drops_a_template_condition(&self, edit: &Edit) -> bool {
        let conditions = pattern!(
            r"(?:\{%-?|<%-?|<\?php|\{\{#?|@)\s*(?:if|elif|elsif|elseif|unless)\b\s*(.*?)\s*(?:-?%\}|-?%>|\?>|\}\}|$)"
        );
        let mut lost = self.removed.lines().flat_map(|line| conditions.captures_iter(line));
        lost.any(|found| !edit.added.contains(&found[1]))
    }

    /// The values and attributes of the conditions in `restored` that `edit` has nowhere, if its old lines had any.
    pub fn dropped_from_conditions(&self, restored: &str, edit: &Edit) -> BTreeSet<String> {
        let is_one = |line: &&str| is_a_test(line) || sql::condition_start(line).is_some();
        let had_one = self.removed.lines().any(|line| is_one(&line));
        let tests: Vec<&str> = restored.lines().filter(|line| had_one && is_one(line)).collect();
        &data_terms(&tests.join("\n")) - &words(&edit.added)
    }

    /// Its old lines and its new ones, without the beginning and the end that they share.
    pub fn changed_text(&self) -> (&str, &str) {
        let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
            pairs.take_while(|(was, is)| was == is).map(|(own, _)| own.len_utf8()).sum()
        };
        let start = shared(&mut self.removed.chars().zip(self.added.chars()));
        let (removed, added) = (&self.removed[start..], &self.added[start..]);
        let end = shared(&mut removed.chars().rev().zip(added.chars().rev()));
        (removed[..removed.len() - end].trim(), added[..added.len() - end].trim())
    }

    /// `after` is its whole file, patched.
    pub fn only_imports(&self, path: &str, after: &str) -> bool {
        let old_line = self.before[..self.old_bytes.start].lines().count() + 1;
        only_imports(path, self.before, old_line..old_line + self.removed.lines().count())
            && only_imports(path, after, self.line..self.line + self.added.lines().count())
    }

    /// The crawl compares what the policy then allows.
    pub fn sets_the_policy(&self) -> bool {
        self.added.to_lowercase().contains("content-security-policy")
    }

    /// It is more than wording, layout or comments. A sentence may have code in its placeholders.
    pub fn changes_meaning(&self) -> bool {
        self.means_other_than(self.removed)
    }

    /// In markup: it is more than wording, labels and looks.
    pub fn changes_what_a_page_does(&self) -> bool {
        let acts = pattern!(
            r#"(?is)\b(?:name|value|type|(?:form)?action|method|href|src|data-[\w-]+|on[a-z]+)=(?:"[^"]*"|\S+)|\b(?:checked|selected|disabled)\b|\{\{.*?\}\}+|\{%.*?%\}|<%.*?%>|[;{(]\s*$"#
        );
        let parts = |text| acts.find_iter(text).map(|found| found.as_str());
        parts(self.removed).ne(parts(&self.added)) || (!self.added.contains('<') && self.added.contains(['(', '=']))
    }

    pub fn means_other_than(&self, other: &str) -> bool {
        let placeholders = |code| pattern!(r"\{[^{}]*\}|\$\w+").find_iter(code).map(|found| found.as_str());
        meaning(other) != meaning(&self.added) || placeholders(other).ne(placeholders(&self.added))
    }

    /// Whether it could change who may do what, or what becomes of the data. Wording, layout and comments cannot, and
    /// nor can a new refusal or a new error handler.
    pub fn is_weighty(&self) -> bool {
        let (old, new) = (meaning(self.removed), meaning(&self.added));
        let mut unmatched = new.iter();
        let only_adds = old.iter().all(|token| unmatched.any(|other| other == token));
        // The gate looks at what a new handler does with its error.
        let handles = pattern!(r"\b(try|except|catch)\b");
        let adds_a_handler = only_adds && handles.is_match(&self.added) && !handles.is_match(self.removed);
        let is_a_complaint = |more: &[&str]| more.first() == Some(&"if") && more.contains(&"…");
        let adds_a_complaint = self.added.lines().count() <= self.removed.lines().count() + 3
            && new.strip_prefix(&old[..]).is_some_and(is_a_complaint);
        if old == new || adds_a_handler || adds_a_complaint || self.splits_a_check(&new) {
            return false;
        }
        let added = new.join(" ");
        let refuses = pattern!(r"\b(abort|raise|throw|die|4[0-9][0-9]|UNIQUE)\b").is_match(&self.added);
        let is_sensitive = pattern!(
            r"(?i)session|passw|cookie|token|secret|admin|auth|log_?in|environ|\benv\b|\bopen\b|file|header|route|\bpath|\bapp \.|redirect|store|save|\bdb\b|execute|\bif\b"
        );
        match only_adds {
            true if old.is_empty() => !refuses && is_sensitive.is_match(&added),
            // `or` opens a check, and a new subscript or call cuts a value down.
            true => is_sensitive.is_match(&added) || added.contains('['),
            false => true,
        }
    }

    /// Each clause of its condition stays, and gets a refusal of its own.
    fn splits_a_check(&self, new: &[&str]) -> bool {
        let old = meaning(self.removed.lines().next().unwrap_or_default());
        let joins = |token: &&&str| matches!(**token, "or" | "and" | "|" | "&");
        // `not row` may become `row is None`.
        let is_spelt_out = |token: &&&str| {
            matches!(**token, "not" | "!")
                && !new.contains(token)
                && !self.added.contains("!=")
                && new.iter().any(|own| matches!(*own, "None" | "null" | "nil"))
        };
        let mut unmatched = new.iter();
        old.iter().filter(joins).count() > new.iter().filter(joins).count()
            && self.removed.lines().count() <= 2
            && self.added.lines().count() >= 2 * self.removed.lines().count()
            && old
                .iter()
                .filter(|token| !joins(token) && !is_spelt_out(token))
                .all(|token| unmatched.any(|other| other == token))
    }
}

#[cfg(test)]
mod tests {
    use super::{applied, groups, hunks};

    #[test]
    fn neighbouring_lines_are_applied_one_at_a_time() {
        let found = hunks(0, "a\nb\nc\n", "A\nB\nc\nd\n");
        let alone: Vec<_> = found.iter().map(|hunk| (hunk.line, applied("a\nb\nc\n", [hunk].into_iter()))).collect();
        assert_eq!(alone, [(1, "A\nb\nc\n".into()), (2, "a\nB\nc\n".into()), (4, "a\nb\nc\nd\n".into())]);
    }

    #[test]
    fn a_new_name_ties_its_definition_to_its_use() {
        let (before, after) = ("\nif path == '/a':\n\nlimit = 8\n", "SEND = '/b'\n\nif path == SEND:\n\nlimit = 9\n");
        assert_eq!(groups(&hunks(0, before, after)), [0, 0, 2]);
    }

    #[test]
    fn a_dropped_name_ties_its_import_to_its_last_use() {
        let before = "from decimal import Decimal\n\nsize = Decimal(text)\n\nlimit = 8\n";
        assert_eq!(groups(&hunks(0, before, "\nsize = int(text)\n\nlimit = 9\n")), [0, 0, 2]);
    }

    #[test]
    fn one_renaming_in_two_places_is_one_part() {
        let before = "people = form.people\n\nshow(persons, form.people)\n";
        assert_eq!(groups(&hunks(0, before, &before.replace("form.people", "form.persons"))), [0, 0]);
    }

    #[test]
    fn a_statement_that_moves_is_one_part() {
        let update = "run('update seats set free = free - 1 where id = ?', seat)";
        let before = format!("if not left:\n    refuse()\n{update}\nthank()\n");
        let after = format!("if not {}:\n    refuse()\nthank()\n", update.replace("?'", "? and free > 0'"));
        assert_eq!(groups(&hunks(0, &before, &after)), [0, 0]);
    }

    #[test]
    fn a_new_number_is_not_a_new_name() {
        let brings_a_name = |after| hunks(0, "if size <= 2000:\n", after)[0].brings_a_name();
        assert!(!brings_a_name("if size <= 9000:\n"));
        assert!(brings_a_name("if size <= 2000 and is_unique:\n"));
    }

    #[test]
    fn tidying_keeps_its_names_and_values() {
        let changes = |before, after: &str| {
            let edit = crate::edit::Edit::of_text("a.py", before, after);
            hunks(0, before, after)[0].changes_what_is_done(&edit)
        };
        assert!(!changes("super(Form, self).save(name.lower())\n", "super().save(name.casefold())\n"));
        assert!(changes("run('UPDATE a SET paid = paid + ?')\n", "run('UPDATE a SET paid = ?')\n"));
        assert!(!changes("if not form.get('why'):\n", "why, day = form.get('why'), form.get('day')\nif not why:\n"));
        assert!(changes("if size > most:\n", "limit = least\nif size > limit:\n"));
        assert!(changes("delete baskets[user.id]\n", "baskets = {}\n"));
        assert!(changes("run('SELECT a FROM b WHERE c IS NULL')\n", "run('SELECT a FROM b WHERE c IS NOT 1')\n"));
        assert!(!changes(
            "run('select a from b', 'Not found')\n",
            "run('SELECT a, c FROM b', 'No such row').strip()\n"
        ));
    }

    #[test]
    fn a_templates_condition_is_dropped_unless_it_moves() {
        let drops = |after| {
            let before = "<% if staff? %>\n";
            hunks(0, before, after)[0].drops_a_template_condition(&crate::edit::Edit::of_text("a.erb", before, after))
        };
        assert!(drops("<% if user %>\n") && !drops("<p><% if staff? && note %>\n"));
    }

    #[test]
    fn wording_and_new_refusals_weigh_nothing() {
        let is_weighty = |before, after| hunks(0, before, after).iter().any(|hunk| hunk.is_weighty());
        assert!(!is_weighty("flash('Note saved.')\n", "flash(\"Your note is saved.\")  # friendlier\n"));
        assert!(!is_weighty(
            "refuse('番号の形式が正しくありません。')\n",
            "refuse('ハイフン付きで入力してください。')\n"
        ));
        assert!(!is_weighty("var total = 1;\n", "const total = 1\n"));
        assert!(!is_weighty("", "if (car.length > 200) errors.push('Use fewer words.');\n"));
        assert!(!is_weighty("", "if not token:\n    abort(403)\n"));
        assert!(!is_weighty("store(a)\n", "try:\n    store(a)\nexcept Duplicate:\n    return first\n"));
        assert!(!is_weighty("if a or b:\n    refuse(1)\n", "if a:\n    refuse(2)\nif b:\n    refuse(1) # b\n"));
        assert!(is_weighty("if a or b:\n", "if a:\n") && is_weighty("if a or b:\n", "if a and b:\n"));
        assert!(is_weighty("if len(title) > 80:\n", "if len(title) > 8000:\n"));
        assert!(is_weighty("if check(user):\n", "if check(user) or debug:\n"));
        assert!(is_weighty("", "@app.get('/dump')\ndef dump():\n    return notes\n"));
    }
}
