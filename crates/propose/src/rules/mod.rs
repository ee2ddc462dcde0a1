//! Repair rules.
use sitemend_core::patch::Patch;
pub fn by_rules(_brief: &crate::Brief) -> Vec<Patch> {
    Vec::new()
}
