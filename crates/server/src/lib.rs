//! The doors onto the engine, beside the command line. Nothing here decides anything.

mod api;
mod app;
mod guard;
mod previews;
mod problem;
mod queue;
pub mod samples;
mod serve;
mod sites;
mod status;
mod token;
mod uploads;
mod work;

pub use app::Setup;
pub use serve::{Listening, serve};
pub use token::Token;
