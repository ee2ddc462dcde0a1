//! The signs that following a link does something. They are read from its build, so they hold in any language.

use percent_encoding::percent_decode_str;
use sitemend_web::words::{is_token_name, path_of, pattern};
use url::form_urlencoded;

use crate::scan::crawl::is_risky;

/// Why an address of a live site is not asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Handler,
    Method,
    Button,
    NoFollow,
    RowAction,
    Token,
    Parameter,
    Record,
    Word,
    Write,
    BehindLogin,
}

impl Sign {
    pub fn why(self) -> &'static str {
        match self {
            Self::Handler => "a script handles the click, or asks for confirmation",
            Self::Method => "the link is marked to be sent by a script",
            Self::Button => "the link presents itself as a button",
            Self::NoFollow => "the link says rel=nofollow",
            Self::RowAction => "each record in a list has this link beside its own",
            Self::Token => "the address holds a token",
            Self::Parameter => "a parameter may name an action or a record",
            Self::Record => "the address names a record and may say what to do with it",
            Self::Word => "its words speak of a change",
            Self::Write => "a script sent it, and it may write",
            Self::BehindLogin => "it is behind the login, and no --follow names it",
        }
    }

    /// Many harmless links have it too, so a user's pattern can overrule it.
    pub fn is_circumstantial(self) -> bool {
        !matches!(self, Self::Handler | Self::Method | Self::Word | Self::Write)
    }
}

/// What a script can find an element by: its id, its classes and the names of its `data-` attributes.
pub fn hooks<'a>(attributes: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<String> {
    let own = attributes.map(|(name, value)| match name {
        "id" | "class" => value,
        _ if name.starts_with("data-") => name,
        _ => "",
    });
    own.flat_map(str::split_whitespace).map(str::to_owned).collect()
}

pub fn of_attributes<'a>(attributes: impl Iterator<Item = (&'a str, &'a str)>) -> Option<Sign> {
    let sign = |(name, value): (&str, &str)| {
        let name = name.to_ascii_lowercase();
        let has = |word: &str| value.split_whitespace().any(|own| own.eq_ignore_ascii_case(word));
        match name.as_str() {
            "href" | "title" | "id" | "hx-boost" | "data-testid" => None,
            "rel" => has("nofollow").then_some(Sign::NoFollow),
            "role" => (has("button") || has("switch") || has("checkbox")).then_some(Sign::Button),
            "class" if pattern!(r"(?i-u)confirm|(^| )js-").is_match(value) => Some(Sign::Handler),
            "class" => pattern!(r"(?i-u)danger|destructive").is_match(value).then_some(Sign::Button),
            name if name.ends_with("method") => (!has("get")).then_some(Sign::Method),
            name if pattern!(r"^(data-)?(hx-|ic-)|^data-(remote|ajax|post|turbo-stream)\b|srf|nonce|token")
                .is_match(name) =>
            {
                Some(Sign::Method)
            }
            name if pattern!(r"click|confirm|^on(mouse|pointer|touch)(down|up|start|end)|^data-action$")
                .is_match(name) =>
            {
                Some(Sign::Handler)
            }
            name if name.ends_with("toggle") => has("modal").then_some(Sign::Handler),
            name => (name == "aria-pressed").then_some(Sign::Button),
        }
    };
    attributes.filter_map(sign).min()
}

/// The ids, classes and attributes by which a script finds the elements that it asks for confirmation on.
pub fn confirmed_names(code: &str) -> impl Iterator<Item = String> {
    const REACH: usize = 300;
    let leads =
        code.match_indices("confirm(").map(|(at, _)| &code[code.ceil_char_boundary(at.saturating_sub(REACH))..at]);
    let selectors =
        pattern!(r#"(?:ById|ByClassName|contains)\(\s*["']([\w-]+)|["'`](?:[\w\s#.>-]*\s)?a?[#.\[]([\w-]+)"#);
    leads.flat_map(|lead| selectors.captures_iter(lead)).map(|found| found.extract::<1>().1[0].to_owned())
}

/// `/baja/3` with the words "Darse de baja". A link to a record bears the record's own name or number instead.
pub fn is_named_by_its_verb(address: &str, caption: &str) -> bool {
    let path = percent_decode_str(path_of(address)).decode_utf8_lossy().to_lowercase();
    let mut parts = path.trim_end_matches('/').rsplit('/');
    let (Some(id), Some(word)) = (parts.next(), parts.next()) else { return false };
    let is_it = |own: &str| own.len() > 3 && strsim::normalized_levenshtein(own, word) >= 0.7;
    is_number(id)
        && word != "page"
        && !caption.contains(char::is_numeric)
        && caption.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_it)
}

pub fn of_address(address: &str) -> Option<Sign> {
    let address = address.split('#').next().unwrap_or_default();
    if is_a_file(address) {
        return None;
    }
    let path = percent_decode_str(path_of(address)).decode_utf8_lossy();
    let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
    let query = || form_urlencoded::parse(address.split_once('?').map_or("", |(_, query)| query).as_bytes());
    let has_token =
        query().any(|(name, value)| !only_selects(&name, &value) && (is_token_name(&name) || is_random(&value)));
    if has_token || parts.iter().any(|part| is_random(part)) {
        Some(Sign::Token)
    } else if query().any(|(name, value)| !only_selects(&name, &value)) {
        Some(Sign::Parameter)
    } else if names_a_change(address) {
        Some(Sign::Word)
    } else {
        acts_on_a_record(&parts).then_some(Sign::Record)
    }
}

