//! Key names, as both protocols need them.

/// Name, Windows key code, WebDriver code point.
const NAMED: [(&str, u32, char); 18] = [
    ("Alt", 18, '\u{e00a}'),
    ("Control", 17, '\u{e009}'),
    ("Meta", 91, '\u{e03d}'),
    ("Shift", 16, '\u{e008}'),
    ("Enter", 13, '\u{e006}'),
    ("Tab", 9, '\u{e004}'),
    ("Escape", 27, '\u{e00c}'),
    ("Backspace", 8, '\u{e003}'),
    ("Delete", 46, '\u{e017}'),
    ("Insert", 45, '\u{e016}'),
    ("Home", 36, '\u{e011}'),
    ("End", 35, '\u{e010}'),
    ("PageUp", 33, '\u{e00e}'),
    ("PageDown", 34, '\u{e00f}'),
    ("ArrowLeft", 37, '\u{e012}'),
    ("ArrowUp", 38, '\u{e013}'),
    ("ArrowRight", 39, '\u{e014}'),
    ("ArrowDown", 40, '\u{e015}'),
];

/// The keys of a US keyboard that are neither letters nor digits: both characters, code, Windows key code.
const PUNCTUATION: [(&str, &str, u32); 12] = [
    (" ", "Space", 32),
    (";:", "Semicolon", 186),
    ("=+", "Equal", 187),
    (",<", "Comma", 188),
    ("-_", "Minus", 189),
    (".>", "Period", 190),
    ("/?", "Slash", 191),
    ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219),
    ("\\|", "Backslash", 220),
    ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key {
    /// `KeyboardEvent.key`.
    pub name: String,
    /// `KeyboardEvent.code`.
    pub code: String,
    pub key_code: u32,
    /// What it types.
    pub text: Option<char>,
    pub webdriver: char,
}

impl Key {
    pub fn typing(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let (code, key_code) = match PUNCTUATION.iter().find(|(characters, ..)| characters.contains(character)) {
            Some(&(_, code, key_code)) => (code.to_owned(), key_code),
            None if upper.is_ascii_uppercase() => (format!("Key{upper}"), upper.into()),
            None if upper.is_ascii_digit() => (format!("Digit{upper}"), upper.into()),
            None => (String::new(), 0),
        };
        Self { name: character.into(), code, key_code, text: Some(character), webdriver: character }
    }

    pub fn named(written: &str) -> Option<Self> {
        let mut characters = written.chars();
        if let (Some(character), None) = (characters.next(), characters.next()) {
            return Some(Self::typing(character));
        }
        let lower = written.to_lowercase();
        let wanted = match lower.as_str() {
            "space" => return Some(Self::typing(' ')),
            "controlormeta" if cfg!(target_os = "macos") => "meta",
            "ctrl" | "controlormeta" => "control",
            "cmd" | "command" => "meta",
            "option" => "alt",
            "return" => "enter",
            "esc" => "escape",
            "del" => "delete",
            "left" | "up" | "right" | "down" => &format!("arrow{lower}"),
            other => other,
        };
        let (name, key_code, webdriver) = match wanted.strip_prefix('f').and_then(|number| number.parse().ok()) {
            Some(number @ 1..=12) => (format!("F{number}"), 111 + number, char::from_u32(0xe030 + number)?),
            _ => {
                let &(name, key_code, webdriver) = NAMED.iter().find(|(name, ..)| name.eq_ignore_ascii_case(wanted))?;
                (name.to_owned(), key_code, webdriver)
            }
        };
        let mut key = Self { code: name.clone(), text: (name == "Enter").then_some('\r'), name, key_code, webdriver };
        if key.modifier_bit() != 0 {
            key.code.push_str("Left");
        }
        Some(key)
    }

    /// As DevTools numbers them; 0 for other keys.
    pub fn modifier_bit(&self) -> u8 {
        NAMED[..4].iter().position(|(name, ..)| *name == self.name).map_or(0, |index| 1 << index)
    }
}

/// The keys of `Control+Shift+a`, in the order in which they go down.
pub fn chord(written: &str) -> Option<Vec<Key>> {
    let (held, last) = match written.strip_suffix('+') {
        Some(held) => (held, "+"),
        None => written.rsplit_once('+').unwrap_or(("", written)),
    };
    let last = if last == " " { last } else { last.trim() };
    let held = held.split('+').map(str::trim).filter(|name| !name.is_empty());
    let mut keys: Vec<Key> = held.map(Key::named).collect::<Option<_>>()?;
    let shifted = keys.iter().any(|key| key.name == "Shift") && last.len() == 1;
    keys.push(Key::named(&if shifted { last.to_uppercase() } else { last.to_owned() })?);
    Some(keys)
}

#[cfg(test)]
mod tests {
    use super::chord;

    #[test]
    fn chords_are_read_as_people_write_them() {
        let names = |written| chord(written).map(|keys| keys.into_iter().map(|key| key.name).collect::<Vec<_>>());
        assert_eq!(names("enter").unwrap(), ["Enter"]);
        assert_eq!(names("Ctrl + Shift + a").unwrap(), ["Control", "Shift", "A"]);
        assert_eq!(names("Control++").unwrap(), ["Control", "+"]);
        assert_eq!(names("F12").unwrap(), ["F12"]);
        assert_eq!(names("Entre"), None);
    }
}
