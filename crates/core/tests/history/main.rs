//! The search over revisions, and the comparison of snapshots.

mod compare;
mod search;
