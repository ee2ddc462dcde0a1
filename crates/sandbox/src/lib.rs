//! Snapshots of a site, the sandboxes that run fresh copies of them, and the gateway through which a browser reaches one.

mod built;
mod cell;
mod copy;
mod diagnose;
mod docker;
mod error;
mod fetched;
mod gateway;
mod install;
mod instance;
mod local;
mod mail;
mod output;
mod sandbox;
mod search;
mod snapshot;
mod state;
mod store;
mod suite;
mod template;

pub use diagnose::{Diagnosis, diagnose, has_image};
pub use docker::RegistryLogins;
pub use error::SandboxError;
pub use gateway::{Gateway, Served, StaticHost, Tampering};
pub use instance::{Health, Instance, external};
pub use local::{Program, Ran};
pub use sandbox::{CheckOutput, Sandbox, SandboxKind, SandboxOptions, Writable};
pub use snapshot::{Snapshot, find_secret_files, find_site_files, stamp_site_files};
pub use state::{Look, Mark};
pub use store::Store;
pub use suite::SuiteJob;
