//! The names of the fields that a piece of server code reads.

use std::ops::Range;

use super::pattern;

/// Their places in `code`.
pub fn read_in(code: &str) -> Vec<Range<usize>> {
    let reads = pattern!(
        r#"(?x) (?:form|forms|files|FILES|POST|GET|REQUEST|args|values|data|fields|params|body|query|payload|json)
                (?:\.get(?:list|first|value)?\(|\[)\s*["']([\w.\[\]-]+)["']
        | \b(?:get_(?:body_|query_)?arguments?|field|value|param|input)\(\s*(?:\w+\s*,\s*)?["']([\w-]+)["']
        | \b(?:(?:req|request|ctx)\.query|body|form|fields)\.(\w+)(?:\.trim|[^\w(.])
        | ["']([\w-]+)["']\ (?:not\ )?in\ (?:self\.)?(?:request\.)?(?:form|POST|GET|FILES|files|args)\b
        | (\w+)\s*:[^=,\n]*=\s*(?:Form|File)\(
        | (\w+)\s*:\s*Annotated\[[^\]]*(?:Form|File)\(
        | (\w+)\s*=\s*(?:forms\.|wtforms\.)?\w+Field\("#
    );
    let lists = pattern!(
        r#"(?x) \{([\w\s,]+)\}\s*=\s*(?:\w+\.)*(?:body|query)\b
        | (?:\bfor\ \w+\ in|(?i:fields|required))\s*=?\s*[(\[]((?:\s*["']\w+["'],?)+)"#
    );
    let first = |found: regex::Captures| found.iter().skip(1).flatten().next().map(|name| name.range());
    let mut names: Vec<Range<usize>> = reads.captures_iter(code).filter_map(first).collect();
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
