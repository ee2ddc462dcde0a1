//! The least fix within a larger one: one of the baseline's names, corrected as the patch corrects it. If the journeys pass with
//! that alone, the author's own lines work again, and show what the patch's rewrite should do.

use sitemend_core::manifest::SourceFile;
use sitemend_web::words::{pattern, whole_matches};

use crate::code_tokens::{is_like, tokens_through_strings};
use crate::edit::Edit;

const MOST_CORRECTIONS: usize = 2;
/// A patch that has more is no fix of one name.
const MOST_BYTES: usize = 20_000;

/// Old names with their new ones, the likeliest first. `error` is what the baseline logged.
pub fn corrections<'a>(edit: &'a Edit, sources: &'a [SourceFile], error: &str) -> Vec<(&'a str, &'a str)> {
    if edit.added.len() + edit.removed.len() > MOST_BYTES {
        return Vec::new();
    }
    let count = |text: &str, word: &str| whole_matches(text, word).count();
    let is_a_name = |token: &str| token.len() > 2 && token.starts_with(char::is_alphabetic);
    let is_gone = |old: &str| is_a_name(old) && count(&edit.added, old) == 0;
    let is_new = |new: &str| is_a_name(new) && count(&edit.added, new) > count(&edit.removed, new);
    let (removed, added) = (tokens(&edit.removed), tokens(&edit.added));
    let new_names: Vec<_> = added.windows(4).filter(|new| is_new(new[1])).collect();
    let mut found = Vec::new();
    for old in removed.windows(4).filter(|old| is_gone(old[1])) {
        let is_blamed = count(error, old[1]) > 0;
        for new in &new_names {
            let (is_in_its_place, is_alike) = ((old[0], &old[2..]) == (new[0], &new[2..]), is_like(old[1], new[1]));
            let signs = [is_blamed, is_in_its_place, is_alike].into_iter().filter(|sign| *sign).count();
            found.extend((signs > 1).then_some((signs, old[1], new[1])));
        }
        // The patch may drop the misspelt name, and bring in no other.
        if is_blamed {
            let files = sources.iter().filter(|file| crate::code::is_own(&file.path));
            let names = files.flat_map(|file| tokens(&file.text)).filter(|new| *new != old[1] && is_like(old[1], new));
            let nearest = names.min_by_key(|new| strsim::damerau_levenshtein(old[1], new));
            found.extend(nearest.map(|new| (1, old[1], new)));
        }
    }
    found.sort_by_key(|(signs, ..)| std::cmp::Reverse(*signs));
    let mut pairs = Vec::new();
    for (_, old, new) in found {
        pairs.extend((pairs.len() < MOST_CORRECTIONS && !pairs.contains(&(old, new))).then_some((old, new)));
    }
    pairs
}

/// `code` with the name `old` replaced wherever it stands whole.
pub fn corrected(code: &str, (old, new): (&str, &str)) -> String {
    let name = |found: &regex::Captures| if &found[0] == old { new.to_owned() } else { found[0].to_owned() };
    pattern!(r"\w+").replace_all(code, name).into_owned()
}

fn tokens(code: &str) -> Vec<&str> {
    let tokens = tokens_through_strings(code).map(|found| found.as_str().trim_start_matches('$'));
    // The padding gives the first and the last one neighbours.
    [""].into_iter().chain(tokens).chain(["", ""]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const INSERT: &str = "run('INSERT INTO orders (total, remarks) VALUES (?, ?)', total, text)\n";

    fn of(after: &str, error: &str) -> Vec<String> {
        let sources = [SourceFile { path: "db.py".into(), text: "CREATE TABLE orders (total, remark)".into() }];
        let edit = Edit::of_text("a.py", INSERT, after);
        corrections(&edit, &sources, error).into_iter().map(|pair| corrected(INSERT, pair)).collect()
    }

    #[test]
    fn a_rewrite_holds_the_name_that_mends_the_old_line() {
        let rewritten = "run('INSERT INTO orders (total, note) VALUES (:sum, :text)', sum=price, text=text)\n";
        assert_eq!(of(rewritten, "no column named remarks")[0], INSERT.replace("remarks", "note"));
        assert_eq!(of(rewritten, ""), [""; 0]);
    }

    #[test]
    fn a_dropped_name_is_looked_for_in_the_site() {
        let shorter = "run('INSERT INTO orders (total) VALUES (?)', total)\n";
        assert_eq!(of(shorter, "no column named remarks"), [INSERT.replace("remarks", "remark")]);
    }
}
