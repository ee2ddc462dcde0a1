//! Security headers and cookie flags are no weaker, in name or in value. The Content-Security-Policy newly allows nothing inline
//! and nothing from any site; it may add a nonce, a hash or a host.

use std::collections::BTreeMap;

use sitemend_web::headers::{RANKED, loses_a_flag, strength};
use sitemend_web::policy::loosening;

use crate::Trials;
use crate::causes::PAGE;
use crate::crawl::{Crawl, Fetched, Sides};
use crate::rules::HEADERS_KEPT;

pub(super) fn examine(trials: &Trials, crawl: &Crawl) {
    trials.findings.applies(&[HEADERS_KEPT]);
    crawl.comparable_pages().for_each(|(path, page)| compare(trials, path, page));
    compare_login(trials, &crawl.cookie_headers);
}

fn compare(trials: &Trials, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let weakened =
        |what: &str| trials.findings.doubt_on(path, HEADERS_KEPT, format!("{PAGE} has lost or weakened its {what}."));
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
    // Of a cookie that is set twice, the browser keeps the last.
    let cookies = |side: &Fetched| -> BTreeMap<String, String> {
        let set = side.reply.headers.iter().filter(|(name, _)| name == "set-cookie");
        set.map(|(_, cookie)| (cookie.split('=').next().unwrap_or_default().to_owned(), cookie.clone())).collect()
    };
    if cookies(old).values().any(|before| cookies(new).values().any(|after| loses_a_flag(before, after))) {
        weakened("cookie's flags");
    }
}

/// The cookies that each side set on the way in.
fn compare_login(trials: &Trials, Sides { old, new }: &Sides<BTreeMap<String, String>>) {
    for (name, before) in old {
        if new.get(name).is_some_and(|after| loses_a_flag(before, after)) {
            trials.findings.doubt(HEADERS_KEPT, format!("The cookie `{name}` has lost or weakened its flags."));
        }
    }
}