/// A second net under the signs above, for an action whose link is built like any other.
pub fn names_a_change(address: &str) -> bool {
    let verb = pattern!(
        r"(?i-u)[/=?&](un(subscribe|follow|publish|like)|opt-?out|cancel|refund|trash|del|(de)?activate|disable|approve|reject|confirm|toggle|vote|like)(\.php)?([/?&=]|$)"
    );
    !is_a_file(address) && (is_risky(address, "") || verb.is_match(address))
}

/// A script, style, picture, font or document, whose query only keeps caches fresh.
pub fn is_a_file(address: &str) -> bool {
    pattern!(
        r"(?i-u)\.(m?js|css|map|wasm|png|jpe?g|gif|svg|webp|avif|ico|woff2?|[ot]tf|eot|pdf|mp[34]|webm|webmanifest)$"
    )
    .is_match(path_of(address))
}

/// A parameter counts as an action unless it is known to choose only what is shown, or names the way back.
fn only_selects(name: &str, value: &str) -> bool {
    let is_a_view = pattern!(
        r"(?i-u)^(p|page|paged|offset|limit|per_?page|q|s|query|search|sort|sort_?by|order_?by|dir|tab|view|filter|tags?|cat|category|year|month|day|date|lang|language|locale|hl|v|ver|version|w|h|width|height|size|ref|utm_\w+)$"
    );
    is_a_view.is_match(name) || value.starts_with('/')
}

fn is_random(text: &str) -> bool {
    let is_mixed =
        |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(|c: char| c.is_ascii_alphabetic());
    pattern!(r"(?i-u)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").is_match(text)
        || pattern!(r"(?-u)[A-Za-z0-9]{16,}").find_iter(text).any(|run| is_mixed(run.as_str()))
}

pub fn is_number(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

/// `/orders/7/x` and `/orders/x/7`, but not `/orders/7`, a date or a page's number.
fn acts_on_a_record(parts: &[&str]) -> bool {
    let is_dated = parts.windows(2).any(|pair| pattern!(r"^(19|20)\d\d/[01]?\d$").is_match(&pair.join("/")));
    let is_a_language = |part: &&&str| pattern!(r"^[a-z]{2}(-[A-Za-z]{2})?$").is_match(part);
    let parts = &parts[parts.iter().take(1).filter(is_a_language).count()..];
    match parts.iter().position(|part| is_number(part)).filter(|_| !is_dated) {
        Some(at) if at > 0 && parts[at - 1] == "page" => false,
        Some(at) => at > 1 || parts[at..].iter().any(|part| !is_number(part) && !part.ends_with(".html")),
        None => false,
    }
}

/// What is fit to print: a token in a report would let its reader do what the link does.
pub fn without_tokens(address: &str) -> String {
    let masked = pattern!(r"([^/?&=#]+=)?([^/?&#]+)").replace_all(address, |found: &regex::Captures| {
        let name = found.get(1).map_or("", |name| name.as_str());
        if is_token_name(name) || is_random(&found[2]) { format!("{name}…") } else { found[0].to_owned() }
    });
    masked.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_tells_of_an_action_by_its_shape() {
        for (address, sign) in [
            ("/bestellung/7/stornieren", Sign::Record),
            ("/de/notiz/weg/7", Sign::Record),
            ("/lista.php?borrar=5", Sign::Parameter),
            ("/?action=x", Sign::Parameter),
            ("/b/9f8e7d6c5b4a39281706", Sign::Token),
            ("/ok?nonce=1", Sign::Token),
            ("/unsubscribe/3", Sign::Word),
            ("/index.php?page=cancel", Sign::Word),
        ] {
            assert_eq!(of_address(address), Some(sign), "{address}");
        }
        for address in [
            "/refund-policy",
            "/de/produkte/7",
            "/blog/2024/05/hello",
            "/blog/page/2",
            "/list?page=2&sort=name",
            "/login?weiter=%2Fkonto",
            "/img/7/delete.png?x=9f8e7d6c5b4a39281706",
        ] {
            assert_eq!(of_address(address), None, "{address}");
        }
    }

    #[test]
    fn a_link_tells_of_an_action_by_its_attributes() {
        let sign = |name, value| of_attributes([("href", "/x"), (name, value)].into_iter());
        assert_eq!(sign("onClick", "return frage()"), Some(Sign::Handler));
        assert_eq!(sign("data-turbo-confirm", "?"), Some(Sign::Handler));
        assert_eq!(sign("data-turbo-method", "delete"), Some(Sign::Method));
        assert_eq!(sign("hx-post", "/x"), Some(Sign::Method));
        assert_eq!(sign("rel", "noopener NoFollow"), Some(Sign::NoFollow));
        assert_eq!(sign("role", "button"), Some(Sign::Button));
        for (name, value) in
            [("class", "btn btn-primary"), ("rel", "next"), ("role", "menuitem"), ("data-method", "get")]
        {
            assert_eq!(sign(name, value), None, "{name}");
        }
    }

    #[test]
    fn a_script_that_asks_for_confirmation_names_its_links() {
        let code = "$('table a.weg').on('click', () => confirm('?')); byId('x');";
        assert_eq!(confirmed_names(code).collect::<Vec<_>>(), ["weg"]);
    }

    #[test]
    fn a_verb_before_a_number_is_told_by_the_links_words() {
        assert!(is_named_by_its_verb("/loeschen/5", "Jetzt löschen"));
        assert!(!is_named_by_its_verb("/buch/5", "Faust") && !is_named_by_its_verb("/buch/5", "Buch 5"));
    }

    #[test]
    fn tokens_are_not_printed() {
        assert_eq!(without_tokens("/a/9f8e7d6c5b4a39281706/b?id=3&csrf=abc"), "/a/…/b?id=3&csrf=…");
    }
}
