//! `sitemend.toml`.

mod keys;
mod model;
mod parse;
mod schema;
mod services;
#[cfg(test)]
mod tests;
mod values;

pub use model::*;
pub use parse::parse;
pub use schema::schema;
