//! The body is not what its content type says: a file without `enctype`, or JSON sent as plain text.

use super::calls;
use super::case::Case;
use super::change::Fix;
use sitemend_source::origin::Origin;
use sitemend_source::pattern;

const MULTIPART: &str = "multipart/form-data";

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(submission) = case.submission() else { return Vec::new() };
    let (act, request) = (submission.act, &submission.exchange.request);
    if !submission.is_native {
        let is_json = serde_json::from_slice::<serde_json::Value>(&request.body)
            .is_ok_and(|body| body.is_object() || body.is_array());
        let is_labelled = request.header("content-type").is_some_and(|kind| kind.contains("json"));
        let calls = calls::behind(case, &submission).into_iter();
        if request.body == b"[object Object]" {
            let plain = |call: calls::Call| {
                let body = pattern!(r"body\s*:\s*(\{[^{}]*\}|[\w.]+)");
                call.set(body, &format!("JSON.stringify({})", &body.captures(call.text())?[1]))
            };
            let cause = "The script sends an object without turning it into JSON.";
            return calls
                .filter_map(plain)
                .map(|change| Fix::new(0.95, cause, "Serialise it.", vec![change]))
                .collect();
        }
        let label = |call: calls::Call| {
            let old = call.set(pattern!(r#"(?i)content-?type["']?\s*:\s*["']([^"']*)"#), "application/json");
            old.or_else(|| match call.is_to(".ajax") {
                true => call.add_option(&call.quoted("contentType: 'application/json'")),
                false => call.add_header("Content-Type", "'application/json'"),
            })
        };
        let changes = calls.filter(|_| is_json && !is_labelled).filter_map(label);
        let cause = "The script sends JSON without saying so, and the server does not read it.";
        return changes.map(|change| Fix::new(0.93, cause, "Set its content type.", vec![change])).collect();
    }
    let encoding = act.form_attribute("enctype").unwrap_or_default().to_lowercase();
    let has_file = case.filled(act).iter().any(|field| case.did(field.step, &["upload"]));
    let mend = |form: &Origin| {
        if has_file && encoding != MULTIPART {
            let cause = "The form has a file field but no multipart encoding, so only the file's name is sent.";
            Some(Fix::new(
                0.95 * form.fit,
                cause,
                format!("Encode it as {MULTIPART}."),
                vec![form.set("enctype", MULTIPART)],
            ))
        } else {
            let change = form.unset("enctype").filter(|_| encoding == "text/plain")?;
            Some(Fix::new(
                0.9 * form.fit,
                "The form is sent as plain text, which servers do not parse.",
                "Use the default encoding.",
                vec![change],
            ))
        }
    };
    case.form_origins(act).iter().filter_map(mend).collect()
}
