//! A button that worked brings no error in the console, and no request that fails.

use crate::exploration::{Comparison, Objections};
use crate::inquiry::Objection;
use crate::rules::{NO_NEW_ERRORS, Rule};

pub const RULE: Rule = NO_NEW_ERRORS;

pub fn find(Comparison { before, after, .. }: Comparison) -> Objections {
    let error = after.error.as_ref().filter(|_| before.error.is_none());
    let objection = |error| Objection::new(format!("now brings an error: {error}"), "no error", error);
    Vec::from_iter(error.map(|error| (String::new(), objection(error))))
}
