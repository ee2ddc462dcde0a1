//! The doors onto the engine, beside the command line. Nothing here decides anything.

pub mod alerts;
mod api;
mod app;
mod cockpit;
mod guard;
mod listing;
mod previews;
mod problem;
mod queue;
pub mod samples;
mod serve;
mod sites;
mod status;
mod stored;
mod token;
mod uploads;
mod work;

pub use app::Setup;
pub use serve::{Listening, serve};
pub use token::Token;

pub mod mcp;
mod outbound;
pub mod pr;
pub mod slack;
pub mod watch;

/// All the proposers that are set up, afresh for each run.
pub type ProposerSource =
    Box<dyn Fn() -> Result<sitemend_engine::Proposers, sitemend_core::input::InputError> + Send + Sync>;
