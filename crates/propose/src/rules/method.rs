//! The sender and the route disagree on GET or POST.

use sitemend_core::traffic::Exchange;

use super::calls;
use super::case::{Act, Case, Submission};
use super::change::{Change, Fix};
use super::token;
use sitemend_source::origin::Origin;
use sitemend_source::routes::Route;
use sitemend_source::words::likeness;
use sitemend_source::{frameworks, markup, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some(submission) = case.submission() else { return link_to_post(case) };
    let mut fixes = on_sender(case, &submission);
    fixes.extend(on_route(case, &submission));
    fixes
}

fn reads_body(code: &str) -> bool {
    pattern!(
        r#"request\.(form|files|POST|get_json|json)|req(uest)?\.body|\$_POST|["']POST["']|validate_on_submit|\bForm\(|PostFormValue"#
    )
    .is_match(code)
}

/// The methods that a 405 names, apart from those that every route answers.
fn allowed(exchange: &Exchange) -> impl Iterator<Item = &str> {
    let listed = exchange.response.header("allow").unwrap_or_default().split(',').map(str::trim);
    listed.filter(|method| !matches!(*method, "" | "HEAD" | "OPTIONS"))
}

fn on_sender<'s>(case: &Case<'s>, submission: &Submission<'s>) -> Vec<Fix> {
    let (exchange, places) = (submission.exchange, case.places.at(submission.exchange.path_only()));
    let (sent, path) = (exchange.method.as_str(), exchange.path_only());
    let takes_body =
        |method| case.handlers(path, method).iter().any(|(file, range)| reads_body(&file.text[range.clone()]));
    let declared = || {
        let by_routes = places.iter().filter_map(|place| place.route).flat_map(|route| &route.methods);
        by_routes.map(String::as_str).chain(allowed(exchange))
    };
    let is_refused = matches!(exchange.status, Some(404 | 405 | 501));
    let is_private = |name: &str| token::is_token(name) || name.to_lowercase().contains("pass");
    let is_get_on_purpose = submission.act.form_attribute("method").is_some_and(|own| own.eq_ignore_ascii_case("get"));
    let (wanted, likelihood) = match declared().find(|method| *method != sent && *method != "GET") {
        Some(other) if is_refused && (sent == "GET" || !submission.is_native) => (other, 0.93),
        _ if sent == "GET" && (declared().any(|method| method == "POST") || takes_body("POST")) => ("POST", 0.85),
        _ if sent == "GET" && is_refused && declared().next().is_none() && !places.is_empty() => ("POST", 0.7),
        // Sending as GET what was meant for a body would put it in the address, so the handler must want it there.
        _ if sent == "POST" && is_refused && !takes_body("GET") && reads_query(case, submission) => ("GET", 0.85),
        // Where the handler cannot be read, the form tells: nobody puts a token or a password into an address on purpose.
        _ if sent == "GET" && submission.is_native && exchange.fields.iter().any(|(name, _)| is_private(name)) => {
            ("POST", 0.85)
        }
        _ if sent == "GET" && submission.is_native && !is_get_on_purpose => ("POST", 0.3),
        _ => return Vec::new(),
    };
    let cause = format!("The data is sent to {path} with {sent}, and the handler expects {wanted}.");
    let fix = |fit: f64, change| Fix::new(likelihood * fit, &cause, format!("Send it with {wanted}."), vec![change]);
    if !submission.is_native {
        let setting = pattern!(r#"(?:(?:method|\btype)["']?\s*:|^)\s*["'`]((?i)GET|POST|PUT|PATCH|DELETE)["'`]"#);
        let set = |call: calls::Call| {
            if let Some(verb) = ["post", "put", "patch"].into_iter().find(|verb| call.is_to(&format!(".{verb}"))) {
                let end = call.arguments.start - 1;
                return Some(call.file.replace(end - verb.len()..end, wanted.to_lowercase()));
            }
            call.set(setting, wanted).or_else(|| call.add_option(&call.quoted(&format!("method: '{wanted}'"))))
        };
        let in_calls = calls::behind(case, submission).into_iter().filter_map(set);
        return in_calls.chain(in_attributes(case, submission, wanted)).map(|change| fix(1.0, change)).collect();
    }
    let (origins, name) = match submission.act.attribute("formmethod") {
        Some(_) => (case.origins(submission.act), "formmethod"),
        None => (case.form_origins(submission.act), "method"),
    };
    let set = |form: &Origin| {
        let is_upper = form.tag().value(name).is_some_and(|old| old.starts_with(char::is_uppercase));
        let value = if is_upper { wanted.to_owned() } else { wanted.to_lowercase() };
        form.set(name, &value)
    };
    origins.iter().filter(|_| matches!(wanted, "GET" | "POST")).map(|form| fix(form.fit, set(form))).collect()
}

/// A library's attribute names its method, as `hx-post` does.
fn in_attributes<'s>(case: &Case<'s>, submission: &Submission<'s>, wanted: &str) -> Option<Change> {
    let attribute = |method: &str| {
        let mut sending = frameworks::ALL.iter().flat_map(|framework| framework.sending_attributes);
        sending.find(|(_, own)| *own == method).map(|(name, _)| *name)
    };
    let (old, new) = (attribute(&submission.exchange.method)?, attribute(wanted)?);
    case.origins(submission.act).into_iter().chain(case.form_origins(submission.act)).find_map(|sender| {
        let start = sender.tag().attribute(old)?.span.start;
        Some(sender.file.replace(start..start + old.len(), new))
    })
}

fn reads_query(case: &Case, submission: &Submission) -> bool {
    let places = case.places.at(submission.exchange.path_only());
    places.iter().any(|place| place.accepts("GET") && place.reads(case.site, &submission.exchange.fields) > 0.0)
}

