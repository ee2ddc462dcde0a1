//! Playwright's selectors into locators. The nearest one will do, since a journey only counts once it has been seen to work.

use crate::journey::{By, Locator, Text};
use crate::pattern;

pub(super) fn locator(selector: &str) -> Option<Locator> {
    let (mut found, mut frame): (Option<Locator>, Option<Locator>) = (None, None);
    for part in parts(selector) {
        let (engine, body) = match pattern!(r"(?s)^([a-z:_-]+)=(.*)$").captures(part) {
            Some(named) => named.extract::<2>().1.into(),
            None if part.starts_with(['"', '\'']) => ("text", part),
            None if part.trim_start_matches('(').starts_with("//") || part.starts_with("..") => ("xpath", part),
            None => ("css", part),
        };
        match engine {
            "internal:describe" | "visible" | "internal:has-not-text" | "internal:has-not" => {}
            "internal:control" => frame = found.take(),
            "nth" if body == "-1" => found.as_mut()?.filter.is_last = true,
            "nth" => found.as_mut()?.nth = Some(body.parse().ok()?),
            "internal:has-text" => found.as_mut()?.filter.text = Some(wanted_text(body)?),
            "internal:has" => {
                let inner = locator(&serde_json::from_str::<String>(body).ok()?)?;
                let is_shown = matches!(inner.by, By::Role { .. } | By::Text(_));
                found.as_mut()?.filter.text = inner.by.text().filter(|_| is_shown).map(Text::to_string);
            }
            "internal:and" => {}
            // Two ways to one name are that name. Of other alternatives, the first is tried.
            "internal:or" => {
                let (own, other) = (found.as_mut()?, locator(&serde_json::from_str::<String>(body).ok()?)?);
                if let Some(name) = other.by.text().filter(|name| own.by.text() == Some(name)) {
                    own.by = By::Name(name.clone());
                }
            }
            _ => {
                let own = Locator { frame: frame.take().map(Box::new), ..search(engine, body)? };
                found = Some(inside(own, found));
            }
        }
    }
    found
}

/// `own` may have scopes of its own, which all lie within `scope`.
fn inside(mut own: Locator, scope: Option<Locator>) -> Locator {
    own.within = match own.within.take() {
        Some(within) => Some(inside(*within, scope)),
        None => scope,
    }
    .map(Box::new);
    own
}

fn search(engine: &str, body: &str) -> Option<Locator> {
    let text = |written: &str| wanted_text(written).map(Text::literal);
    let css = |attribute: &str, test: &str, value: &str| {
        Some(By::Css(Text::literal(format!("[{attribute}{test}{}]", serde_json::Value::from(wanted_text(value)?)))))
    };
    let attribute = || Some(pattern!(r"(?s)^\[([\w-]+)=(.*)\]$").captures(body)?.extract::<2>().1);
    let by = match engine {
        "internal:role" | "role" => {
            let name = pattern!(r#"\[name=("(?:[^"\\]|\\.)*"[is]?|/(?:[^/\\]|\\.)*/[a-z]*)\]"#).captures(body);
            By::Role { role: body.split('[').next()?.to_owned(), name: name.and_then(|name| text(&name[1])) }
        }
        "internal:label" => By::Label(text(body)?),
        "internal:text" | "text" => By::Text(text(body)?),
        "internal:attr" | "internal:testid" => match attribute()? {
            ["placeholder", value] => By::Placeholder(text(value)?),
            ["data-testid", value] => By::TestId(text(value)?),
            [name, value] => css(name, if engine == "internal:attr" { "*=" } else { "=" }, value)?,
        },
        "id" | "data-testid" | "data-test-id" | "data-test" => css(engine, "=", body)?,
        "xpath" => By::XPath(Text::literal(body)),
        "css" => return with_own_classes(body),
        _ => return None,
    };
    Some(by.into())
}

/// Playwright adds pseudo-classes to CSS. What follows one lies within it.
fn with_own_classes(selector: &str) -> Option<Locator> {
    let selector = selector.replace(":visible", "");
    let with_text = pattern!(r#"(?s)^(.*?):(?:has-text|text|text-is)\(("(?:[^"\\]|\\.)*"|'[^']*')\)\s*(.*)$"#);
    let Some([start, text, rest]) = with_text.captures(&selector).map(|found| found.extract::<3>().1) else {
        return Some(By::Css(Text::literal(selector)).into());
    };
    let text = wanted_text(text)?;
    let mut outer: Locator = By::Css(Text::literal(start)).into();
    match start.trim_end() {
        "" => outer = By::Text(Text::literal(text)).into(),
        own if own.len() < start.len() => {
            outer = Locator { within: Some(Box::new(outer)), ..By::Text(Text::literal(text)).into() }
        }
        _ => outer.filter.text = Some(text),
    }
    match rest.trim_start_matches(['>', ' ']) {
        "" => Some(outer),
        inner => Some(inside(with_own_classes(inner)?, Some(outer))),
    }
}

/// `"Send"i`, `'Send'`, `/send/i` or bare words.
fn wanted_text(written: &str) -> Option<String> {
    if let Some(quoted) = pattern!(r#"(?s)^(".*")[is]?$"#).captures(written) {
        return serde_json::from_str(&quoted[1]).ok();
    }
    match pattern!(r"(?s)^/(.*)/[a-z]*$").captures(written) {
        Some(expression) => longest_literal(&expression[1]),
        None => Some(written.trim_matches('\'').to_owned()),
    }
}

/// The longest stretch of a regular expression's first alternative that stands for itself.
pub(super) fn longest_literal(expression: &str) -> Option<String> {
    let spaced = pattern!(r"\\s[+*]?").replace_all(expression, " ");
    let special = pattern!(r"\\[a-zA-Z][+*?]?|\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|(?:\\.|[^\\])[*?]|\\(.)|[.^$+*?]|\|.*");
    let cut = special
        .replace_all(&spaced, |found: &regex::Captures| found.get(1).map_or("\0", |own| own.as_str()).to_owned());
    cut.split('\0').map(str::trim).filter(|run| !run.is_empty()).max_by_key(|run| run.len()).map(str::to_owned)
}

/// Split at each `>>` outside quotes.
fn parts(selector: &str) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for found in pattern!(r#""(?:[^"\\]|\\.)*"|>>"#).find_iter(selector).filter(|found| found.as_str() == ">>") {
        parts.push(selector[start..found.start()].trim());
        start = found.end();
    }
    parts.push(selector[start..].trim());
    parts
}
