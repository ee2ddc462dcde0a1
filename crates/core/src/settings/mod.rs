//! `sitemend.toml`.

mod keys;
mod model;
mod parse;
mod values;

pub use model::*;
pub use parse::parse;
