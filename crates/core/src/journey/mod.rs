//! Journeys: what a visitor does on a site, and what they should see.

mod describe;
mod model;
mod text;

pub use model::*;
pub use text::{Text, Values};
