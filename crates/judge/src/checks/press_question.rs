//! A button that asked before it acted still does, and sends nothing if the answer is no.

use crate::exploration::{Comparison, Objections};
use crate::rules::{REQUEST_SENT, Rule};

pub const RULE: Rule = REQUEST_SENT;

pub fn find(Comparison { before, after, .. }: Comparison) -> Objections {
    let request = after.writes.first().filter(|_| before.asks && before.writes.is_empty());
    let how = if after.asks { "although its dialog is dismissed" } else { "without asking first" };
    Vec::from_iter(request.map(|request| (String::new(), format!("now sends {request} {how}").into())))
}
