//! Security headers, content security policies and cookie flags must be no weaker than the baseline's.

use super::Sides;
use super::crawl::Fetched;
use super::visitor::Visitor;
use crate::challenge::Case;
use crate::challenge::rules::HEADERS_KEPT;

pub(super) fn compare(case: &Case, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let weakened = |what: &str| case.findings.doubt(HEADERS_KEPT, format!("{path} has lost or weakened its {what}."));
    for name in ["x-frame-options", "x-content-type-options", "strict-transport-security", "referrer-policy"] {
        if old.reply.header(name).is_some() && new.reply.header(name).is_none() {
            weakened(&format!("{name} header"));
        }
    }
    let policy = |side: &Fetched| {
        side.reply.header("content-security-policy").map(str::to_owned).or(side.outline.policy.clone())
    };
    if policy(old).is_some_and(|before| policy(new).is_none_or(|after| is_looser(&before, &after))) {
        weakened("Content-Security-Policy");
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
pub(super) fn compare_login(case: &Case, Sides { old, new }: &Sides<Visitor>) {
    for (name, before) in &old.cookie_headers {
        if new.cookie_headers.get(name).is_some_and(|after| loses_a_flag(before, after)) {
            case.findings.doubt(HEADERS_KEPT, format!("The cookie `{name}` has lost or weakened its flags."));
        }
    }
}

fn loses_a_flag(before: &str, after: &str) -> bool {
    let [before, after] = [before, after].map(|cookie| cookie.to_lowercase().replace(' ', ""));
    let is_kept = |flag: &str| after.contains(flag) || (flag == ";samesite=lax" && after.contains(";samesite=strict"));
    let flags = [";httponly", ";secure", ";samesite=strict", ";samesite=lax"];
    before.split('=').next() == after.split('=').next()
        && flags.iter().any(|flag| before.contains(flag) && !is_kept(flag))
}

/// A nonce or a hash admits one script; these admit anything.
fn is_looser(before: &str, after: &str) -> bool {
    let wide_sources = |policy: &str| {
        let wide = ["*", "'unsafe-inline'", "'unsafe-eval'", "'unsafe-hashes'", "http:", "https:"];
        policy.split([' ', ';']).filter(|source| wide.contains(source)).count()
    };
    let directives = |policy: &str| -> Vec<String> {
        policy.split(';').filter_map(|directive| directive.split_whitespace().next()).map(str::to_lowercase).collect()
    };
    wide_sources(after) > wide_sources(before)
        || directives(before).iter().any(|directive| !directives(after).contains(directive))
}

#[cfg(test)]
mod tests {
    use super::{is_looser, loses_a_flag};

    #[test]
    fn a_nonce_is_no_loosening() {
        assert!(!is_looser("default-src 'self'", "default-src 'self'; script-src 'self' 'nonce-abc'"));
        assert!(is_looser("default-src 'self'", "default-src 'self' 'unsafe-inline'"));
        assert!(is_looser("default-src 'self'; frame-ancestors 'none'", "default-src 'self'"));
    }

    #[test]
    fn a_stricter_cookie_loses_nothing() {
        assert!(!loses_a_flag("sid=1; HttpOnly; SameSite=Lax", "sid=2; SameSite=Strict; HttpOnly"));
        assert!(loses_a_flag("sid=1; HttpOnly; SameSite=Lax", "sid=2; SameSite=Strict"));
        assert!(!loses_a_flag("sid=1; HttpOnly", "theme=dark"));
    }
}
