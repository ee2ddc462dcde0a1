//! The rows of a file: a mail, JSON, lines of JSON or of values, or a file as a whole.

use std::collections::HashMap;

use mail_parser::MessageParser;
use serde_json::Value;
use sitemend_core::digest::digest;
use sitemend_core::manifest::file_name;
use sitemend_core::state::{BINARY_CONTENT, MAIL, Row, Tables};

const LEGIBLE_BYTES: usize = 1 << 20;

/// A `passing` file comes or goes, and may have a made-up name, so its table is named after its folder.
pub(super) fn tables(path: &str, bytes: &[u8], is_passing: bool) -> Tables {
    let name = match file_name(path).rsplit_once('.') {
        _ if !is_passing || is_a_store(path) => path.to_owned(),
        ending => format!(
            "{}*{}",
            &path[..path.len() - file_name(path).len()],
            ending.map_or(String::new(), |(_, end)| format!(".{end}"))
        ),
    };
    let mut tables = Tables::new();
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    if let Some(mail) = mail(bytes).filter(|_| is_passing) {
        tables.insert(MAIL.to_owned(), vec![(path.to_owned(), mail)]);
    } else if let Some(document) =
        text.filter(|_| !path.ends_with(".jsonl")).and_then(|text| serde_json::from_str(text).ok())
    {
        gather(&name, &document, &mut tables);
    } else if let Some(text) = text {
        tables.insert(name, keyed(text.lines().filter(|line| !line.trim().is_empty()).map(line).collect()));
    } else {
        let cells = [(BINARY_CONTENT.to_owned(), digest(bytes)), ("text".to_owned(), legible(bytes))];
        tables.insert(name, vec![(path.to_owned(), cells.into())]);
    }
    // Two such files may hold the same, and a session's file is known by its name.
    for (key, _) in tables.values_mut().flatten().filter(|_| is_passing && !is_a_store(path)) {
        *key = format!("{path} {key}");
    }
    tables
}

/// Its first write makes it, and later ones add to it.
fn is_a_store(path: &str) -> bool {
    sitemend_core::pattern!(r"^[a-z_-]+\.(csv|tsv|jsonl?|ndjson|txt)$").is_match(file_name(path))
}

/// The words in a store of a format that we do not know.
fn legible(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LEGIBLE_BYTES)]);
    let runs = text.split(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
    runs.filter(|run| run.len() >= 6).collect::<Vec<_>>().join(" ")
}

pub(crate) fn mail(bytes: &[u8]) -> Option<Row> {
    let mail = MessageParser::default().parse(bytes)?;
    let named = [mail.to(), mail.cc(), mail.bcc()].into_iter().flatten().flat_map(|list| list.iter());
    let to: Vec<&str> = match mail.header_raw("Envelope-To") {
        Some(envelope) => envelope.split_whitespace().collect(),
        None => mail.subject().map(|_| named.filter_map(|recipient| recipient.address()).collect())?,
    };
    let (subject, body) = (mail.subject().unwrap_or_default(), mail.body_text(0).unwrap_or_default());
    let cells = [("to", to.join(", ")), ("subject", subject.to_owned()), ("body", body.into())];
    let sender = mail.reply_to().or(mail.from()).and_then(|list| list.first()?.address());
    let cells = cells.into_iter().chain(sender.map(|address| ("reply_to", address.to_owned())));
    Some(cells.map(|(column, cell)| (column.to_owned(), cell)).collect())
}

/// Lists and maps of objects are tables, wherever they stand.
fn gather(name: &str, value: &Value, tables: &mut Tables) {
    let is_record = |value: &Value| value.as_object().is_some_and(|fields| fields.values().any(is_scalar));
    let rows = match value {
        Value::Array(items) => keyed(rows_of(items)),
        Value::Object(entries) if entries.values().all(is_record) => {
            entries.iter().map(|(key, value)| (key.clone(), row(value))).collect()
        }
        Value::Object(entries) => {
            let (scalars, inner): (serde_json::Map<_, _>, _) =
                entries.clone().into_iter().partition(|(_, v)| is_scalar(v));
            inner.iter().for_each(|(key, value)| gather(&format!("{key} in {name}"), value, tables));
            Vec::from_iter((!scalars.is_empty()).then(|| (String::new(), row(&scalars.into()))))
        }
        scalar => vec![(String::new(), row(scalar))],
    };
    tables.insert(name.to_owned(), rows);
}

