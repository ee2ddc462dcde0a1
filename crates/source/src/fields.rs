//! The names of the fields that a piece of server code reads.

use std::ops::Range;

use super::frameworks::FIELD_READS;
use super::pattern;

/// Their places in `code`.
pub fn read_in(code: &str) -> Vec<Range<usize>> {
    let reads = pattern!(
        r#"(?x) (?:form|forms|files|FILES|POST|GET|REQUEST|args|values|data|fields|params|body|query|payload|json)
                (?:\.get(?:list|first|value)?\(|\[)\s*["']([\w.\[\]-]+)["']
        | \b(?:field|value|param|input)\(\s*(?:\w+\s*,\s*)?["']([\w-]+)["']
        | ["']([\w-]+)["']\ (?:not\ )?in\ (?:self\.)?(?:request\.)?(?:form|POST|GET|FILES|files|args)\b"#
    );
    let lists = pattern!(
        r#"(?x) \{([\w\s,]+)\}\s*=\s*(?:\w+\.)*(?:body|query)\b
        | \.permit\(((?:\s*:\w+,?)+)
        | (?:\bfor\ \w+\ in|(?i:fields|required))\s*=?\s*[(\[]((?:\s*["']\w+["'],?)+)"#
    );
    let first = |found: regex::Captures| found.iter().skip(1).flatten().next().map(|name| name.range());
    let found = reads.captures_iter(code).chain(FIELD_READS.captures_iter(code));
    let mut names: Vec<Range<usize>> = found.filter_map(first).collect();
    names.sort_by_key(|name| name.start);
    names.dedup();
    let mut in_list = |list: Range<usize>, word: &regex::Regex| {
        let found = word.captures_iter(&code[list.clone()]).filter_map(first);
        names.extend(found.map(|name| list.start + name.start..list.start + name.end));
    };
    lists.captures_iter(code).filter_map(first).for_each(|list| in_list(list, pattern!(r"(\w+)")));
    if pattern!(r"^class \w+\(BaseModel").is_match(code) {
        in_list(0..code.len(), pattern!(r"(?m)^\s+(\w+)\s*:"));
    }
    names
}
