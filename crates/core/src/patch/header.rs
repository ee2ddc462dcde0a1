//! The file names in a diff's headers, and which file of the site they mean.

/// What a section of a diff does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    Create(String),
    Delete(String),
    /// Plain diffs name two files, such as `app.py.orig` and `app.py`. The first of these that exists is meant.
    Modify(Vec<String>),
    Rename {
        from: String,
        to: String,
    },
    Copy {
        from: String,
        to: String,
    },
}

/// The name after `---` or `+++`.
pub struct Side {
    name: String,
    /// `/dev/null`, or the time stamp that `diff -N` gives a missing file.
    is_absent: bool,
}

impl Side {
    pub fn read(text: &str, has_lines: bool) -> Self {
        let (name, stamp) = quoted(text).unwrap_or_else(|| {
            let (name, stamp) = text.split_at(text.find('\t').or_else(|| date_start(text)).unwrap_or(text.len()));
            (name.trim_end().to_owned(), stamp)
        });
        let is_epoch = ["1970-01-01", "1969-12-31", " 1970", " 1969"].iter().any(|epoch| stamp.contains(epoch));
        Self { is_absent: name == "/dev/null" || (is_epoch && !has_lines), name }
    }
}

/// Where a time stamp starts when its tab was turned into spaces.
fn date_start(text: &str) -> Option<usize> {
    const SHAPE: &[u8] = b" 0000-00-00 00:00";
    let fits = |(byte, shape): (&u8, &u8)| if *shape == b'0' { byte.is_ascii_digit() } else { byte == shape };
    text.as_bytes().windows(SHAPE.len()).position(|window| window.iter().zip(SHAPE).all(fits))
}

/// The target of a section that has only `---` and `+++` to go by.
pub fn plain_target(old: &Side, new: &Side) -> Target {
    let tail = (old.name != new.name).then(|| common_tail(&old.name, &new.name)).flatten();
    let bare = |name: &str| name.strip_prefix("a/").or_else(|| name.strip_prefix("b/")).unwrap_or(name).to_owned();
    if old.is_absent {
        return Target::Create(tail.unwrap_or_else(|| bare(&new.name)));
    }
    if new.is_absent {
        return Target::Delete(tail.unwrap_or_else(|| bare(&old.name)));
    }
    match (old.name.strip_prefix("a/"), new.name.strip_prefix("b/")) {
        (Some(from), Some(to)) if from == to => Target::Modify(vec![to.to_owned()]),
        (Some(from), Some(to)) => Target::Rename { from: from.to_owned(), to: to.to_owned() },
        _ => {
            let mut names = [old.name.clone(), new.name.clone()];
            names.sort_by_key(String::len);
            let stripped = names.each_ref().map(|name| bare(name));
            Target::Modify(tail.into_iter().chain(names).chain(stripped).collect())
        }
    }
}

/// `x/y` of `old/x/y` and `new/x/y`.
fn common_tail(old: &str, new: &str) -> Option<String> {
    let shared = old.rsplit('/').zip(new.rsplit('/')).take_while(|(a, b)| a == b).count();
    let parts: Vec<&str> = new.split('/').collect();
    (shared > 0).then(|| parts[parts.len() - shared..].join("/"))
}

/// The path in `diff --git a/PATH b/PATH`, whatever the prefixes; `None` if the two differ.
pub fn git_path(names: &str) -> Option<String> {
    let same = |old: &str, new: &str| match (old.split_once('/'), new.split_once('/')) {
        _ if old == new => Some(new.to_owned()),
        (Some((_, old)), Some((_, new))) if old == new => Some(new.to_owned()),
        _ => None,
    };
    match quoted(names) {
        Some((old, rest)) => same(&old, &unquote(rest.trim_start())),
        // Names may hold spaces, so try each as the divide.
        None => names.match_indices(' ').take(64).find_map(|(space, _)| same(&names[..space], &names[space + 1..])),
    }
}

const ESCAPES: [(u8, u8); 7] = [(b'a', 7), (b'b', 8), (b't', 9), (b'n', 10), (b'v', 11), (b'f', 12), (b'r', 13)];

pub fn unquote(text: &str) -> String {
    quoted(text).map_or_else(|| text.to_owned(), |(name, _)| name)
}

/// A name in C quotes at the start of `text`, and what follows it.
fn quoted(text: &str) -> Option<(String, &str)> {
    let (mut rest, mut name) = (text.strip_prefix('"')?.as_bytes(), Vec::new());
    loop {
        let (byte, length) = match rest {
            [] => return None,
            [b'"', after @ ..] => {
                return Some((String::from_utf8_lossy(&name).into_owned(), &text[text.len() - after.len()..]));
            }
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') * 64 + (b - b'0') * 8 + (c - b'0'), 4)
            }
            [b'\\', letter, ..] => (ESCAPES.iter().find(|(known, _)| known == letter).map_or(*letter, |e| e.1), 2),
            [byte, ..] => (*byte, 1),
        };
        name.push(byte);
        rest = &rest[length..];
    }
}

/// `name` as a header writes it. Letters outside ASCII stay readable, which git accepts.
pub fn quote(name: &str) -> String {
    if !name.contains(|c: char| c.is_ascii_control() || matches!(c, '"' | '\\')) && !name.ends_with(char::is_whitespace)
    {
        return name.to_owned();
    }
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", c as u8),
        _ => c.to_string(),
    };
    format!("\"{}\"", name.chars().map(escape).collect::<String>())
}
