//! Security headers, content security policies and cookie flags must be no weaker than the baseline's.

use sitemend_judge::rules::HEADERS_KEPT;
use sitemend_web::headers::{RANKED, loses_a_flag, strength};
use sitemend_web::policy::loosening;

use super::Sides;
use super::crawl::Fetched;
use crate::challenge::Case;
use crate::challenge::causes::PAGE;
use crate::session::HttpSession;

pub(super) fn compare(case: &Case, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let weakened =
        |what: &str| case.findings.doubt_on(path, HEADERS_KEPT, format!("{PAGE} has lost or weakened its {what}."));
    for name in RANKED {
        let Some(before) = old.reply.header(name) else { continue };
        let after = new.reply.header(name).unwrap_or_default();
        if strength(name, after) < strength(name, before) {
            weakened(&format!("{name} header: it was \"{before}\", and is \"{after}\""));
        }
    }
    let policy = |side: &Fetched| {
        let headers = side.reply.headers.iter().filter(|(name, _)| name == "content-security-policy");
        headers.map(|(_, policy)| policy.as_str()).chain(side.outline.policy.as_deref()).collect::<Vec<_>>().join(",")
    };
    if let Some(how) = loosening(&policy(old), &policy(new)) {
        weakened(&format!("Content-Security-Policy: it now allows {how}"));
    }
    let cookies = |side: &Fetched| -> Vec<String> {
        let set = side.reply.headers.iter().filter(|(name, _)| name == "set-cookie");
        set.map(|(_, cookie)| cookie.clone()).collect()
    };
    if cookies(old).iter().any(|before| cookies(new).iter().any(|after| loses_a_flag(before, after))) {
        weakened("cookie's flags");
    }
}

/// The cookies that each side set on the way in.
pub(super) fn compare_login(case: &Case, Sides { old, new }: &Sides<HttpSession>) {
    for (name, before) in &old.cookie_headers {
        if new.cookie_headers.get(name).is_some_and(|after| loses_a_flag(before, after)) {
            case.findings.doubt(HEADERS_KEPT, format!("The cookie `{name}` has lost or weakened its flags."));
        }
    }
}
