//! Lines as bytes, so that line ends and encodings survive a patch.

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Each line with its line end; only the last may lack one.
pub fn lines(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split_inclusive(|byte| *byte == b'\n').collect()
}

/// A line's text and its line end.
pub fn split_end(line: &[u8]) -> (&[u8], &[u8]) {
    let text = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n")).unwrap_or(line);
    line.split_at(text.len())
}

/// The byte order mark, if any, and the rest.
pub fn split_bom(bytes: &[u8]) -> (&[u8], &[u8]) {
    bytes.split_at(if bytes.starts_with(BOM) { BOM.len() } else { 0 })
}

/// The line end for text that is put at `offset`: that of the line there, or else of the line before.
pub fn end_near(bytes: &[u8], offset: usize) -> &'static [u8] {
    let next = memchr::memchr(b'\n', &bytes[offset..]).map(|found| offset + found);
    match next.or_else(|| memchr::memrchr(b'\n', bytes)) {
        Some(newline) if bytes[..newline].ends_with(b"\r") => b"\r\n",
        _ => b"\n",
    }
}
