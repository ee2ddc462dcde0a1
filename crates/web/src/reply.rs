//! What a site answered, and where the addresses in that lead.

use url::{Position, Url};

use crate::outline::Outline;

#[derive(Clone, Default)]
pub struct Reply {
    /// Of the request itself; 0 if there was no answer.
    pub first_status: u16,
    /// The rest describe where the redirects, if any, ended.
    pub status: u16,
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Whether its content type holds this word.
    pub fn is(&self, kind: &str) -> bool {
        self.header("content-type").is_some_and(|own| own.contains(kind))
    }

    pub fn is_html(&self) -> bool {
        self.is("html") || (self.header("content-type").is_none() && self.body.trim_start().starts_with('<'))
    }

    /// A table, a feed or a calendar.
    pub fn is_export(&self) -> bool {
        let is_for_browsers =
            ["html", "css", "script", "svg", "plain", "event-stream"].iter().any(|kind| self.is(kind));
        (self.is("text/") || self.is("/xml") || self.is("+xml")) && !is_for_browsers
    }

    pub fn is_ok(&self) -> bool {
        (200..400).contains(&self.status)
    }
}

/// Where one copy of a site is reached.
#[derive(Clone)]
pub struct Origin(pub Url);

impl Origin {
    /// The path and query of a link on the page `from`, unless it leaves the site.
    pub fn resolve(&self, from: &str, link: &str) -> Option<String> {
        let url = self.0.join(from).ok()?.join(link.trim()).ok().filter(|url| url.origin() == self.0.origin())?;
        Some(url[Position::BeforePath..Position::AfterQuery].to_owned())
    }

    /// Where an address in a page's markup leads. An empty one is the page itself, whatever its base.
    pub fn resolve_in(&self, page: &Reply, outline: &Outline, link: &str) -> Option<String> {
        let base = outline.base.as_deref().filter(|_| !link.is_empty()).and_then(|base| self.resolve(&page.path, base));
        self.resolve(base.as_deref().unwrap_or(&page.path), link)
    }

    /// Each copy has an origin of its own, which is no difference between them.
    pub fn left_out_of(&self, text: &str) -> String {
        let as_parameter: String = url::form_urlencoded::byte_serialize(self.0.as_str().as_bytes()).collect();
        text.replace(self.0.as_str(), "/")
            .replace(&as_parameter, "%2F")
            .replace(&self.0.as_str().replace('/', "\\/"), "\\/")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origin_is_left_out_of_parameters_and_json_too() {
        let origin = Origin(Url::parse("http://127.0.0.1:81/").unwrap());
        let text = r"http://127.0.0.1:81/a?to=http%3A%2F%2F127.0.0.1%3A81%2Fb http:\/\/127.0.0.1:81\/c";
        assert_eq!(origin.left_out_of(text), r"/a?to=%2Fb \/c");
    }
}
