//! Journeys: what a visitor does on a site, and what they should see.

mod describe;
mod model;
mod parse;
mod secrets;
mod text;
mod write;

pub use model::*;
pub(crate) use parse::key_name;
pub use parse::{parse_suite, schema};
pub use text::{Text, Values};
pub use write::to_yaml;
