//! The request lacks its CSRF token. The fix always sends the token; it never relaxes the check.

use super::calls;
use super::case::{Case, Submission, body};
use super::change::Fix;
use sitemend_source::frameworks::TOKEN_MARKUP;
use sitemend_source::origin::Origin;
use sitemend_source::{File, Language, markup, pattern};

pub fn is_token(name: &str) -> bool {
    pattern!(r"(?i)csrf|xsrf|^_{0,2}(form_|authenticity_)?token$|^sectok$|nonce").is_match(name)
}

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(submission) = case.submission().filter(|submission| submission.exchange.method != "GET") else {
        return Vec::new();
    };
    let exchange = submission.exchange;
    let mut sent = exchange
        .fields
        .iter()
        .chain(&exchange.request.headers)
        .filter(|(name, value)| is_token(name) && !value.is_empty());
    let is_refused = matches!(exchange.status, Some(400 | 401 | 403 | 419 | 422));
    let complaint = pattern!(r"(?i)csrf|xsrf|token");
    // Flask-WTF's forms answer 200 and show themselves again.
    let is_named = pattern!(r"(?i)[cx]srf token (is )?(missing|invalid)").is_match(&body(exchange))
        || (is_refused && (complaint.is_match(&body(exchange)) || complaint.is_match(case.server_log())));
    if exchange.status.is_some_and(|status| status == 404 || status == 405) || (sent.next().is_some() && !is_named) {
        return Vec::new();
    }
    let likelihood = if is_named {
        0.96
    } else if is_refused {
        0.7
    } else if exchange.location.is_some() {
        0.25
    } else {
        0.45
    };
    let cause = format!("The {} to {} carries no valid CSRF token.", exchange.method, exchange.path_only());
    if !submission.is_native {
        return in_script(case, &submission, likelihood, &cause);
    }
    let mend = |form: &Origin| {
        let (tags, markup) = (form.file.tags(), in_quotes_of(form, field(case, form.file, form.whole())?));
        let mut inside = form.index..markup::closer(tags, form.index).unwrap_or(tags.len());
        let is_its_field = |name: &str| {
            is_token(name)
                || markup::tags(&markup)
                    .iter()
                    .filter_map(|tag| tag.value("name"))
                    .any(|own| strsim::osa_distance(own, name) <= 2)
        };
        let change = match inside.find(|at| tags[*at].value("name").is_some_and(is_its_field)) {
            Some(broken) => form.file.replace(tags[broken].span.clone(), markup),
            None if fields_in(form.whole()).next().is_some() => return None,
            None => form.append(&markup),
        };
        Some(Fix::new(likelihood * form.fit, &cause, "Put the token in the form.", vec![change]))
    };
    case.form_origins(submission.act).iter().filter_map(mend).collect()
}

/// Markup from one of PHP's strings fits into a string of the other kind once all its quotes have changed places.
fn in_quotes_of(form: &Origin, markup: String) -> String {
    let own = markup::tags(&markup).first().and_then(|tag| tag.attributes.first()).map(|first| first.quote.to_owned());
    let differs = own.is_some_and(|own| matches!((own.as_str(), form.quote()), ("'", "\"") | ("\"", "'")));
    if form.file.language != Language::Php || markup.contains("<?") || !differs {
        return markup;
    }
    markup.split('"').map(|part| part.replace('\'', "\"")).collect::<Vec<_>>().join("'")
}

/// The tokens' fields that `text` writes by a framework's tag, or by a call of the site's own.
fn fields_in(text: &str) -> impl Iterator<Item = &str> {
    let own = pattern!(
        r"(?i)(\{\{|\$\{|<\?=|<\?php|<%[=-])\s*(echo\s+)?[\w.]*(csrf|xsrf|token)_?(input|field|tag)(\(\))?;?\s*(\}\}|\}|\?>|%>)"
    );
    TOKEN_MARKUP.find_iter(text).chain(own.find_iter(text)).map(|found| found.as_str())
}

