//! `sitemend.toml`.

mod model;

pub use model::*;
