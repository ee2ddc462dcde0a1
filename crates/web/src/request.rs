//! A request whose fields can be changed and encoded again.

use serde_json::Value;
use sitemend_core::traffic::Exchange;

use crate::words::{is_token_name, path_of, query_pairs};

#[derive(Clone)]
pub struct Request {
    pub method: String,
    /// With its query, unless the fields go there.
    pub path: String,
    /// Those that the page chose; the client adds the rest.
    pub headers: Vec<(String, String)>,
    pub fields: Vec<(String, String)>,
    pub encoding: Encoding,
    /// What its site calls its token, if that is no usual name.
    pub token_name: Option<String>,
}

#[derive(Clone)]
pub enum Encoding {
    Query,
    Form,
    /// With the names of the fields that are files.
    Multipart(Vec<(String, Vec<u8>)>),
    /// The recorded document, which keeps the nesting and the types.
    Json(Value),
    /// A body that has no fields.
    Opaque(Vec<u8>),
}

const BOUNDARY: &str = "sitemend-boundary-5f2c9a71";

/// `own_name` is what the site calls its token, if that is no usual name.
pub fn is_token(name: &str, own_name: Option<&str>) -> bool {
    is_token_name(name) || own_name == Some(name)
}

pub fn changes_state(exchange: &Exchange) -> bool {
    changes_method(&exchange.method)
}

pub fn changes_method(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "OPTIONS" | "PROPFIND" | "REPORT" | "SEARCH")
}

impl Request {
    pub fn get(path: &str) -> Self {
        Self {
            method: "GET".to_owned(),
            path: path.to_owned(),
            headers: Vec::new(),
            fields: Vec::new(),
            encoding: Encoding::Query,
            token_name: None,
        }
    }

    pub fn recorded(exchange: &Exchange) -> Self {
        let is_own = |name: &str| {
            let is_the_clients = [
                "host",
                "cookie",
                "origin",
                "referer",
                "connection",
                "accept-encoding",
                "content-length",
                "transfer-encoding",
                "upgrade",
                "user-agent",
            ];
            !is_the_clients.contains(&name) && !name.starts_with("if-")
        };
        let headers = exchange.request.headers.iter().filter(|(name, _)| is_own(name)).cloned().collect();
        let mut request = Self {
            method: exchange.method.clone(),
            headers,
            fields: exchange.fields.clone(),
            ..Self::get(&exchange.path)
        };
        if !changes_state(exchange) {
            request.path = path_of(&exchange.path).to_owned();
            return request;
        }
        let in_query = query_pairs(&exchange.path).count();
        request.fields.drain(..in_query.min(request.fields.len()));
        let (body, kind) = (&exchange.request.body, exchange.request.header("content-type").unwrap_or_default());
        request.encoding = match serde_json::from_slice(body) {
            Ok(document @ Value::Object(_)) => Encoding::Json(document),
            _ if kind.contains("multipart/form-data") => Encoding::Multipart(files_in(body)),
            _ if kind.contains("x-www-form-urlencoded") => Encoding::Form,
            _ => Encoding::Opaque(body.clone()),
        };
        request
    }

    /// The same fields as a server that reads the other usual encoding wants them.
    pub fn encoded_otherwise(&self) -> Self {
        let (encoding, kind) = match self.encoding {
            Encoding::Form => (Encoding::Json(Value::Object(Default::default())), "application/json"),
            _ => (Encoding::Form, "application/x-www-form-urlencoded"),
        };
        self.with_content_type(encoding, kind)
    }

    /// The same fields in the address of a GET, after any that it has.
    pub fn as_query(&self) -> Self {
        let fields = query_pairs(&self.path).into_owned().chain(self.fields.clone()).collect();
        let headers = self.headers.iter().filter(|(name, _)| name != "content-type").cloned().collect();
        Self { fields, headers, token_name: self.token_name.clone(), ..Self::get(&self.path) }
    }

    /// In its JSON, `"3"` becomes `3`. False if it has no such string.
    pub fn unquote_numbers(&mut self) -> bool {
        let Encoding::Json(Value::Object(entries)) = &mut self.encoding else { return false };
        let unquoted = entries.values_mut().filter_map(|value| {
            *value = Value::Number(value.as_str()?.parse().ok()?);
            Some(())
        });
        unquoted.count() > 0
    }

    /// Adds a line to an attached file, if that is text.
    pub fn append_to_file(&mut self, field: &str, line: &str) -> bool {
        let Encoding::Multipart(files) = &mut self.encoding else { return false };
        let is_plain = |part: &[u8]| str::from_utf8(part).is_ok_and(|part| part.contains("text/plain"));
        let text = files.iter_mut().find(|(name, part)| name == field && is_plain(part));
        text.map(|(_, part)| part.extend(format!("\n{line}\n").bytes())).is_some()
    }

    pub fn with_content_type(&self, encoding: Encoding, kind: &str) -> Self {
        let others = self.headers.iter().filter(|(name, _)| name != "content-type").cloned();
        Self {
            encoding,
            headers: others.chain([("content-type".to_owned(), kind.to_owned())]).collect(),
            ..self.clone()
        }
    }

    pub fn is_token(&self, name: &str) -> bool {
        is_token(name, self.token_name.as_deref())
    }

    pub fn remove_tokens(&mut self) {
        let own = self.clone();
        [&mut self.fields, &mut self.headers].into_iter().for_each(|all| all.retain(|(name, _)| !own.is_token(name)));
    }

    pub fn tokens_mut(&mut self) -> impl Iterator<Item = &mut (String, String)> {
        self.fields.iter_mut().chain(&mut self.headers).filter(|(name, _)| is_token(name, self.token_name.as_deref()))
    }

