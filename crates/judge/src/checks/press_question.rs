//! A button that asked before it acted still does, and sends nothing if the answer is no. One that acted on the page
//! alone, as "Cancel" does, has not become a submit button.

use crate::exploration::{Comparison, Objections};
use crate::rules::{REQUEST_SENT, Rule};

pub const RULE: Rule = REQUEST_SENT;

pub fn find(Comparison { before, after, .. }: Comparison) -> Objections {
    let request = after.writes.first().filter(|_| before.writes.is_empty());
    let how = match (before.asks, after.asks) {
        (true, true) => "although its dialog is dismissed",
        (true, false) => "without asking first",
        _ if after.submits && !before.submits => "as its form's submit button, whereas it sent nothing",
        _ => return Vec::new(),
    };
    Vec::from_iter(request.map(|request| (String::new(), format!("now sends {request} {how}").into())))
}
