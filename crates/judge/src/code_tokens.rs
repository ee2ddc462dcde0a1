//! A few lines of code in any language, as tokens.

use std::collections::BTreeSet;

use sitemend_web::words::pattern;

pub(crate) fn tokens(code: &str) -> Vec<&str> {
    let token = pattern!(r#"(?m)"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(?:\#|//).*$|/\*.*?\*/|^\s*/?\*.*$|\w+|\S"#);
    let is_comment = |token: &&str| {
        token.len() > 1 && ["#", "//", "/*", "*"].iter().any(|mark| token.trim_start().starts_with(mark))
    };
    token.find_iter(code).map(|found| found.as_str()).filter(|token| !is_comment(token)).collect()
}

/// Those inside strings too, since a query is one.
pub(crate) fn tokens_through_strings(code: &str) -> impl Iterator<Item = regex::Match<'_>> {
    pattern!(r"\$?\w+|[=!<>]=+|[=-]>|&&|\|\||\?\?|\S").find_iter(code)
}

pub(crate) fn strings_only_in<'a>(code: &'a str, other: &str) -> BTreeSet<&'a str> {
    let others = tokens(other);
    let strings = tokens(code).into_iter().filter(|token| is_string(token) && !others.contains(token));
    strings.map(|token| &token[1..token.len() - 1]).filter(|text| text.len() > 1).collect()
}

pub(crate) fn is_string(token: &str) -> bool {
    token.len() >= 2 && token.starts_with(['"', '\''])
}

/// The tokens that decide what code does: sentences and version numbers all count as one, and the style of a
/// declaration as nothing.
pub(crate) fn meaning(code: &str) -> Vec<&str> {
    let is_wording = |text: &str| {
        pattern!(r"^[\p{L}<][^\\^$*]*[ >]|^\p{Lu}\p{Ll}+\W?$|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー]{6}")
            .is_match(text)
            && !pattern!(r"(?i)\b(select|insert|update|delete|where|httponly|samesite|-src)\b").is_match(text)
    };
    let kept =
        tokens(code).into_iter().filter(|token| !matches!(*token, "var" | "let" | "const" | ";" | "," | "(" | ")"));
    let content = |token| match is_string(token) {
        true if is_wording(&token[1..token.len() - 1]) || pattern!(r"^.v?[0-9]+(\.[0-9]+){2}.$").is_match(token) => "…",
        true => &token[1..token.len() - 1],
        false => token,
    };
    kept.map(content).filter(|token: &&str| !token.is_empty()).collect()
}

pub(crate) fn words(text: &str) -> BTreeSet<String> {
    pattern!(r"\w+").find_iter(text).map(|word| word.as_str().to_lowercase()).collect()
}

/// One name may be a slip for the other, or its longer form.
pub(crate) fn is_like(one: &str, other: &str) -> bool {
    let (one, other) = (one.to_lowercase(), other.to_lowercase());
    let (short, long) = if one.len() < other.len() { (&one, &other) } else { (&other, &one) };
    let is_a_part = short.len() * 2 >= long.len() && (long.starts_with(short) || long.ends_with(short));
    short.len() > 3
        && (is_a_part || (long.len() <= short.len() + 2 && strsim::osa_distance(short, long) * 4 <= long.len()))
}

/// Its names and values, those in its queries too.
pub(crate) fn terms(code: &str) -> BTreeSet<String> {
    words(&meaning(code).join(" "))
}

/// Of those, the literals and the attributes. Variables and calls come and go as code is tidied.
pub(crate) fn data_terms(code: &str) -> BTreeSet<String> {
    let all = tokens(code);
    let is_data = |at: &usize| {
        let is_an_attribute = matches!(all[..*at], [.., "."] | [.., "-", ">"]) && all.get(at + 1) != Some(&"(");
        // Ruby's conversions are calls without brackets.
        let is_an_attribute = is_an_attribute && !pattern!("^to_[a-z]$").is_match(all[*at]);
        is_an_attribute || is_string(all[*at]) || pattern!(r"(?i)^([0-9]+|true|false)$").is_match(all[*at])
    };
    (0..all.len()).filter(is_data).flat_map(|at| terms(all[at])).collect()
}
