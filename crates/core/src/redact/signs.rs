//! What a name says about its value, and what a value says about itself.

use super::MASK;
use crate::pattern;

/// How much a name promises that its value is secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    /// Such as `password`: any value is.
    Firm,
    /// Such as `key`, which is also given words: a value is if it looks made up.
    Loose,
    /// Such as `auth`: as `Loose`, and of a pair the second is.
    Login,
}

/// The last word of a name says what the thing is: `RESET_PASSWORD_URL` is an address.
pub fn promise(name: &str) -> Option<Promise> {
    let words = pattern!("[A-Z]+[a-z]*|[a-z]+").find_iter(name).map(|word| word.as_str());
    let name_words = words.collect::<Vec<_>>().join("_").to_lowercase();
    let variant = pattern!("(?:_(?:hash|prod|production|dev|live|test|default|value|fallbacks?|base|old|new|hex|b))+$");
    let words = variant.replace(&name_words, "");
    let firm = pattern!(
        r"(?x) (?: pass(?:w(?:or)?d|phrase) | secret | (?:^|_)(?:pass|pwd?|salt|pepper|authorization)
          | (?:secret|api|access|private|signing|encryption|auth|app|master|refresh|bot)_?(?:key|token) ) s? $"
    );
    let is_constant = !name.contains(char::is_lowercase);
    if firm.is_match(&words) || is_constant && words.ends_with("token") {
        Some(Promise::Firm)
    } else if pattern!("(?:auth|login|credentials?|creds|users|accounts)$").is_match(&words) {
        Some(Promise::Login)
    } else {
        pattern!("(?:key|token)s?$|password|secret").is_match(&words).then_some(Promise::Loose)
    }
}

/// Whether a field that a label or a selector describes in these words takes a password or the like.
pub fn names_a_password(words: &str) -> bool {
    let in_other_languages = pattern!(
        "(?i)passwor[dt]|kennwort|mot de passe|contraseña|senha|wachtwoord|hasło|lösenord|пароль|密码|密碼|パスワード|비밀번호"
    );
    let spaced = words.replace(' ', "_");
    let mut names = pattern!("[A-Za-z0-9_-]+").find_iter(&spaced).map(|name| name.as_str());
    in_other_languages.is_match(words)
        || pattern!(r"(?i)(?:^|[^a-z])(?:pin|cv[cv]|passcode|token)(?:$|[^a-z])").is_match(words)
        || names.any(|name| promise(name) == Some(Promise::Firm))
}

/// Whether `value`, given to `name`, is a credential and not code, an address or a message.
pub fn is_credential(name: &str, promise: Promise, value: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let repeats_the_name = letters(value) == letters(name) && value.len() <= name.len() + 1;
    let is_message = pattern!(r"^\p{Lu}\S* .*\p{Ll}{2} \p{Ll}|^\p{Lu}\p{Ll}+ \p{Ll}+$|^\S+ .*[.!?:]$| $|^[^!-~]+$");
    let is_rule = pattern!(r"^(?i:true|false|null|none|nil|yes|off|required(?:\|.*)?)$");
    // A constant's sentence is a passphrase, unless a name or a token is to follow it.
    let is_message = is_message.is_match(value) && (name.contains(char::is_lowercase) || value.ends_with(' '));
    let is_other = value.len() < 3 || repeats_the_name || is_message || is_rule.is_match(value) || is_reference(value);
    is_noise(value) || !is_other && (promise == Promise::Firm || looks_made_up(value))
}

/// Any characters in any order, as in WordPress's salts, which may hold what reads as a template or a sentence.
fn is_noise(value: &str) -> bool {
    let runs = pattern!("[a-z]+|[A-Z]+|[0-9]+|[^A-Za-z0-9]+").find_iter(value).count();
    value.len() >= 32 && runs * 2 > value.len()
}

/// It stands for something else: a template's variable, an element or an address.
pub fn is_reference(value: &str) -> bool {
    let reference = pattern!(
        r"(?x) \{\{ | \{% | <% | <\? | \$\{[A-Za-z_] | \{\$?[A-Za-z_][A-Za-z0-9_.]*(?:\}|\[|\() | ^\{\}$ | ://
          | ^\$[A-Za-z_][A-Za-z_]*$ | %\([a-z_]+\)s | ^%(?:s|[A-Za-z_()]+%)$
          | ^[\#.][A-Za-z_-]+[0-9]?$ | ^\.{0,2}/[a-z/_.-]*$ | ^\*+$"
    );
    value.starts_with(MASK.trim_end_matches(']')) || reference.is_match(value)
}

/// Neither words, perhaps numbered, nor a module's path, nor a mail address.
pub fn looks_made_up(value: &str) -> bool {
    let words = pattern!(
        r"^[A-Za-z]+[0-9]?(?:[_:./-]+(?:[A-Za-z]+[0-9]?|[0-9]{1,4}))+$|^[a-z_]+(?:\.[A-Za-z][A-Za-z0-9_]*){2,}$|^\S+@[A-Za-z0-9.-]+\.[a-z]+$"
    );
    let has = |is_wanted: fn(&u8) -> bool| value.as_bytes().iter().any(is_wanted);
    let is_mixed = value.len() >= 6 && has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    !value.contains(' ') && (is_mixed && !words.is_match(value) || looks_random(value))
}

/// It holds a long run of letters and digits that nobody would type as a name.
pub fn looks_random(value: &str) -> bool {
    pattern!("[A-Za-z0-9]{12,}").find_iter(value).any(|run| {
        let count = |pattern: &regex::Regex| pattern.find_iter(run.as_str()).count();
        let (numbers, humps) = (count(pattern!("[0-9]+")), count(pattern!("[a-z][A-Z]")));
        count(pattern!("[A-Za-z]")) > 0
            && (numbers >= 3
                || numbers == 2 && run.len() >= 16
                || humps >= 4 && count(pattern!("[A-Z]")) * 3 > run.len())
    })
}
