//! Snapshots, the Docker and local sandboxes, and the gateway.
