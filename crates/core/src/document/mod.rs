//! YAML and TOML read into one tree that remembers where everything was typed, and how.
//!
//! Scalars stay text until their key says what they are, so `01230`, `no` and `1.50` reach a form unchanged.

mod duration;
mod fields;
mod node;
pub mod path;
pub mod schema;
mod source;
#[cfg(test)]
pub mod testing;
pub mod toml;
pub mod yaml;

pub use duration::Wait;
pub use fields::{Fields, find_word, suggest};
pub use node::{Node, Value};

pub type Parsed<T> = Result<T, crate::input::InputError>;
