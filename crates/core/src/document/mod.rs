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

/// Another tool's YAML file. Every scalar is a string, as it was typed.
pub fn yaml_value(file: &str, text: &str) -> Parsed<serde_json::Value> {
    fn plain(node: &Node) -> serde_json::Value {
        match &node.value {
            Value::Empty => serde_json::Value::Null,
            Value::Scalar { text, .. } => (**text).into(),
            Value::List(items) => items.iter().map(plain).collect(),
            Value::Map(entries) => entries.iter().map(|(key, value)| (key.written(), plain(value))).collect(),
        }
    }
    Ok(yaml::parse(file, text)?.first().map(|tree| plain(&tree.node)).unwrap_or_default())
}
