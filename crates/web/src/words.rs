//! Judging text and paths by their look.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
pub use sitemend_core::address::path_of;
pub use sitemend_core::pattern;
use url::form_urlencoded;

static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "invalid|required|error|must|wrong|incorrect|fail|denied|forbidden|expired|already|missing|cannot|can't\
        |could not|unable|too (long|short|many|large)|not (an?|valid|allowed|found|match|available)|unknown|taken\
        |try again|please (enter|fill|give|choose|select|provide|write|pick)|needs? an?";
    Regex::new(&format!(r"(?i-u)\b({words})")).expect("the pattern is valid")
});

/// How often the text sounds like a refusal. It knows only English, so it is never the only sign of one.
pub fn complaints(text: &str) -> usize {
    COMPLAINT.find_iter(text).count()
}

/// Letters and digits only, in lower case, so that spacing and punctuation do not matter.
pub fn bare(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn shows(text: &str, wanted: &str) -> bool {
    let wanted = bare(wanted);
    !wanted.is_empty() && bare(text).contains(&wanted)
}

/// Where `word` stands in `text`, other than as part of a longer word.
pub fn whole_matches(text: &str, word: &str) -> impl Iterator<Item = usize> {
    text.match_indices(word).map(|(at, _)| at).filter(move |at| {
        !text[..*at].ends_with(char::is_alphanumeric) && !text[at + word.len()..].starts_with(char::is_alphanumeric)
    })
}

/// The paths that source code spells out, Django's too, which have no leading slash.
pub fn quoted_paths(code: &str) -> impl Iterator<Item = &str> {
    let literals = pattern!(r#"["'`](/[A-Za-z0-9_./-]{1,80})["'`]|\bpath\(\s*["']([A-Za-z0-9_./-]{1,80})["']"#);
    literals.captures_iter(code).map(|found| found.extract::<1>().1[0])
}

/// The path with the parts that differ from one copy to the next, such as ids, masked.
pub fn shape(url: &str) -> String {
    let mask = |part| if is_id(part) { "*" } else { part };
    path_of(url).split('/').map(mask).collect::<Vec<_>>().join("/")
}

/// The path as a reason shows it: with a counter, which is the same in every run, but no made-up id.
pub fn steady_path(url: &str) -> String {
    let mask = |part: &'_ str| {
        if is_id(part) && part.len() >= 8 && part.contains(|c: char| c.is_ascii_digit()) { "*" } else { part }
            .to_owned()
    };
    path_of(url).split('/').map(mask).collect::<Vec<_>>().join("/")
}

/// Many sites choose the page by the query, so that counts too.
pub fn is_same_page(one: &str, other: &str) -> bool {
    shape(one) == shape(other) && query(one) == query(other)
}

/// What tells one handler from another. Unlike a shape, it keeps the query, and names such as `addUser` and `step2`.
pub fn route(url: &str) -> String {
    let is_name = |part| pattern!(r"^[a-z]{2,}(?:[A-Z_-][a-z]{2,})*[0-9]?$").is_match(part);
    let parts: Vec<&str> =
        path_of(url).split('/').map(|part| if is_id(part) && !is_name(part) { "*" } else { part }).collect();
    format!("{}{:?}", parts.join("/"), query(url))
}

/// With its ids emptied, and the addresses to return to.
fn query(url: &str) -> Vec<(String, String)> {
    let pairs = query_pairs(url.split('#').next().unwrap_or_default()).into_owned();
    pairs
        .map(|(name, value)| (name, if is_id(&value) || value.starts_with('/') { String::new() } else { value }))
        .collect()
}

/// Of a path that has no fragment.
pub fn query_pairs(path: &str) -> form_urlencoded::Parse<'_> {
    form_urlencoded::parse(path.split_once('?').map_or("", |(_, query)| query).as_bytes())
}

/// Where a path such as `/notes/17` or `/note?id=17` has its item's number.
pub fn item_number(path: &str) -> Option<Range<usize>> {
    Some(pattern!(r"(?:/|id=)([0-9]{1,9})(?:[/?&]|$)").captures(path)?.get(1)?.range())
}

