//! The queries in a few lines of code. They are often put together from pieces, which a parser of whole statements would refuse.

use crate::pattern;

/// One test of a query's condition, such as `pet.state = 'open'`.
#[derive(Debug, PartialEq)]
pub struct Predicate<'a> {
    pub column: &'a str,
    /// The whole test, if it is against a literal and so needs no parameter.
    pub literal_test: Option<&'a str>,
}

/// A lower-case `and` is the host language's own, unless it follows a value of SQL.
pub fn predicates(code: &str) -> Vec<Predicate<'_>> {
    let keyword = pattern!(r"(?:\b(?i:where)|\bAND|(?:[?'0-9]|%s|:\w+|(?i:null)) +and) +\(?");
    let test = pattern!(
        r"^(?:\w+\.)?([A-Za-z_]\w*) *(?:[<>!]?=|<>|[<>]|(?i:is not|is|in|not|like|between)\b)( *(?:'[^'\n]*'|[0-9]+\b|(?i:null)\b))?"
    );
    let tests = keyword.find_iter(code).filter_map(|found| test.captures(&code[found.end()..]));
    tests
        .filter_map(|found| {
            let literal_test = found.get(2).map(|_| found.get_match().as_str());
            Some(Predicate { column: found.get(1)?.as_str(), literal_test })
        })
        .collect()
}

/// Where the first test of a condition begins.
pub fn condition_start(code: &str) -> Option<usize> {
    Some(pattern!(r"\b(WHERE|where|AND) ").find(code)?.end())
}

/// The columns that a `CREATE TABLE` or an `ALTER TABLE` declares with a default.
pub fn columns_with_a_default(code: &str) -> impl Iterator<Item = &str> {
    let declared = pattern!(r"(?i)\b(\w+) +(?:int|bool|text|real|numeric|varchar)[\w() ]* default\b");
    declared.captures_iter(code).map(|found| found.extract::<1>().1[0])
}

pub fn is_a_filtered_select(line: &str) -> bool {
    pattern!(r"(?i)\bselect\b").find(line).is_some_and(|found| !predicates(&line[found.end()..]).is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_querys_tests_are_told_from_the_codes_own() {
        let found = predicates("run('update a set b = ? where id = ? and a.pet_id is null AND n > 3 and m = :m')");
        let found = Vec::from_iter(found.iter().map(|own| (own.column, own.literal_test)));
        assert_eq!(found, [("id", None), ("pet_id", Some("a.pet_id is null")), ("n", Some("n > 3")), ("m", None)]);
        assert_eq!(predicates("if name and size > 3:"), []);
    }
}
