//! The sandboxes and the gateway, against real Docker and real processes. `deploy/images.sh` provides the images.

mod cleanup;
mod cloning;
mod confinement;
mod external;
mod gateway;
mod images;
mod isolation;
mod lifecycle;
mod local;
mod registry;
mod services;
mod snapshots;
mod state;
mod static_sites;
mod support;
mod timings;