/// The markup for a token in the `form` of `file`: as the site's other forms have it, else as its framework does.
pub fn field(case: &Case, file: &File, form: &str) -> Option<String> {
    let extension = |file: &File| file.path.rsplit('.').next().map(str::to_owned);
    let kin = case.site.code().filter(|other| extension(other) == extension(file));
    let written = kin.flat_map(|other| {
        let inputs = other.tags().iter().filter(|tag| {
            tag.name == "input"
                && tag.value("name").is_some_and(is_token)
                && tag.value("value").is_some_and(markup::is_computed)
        });
        // `form.hidden_tag()` needs that page's own form object.
        let calls = fields_in(other.text).filter(|call| !pattern!(r"\.(hidden_tag|csrf_token)").is_match(call));
        inputs.map(|tag| &other.text[tag.span.clone()]).chain(calls)
    });
    let mut counts = std::collections::BTreeMap::new();
    // PHP has one way to write a value inside its strings, and another outside them.
    let in_code = file.text.find(form).is_some_and(|at| file.text[..at].rfind("<?") > file.text[..at].rfind("?>"));
    let fits = |markup: &&str| file.language != Language::Php || markup.contains("<?") != in_code;
    // What the form has now is what does not work.
    written
        .filter(fits)
        .filter(|markup| !form.contains(markup))
        .for_each(|markup| *counts.entry(markup).or_insert(0) += 1);
    let form_object = pattern!(r"\{\{[^}]*?\b(\w*form)[.,)]").captures(form).filter(|_| case.site.holds("flask_wtf"));
    if let Some(form) = form_object {
        Some(format!("{{{{ {}.hidden_tag() }}}}", &form[1]))
    } else if let Some((markup, _)) = counts.into_iter().max_by_key(|(_, count)| *count) {
        Some(markup.to_owned())
    } else if let Some(markup) = case.site.frameworks().find_map(|framework| (framework.token_field)(case.site)) {
        Some(markup.to_owned())
    } else {
        let (name, value) = by_server(case, file)?;
        Some(format!(r#"<input type="hidden" name="{name}" value="{value}">"#))
    }
}

/// The name that the server reads and the expression that it offers to templates, when no form shows them.
fn by_server(case: &Case, file: &File) -> Option<(String, String)> {
    let find = |regex: &regex::Regex| {
        let mut names =
            case.site.code().flat_map(|file| regex.captures_iter(file.text)).map(|found| found.extract::<1>().1[0]);
        names.find(|name| is_token(name))
    };
    let name = find(pattern!(r#"(?:(?:form|POST|fields|data|body)(?:\.get\(|\[)\s*["']|\bbody\.)(\w+)"#))?;
    let value = if file.path.ends_with(".php") {
        format!("<?= htmlspecialchars($_SESSION['{}']) ?>", find(pattern!(r#"\$_SESSION\[["'](\w+)"#))?)
    } else if file.path.ends_with(".ejs") {
        format!("<%= {} %>", find(pattern!(r"locals\.(\w+)\s*=|[{,]\s*(\w+)\s*:"))?)
    } else if let Some(function) = find(pattern!(r#"globals\[["'](\w+)|template_global\(\)\s*def (\w+)"#)) {
        format!("{{{{ {function}() }}}}")
    } else if let Some(placeholder) = find(pattern!(r#"\.replace(?:All)?\(\s*["']([^"']+)["']"#)) {
        placeholder.to_owned()
    } else {
        let variable = find(pattern!(r#"[(,]\s*(\w+)=|[{,]\s*["'](\w+)["']\s*:"#))?;
        // Written as the file's other variables are.
        match pattern!(r"\{\{|\$[{a-z]|\{[a-z]\w*\}").find(file.text).map(|other| &other.as_str()[..2]) {
            Some("{{") | None => format!("{{{{ {variable} }}}}"),
            Some(start) if start.starts_with('$') => format!("${{{variable}}}"),
            Some(_) => format!("{{{variable}}}"),
        }
    };
    Some((name.to_owned(), value))
}

fn in_script<'s>(case: &Case<'s>, submission: &Submission<'s>, likelihood: f64, cause: &str) -> Vec<Fix> {
    let Some((name, value)) = in_reach(case, submission) else { return Vec::new() };
    let header_name = pattern!(r"(?i)\bX[-_][CX]SRF(?:[-_]?Token)?\b");
    // The server's spelling counts, since the script's may be the fault.
    let scripts = case.scripts(submission.act.step.saturating_sub(1));
    let mut named: Vec<_> = case.site.code().filter_map(|file| Some((file, header_name.find(file.text)?))).collect();
    named.sort_by_key(|(file, _)| scripts.iter().any(|script| script.index == file.index));
    let header = match named.first() {
        _ if name.contains("middleware") || name == "csrftoken" => "X-CSRFToken".to_owned(),
        Some((_, found)) => found.as_str().replace('_', "-"),
        None if name.starts_with("csrf_") => "X-CSRFToken".to_owned(),
        None if name == "_xsrf" => "X-XSRFToken".to_owned(),
        None => "X-CSRF-Token".to_owned(),
    };
    let mend = |call: calls::Call| {
        let written = pattern!(r#"(?i)["']([\w-]*(?:[cx]srf|crsf)[\w-]*)["']\s*:"#);
        match written.captures(call.text()).filter(|own| own[1].contains('-')) {
            Some(own) if !own[1].eq_ignore_ascii_case(&header) => call.set(written, &header),
            Some(_) => call.set(pattern!(r#"(?i)srf[\w-]*["']\s*:\s*([^,}\n]*[^,}\s])"#), &call.quoted(&value)),
            None => call.add_header(&header, &value),
        }
    };
    let changes = calls::behind(case, submission).into_iter().filter_map(mend);
    changes
        .map(|change| Fix::new(likelihood, cause, format!("Send the page's token as {header}."), vec![change]))
        .collect()
}

/// The name of the tag or cookie that holds the token, and an expression that reads it.
fn in_reach<'s>(case: &Case<'s>, submission: &Submission<'s>) -> Option<(&'s str, String)> {
    let page = markup::tags(case.page_before(submission.act.step));
    let holders = page.iter().filter(|tag| matches!(tag.name.as_str(), "meta" | "input"));
    let in_tag = holders.filter_map(|tag| Some((tag, tag.value("name")?))).find(|(_, name)| is_token(name));
    if let Some((holder, name)) = in_tag {
        let property = if holder.name == "meta" { "content" } else { "value" };
        return Some((name, format!("document.querySelector('{}[name={name}]').{property}", holder.name)));
    }
    let cookies = submission.exchange.request.header("cookie")?.split(';');
    let name = cookies.filter_map(|cookie| cookie.trim().split('=').next()).find(|name| is_token(name))?;
    Some((name, format!("decodeURIComponent(document.cookie.match(/(?:^|; ){name}=([^;]*)/)[1])")))
}
