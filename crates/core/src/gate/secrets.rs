//! Credentials, known by their shape or by the name that they are given.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::redact::{MASK, merged};

/// Tokens whose issuers made them recognisable, private keys, and passwords in URLs.
static SHAPED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?-u:\b) (?: (?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_[A-Za-z0-9]{30,} | github_pat_[A-Za-z0-9_]{30,}
          | glpat-[A-Za-z0-9_-]{20,} | xox[abeprs]-[A-Za-z0-9-]{10,} | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}
          | sk-(?:ant|proj|live)-[A-Za-z0-9_-]{16,} | sk-[A-Za-z0-9]{20,} | AIza[A-Za-z0-9_-]{35}
          | SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,} | (?:hf|npm|whsec)_[A-Za-z0-9]{30,} | nvapi-[A-Za-z0-9_-]{30,}
          | eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,} )
        | -----BEGIN[A-Z\x20]*PRIVATE\x20KEY[A-Z\x20]*----- (?:(?s:.)*?-----END[A-Z\x20]*----- | [A-Za-z0-9+/=\r\n\\]*)
        | ://[A-Za-z0-9_.-]*:(?P<value>[A-Za-z0-9_.!*~+=^&-][A-Za-z0-9_.!*~+=^&%$-]{3,})@";
    Regex::new(pattern).expect("the pattern is fixed")
});

/// A literal given to a name such as `api_key`, or to `Bearer`.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        (?: (?i-u:secret|(?P<password>passw(?:or)?d)|token|(?:api|access|private|secret|signing)[_-]?key) ["'\]]{0,2}
            [\x20\t]* (?:=>|[:=]) [\x20\t]* b?["'`]
          | Bearer\x20 )
        (?P<value>[A-Za-z0-9+/=_.!@\#$%^&*~-]{8,}) ["'`]"#;
    Regex::new(pattern).expect("the pattern is fixed")
});

/// Where `text` holds something that looks like a credential, in order and without overlaps.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let shaped = SHAPED.captures_iter(text).filter_map(|found| found.name("value").or(found.get(0)));
    let named = NAMED
        .captures_iter(text)
        .filter(|found| is_credential(&found["value"], found.name("password").is_some()))
        .filter_map(|found| found.name("value"));
    merged(shaped.chain(named).map(|found| found.range()).collect())
}

/// Field names, selectors, paths and variables are given to such names too. They are words, perhaps numbered.
fn is_credential(value: &str, is_password: bool) -> bool {
    let digit_runs = value.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty()).count();
    let digits = value.chars().filter(char::is_ascii_digit).count();
    let is_reference = value.starts_with(['/', '#', '.', '$', '%']);
    let is_chosen_password = is_password && digits > 0 && !value.to_lowercase().contains("pass");
    !is_reference
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && (digit_runs >= 2 || digits >= 3 || is_chosen_password)
}

pub fn mask(text: &str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for range in find(text) {
        masked.extend([&text[copied..range.start], MASK]);
        copied = range.end;
    }
    masked + &text[copied..]
}
