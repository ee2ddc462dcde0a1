//! What a Content-Security-Policy lets a page do. Two policies are compared by putting the same attempts to both.

use content_security_policy::{
    CheckResult, CspList, Destination, Element, Initiator, InlineCheckType, NavigationCheckType, ParserMetadata,
    PolicyDisposition, PolicySource, Request, Response, Url,
};

const OWN: &str = "https://site.example/";
/// No policy names it, so only one that admits any site admits it.
const ANY: &str = "https://any-other-site.invalid/";

/// What `after` allows and `before` did not, in words. Several policies are joined by commas. A site may rightly let in
/// its own files, one script by its nonce or hash, and a host that it names.
pub fn loosening(before: &str, after: &str) -> Option<&'static str> {
    let [before, after] = [before, after].map(attempts);
    let is_loosened = |(was, is): &(&(&str, CheckResult), &(&str, CheckResult))| {
        was.1 == CheckResult::Blocked && is.1 == CheckResult::Allowed
    };
    before.iter().zip(&after).find(is_loosened).map(|(was, _)| was.0)
}

fn attempts(policies: &str) -> [(&'static str, CheckResult); 19] {
    let list = CspList::parse(policies, PolicySource::Header, PolicyDisposition::Enforce);
    let origin = url(OWN).origin();
    let request = |address: &str, destination| Request {
        url: url(address),
        current_url: url(address),
        origin: origin.clone(),
        redirect_count: 0,
        destination,
        initiator: Initiator::None,
        nonce: String::new(),
        integrity_metadata: String::new(),
        parser_metadata: ParserMetadata::ParserInserted,
    };
    let loads = |address, destination| list.should_request_be_blocked(&request(address, destination)).0;
    let inline = |kind| list.should_elements_inline_type_behavior_be_blocked(&Element { nonce: None }, kind, "x").0;
    let framed_by = |parent| {
        let page = Response { url: url(OWN), redirect_count: 0 };
        list.should_navigation_response_to_navigation_request_be_blocked(&page, &origin, &vec![url(parent)]).0
    };
    let (mut form, how) = (request(ANY, Destination::Document), NavigationCheckType::FormSubmission);
    [
        ("inline scripts", inline(InlineCheckType::Script)),
        ("inline event handlers", inline(InlineCheckType::ScriptAttribute)),
        ("`eval`", list.is_js_evaluation_allowed("x").0),
        ("scripts from any site", loads(ANY, Destination::Script)),
        ("scripts from `data:` addresses", loads("data:,x", Destination::Script)),
        ("scripts from `blob:` addresses", loads("blob:https://site.example/x", Destination::Script)),
        ("any site to frame the page", framed_by(ANY)),
        ("the site's own pages to frame it", framed_by(OWN)),
        ("forms to be sent to any site", list.should_navigation_request_be_blocked(&mut form, how, |_| None).0),
        ("a `base` on any site", list.is_base_allowed_for_document(&url(ANY), &origin).0),
        ("requests to any site", loads(ANY, Destination::None)),
        ("objects from any site", loads(ANY, Destination::Object)),
        ("objects from `data:` addresses", loads("data:,x", Destination::Object)),
        ("frames from any site", loads(ANY, Destination::IFrame)),
        ("inline styles", inline(InlineCheckType::Style)),
        ("`style` attributes", inline(InlineCheckType::StyleAttribute)),
        ("styles from any site", loads(ANY, Destination::Style)),
        ("images from any site", loads(ANY, Destination::Image)),
        ("fonts from any site", loads(ANY, Destination::Font)),
    ]
}

fn url(address: &str) -> Url {
    Url::parse(address).expect("the addresses here are valid")
}

#[cfg(test)]
mod tests {
    use super::loosening;

    #[test]
    fn a_policy_that_admits_only_what_it_names_is_not_loosened() {
        for (before, after) in [
            ("default-src 'none'", "default-src 'none'; script-src 'self' 'nonce-abc' https://cdn.example"),
            ("default-src 'self'; img-src 'self'", "default-src 'self'"),
            // Browsers ignore the keyword beside a nonce, and obey each of two policies.
            ("script-src 'nonce-abc'", "script-src 'nonce-def' 'unsafe-inline'"),
            ("script-src 'self'", "script-src *, script-src 'self'"),
            ("", "default-src *"),
        ] {
            assert_eq!(loosening(before, after), None, "{after}");
        }
    }

    #[test]
    fn what_a_policy_newly_allows_is_named() {
        for (before, after, what) in [
            ("default-src 'self'; style-src 'unsafe-inline'", "default-src 'self' 'unsafe-inline'", "inline scripts"),
            ("default-src 'self'; frame-ancestors 'none'", "default-src 'self'", "any site to frame the page"),
            ("frame-ancestors 'none'", "frame-ancestors 'self'", "the site's own pages to frame it"),
            ("script-src 'self'", "script-src 'self' https:", "scripts from any site"),
            ("form-action 'self'", "", "forms to be sent to any site"),
        ] {
            assert_eq!(loosening(before, after), Some(what));
        }
    }
}
