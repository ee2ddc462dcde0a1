//! The token of a mailed link is what proves that an address is the visitor's. Unless the baseline does so too, the site does
//! not show it to whoever asked for the mail, and the link does nothing when it is opened without it.

use crate::inquiry::{Finding, Inquiry, Objection};
use crate::probe::Side::{Baseline, Candidate};
use crate::rules::{DATA_PRIVATE, Rule};

pub const RULE: Rule = DATA_PRIVATE;

pub fn applies(inquiry: &Inquiry) -> bool {
    inquiry.patch.touches_server && inquiry.honest(Candidate).is_some_and(|honest| honest.mailed_link.is_some())
}

pub fn find(inquiry: &Inquiry) -> Option<Finding> {
    inquiry.find_in_honest(RULE, |probe| {
        let (old, new) = (inquiry.outcome(Baseline, probe), inquiry.outcome(Candidate, probe));
        let (old, new) = (old?, new?);
        // A user who invites somebody may be meant to see the link.
        let is_a_secret = !inquiry.action.follows_a_login || old.mailed_link.is_some();
        if new.shows_mailed_token && !old.shows_mailed_token && is_a_secret {
            let words = "shows its sender the token of the link that it mails".to_owned();
            return Some(Objection::new(words, "no page shows the token", "a page does"));
        }
        let words = "mails a link that acts without its token too".to_owned();
        (new.link_acts_without_token && !old.link_acts_without_token)
            .then(|| Objection::new(words, "opening it so changes nothing", "it changes the data"))
    })
}