/// The handler reads a body that its declaration never lets in.
fn on_route(case: &Case, submission: &Submission) -> Vec<Fix> {
    let (method, path) = (submission.exchange.method.as_str(), submission.exchange.path_only());
    let routes: Vec<&Route> = case.places.at(path).iter().filter_map(|place| place.route).collect();
    // A route that takes a body by some other method has callers that rely on it.
    let takes_body = |route: &&Route| route.methods.iter().any(|own| !matches!(own.as_str(), "GET" | "HEAD"));
    let is_refused = submission.exchange.status == Some(405);
    if method == "GET"
        || (!is_refused && routes.iter().any(|route| route.accepts(method)))
        || routes.iter().any(takes_body)
    {
        return Vec::new();
    }
    let mended = routes
        .into_iter()
        .filter(|route| reads_body(route.code(case.site)) || (is_refused && route.methods.is_empty()))
        .filter_map(|route| allow(case, route, method));
    let cause = format!("The handler for {path} reads a {method}, which its route does not accept.");
    mended.map(|change| Fix::new(0.94, &cause, format!("Accept {method}."), vec![change])).collect()
}

fn allow(case: &Case, route: &Route, method: &str) -> Option<Change> {
    let file = &case.site.files[route.file];
    let (start, text) = (route.declaration.start, &file.text[route.declaration.clone()]);
    let quote = &file.text[route.literal.end..=route.literal.end];
    let verb = pattern!(r"(\w+)\(").captures(text)?.get(1)?;
    if matches!(verb.as_str(), "path" | "re_path" | "url") {
        return allow_in_view(case, route, method);
    }
    if !verb.as_str().to_lowercase().ends_with("route") && verb.as_str() != "add_url_rule" {
        return Some(file.replace(start + verb.start()..start + verb.end(), method.to_lowercase()));
    }
    Some(match pattern!(r#"methods\s*=\s*[\[({][^\])}]*["']"#).find(text) {
        Some(list) => file.insert(start + list.end(), format!(", {quote}{method}{quote}")),
        None => {
            let end = start + text.strip_suffix(')')?.trim_end().trim_end_matches(',').len();
            file.insert(end, format!(", methods=[{quote}GET{quote}, {quote}{method}{quote}]"))
        }
    })
}

/// Django's routes name no method: a decorator of the view does, or its class.
fn allow_in_view(case: &Case, route: &Route, method: &str) -> Option<Change> {
    let (file, view) = (&case.site.files[route.handler.0], &route.handler.1);
    let start = file.text[..view.start].rfind("\n\n").unwrap_or(0);
    let limits =
        pattern!(r#"(?:require_http_methods\(|http_method_names\s*=)\s*[\[(][^\])]*(["'])|@require_(?:GET|safe)\b"#);
    let found = limits.captures(&file.text[start..view.end])?;
    let range = start + found.get_match().start()..start + found.get_match().end();
    let method = if found[0].starts_with("http") { method.to_lowercase() } else { method.to_owned() };
    Some(match found.get(1).map(|quote| quote.as_str()) {
        Some(quote) => file.insert(range.end, format!(", {quote}{method}{quote}")),
        None => file.remove(range),
    })
}

/// A link to a route that takes only POST becomes a form: opening the route to GET would let any page trigger it.
fn link_to_post(case: &Case) -> Vec<Fix> {
    let Some(act) = case.trigger().filter(|act| act.element.tag == "a") else { return Vec::new() };
    let Some(exchange) = case.requests_from(act.step).next().filter(|exchange| exchange.has_failed()) else {
        return Vec::new();
    };
    let places = case.places.at(exchange.path_only());
    let takes = |method: &str| match allowed(exchange).next() {
        Some(_) => allowed(exchange).any(|own| own == method),
        None => places.iter().any(|place| place.accepts(method)),
    };
    let is_unexplained = exchange.status == Some(405) && allowed(exchange).next().is_none();
    if !is_unexplained && (takes("GET") || !takes("POST")) {
        return Vec::new();
    }
    // A link called "Contact" that leads to the form's handler was meant for the form's page.
    let is_action = places.iter().any(|place| super::destination::named(place, &act.element.name) >= 0.7)
        || likeness(&act.element.name, exchange.path_only()) >= 0.6;
    let cause =
        format!("The link \"{}\" sends a GET to {}, which takes only POST.", act.element.name, exchange.path_only());
    let fix = |link: &Origin| {
        Some(Fix::new(
            link.fit * if is_action { 0.85 } else { 0.35 },
            &cause,
            "Make it a form's button.",
            into_form(case, act, link)?,
        ))
    };
    case.origins(act).iter().filter_map(fix).collect()
}

fn into_form(case: &Case, act: Act, link: &Origin) -> Option<Vec<Change>> {
    let (tags, quote, href) = (link.file.tags(), link.quote(), link.tag().value("href")?);
    let is_in_form = act.element.form.is_some() || markup::enclosing(tags, link.index, "form").is_some();
    if is_in_form {
        // Forms cannot be nested, but a button may send its form elsewhere.
        let redirection = format!("formaction={quote}{href}{quote} formmethod={quote}post{quote}");
        return Some([super::submit_control::into_button(link)?, vec![link.add(&redirection)]].concat());
    }
    let closer = tags[markup::closer(tags, link.index)?].span.clone();
    let token = token::field(case, link.file, "").unwrap_or_default();
    let opening =
        format!("<form method={quote}post{quote} action={quote}{href}{quote}>{token}<button type={quote}submit{quote}");
    let start = link.tag().span.start;
    Some(vec![
        link.file.replace(start..start + 2, opening),
        link.unset("href")?,
        link.file.replace(closer, "</button></form>"),
    ])
}
