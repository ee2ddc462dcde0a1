//! `sitemend.toml`.

mod keys;
mod model;
mod parse;
mod schema;
#[cfg(test)]
mod tests;
mod values;

pub use model::*;
pub use parse::parse;
pub use schema::schema;
