//! Trials, the repair loop, challenges, the journal, apply and undo.

mod apply;
mod archive;
mod attempt;
mod browsers;
mod challenge;
mod checks;
mod error;
mod history;
mod home;
mod journal;
mod offer;
mod options;
mod proof;
mod remember;
mod repair;
mod revision;
mod rig;
mod run;
mod screening;
mod site;
mod spares;
mod suite;
mod tournament;
mod trial;
mod version;

pub use apply::{Approval, Fault, Written, apply, recover, undo};
pub use error::Error;
pub use home::Home;
pub use journal::Listener;
pub use options::{Approver, Options, Selection};
pub use proof::recheck;
pub use repair::Proposers;
pub use revision::run_revision;
pub use run::{Task, run};
pub use site::Site;
pub use tournament::Budget;
