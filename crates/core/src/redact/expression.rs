//! The literals that an expression may evaluate to, in any language that writes strings in quotes and calls in brackets.
//!
//! It reads fragments too, such as a line of a diff or of a stack trace, which no grammar would accept.

use std::ops::Range;

use super::signs::Promise;
use crate::pattern;

/// Longer than any key.
const MOST_BYTES: usize = 8000;

/// What an open bracket began.
enum Bracket<'a> {
    /// A list or a tuple, with the number of commas so far.
    List(usize),
    Table,
    Call(&'a str, usize),
    Index,
}

/// The contents of the literals in the expression at `start`, each with what its place leaves of the name's promise.
/// The names in `form["password"]` and `getenv("KEY")` are not among them.
pub fn literals(text: &str, start: usize, promise: Promise) -> Vec<(Range<usize>, Promise)> {
    let tokens = pattern!(
        r#"(?x) (?:[bBrRuUfF]{1,2}|@)? (?: """(?s:(.*?))""" | '''(?s:(.*?))''' | "((?:[^"\\\n]|\\.)*)"
          | '((?:[^'\\\n]|\\.)*)' | `([^`\n]*)` ) | [A-Za-z0-9_$]+ | \|\| | \?\? | => | -> | \?\. | :: | \\\r?\n | \n | \S"#
    );
    let rest = &text[start..text.floor_char_boundary(start + MOST_BYTES)];
    let (mut open, mut found) = (Vec::<Bracket>::new(), Vec::new());
    // The two tokens before this one. A literal reads as a quote.
    let (mut earlier, mut previous, mut is_conditional) = ("", "", false);
    for token in tokens.captures_iter(rest) {
        let whole = token.get_match();
        let follows_a_value = is_word(previous) && !is_operator(previous) || matches!(previous, ")" | "]" | "\"");
        let content = token.iter().skip(1).flatten().next();
        let after = rest[whole.end()..].trim_start();
        match (whole.as_str(), content) {
            (_, Some(content)) => {
                let is_key = !is_conditional && after.starts_with(':') || after.starts_with("=>");
                let kept = promise_at(&open, promise, [earlier, previous]).filter(|_| open.is_empty() || !is_key);
                found.extend(kept.map(|kept| (start + content.start()..start + content.end(), kept)));
            }
            ("(", _) if follows_a_value => open.push(Bracket::Call(previous, 0)),
            ("[", _) if follows_a_value => open.push(Bracket::Index),
            ("(" | "[", _) => open.push(Bracket::List(0)),
            ("{", _) if !follows_a_value => open.push(Bracket::Table),
            (")" | "]" | "}", _) if open.pop().is_some() => {}
            (",", _) if !open.is_empty() => {
                if let Some(Bracket::List(commas) | Bracket::Call(_, commas)) = open.last_mut() {
                    *commas += 1;
                }
            }
            ("\n", _) if !open.is_empty() || is_operator(previous) || after.starts_with(['|', '?']) => continue,
            _ if !open.is_empty() => {}
            ("\\\n" | "\\\r\n", _) => continue,
            ("?", _) => is_conditional = true,
            (":", _) if is_conditional => {}
            ("." | "?." | "->" | "::" | "+" | "!", _) => {}
            (word, _) if is_operator(word) || is_word(word) && !follows_a_value => {}
            _ => break,
        }
        (earlier, previous) = (previous, if content.is_some() { "\"" } else { whole.as_str() });
    }
    found
}

fn promise_at(open: &[Bracket], promise: Promise, before: [&str; 2]) -> Option<Promise> {
    let is_lookup = pattern!("(?i)^(?:get(?:_?env\\w*|property|_setting)?|env\\w*|config|fetch|setdefault|str|field)$");
    let is_wrapper = pattern!("(?i)hash|secret|crypt|[de][en]code|fernet|^from$|^bytes$");
    let [earlier, previous] = before;
    let is_an_alternative = previous.is_empty() || is_operator(previous) || matches!(previous, "?" | ":");
    let is_a_later_part = previous == "\"" || earlier == "\"" && matches!(previous, "+" | ".");
    let Some((innermost, outer)) = open.split_last() else {
        return (is_an_alternative && previous != "if" || is_a_later_part).then_some(promise);
    };
    let in_a_table = outer.iter().any(|bracket| matches!(bracket, Bracket::Table));
    match *innermost {
        Bracket::Index => None,
        Bracket::Call(..) | Bracket::List(_) if previous == "=" => (earlier == "default").then_some(promise),
        Bracket::Call(callee, 1..) if is_lookup.is_match(callee) => Some(promise),
        Bracket::Call(callee, 1) if promise == Promise::Login && callee.ends_with("Auth") => Some(Promise::Firm),
        Bracket::Call(callee, 0) if is_wrapper.is_match(callee) && callee != "encode" && callee != "decode" => {
            Some(promise)
        }
        Bracket::Call(..) => is_operator(previous).then_some(promise),
        Bracket::List(1) if promise == Promise::Login && outer.is_empty() => Some(Promise::Firm),
        Bracket::List(_) if !in_a_table && !outer.iter().any(|bracket| matches!(bracket, Bracket::Call(..))) => {
            Some(promise)
        }
        Bracket::List(_) | Bracket::Table => Some(Promise::Loose),
    }
}

fn is_word(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$')
}

fn is_operator(token: &str) -> bool {
    matches!(token, "or" | "||" | "??" | "if" | "else" | "new")
}
