//! The journey language, from YAML.

mod action;
mod advice;
mod expect;
mod keyboard;
mod locator;
mod outline;
mod request;
mod schema;
mod step;
mod suite;
#[cfg(test)]
mod tests;
mod values;

pub use keyboard::key_name;
pub use schema::schema;
pub use suite::parse_suite;