/// The last part of an address that is long and made up.
pub fn token_in(url: &str) -> Option<&str> {
    url.split(['/', '?', '&', '=']).rfind(|part| part.len() >= 16 && part.contains(|c: char| c.is_ascii_digit()))
}

/// A 301 that only corrects an address's spelling: the browser follows it with a GET, and what was posted is lost.
pub fn drops_the_body(status: u16, from: &str, to: &str) -> bool {
    let to = pattern!(r"^https?://[^/]*").replace(path_of(to), "");
    let from = path_of(from);
    status == 301 && from != to && from.trim_end_matches('/').eq_ignore_ascii_case(to.trim_end_matches('/'))
}

pub fn is_id(part: &str) -> bool {
    let looks_made_up =
        |word: &str| word.contains(|c: char| c.is_ascii_digit()) || word.chars().skip(1).any(char::is_uppercase);
    // A dot marks a file's name, unless a signature stands beside it.
    let is_a_signature = |word: &str| word.len() >= 24 && word.chars().filter(char::is_ascii_uppercase).count() > 4;
    if part.contains('.') { part.split('.').any(is_a_signature) } else { looks_made_up(part) }
}

/// Following such a path would end the visit or destroy what the rest of it looks at.
pub fn is_destructive(path: &str) -> bool {
    is_logout(path)
        || pattern!(r"(?i-u)delete|remove|destroy|drop|reset|shutdown|clear").is_match(&without_lookalikes(path))
}

pub fn is_logout(path: &str) -> bool {
    pattern!(r"(?i-u)(log|sign)[-_]?(out|off)").is_match(&without_lookalikes(path))
}

/// Harmless words that hold an alarming one, or begin one with the next: `/catalog-offers`.
fn without_lookalikes(path: &str) -> std::borrow::Cow<'_, str> {
    pattern!(r"(?i-u)catalog|\bblog|design|clearance|nuclear|\bpreset|dropdown|backdrop").replace_all(path, "~")
}

pub fn is_token_name(name: &str) -> bool {
    pattern!(r"(?i-u)csrf|xsrf|token|nonce|authenticity|^sectok$").is_match(name)
}

pub fn is_password_name(name: &str) -> bool {
    pattern!(r"(?i-u)passw|passphrase|pwd|^pass$|^pw$").is_match(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_harmless_word_that_holds_an_alarming_one_is_followed() {
        for path in ["/catalog-offers", "/blog-outline", "/clearance", "/presets", "/docs/dropdown"] {
            assert!(!is_destructive(path), "{path}");
        }
        for path in ["/blog/logout", "/weblogout", "/catalog/deleteitem", "/presets/reset"] {
            assert!(is_destructive(path), "{path}");
        }
    }

    #[test]
    fn a_shape_masks_ids_but_not_names() {
        assert_eq!(shape("/notes/42/edit?x=1"), "/notes/*/edit");
        assert_eq!(shape("/paste/XKQA"), "/paste/*");
        assert_eq!(shape("/About/page2.html"), "/About/page2.html");
    }

    #[test]
    fn a_query_tells_pages_apart_unless_only_its_ids_differ() {
        assert!(is_same_page("/?do=show&id=7#top", "/?do=show&id=12"));
        assert!(!is_same_page("/?db=shop", "/?db=shop&schema="));
    }

    #[test]
    fn handlers_differ_by_name_and_by_query_but_not_by_id() {
        assert_ne!(route("/api/addUser"), route("/api/sendMessage"));
        assert_ne!(route("/step1"), route("/step2"));
        assert_ne!(route("/?do=login"), route("/?do=contact"));
        assert_eq!(route("/notes/7/edit?v=3"), route("/notes/8f3a/edit?v=4"));
    }

    #[test]
    fn a_corrected_spelling_is_told_from_a_redirect_after_a_post() {
        assert!(drops_the_body(301, "/api/notes", "http://127.0.0.1:80/api/notes/?a=1"));
        assert!(!drops_the_body(301, "/notes", "/notes"));
        assert!(!drops_the_body(308, "/notes/", "/notes"));
    }

    #[test]
    fn thanks_is_no_complaint() {
        assert_eq!(complaints("Thank you! Please check your inbox."), 0);
        assert_eq!(complaints("Please enter a name. That is not an email address."), 2);
    }
}