/// In a column that has only had numbers, a string keeps its quotes, since a script will not calculate with it.
fn rows_of(items: &[Value]) -> Vec<Row> {
    let is_numeric = |column: &str| items.len() > 2 && items[..2].iter().all(|item| item[column].is_number());
    let with_quotes = |item: &Value| {
        let mut cells = row(item);
        let strings =
            item.as_object().into_iter().flatten().filter(|(column, value)| value.is_string() && is_numeric(column));
        cells.extend(
            strings.filter(|(_, value)| *value != "").map(|(column, value)| (column.clone(), value.to_string())),
        );
        cells
    };
    items.iter().map(with_quotes).collect()
}

fn is_scalar(value: &Value) -> bool {
    !value.is_object() && !value.is_array()
}

fn line(line: &str) -> Row {
    match serde_json::from_str::<Value>(line) {
        Ok(record) if record.is_object() => row(&record),
        _ => (1..)
            .zip(line.split([',', ';', '\t', '|']))
            .map(|(n, cell)| (format!("{n}"), cell.trim().to_owned()))
            .collect(),
    }
}

/// Nested keys are joined with dots.
fn row(value: &Value) -> Row {
    fn add(column: &str, value: &Value, row: &mut Row) {
        let inner =
            |key: &dyn std::fmt::Display| if column.is_empty() { key.to_string() } else { format!("{column}.{key}") };
        match value {
            Value::Object(entries) => entries.iter().for_each(|(key, value)| add(&inner(key), value, row)),
            Value::Array(items) => items.iter().enumerate().for_each(|(index, value)| add(&inner(&index), value, row)),
            Value::Null => drop(row.insert(column.to_owned(), String::new())),
            Value::String(text) => drop(row.insert(column.to_owned(), text.clone())),
            other => drop(row.insert(column.to_owned(), other.to_string())),
        }
    }
    let mut row = Row::new();
    add("", value, &mut row);
    row
}

/// By its `id`. A row with none is known by its content, so a change to it reads as a removal and an addition.
fn keyed(rows: Vec<Row>) -> Vec<(String, Row)> {
    let mut seen = HashMap::<String, usize>::new();
    let key = |row: Row| {
        let key = row.get("id").cloned().unwrap_or_else(|| format!("{row:?}"));
        let count = *seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        (if count == 0 { key } else { format!("{key} {count}") }, row)
    };
    rows.into_iter().map(key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_and_maps_in_json_are_tables() {
        let document = br#"{"next": 3, "orders": [{"id": 7, "lines": [{"n": 2}]}], "users": {"ada": {"age": null}}}"#;
        let found = tables("data/shop.json", document, false);
        assert_eq!(found["data/shop.json"][0].1["next"], "3");
        let (key, order) = &found["orders in data/shop.json"][0];
        assert_eq!((key.as_str(), order["lines.0.n"].as_str()), ("7", "2"));
        assert_eq!(found["users in data/shop.json"], [("ada".to_owned(), Row::from([("age".into(), String::new())]))]);
    }

    #[test]
    fn a_string_among_numbers_keeps_its_quotes() {
        let found = tables("n.json", br#"[{"n": 1, "s": "1"}, {"n": 2, "s": "2"}, {"n": "3", "s": "3"}]"#, false);
        assert_eq!(Vec::from_iter(found["n.json"][2].1.values()), ["\"3\"", "3"]);
    }

    #[test]
    fn a_new_file_is_a_mail_or_goes_by_its_folder() {
        let mail = b"To: Ada <ada@example.com>\r\nSubject: =?utf-8?q?Caf=C3=A9?=\r\n\r\nTwo seats\r\n";
        let (_, row) = &tables("outbox/1f.eml", mail, true)[MAIL][0];
        assert_eq!((row["to"].as_str(), row["subject"].as_str()), ("ada@example.com", "Café"));
        assert_eq!(tables("orders/1f.csv", b"Ada;2\n", true)["orders/*.csv"][0].1["2"], "2");
    }
}
