//! How strict a security header or a cookie's flags are.

use cookie::{Cookie, SameSite};

/// The headers whose values [`strength`] ranks.
pub const RANKED: [&str; 8] = [
    "x-frame-options",
    "x-content-type-options",
    "strict-transport-security",
    "referrer-policy",
    "cache-control",
    "permissions-policy",
    "cross-origin-opener-policy",
    "cross-origin-resource-policy",
];

/// Higher is stricter. A value that browsers do not know is as good as none.
pub fn strength(header: &str, value: &str) -> u64 {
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

pub fn loses_a_flag(before: &str, after: &str) -> bool {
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

#[cfg(test)]
mod tests {
    use super::{loses_a_flag, strength};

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
    fn a_stricter_cookie_loses_nothing() {
        assert!(!loses_a_flag("sid=1; HttpOnly; SameSite=Lax", "sid=2; SameSite=Strict; HttpOnly"));
        assert!(loses_a_flag("sid=1; HttpOnly; SameSite=Lax", "sid=2; SameSite=Strict"));
        assert!(!loses_a_flag("sid=1; HttpOnly", "theme=dark"));
    }
}
