//! The sandboxes and the gateway, against real Docker and real processes. `deploy/images.sh` provides the images.

mod cleanup;
mod external;
mod gateway;
mod images;
mod isolation;
mod lifecycle;
mod local;
mod registry;
mod snapshots;
mod static_sites;
mod support;
mod timings;
