//! The parts of a text that a template or a program fills in.

use std::ops::Range;

use crate::{File, Language, pattern};

#[derive(Debug, Clone)]
pub struct Expression {
    /// With its delimiters.
    pub span: Range<usize>,
    pub code: Range<usize>,
}

/// Those in `range` of the file.
pub fn within(file: &File, range: Range<usize>) -> Vec<Expression> {
    let forms = pattern!(
        r#"(?sx) \{\{-?\s*(.*?)\s*-?\}\} | \{%\s*(url\ .*?)\s*%\} | <\?(?:=|php\s+echo)\s*(.*?)\s*;?\s*\?> | <%[=-]\s*(.*?)\s*%>
        | [$\#]?\{\s*([^{}%]+?)\s*\} | ["']\s*[+.]\s*([\w$][\w$.\[\]'"()>-]*?)\s*(?:[+.]\s*["']|$)"#
    );
    let shifted = |part: Range<usize>| range.start + part.start..range.start + part.end;
    let found = forms.captures_iter(&file.text[range.clone()]).filter_map(|found| {
        let code = found.iter().skip(1).flatten().next()?;
        Some(Expression { span: shifted(found.get_match().range()), code: shifted(code.range()) })
    });
    found.collect()
}

/// What each expression in `range` gave, for that text to become `shown`. Empty if the rest of it does not fit.
pub fn filled_in<'t>(file: &File, range: Range<usize>, shown: &'t str) -> Vec<(Expression, &'t str)> {
    let expressions = within(file, range.clone());
    let starts = std::iter::once(range.start).chain(expressions.iter().map(|expression| expression.span.end));
    let ends = expressions.iter().map(|expression| expression.span.start).chain([range.end]);
    let fixed = starts.zip(ends).map(|(start, end)| regex::escape(&file.text[start..end].replace("&amp;", "&")));
    let whole = regex::Regex::new(&format!("^{}$", fixed.collect::<Vec<_>>().join("(.*?)")));
    let Some(found) = whole.ok().and_then(|whole| whole.captures(shown)) else { return Vec::new() };
    expressions.into_iter().zip(found.iter().skip(1).flatten().map(|value| value.as_str())).collect()
}

/// The expression's code, made fit to stand in an address. `None` if it is already, or the language has no way.
pub fn url_encoded(file: &File, expression: &Expression) -> Option<String> {
    let (whole, code) = (&file.text[expression.span.clone()], &file.text[expression.code.clone()]);
    let is = |ending: &str| file.path.ends_with(ending);
    Some(match (whole.get(..2)?, file.language) {
        _ if pattern!(r"(?i)url|encodeURI|quote|route\(|_path").is_match(code) => return None,
        ("{{", _) if is(".hbs") || is(".handlebars") || is(".mustache") || is(".vue") => return None,
        ("{{", _) if code.starts_with(['.', '$']) && file.language != Language::Php => format!("{code} | urlquery"),
        ("{{", _) if is(".twig") || is(".liquid") => format!("{code} | url_encode"),
        ("${", _) => format!("encodeURIComponent({code})"),
        (_, Language::Php) if code.contains('$') => format!("rawurlencode({code})"),
        ("{{", _) => format!("{code}|urlencode"),
        _ if is(".erb") || is(".rb") => format!("ERB::Util.url_encode({code})"),
        (_, Language::Script | Language::Markup | Language::Php) => format!("encodeURIComponent({code})"),
        _ => return None,
    })
}
