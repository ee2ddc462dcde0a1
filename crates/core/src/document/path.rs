//! Paths as text. Symbolic links are for whoever opens the file to check.

/// Also true of `C:\x` and `~/x`, which mean nothing relative to a site.
pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'~', b'/', ..] | [_, b':', b'/' | b'\\', ..])
}

/// With forward slashes, no `.`, and `..` only at the start. The folder itself is the empty string.
pub fn normalise(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// `relative` as seen from the folder that holds `file`.
pub fn beside(file: &str, relative: &str) -> String {
    normalise(&format!("{file}/../{relative}"))
}