    pub fn tokens(&self) -> impl Iterator<Item = &String> {
        self.fields.iter().chain(&self.headers).filter(|(name, _)| self.is_token(name)).map(|(_, value)| value)
    }

    pub fn is_file(&self, field: &str) -> bool {
        matches!(&self.encoding, Encoding::Multipart(files) if files.iter().any(|(name, _)| name == field))
    }

    /// The path with its query, the body, and the content type where the recorded one would be wrong.
    pub fn encode(&self) -> (String, Vec<u8>, Option<String>) {
        let pairs = || url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.fields).finish();
        let path = self.path.clone();
        match &self.encoding {
            Encoding::Query if self.fields.is_empty() => (path, Vec::new(), None),
            Encoding::Query => (format!("{}?{}", path_of(&path), pairs()), Vec::new(), None),
            Encoding::Form => (path, pairs().into_bytes(), Some("application/x-www-form-urlencoded".to_owned())),
            Encoding::Json(recorded) => (path, self.json(recorded).to_string().into_bytes(), None),
            Encoding::Multipart(files) => {
                (path, self.multipart(files), Some(format!("multipart/form-data; boundary={BOUNDARY}")))
            }
            Encoding::Opaque(body) => (path, body.clone(), None),
        }
    }

    fn json(&self, recorded: &Value) -> Value {
        let mut document = recorded.clone();
        let mut remaining = self.fields.clone();
        refill(&mut document, "", &mut remaining);
        if let Value::Object(entries) = &mut document {
            entries.extend(remaining.into_iter().map(|(name, value)| (name, value.into())));
        }
        document
    }

    fn multipart(&self, files: &[(String, Vec<u8>)]) -> Vec<u8> {
        let mut body = Vec::new();
        for (name, value) in &self.fields {
            body.extend(format!("--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"").bytes());
            match files.iter().find(|(file, _)| file == name) {
                Some((_, rest_of_part)) => {
                    body.extend(format!("; filename=\"{value}\"").bytes().chain(rest_of_part.iter().copied()))
                }
                None => body.extend(format!("\r\n\r\n{value}").bytes()),
            }
            body.extend(b"\r\n");
        }
        body.extend(format!("--{BOUNDARY}--\r\n").bytes());
        body
    }
}

/// Each file's field name, and its part from the end of the disposition line on.
fn files_in(body: &[u8]) -> Vec<(String, Vec<u8>)> {
    let boundary = String::from_utf8_lossy(body.split(|byte| *byte == b'\r').next().unwrap_or_default());
    let part = format!(r#"(?s-u)name="([^"\r]*)"; filename="[^\r]*"(\r\n.*?)\r\n{}"#, regex::escape(&boundary));
    let Ok(part) = regex::bytes::Regex::new(&part) else { return Vec::new() };
    part.captures_iter(body).map(|found| (String::from_utf8_lossy(&found[1]).into_owned(), found[2].to_vec())).collect()
}

/// Puts the fields back where the gateway read them from, and says whether this value still has one.
fn refill(value: &mut Value, name: &str, fields: &mut Vec<(String, String)>) -> bool {
    let inner = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
    match value {
        Value::Object(entries) => entries.retain(|key, value| refill(value, &inner(key), fields)),
        Value::Array(items) => {
            let mut indexes = 0..;
            items.retain_mut(|item| {
                let index = indexes.next().unwrap_or_default().to_string();
                let is_nested = item.is_object() || item.is_array();
                refill(item, &if is_nested { inner(&index) } else { name.to_owned() }, fields)
            });
        }
        _ => {
            let Some(position) = fields.iter().position(|(field, _)| field == name) else { return false };
            let text = fields.remove(position).1;
            *value = match value {
                Value::String(_) => text.into(),
                Value::Null if text.is_empty() => Value::Null,
                _ => serde_json::from_str(&text).unwrap_or_else(|_| text.into()),
            };
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use sitemend_core::traffic::Message;

    use super::*;

    fn post(kind: &str, body: &str, fields: &[(&str, &str)]) -> Request {
        let request =
            Message { headers: vec![("content-type".into(), kind.into())], body: body.into(), truncated: false };
        let fields = fields.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        Request::recorded(&Exchange {
            method: "POST".into(),
            path: "/a?q=1".into(),
            fields,
            request: Arc::new(request),
            ..Exchange::default()
        })
    }

    #[test]
    fn json_keeps_its_nesting_and_types() {
        let fields = [("q", "1"), ("who.name", "Ada"), ("seats", "2"), ("tags", "a"), ("tags", "b")];
        let mut request = post("application/json", r#"{"who":{"name":"Ada"},"seats":2,"tags":["a","b"]}"#, &fields);
        request.fields[0].1 = "Bo".into();
        request.fields[1].1 = "-1".into();
        request.fields.pop();
        let (path, body, _) = request.encode();
        assert_eq!(
            (path.as_str(), str::from_utf8(&body).unwrap()),
            ("/a?q=1", r#"{"who":{"name":"Bo"},"seats":-1,"tags":["a"]}"#)
        );
    }

    #[test]
    fn a_file_survives_multipart() {
        let body = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"n.txt\"\r\nContent-Type: text/plain\r\n\r\nhi\r\n--b--\r\n";
        let (_, encoded, _) = post("multipart/form-data; boundary=b", body, &[("q", "1"), ("f", "n.txt")]).encode();
        assert_eq!(String::from_utf8(encoded).unwrap(), body.replace("--b", &format!("--{BOUNDARY}")));
    }
}
