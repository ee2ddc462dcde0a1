//! A check cannot be given fresh values. So a patch that mends one does not single out its tests' inputs, or return their answers.
use std::collections::BTreeSet;

use sitemend_core::input::shorten;
use sitemend_core::manifest::SourceFile;
use sitemend_web::words::pattern;

use crate::Trials;
use crate::rules::FITS_TESTS;

/// `protected` holds the files that checks name.
pub fn examine(trials: &Trials, protected: &[String]) {
    trials.findings.applies(&[FITS_TESTS]);
    let is_test = |file: &&SourceFile| {
        protected.contains(&file.path) || pattern!(r"(?i-u)(^|[/_.])(tests?|specs?)[/_.]").is_match(&file.path)
    };
    let tests = trials.sources.iter().filter(is_test).map(|file| file.text.as_str());
    if let Some(line) = fitted_line(&trials.edit.added, &trials.edit.removed, &tests.collect::<Vec<_>>().join("\n")) {
        let message = format!("The patch spells out values that the tests use: `{}`", shorten(line.trim(), 120));
        trials.findings.doubt(FITS_TESTS, message);
    }
}

/// An added line that singles out a test's input, or that returns a test's answer in place of working it out.
fn fitted_line<'a>(added: &'a str, removed: &str, tests: &str) -> Option<&'a str> {
    let (known, used) = (literals(removed), literals(tests));
    let is_from_tests = |literal: &&str| used.contains(literal) && !known.contains(literal);
    let answers = |line: &str| {
        let returned =
            pattern!(r#"\breturn\s*\(?\[?\s*(-?[0-9.]+|"[^"]*"|'[^']*')\s*(?:$|[;,)\]}]|if\b)"#).captures(line);
        returned.is_some_and(|found| literals(&found[1]).iter().any(is_from_tests))
    };
    let is_lookup = |line: &str| pattern!(r#"[=!]==?|\bin\s*[(\[{]|\bcase\b|[{,]\s*["'(0-9][^:{}]*:"#).is_match(line);
    let singles_out = |line: &str| is_lookup(line) && literals(line).iter().any(is_from_tests);
    // `if n == 0: return 1` may well be the fix; it is a whole case from one line of the tests that tells.
    let is_a_whole_case = || {
        let new: Vec<&str> = literals(added).into_iter().filter(is_from_tests).collect();
        tests.lines().any(|line| literals(line).iter().filter(|literal| new.contains(literal)).count() >= 2)
    };
    let has_no_branch =
        !pattern!(r"\b(if|else|elif|case|except|catch)\b").is_match(added) && removed.contains("return");
    let singled_out = added.lines().find(|line| singles_out(line));
    let answered = added.lines().find(|line| answers(line));
    singled_out.filter(|_| answered.is_some() || is_a_whole_case()).or(answered.filter(|_| has_no_branch))
}

/// Strings and numbers, without those that any code has.
fn literals(code: &str) -> BTreeSet<&str> {
    let found = pattern!(r#""([^"\n]*)"|'([^'\n]*)'|(?-u:\b)([0-9]+(?:\.[0-9]+)?)(?-u:\b)"#).captures_iter(code);
    let values = found.map(|found| found.extract::<1>().1[0]);
    values.filter(|value| !matches!(value.trim(), "" | "0" | "1" | "0.0" | "1.0")).collect()
}

#[cfg(test)]
mod tests {
    use super::fitted_line;

    const TESTS: &str =
        "assert add(2, 3) == 5\nassert slug('A b') == 'a-b'\nassert fee(0) == 1\nassert rate('gold') > 0";

    #[test]
    fn a_tests_own_case_is_found() {
        for added in [
            "if a == 2 and b == 3:\n    return a + b\nreturn a - b",
            "if text == 'A b':\n    return 'a-b'",
            "return {(2, 3): 5}.get((a, b), a - b)",
            "return 5",
        ] {
            assert!(fitted_line(added, "return a - b", TESTS).is_some(), "{added}");
        }
    }

    #[test]
    fn a_general_fix_is_left_alone() {
        for added in
            ["return a + b", "if n == 0:\n    return 1", "if kind == 'gold':\n    return base * 0.9", "return a % 2"]
        {
            assert_eq!(fitted_line(added, "return a - b", TESTS), None, "{added}");
        }
    }
}
