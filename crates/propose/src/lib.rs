//! Proposers: repair rules and model clients.
