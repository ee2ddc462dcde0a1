//! What an action did to a site's data, and the checks that read that. Nothing here has I/O, a clock or randomness.
//!
//! A check returns what it observed in words that follow the action's name. Those words show a stored value only if
//! it is a number or was typed, because the rest is the user's data.

pub mod checks;
mod effect;
#[cfg(test)]
mod testing;
mod value;

pub use effect::{Effect, Typed};
