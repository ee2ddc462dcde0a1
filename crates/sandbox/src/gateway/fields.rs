//! The named values that a request carries, whatever their encoding.

use serde_json::Value;

use super::spool::Spool;

type Fields = Vec<(String, String)>;

/// For form and JSON bodies, and for all of a multipart body but its files.
const LARGEST_DECODED_BYTES: usize = 16 * 1024 * 1024;
const MOST_FIELDS: usize = 10_000;
const LONGEST_NAME: usize = 1024;

pub(super) fn of_query(query: impl AsRef<[u8]>) -> Fields {
    url::form_urlencoded::parse(query.as_ref()).into_owned().take(MOST_FIELDS).collect()
}

pub(super) async fn of_body(content_type: &str, spool: &Spool) -> Fields {
    if let Ok(boundary) = multer::parse_boundary(content_type) {
        let mut fields = Fields::new();
        // A malformed part ends the list; the site will make of it what it can.
        of_multipart(multer::Multipart::new(spool.body().into_data_stream(), boundary), &mut fields).await.ok();
        return fields;
    }
    let Ok(body) = axum::body::to_bytes(spool.body(), LARGEST_DECODED_BYTES).await else { return Fields::new() };
    // By content, because JSON sent under the wrong type is one of the faults to be seen.
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_slice(&body) {
        let mut fields = Fields::new();
        flatten("", &json, &mut fields);
        return fields;
    }
    if content_type.to_ascii_lowercase().starts_with("application/x-www-form-urlencoded") {
        of_query(body)
    } else {
        Fields::new()
    }
}

async fn of_multipart(mut parts: multer::Multipart<'_>, fields: &mut Fields) -> multer::Result<()> {
    let mut room = LARGEST_DECODED_BYTES;
    while fields.len() < MOST_FIELDS
        && let Some(mut part) = parts.next_field().await?
    {
        let mut value = part.file_name().unwrap_or_default().as_bytes().to_vec();
        while part.file_name().is_none()
            && let Some(chunk) = part.chunk().await?
        {
            let kept = chunk.len().min(room);
            value.extend_from_slice(&chunk[..kept]);
            room -= kept;
        }
        fields.push((part.name().unwrap_or_default().to_owned(), String::from_utf8_lossy(&value).into_owned()));
    }
    Ok(())
}

/// A list of plain values repeats its name, as a form would; other items are numbered.
fn flatten(name: &str, value: &Value, fields: &mut Fields) {
    // Every value below repeats the name, so a huge one would multiply.
    if fields.len() >= MOST_FIELDS || name.len() > LONGEST_NAME {
        return;
    }
    let inner = |key: &str| if name.is_empty() { key.to_owned() } else { format!("{name}.{key}") };
    match value {
        Value::Object(entries) => entries.iter().for_each(|(key, value)| flatten(&inner(key), value, fields)),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let is_nested = item.is_object() || item.is_array();
                flatten(&if is_nested { inner(&index.to_string()) } else { name.to_owned() }, item, fields);
            }
        }
        Value::String(text) => fields.push((name.to_owned(), text.clone())),
        Value::Null => fields.push((name.to_owned(), String::new())),
        other => fields.push((name.to_owned(), other.to_string())),
    }
}
