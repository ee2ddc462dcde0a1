//! The site's own source, read just deeply enough to tell where something on a page came from.

mod context;
mod dispatch;
pub mod fields;
mod files;
pub mod handlers;
pub mod markup;
pub mod origin;
pub mod routes;
pub mod words;

pub use files::{File, Language, Site};

pub(crate) use sitemend_core::pattern;
