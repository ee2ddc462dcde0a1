//! What a script or a style sheet could do to a page, by its look. This only decides what the browser is asked.

use sitemend_web::words::pattern;

use super::markup::Role;

#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    pub runs: bool,
    /// It makes elements or ids.
    pub builds: bool,
    /// It shows addresses that the server may not know.
    pub routes: bool,
    /// It cancels clicks, or reads the fragment.
    pub intercepts: bool,
    /// It unlocks controls.
    pub enables: bool,
    pub sends: bool,
    /// It can put one box over another.
    pub layers: bool,
}

impl Traits {
    /// For code that was not read.
    pub const UNKNOWN: Self =
        Self { runs: true, builds: true, routes: true, intercepts: true, enables: true, sends: true, layers: false };

    pub fn of_script(code: &str) -> Self {
        if pattern!(r#"(?m)^[ \t]*import [^;]*["']|[^.a-z]import\("#).is_match(code) {
            return Self::UNKNOWN;
        }
        Self {
            runs: true,
            builds: pattern!(r#"(?-u)HTML|createElement|\.id\s*=|["']id["']|\.(html|append|write)\(|attachShadow"#)
                .is_match(code),
            routes: code.contains("pushState"),
            intercepts: pattern!(r"(?-u)preventDefault|return false|\.hash\b|hashchange").is_match(code),
            enables: Self::unlocks(code),
            sends: pattern!(r"(?-u)fetch\(|XMLHttpRequest|\.(ajax|post|submit|requestSubmit)\(").is_match(code),
            layers: false,
        }
    }

    pub fn unlocks(code: &str) -> bool {
        pattern!(
            r#"\.disabled\s*=\s*[^t=\s]|(?:remove|toggle)Attr\w*\(\s*["']disabled|(?:prop|attr)\(\s*["']disabled["']\s*,\s*[^t"'\s]|disabled\s*:\s*[^t\s]|disabled=\{"#
        ).is_match(code)
    }

    pub fn of_style(code: &str) -> Self {
        let layers = pattern!(r"(?i-u)position\s*:\s*(absolute|fixed)|z-index\s*:\s*-").is_match(code);
        Self { layers, ..Self::default() }
    }
}

impl std::ops::BitOrAssign for Traits {
    fn bitor_assign(&mut self, other: Self) {
        self.runs |= other.runs;
        self.builds |= other.builds;
        self.routes |= other.routes;
        self.intercepts |= other.intercepts;
        self.enables |= other.enables;
        self.sends |= other.sends;
        self.layers |= other.layers;
    }
}

/// The sheets and pictures that a style sheet names. Fonts are left out: sheets list formats that they do not ship.
pub fn urls_in(style: &str) -> impl Iterator<Item = (Role, &str)> {
    let found = pattern!(
        r#"(?is)/\*.*?\*/|@import\s+(?:url\(\s*)?["']?([^"')\s;]+)|url\(\s*["']?([^"')\s]+\.(?:png|jpe?g|gif|webp|avif))["']?\s*\)"#
    );
    found.captures_iter(style).filter_map(|found| match (found.get(1), found.get(2)) {
        (Some(sheet), _) => Some((Role::Style, sheet.as_str())),
        (_, picture) => Some((Role::Media, picture?.as_str())),
    })
}

pub fn without_numbers(text: &str) -> String {
    pattern!(r"[0-9]+").replace_all(text, "").into_owned()
}

/// Code as its template has it: without the tokens, ids and JSON's words that differ from page to page.
pub fn without_data(code: &str) -> String {
    let data = pattern!(r#"(?-u:[\w-]*[0-9][\w-]*)|": ?"[^"/\n]*""#);
    sitemend_core::digest::digest(data.replace_all(code, "").as_bytes())
}
