//! Breaks one request at the gateway, so that it works the same for every framework.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::Value;
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_sandbox::Tampering;
use sitemend_web::words::shape;
use url::form_urlencoded;

use crate::trial::TamperingRule;

pub struct Trap {
    pub rule: TamperingRule,
    pub has_sprung: Arc<AtomicBool>,
}

impl Trap {
    /// Springs on the request that stands where `target` does in the story, and on those like it that follow.
    pub fn new(
        pair: &JourneyPair,
        target: &Exchange,
        spring: impl Fn(&Exchange) -> Option<Tampering> + Send + Sync + 'static,
    ) -> Self {
        let key = |exchange: &Exchange| (exchange.method.clone(), shape(&exchange.path));
        let (wanted, seen, has_sprung) = (key(target), AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
        let earlier = exchanges(pair.after).take_while(|other| !std::ptr::eq(*other, target));
        let (spared, mark) = (earlier.filter(|other| key(other) == wanted).count(), has_sprung.clone());
        let rule = move |exchange: &Exchange| {
            let is_due = key(exchange) == wanted && seen.fetch_add(1, Ordering::Relaxed) >= spared;
            is_due.then(|| spring(exchange))?.inspect(|_| mark.store(true, Ordering::Relaxed))
        };
        Self { rule: Arc::new(rule), has_sprung }
    }
}

/// The request as a page would send it whose field had lost its name. `None` if it has no such field.
pub fn without_field(sent: &Exchange, field: &str) -> Option<Tampering> {
    let without = |encoded: &[u8]| {
        let is_other = |pair: &&[u8]| form_urlencoded::parse(pair).all(|(name, _)| name != field);
        encoded.split(|byte| *byte == b'&').filter(is_other).collect::<Vec<_>>().join(&b'&')
    };
    let path = match sent.path.split_once('?') {
        Some((path, query)) => format!("{path}?{}", String::from_utf8_lossy(&without(query.as_bytes()))),
        None => sent.path.clone(),
    };
    let (kind, old) = (sent.request.header("content-type").unwrap_or_default(), &sent.request.body);
    let body = match serde_json::from_slice::<Value>(old) {
        _ if kind.contains("x-www-form-urlencoded") => without(old),
        _ if kind.contains("multipart") => {
            let named = regex::bytes::Regex::new(&format!("; name=\"{}\"", regex::escape(field))).ok()?;
            named.replace_all(old, &b"; name=\"_\""[..]).into_owned()
        }
        Ok(mut json) => {
            let (parents, key) =
                field.rsplit_once('.').map_or((String::new(), field), |(parents, key)| (format!("/{parents}"), key));
            let removed =
                json.pointer_mut(&parents.replace('.', "/")).and_then(|parent| parent.as_object_mut()?.remove(key));
            removed.map_or_else(|| old.clone(), |_| json.to_string().into_bytes())
        }
        Err(_) => old.clone(),
    };
    ((path != sent.path || body != *old) && !sent.request.truncated).then_some(Tampering::Rewrite { path, body })
}

#[cfg(test)]
mod tests {
    use sitemend_core::traffic::Message;

    use super::*;

    fn dropped(path: &str, kind: &str, body: &str, field: &str) -> Option<String> {
        let request =
            Message { headers: vec![("content-type".into(), kind.into())], body: body.into(), truncated: false };
        let sent = Exchange { path: path.into(), request: Arc::new(request), ..Exchange::default() };
        let Tampering::Rewrite { path, body } = without_field(&sent, field)? else { return None };
        Some(format!("{path} {}", String::from_utf8_lossy(&body)))
    }

    #[test]
    fn a_field_is_dropped_from_any_encoding() {
        assert_eq!(dropped("/s?q=a&page=2", "", "", "q").unwrap(), "/s?page=2 ");
        assert_eq!(dropped("/", "application/x-www-form-urlencoded", "a%5B%5D=1&b=x+y", "a[]").unwrap(), "/ b=x+y");
        assert_eq!(dropped("/", "application/json", r#"{"a":{"b":1,"c":2}}"#, "a.b").unwrap(), r#"/ {"a":{"c":2}}"#);
        assert_eq!(
            dropped("/", "multipart/form-data", "; name=\"a\"; filename=\"a\"", "a").unwrap(),
            "/ ; name=\"_\"; filename=\"a\""
        );
        assert_eq!(dropped("/", "application/json", r#"{ "a": 1 }"#, "b"), None);
    }
}
