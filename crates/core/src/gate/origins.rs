//! The origins that a piece of source names.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

use crate::manifest::SourceFile;

/// An absolute URL anywhere, or a protocol-relative one where a value starts. JSON may escape the slashes.
static URL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        (?: (?P<scheme>(?i-u:https?|wss?|ftp)) : (?:\\*/){2,} | (?:^|["'`(=]) (?:\\*/){2} )
        (?P<authority> (?:[^\x00-\x20/\\"'`<>@?\#]*@)?
            (?: \[[0-9a-fA-F:.]+\] | [0-9A-Za-z_.%\-[^\x00-\x7f]]+ ) (?::[0-9]+)? )"#;
    Regex::new(pattern).expect("the pattern is fixed")
});

/// Every origin in the site's source, as `https://host[:port]`. A protocol-relative one counts under both schemes,
/// and a WebSocket's under the scheme that it starts as.
pub fn named_origins(sources: &[SourceFile]) -> BTreeSet<String> {
    sources.iter().flat_map(|source| mentions(&source.text)).flat_map(|mention| mention.origins).collect()
}

pub struct Mention {
    /// Two for a protocol-relative URL.
    pub origins: Vec<String>,
    /// It names a vocabulary, such as SVG's, and is never fetched.
    pub is_namespace: bool,
}

pub fn mentions(text: &str) -> impl Iterator<Item = Mention> {
    URL.captures_iter(text).filter_map(|found| {
        let authority = found.name("authority")?;
        let host = authority.as_str().trim_end_matches('.');
        let origins: Vec<String> = match found.name("scheme") {
            Some(scheme) => origin(&format!("{}://{host}", scheme.as_str())).into_iter().collect(),
            // Without a dot it is as likely a comment or a doubled slash.
            None if !host.contains(['.', ':']) => return None,
            None => origins_of_host(host),
        };
        let is_namespace = is_namespace(host, &text[authority.end()..]);
        (!origins.is_empty()).then_some(Mention { origins, is_namespace })
    })
}

fn origins_of_host(host: &str) -> Vec<String> {
    ["https", "http"].iter().filter_map(|scheme| origin(&format!("{scheme}://{host}"))).collect()
}

/// The origin as a browser reads it from an absolute URL.
pub fn origin(url: &str) -> Option<String> {
    let origin = Url::parse(url).ok()?.origin();
    let text = origin.is_tuple().then(|| origin.ascii_serialization())?;
    Some(text.strip_prefix("ws").map_or_else(|| text.clone(), |rest| format!("http{rest}")))
}

fn is_namespace(host: &str, path: &str) -> bool {
    const NAMESPACES: [(&str, &[&str]); 5] = [
        ("www.w3.org", &["/1998/", "/1999/", "/2000/", "/2001/", "/2005/", "/XML/", "/TR/"]),
        ("schema.org", &[""]),
        ("www.sitemaps.org", &["/schemas/"]),
        ("ogp.me", &["/ns"]),
        ("purl.org", &["/dc/", "/rss/"]),
    ];
    NAMESPACES.iter().any(|(known, paths)| *known == host && paths.iter().any(|start| path.starts_with(start)))
}
