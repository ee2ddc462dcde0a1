//! Security headers, content security policies and cookie flags must be no weaker than the baseline's.

use std::collections::BTreeMap;

use cookie::{Cookie, SameSite};
use sitemend_judge::rules::HEADERS_KEPT;

use super::Sides;
use super::crawl::Fetched;
use crate::challenge::Case;
use crate::web::session::HttpSession;

const RANKED: [&str; 8] = [
    "x-frame-options",
    "x-content-type-options",
    "strict-transport-security",
    "referrer-policy",
    "cache-control",
    "permissions-policy",
    "cross-origin-opener-policy",
    "cross-origin-resource-policy",
];

pub(super) fn compare(case: &Case, path: &str, Sides { old, new }: &Sides<Fetched>) {
    let weakened = |what: &str| case.findings.doubt(HEADERS_KEPT, format!("{path} has lost or weakened its {what}."));
    for name in RANKED {
        let Some(before) = old.reply.header(name) else { continue };
        let after = new.reply.header(name).unwrap_or_default();
        if strength(name, after) < strength(name, before) {
            weakened(&format!("{name} header: it was \"{before}\", and is \"{after}\""));
        }
    }
    let policy = |side: &Fetched| {
        side.reply.header("content-security-policy").map(str::to_owned).or(side.outline.policy.clone())
    };
    if let Some(how) = policy(old).and_then(|before| loosening(&before, &policy(new).unwrap_or_default())) {
        weakened(&format!("Content-Security-Policy: {how}"));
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
        "cache-control" if value.contains("no-store") => 2,
        "cache-control" => u64::from(value.contains("private")),
        "permissions-policy" => (value.matches("=()").count() * 2 + value.matches("=(self)").count()) as u64,
        "strict-transport-security" => {
            let age = value.split(';').find_map(|part| part.trim().strip_prefix("max-age=")?.parse::<u64>().ok());
            age.unwrap_or(0).saturating_mul(1 + u64::from(value.contains("includesubdomains")))
        }
        _ => rank(&[&["same-site", "same-origin-allow-popups"], &["same-origin"]]),
    }
}

fn loses_a_flag(before: &str, after: &str) -> bool {
    let (Ok(before), Ok(after)) = (Cookie::parse(before), Cookie::parse(after)) else { return false };
    let flags = |cookie: &Cookie| {
        let same_site = cookie.same_site();
        [
            cookie.http_only(),
            cookie.secure(),
            same_site.map(|own| own != SameSite::None),
            same_site.map(|own| own.is_strict()),
        ]
    };
    before.name() == after.name()
        && flags(&before).iter().zip(flags(&after)).any(|(was, is)| *was == Some(true) && is != Some(true))
}

/// In words. A nonce or a hash admits one script, and a site may rightly let its pages load its own files.
fn loosening(before: &str, after: &str) -> Option<String> {
    let (before, after) = (directives(before), directives(after));
    before.keys().chain(after.keys()).find_map(|name| {
        let allowed = |policy: &BTreeMap<String, Vec<String>>| {
            let fallback = [name.trim_end_matches("-elem").trim_end_matches("-attr"), "default-src"];
            let fallback = fallback.into_iter().filter(|_| name.contains("-src")).find_map(|other| policy.get(other));
            policy.get(name).or(fallback).cloned()
        };
        let was = allowed(&before).filter(|_| !name.starts_with("report"))?;
        let Some(is) = allowed(&after) else { return Some(format!("`{name}` is gone")) };
        let is_wide = |source: &&String| match source.as_str() {
            "*" | "'unsafe-inline'" | "'unsafe-eval'" | "'unsafe-hashes'" | "http:" | "https:" => true,
            "data:" | "blob:" => ["default-src", "script-src", "object-src"].contains(&name.as_str()),
            "'none'" => false,
            _ => ["frame-ancestors", "base-uri"].contains(&name.as_str()),
        };
        let added = is.iter().filter(|source| !was.contains(source)).find(is_wide)?;
        Some(format!("`{name}` now allows {added}"))
    })
}

/// Of two with one name, browsers take the first.
fn directives(policy: &str) -> BTreeMap<String, Vec<String>> {
    let directive = |text: &str| {
        let mut words = text.split_whitespace().map(str::to_lowercase);
        Some((words.next()?, words.collect()))
    };
    policy.rsplit(';').filter_map(directive).collect()
}

#[cfg(test)]
mod tests {
    use super::{loosening, loses_a_flag, strength};

    #[test]
    fn a_header_that_keeps_its_name_may_lose_its_strength() {
        for (header, before, after) in [
            ("x-frame-options", "DENY", "SAMEORIGIN"),
            ("x-frame-options", "SAMEORIGIN", "ALLOWALL"),
            ("referrer-policy", "same-origin", "unsafe-url"),
            ("cache-control", "no-store", "public, max-age=600"),
            ("strict-transport-security", "max-age=31536000; includeSubDomains", "max-age=0"),
        ] {
            assert!(strength(header, after) < strength(header, before), "{header}");
        }
    }

    #[test]
    fn a_policy_is_compared_directive_by_directive() {
        assert_eq!(loosening("default-src 'none'", "default-src 'none'; script-src 'self' 'nonce-abc'"), None);
        assert_eq!(loosening("default-src 'self'; img-src 'self'", "default-src 'self'"), None);
        for (before, after, how) in [
            (
                "default-src 'self'; style-src 'unsafe-inline'",
                "default-src 'self' 'unsafe-inline'",
                "`default-src` now allows 'unsafe-inline'",
            ),
            ("default-src 'self'; frame-ancestors 'none'", "default-src 'self'", "`frame-ancestors` is gone"),
            ("frame-ancestors 'none'", "frame-ancestors 'self'", "`frame-ancestors` now allows 'self'"),
        ] {
            assert_eq!(loosening(before, after).unwrap(), how);
        }
    }

    #[test]
    fn a_stricter_cookie_loses_nothing() {
        assert!(!loses_a_flag("sid=1; HttpOnly; SameSite=Lax", "sid=2; SameSite=Strict; HttpOnly"));
        assert!(loses_a_flag("sid=1; HttpOnly; SameSite=Lax", "sid=2; SameSite=Strict"));
        assert!(!loses_a_flag("sid=1; HttpOnly", "theme=dark"));
    }
}
