//! Which encoding a site's file or page is in.

use std::borrow::Cow;

pub use encoding_rs::Encoding;
use encoding_rs::{UTF_8, WINDOWS_1252};

use crate::pattern;

/// A declaration stands near the top, though a template or PHP may put code above it.
const HEAD_BYTES: usize = 16 * 1024;

/// The legacy encoding of a file that is not UTF-8. One that declares none is read as browsers would, as windows-1252.
pub fn legacy(path: &str, bytes: &[u8]) -> Option<&'static Encoding> {
    str::from_utf8(bytes).err()?;
    let has_bom = bytes.starts_with("\u{feff}".as_bytes());
    Some(declared(path, bytes).unwrap_or_else(|| undeclared(bytes))).filter(|own| *own != UTF_8 && !has_bom)
}

/// With its byte order mark, if it has one.
pub fn text_of_file<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, str> {
    legacy(path, bytes).unwrap_or(UTF_8).decode_without_bom_handling(bytes).0
}

/// What a file says of itself, in the way of its own language.
pub fn declared(path: &str, bytes: &[u8]) -> Option<&'static Encoding> {
    let head = head(bytes);
    let found = match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "py" | "rb" => pattern!(r"\A(?:.*\n)?[ \t]*#.*coding[:=][ \t]*([\w.-]+)").captures(&head),
        "css" | "scss" | "less" => pattern!(r#"\A@charset ["']([\w.:-]+)"#).captures(&head),
        // A tag in one of these speaks of some other page.
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" | "vue" | "svelte" | "json" | "yaml" | "yml" | "toml" | "md"
        | "go" | "rs" | "java" => None,
        _ => return declared_in_markup(&head),
    };
    labelled(&found?[1])
}

/// A page as a browser reads it: by its header, else by its own declaration.
pub fn of_page(content_type: &str, bytes: &[u8]) -> &'static Encoding {
    let sent =
        pattern!(r#"(?i)charset\s*=\s*"?([\w.:-]+)"#).captures(content_type).and_then(|found| labelled(&found[1]));
    let own = || declared_in_markup(&head(bytes)).filter(|_| content_type.is_empty() || content_type.contains("ml"));
    Encoding::for_bom(bytes).map(|(marked, _)| marked).or(sent).or_else(own).unwrap_or_else(|| undeclared(bytes))
}

/// Whether part of a file is UTF-8 and part is not.
pub fn is_mixed(path: &str, bytes: &[u8]) -> bool {
    let is_utf8 = |line: &[u8]| !line.is_ascii() && str::from_utf8(line).is_ok();
    match legacy(path, bytes) {
        None => str::from_utf8(bytes).is_err(),
        // In other encodings, two letters may by chance make a character of UTF-8.
        Some(own) if own == WINDOWS_1252 => bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()),
        Some(_) => bytes.split(|byte| *byte == b'\n').any(is_utf8),
    }
}

fn head(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)])
}

fn declared_in_markup(head: &str) -> Option<&'static Encoding> {
    let declarations = pattern!(
        r#"(?is)<!--.*?-->|(?:<meta\s[^>]*?charset|<\?xml\s[^>]*?encoding|content-type:[^\n;]*;\s*charset)\s*=\s*\\?["']?([\w.:-]+)"#
    );
    declarations.captures_iter(head).find_map(|found| labelled(found.get(1)?.as_str()))
}

/// Python writes `latin-1` and `euc_jp` where the web has `latin1` and `euc-jp`.
fn labelled(label: &str) -> Option<&'static Encoding> {
    let spellings = [label.to_owned(), label.replace('_', "-"), label.replace(['-', '_'], "")];
    spellings.iter().find_map(|label| Encoding::for_label(label.as_bytes())).filter(|found| found.is_ascii_compatible())
}

/// A stray byte does not make a UTF-8 file something else.
fn undeclared(bytes: &[u8]) -> &'static Encoding {
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    let characters = bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii()).count();
    let strays = bytes.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
    if characters >= strays { UTF_8 } else { WINDOWS_1252 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_it_declares() {
        for (path, bytes, ending) in [
            ("a.html", &b"<!-- <meta charset=utf-8> --><META CHARSET='ISO-8859-15'>\xa4"[..], "€"),
            ("a.htm", b"<meta http-equiv=Content-Type content=\"text/html; charset=windows-1251\">\xe9", "й"),
            ("a.php", b"<?php header('Content-Type: text/html; charset=koi8-r'); ?>\xc1", "а"),
            ("a.py", b"#!/usr/bin/python\n# -*- coding: euc_jp -*-\n# \xc6\xfc", "日"),
            ("a.css", b"@charset \"iso-8859-2\"; /* \xb3", "ł"),
            ("a.js", b"'<meta charset=koi8-r>' // \xe9", "é"),
            ("a.html", "<meta charset=latin1>é".as_bytes(), "é"),
            ("a.txt", b"\xc3\xa9 \xff \xc3\xa9", "é"),
        ] {
            assert!(text_of_file(path, bytes).ends_with(ending), "{path}: {}", text_of_file(path, bytes));
        }
    }

    #[test]
    fn a_header_overrules_the_page() {
        assert_eq!(of_page("text/html; charset=UTF-8", b"<meta charset=latin1>"), UTF_8);
        assert_eq!(of_page("text/html", b"<meta charset=latin1>"), WINDOWS_1252);
        assert_eq!(of_page("application/json", b"[\"<meta charset=latin1>\"]"), UTF_8);
    }
}
