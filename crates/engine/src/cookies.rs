//! The cookies of one visitor of a site. They outlive a gateway, and so go by path alone.

use cookie_store::{CookieStore, RawCookie};
use url::Url;

const SHORTEST_SIGNED_VALUE: usize = 40;

#[derive(Clone, Default)]
pub(crate) struct Cookies(CookieStore);

impl Cookies {
    /// Takes a `Set-Cookie` header of the reply to `path`. Returns the cookie's name, unless the header ends it.
    pub fn set(&mut self, header: &str, path: &str) -> Option<String> {
        let mut cookie = RawCookie::parse(header).ok()?;
        cookie.unset_domain();
        self.0.insert_raw(&cookie, &address(path)).ok()?;
        self.values().any(|own| own == cookie.name_value()).then(|| cookie.name().to_owned())
    }

    /// The `Cookie` header for `path`, with the cookies of longer paths first, as a browser sends them.
    pub fn header(&self, path: &str) -> Option<String> {
        let mut sent = self.0.matches(&address(path));
        sent.sort_by_key(|cookie| (std::cmp::Reverse(cookie.path.len()), cookie.name()));
        let pairs: Vec<String> = sent.iter().map(|cookie| cookie.stripped().to_string()).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    /// A long one may be signed or encrypted anew with each reply, so only its length says what it holds.
    pub fn holds_the_same(&self, other: &Self) -> bool {
        let content = |(name, value): (&str, &str)| match value.len() {
            0..SHORTEST_SIGNED_VALUE => format!("{name}={value}"),
            length => format!("{name} {length}"),
        };
        self.values().map(content).eq(other.values().map(content))
    }

    /// Each name and value, in order.
    pub fn values(&self) -> impl Iterator<Item = (&str, &str)> + Send {
        let mut all: Vec<_> = self.0.iter_unexpired().map(|cookie| cookie.name_value()).collect();
        all.sort_unstable();
        all.into_iter().filter(|(_, value)| !value.is_empty())
    }
}

/// Browsers send `Secure` cookies to loopback too.
fn address(path: &str) -> Url {
    let mut url = Url::parse("http://localhost").expect("the address is valid");
    url.set_path(sitemend_web::words::path_of(path));
    url
}

#[cfg(test)]
mod tests {
    use super::Cookies;

    #[test]
    fn a_cookie_goes_only_to_its_path_and_until_it_is_ended() {
        let mut jar = Cookies::default();
        jar.set("sid=1; Path=/; Secure; HttpOnly; Domain=127.0.0.1", "/login");
        jar.set("sid=2", "/admin/login?next=/");
        assert_eq!(jar.header("/notes").unwrap(), "sid=1");
        assert_eq!(jar.header("/admin/users").unwrap(), "sid=2; sid=1");
        assert_eq!(jar.set("sid=gone; Path=/; Max-Age=0", "/logout"), None);
        assert_eq!(jar.header("/notes"), None);
    }

    #[test]
    fn a_new_signature_is_no_new_content() {
        let jar = |content: &str, signature: &str| {
            let mut jar = Cookies::default();
            jar.set(&format!("session={content}{}", signature.repeat(40)), "/");
            jar
        };
        assert!(jar("ada", "x").holds_the_same(&jar("ada", "y")));
        assert!(
            !jar("ada", "x").holds_the_same(&jar("ada,cart", "y")) && !jar("en", "").holds_the_same(&jar("de", ""))
        );
    }
}
