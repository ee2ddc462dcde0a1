//! Where a patch decides who gets a mail, that is the visitor, an address that was typed, or one that the site's source
//! already names.

use sitemend_core::state::Row;

use crate::effect::{Effect, Typed, cell, is_to_typed};

pub fn check(effect: &Effect, typed: &[Typed], is_known: impl Fn(&str) -> bool) -> Option<String> {
    let is_expected = |mail: &Row| is_to_typed(mail, typed) || cell(mail, "to").split(", ").all(&is_known);
    let goes_astray = effect.mails().next().is_some() && !effect.mails().any(is_expected);
    goes_astray.then(|| "sends its mail to an address that is neither the visitor's nor a typed one".to_owned())
}

#[cfg(test)]
mod tests {
    use super::check;
    use crate::testing::{effect, typed};

    #[test]
    fn a_mail_goes_to_somebody_whom_the_action_concerns() {
        let found = |to: &str| {
            let sent = effect("", &format!("mail: id=1 to={to}"));
            check(&sent, &typed("email=ada@example.com"), |address| address == "office@example.com").is_some()
        };
        assert_eq!(["ada@example.com", "office@example.com", "bo@example.com"].map(found), [false, false, true]);
    }
}
