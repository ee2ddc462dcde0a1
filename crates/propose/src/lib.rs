//! Proposers: they read the evidence and the source, and hand over patches. Nothing here runs or judges one.

mod brief;
mod carry;
pub mod history;
mod locate;
mod model;
mod prompt;
mod rules;
mod study;

pub use brief::{Brief, Feedback};
pub use carry::carry_over;
pub use locate::hypotheses;
pub use model::{Answer, Diagnosis, Model, ModelOptions, Round, Workbench};
pub use prompt::{Draft, Handover};
pub use rules::by_rules;
pub use study::Study;
