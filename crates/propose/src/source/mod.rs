//! The site's own source, read just deeply enough to tell where something on a page came from.

mod dispatch;
pub mod fields;
mod files;
pub mod handlers;
pub mod markup;
pub mod origin;
pub mod routes;
pub mod words;

pub use files::{File, Language, Site};

/// A regular expression, compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("a valid pattern"));
        &*PATTERN
    }};
}
pub(crate) use pattern;
