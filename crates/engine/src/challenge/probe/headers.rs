//! Security headers, content security policies and cookie flags must be no weaker than the baseline's.

use super::Sides;
use super::crawl::Fetched;
use super::visitor::Visitor;
use crate::challenge::Case;
use sitemend_judge::rules::HEADERS_KEPT;

pub(super) fn compare(case: &Case, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let weakened = |what: &str| case.findings.doubt(HEADERS_KEPT, format!("{path} has lost or weakened its {what}."));
    for name in ["x-frame-options", "x-content-type-options", "strict-transport-security", "referrer-policy"] {
        let Some(before) = old.reply.header(name) else { continue };
        let after = new.reply.header(name).unwrap_or_default();
        if strength(name, after) < strength(name, before) {
            weakened(&format!("{name} header: it was \"{before}\", and is \"{after}\""));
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

/// Higher is stricter. A value that browsers do not know is as good as none.
fn strength(header: &str, value: &str) -> u64 {
    let value = value.trim().to_lowercase();
    let rank = |levels: &[&[&str]]| {
        (1..).zip(levels).find(|(_, level)| level.contains(&value.as_str())).map_or(0, |(rank, _)| rank)
    };
    match header {
        "x-frame-options" => rank(&[&["sameorigin"], &["deny"]]),
        "x-content-type-options" => rank(&[&["nosniff"]]),
        "referrer-policy" => rank(&[
            &["no-referrer-when-downgrade", "origin", "origin-when-cross-origin"],
            &["strict-origin", "strict-origin-when-cross-origin"],
            &["same-origin", "no-referrer"],
        ]),
        _ => value.split(';').find_map(|part| part.trim().strip_prefix("max-age=")?.parse().ok()).unwrap_or(0),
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
    let forbids_all = |policy: &str| -> Vec<String> {
        directives(&policy.split(';').filter(|directive| directive.contains("'none'")).collect::<Vec<_>>().join(";"))
    };
    // A `default-src` that allows nothing is rightly opened by a directive of its own.
    wide_sources(after) > wide_sources(before)
        || forbids_all(before).iter().any(|name| !name.ends_with("-src") && !forbids_all(after).contains(name))
        || directives(before).iter().any(|directive| !directives(after).contains(directive))
}

#[cfg(test)]
mod tests {
    use super::{is_looser, loses_a_flag, strength};

    #[test]
    fn a_header_that_keeps_its_name_may_lose_its_strength() {
        for (header, before, after) in [
            ("x-frame-options", "DENY", "SAMEORIGIN"),
            ("x-frame-options", "SAMEORIGIN", "ALLOWALL"),
            ("referrer-policy", "same-origin", "unsafe-url"),
            ("strict-transport-security", "max-age=31536000; includeSubDomains", "max-age=0"),
        ] {
            assert!(strength(header, after) < strength(header, before), "{header}");
        }
        assert!(is_looser("frame-ancestors 'none'", "frame-ancestors 'self'"));
    }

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
