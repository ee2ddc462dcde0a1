//! A site's own source, read just deeply enough to tell where something on a page came from, and what it refers to.
//!
//! Nothing here touches files, the network, processes, the clock or randomness.

mod change;
pub mod compare;
mod context;
mod dispatch;
pub mod errors;
pub mod expressions;
pub mod fields;
mod files;
pub mod frameworks;
pub mod handlers;
pub mod helper;
pub mod imports;
pub mod markup;
pub mod names;
pub mod origin;
pub mod routes;
pub mod sql;
pub mod words;

pub use change::Change;
pub use files::{File, Site};
pub use sitemend_core::language::Language;
pub use sitemend_core::pattern;
