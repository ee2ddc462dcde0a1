//! Tells a server's rightful refusal of made-up values from a form that no values could get through.

use sitemend_core::journey::{Expectation, RequestPattern, Text};
use sitemend_core::scan::Kind;
use sitemend_core::traffic::Exchange;
use sitemend_web::request::changes_state;
use sitemend_web::words::{bare, is_token_name, path_of, pattern};

use super::form::{Sends, Submission, Trouble};
use super::sending::{is_document, reply_text};
use crate::scan::fault::quoted;
use crate::scan::links::answers;

/// What only the scan as a whole can tell about a submission.
#[derive(Default)]
pub struct Context {
    /// Other forms or pages of the site carry a CSRF token.
    pub pages_have_tokens: bool,
    pub source_has_tokens: bool,
    /// A 404 came from a handler that exists, and found nothing for the values.
    pub route_exists: bool,
    pub server_log: String,
}

pub fn names_token(text: &str) -> bool {
    pattern!(r"(?i-u)csrf|xsrf|forgery|(security|form|authenticity|invalid|missing|bad) token|token (is )?(missing|invalid|mismatch)|(form|page) (has )?expired")
        .is_match(text)
}

impl Submission<'_> {
    /// Faults that the request itself shows, whatever the answer.
    pub fn malformed(&self, main: &Exchange) -> Option<Trouble> {
        let kind = main.request.header("content-type").unwrap_or_default();
        let has_file = self.probe.entries.iter().any(|entry| entry.field.kind == "file" && entry.field.has("name"));
        let is_json =
            serde_json::from_slice::<serde_json::Value>(&main.request.body).is_ok_and(|body| body.is_object());
        let words = if is_document(main) && changes_state(main) && has_file && !kind.contains("multipart") {
            "has a file field but no enctype=\"multipart/form-data\", so only the file's name is sent"
        } else if is_document(main) && kind.starts_with("text/plain") {
            "is sent as plain text, which servers do not parse"
        } else if main.request.body == b"[object Object]" {
            "is sent by a script as \"[object Object]\""
        } else if is_json && !kind.contains("json") && self.sending.refusal().is_some() {
            "is sent by a script as JSON without that content type, and refused"
        } else if main.status == Some(415) && !has_file {
            "is sent in an encoding that the server refuses with 415"
        } else {
            return self.doubled(main).or_else(|| self.nested(main));
        };
        let trouble = Trouble::new(Kind::WrongEncoding, words).at(main.path_only());
        Some(match (self.sending.refusal(), main.has_failed()) {
            (_, true) => trouble,
            (Some(complaint), _) => trouble.expecting(Expectation::NoText(Text::literal(complaint))),
            (None, _) if has_file => {
                self.once_back(trouble, "//form[@enctype='multipart/form-data']//input[@type='file']".to_owned())
            }
            (None, _) => self.once_back(trouble, "//body[not(//form[@enctype='text/plain'])]".to_owned()),
        })
    }

    fn doubled(&self, main: &Exchange) -> Option<Trouble> {
        let is_twin = |other: &&&Exchange| {
            let is_same = (&other.method, &other.path) == (&main.method, &main.path) && other.fields == main.fields;
            is_same
                || changes_state(other)
                    && other.path == main.path
                    && is_document(other) != is_document(main)
                    && self.sending.carries_any(other)
        };
        let count = self.sending.requests.iter().filter(is_twin).count();
        // A script may rightly try again after a refusal, with a fresh token.
        (changes_state(main) && count > 1 && !main.has_failed()).then(|| self.sent_twice(main, "one click"))
    }

    pub fn sent_twice(&self, main: &Exchange, how: &str) -> Trouble {
        let fields = Vec::from_iter(self.witness().map(|value| ("*".to_owned(), value)));
        let path = fields.is_empty().then(|| Text::literal(main.path_only()));
        let once = RequestPattern { method: Some(main.method.clone()), path, fields, status: None, count: Some(1) };
        let trouble = Trouble::new(Kind::DoubleSubmit, format!("is sent twice for {how}")).at(main.path_only());
        trouble.expecting(Expectation::Request(once))
    }

    fn nested(&self, main: &Exchange) -> Option<Trouble> {
        let inner = self
            .probe
            .seen
            .nested_forms
            .iter()
            .find(|inner| !inner.button.is_empty() && bare(&inner.button) == bare(&self.probe.control.name))?;
        let (method, path) = (if inner.is_posted { "POST" } else { "GET" }, path_of(&inner.address));
        let pattern = RequestPattern {
            method: Some(method.to_owned()),
            path: Some(Text::literal(path)),
            ..RequestPattern::default()
        };
        let words = format!("stands inside another form, so it goes to {} and not to {path}", main.path_only());
        let trouble = Trouble::new(Kind::NestedForm, words).at(path).sending(Sends::Maybe);
        (is_document(main) && main.path_only() != path).then(|| trouble.expecting(Expectation::Request(pattern)))
    }

    /// `Err` says why nothing can be told.
    pub fn misanswered(&self, main: &Exchange, context: &Context) -> Result<Option<Trouble>, String> {
        if main.status.is_none() && main.error.is_none() {
            return Err("got no answer in time".to_owned());
        }
        let (path, status) = (main.path_only(), main.status.unwrap_or(502));
        let sent = |kind| {
            Trouble::new(kind, format!("sends its {} to {path}, which {}", main.method, answers(status, &None)))
                .at(path)
        };
        let is_cut_off = pattern!(
            r"(?i-u)connection ?refused|ECONNREFUSED|gaierror|getaddrinfo|name resolution|unreachable|smtplib|sendmail"
        );
        let adds_slash = main.location.as_ref().is_some_and(|to| path_of(to).ends_with(&format!("{path}/")));
        Ok(Some(match status {
            404 | 410 if context.route_exists => return Err("found nothing for the made-up values".to_owned()),
            404 | 410 => sent(Kind::DeadEndpoint),
            405 | 501 if main.method == "GET" => sent(Kind::WrongMethod).sending(Sends::ByPost),
            405 | 501 => sent(Kind::WrongMethod),
            500.. if is_cut_off.is_match(&context.server_log) => {
                return Err("needs a service that the copy cannot reach".to_owned());
            }
            500.. => sent(Kind::ServerError),
            301 | 302
                if changes_state(main)
                    && adds_slash
                    && (status == 301
                        || self.sending.shows_form_again()
                            && !self.sending.echoes()
                            && self.sending.news().is_empty()) =>
            {
                let trouble = Trouble::new(
                    Kind::DeadEndpoint,
                    format!("is sent to {path}, whose redirect to {path}/ drops the data"),
                );
                let redirected = RequestPattern {
                    method: Some(main.method.clone()),
                    path: Some(Text::literal(path)),
                    status: Some(status),
                    count: Some(0),
                    ..RequestPattern::default()
                };
                trouble.at(path).expecting(Expectation::Request(redirected))
            }
            _ => return Ok(self.lacks_token(main, context).or_else(|| self.misled())),
        }))
    }

    /// The handler took it, and the page after it fails.
    fn misled(&self) -> Option<Trouble> {
        let last = self.sending.follow_up()?;
        let hops =
            self.sending.requests.iter().filter(|other| other.path == last.path && other.location.is_some()).count();
        let (kind, status) = match last.status? {
            _ if hops > 3 => (Kind::RedirectLoop, 508),
            400 if self.sending.main().is_some_and(changes_state) => (Kind::DeadRedirect, 400),
            // It looks up the made-up values.
            404 if last.path.contains('?') && self.sending.carries_any(last) => return None,
            status @ (404 | 405 | 410) => (Kind::DeadRedirect, status),
            status @ 500.. => (Kind::ServerError, status),
            _ => return None,
        };
        let trouble = Trouble::new(kind, format!("leads on to {}, which {}", last.path, answers(status, &None)));
        Some(trouble.at(&last.path).expecting(Expectation::Status(200)))
    }

    fn lacks_token(&self, main: &Exchange, context: &Context) -> Option<Trouble> {
        let headers = main.request.headers.iter().filter(|(name, _)| name.starts_with("x-"));
        let has_token = main.fields.iter().chain(headers).any(|(name, value)| is_token_name(name) && !value.is_empty());
        let refusal = self.sending.refusal();
        let said = format!("{} {}", refusal.clone().unwrap_or_default(), self.sending.news().join(" "));
        let said = if main.has_failed() { format!("{said} {}", reply_text(main)) } else { said };
        let is_about_rights =
            pattern!(r"(?i-u)permission|privilege|admin|(log|sign) ?in|not allowed|wrong|incorrect|password")
                .is_match(&said);
        let is_silent = main.status == Some(200)
            && is_document(main)
            && self.sending.shows_form_again()
            && self.sending.news().is_empty();
        let is_lacking = match main.status? {
            _ if !changes_state(main) => false,
            _ if names_token(&said) && (refusal.is_some() || self.sending.shows_form_again()) => true,
            _ if has_token => false,
            419 => true,
            403 => context.pages_have_tokens || context.source_has_tokens && !is_about_rights,
            400 => {
                context.pages_have_tokens && !self.sending.shows_form_again() && !super::fields::misses_a_value(&said)
            }
            _ => context.pages_have_tokens && is_silent,
        };
        let how = match &refusal {
            Some(refusal) if names_token(refusal) => format!("is refused for its CSRF token: {}", quoted(refusal)),
            _ if is_silent => {
                "carries no CSRF token, unlike the site's other forms, and is only shown again".to_owned()
            }
            _ => format!("carries no valid CSRF token, and {} {}", main.path_only(), answers(main.status?, &None)),
        };
        let trouble = Trouble::new(Kind::MissingToken, how).at(main.path_only());
        is_lacking.then(|| match self.sending.news().into_iter().find(|line| names_token(line)) {
            _ if main.has_failed() => trouble,
            Some(line) => trouble.expecting(Expectation::NoText(Text::literal(line))),
            None => self.once_back(trouble, format!("{}//input[@type='hidden' and @value!=''][contains(@name, 'srf') or contains(@name, 'oken')]/ancestor::form", self.form_path())),
        })
    }

    /// Where a server takes a bad request without a word, only the form itself shows that it is mended. It is looked at
    /// after the submission, which gives the proposers their evidence.
    pub fn once_back(&self, mut trouble: Trouble, xpath: String) -> Trouble {
        use sitemend_core::journey::Action;
        let is_native = self.sending.main().is_some_and(is_document);
        let holds = crate::scan::fault::expect_xpath(format!("//body[{xpath}]"));
        trouble.expectations.extend(is_native.then_some(Action::Back).into_iter().chain([holds]));
        trouble
    }

    pub fn form_path(&self) -> String {
        format!("(//form)[{}]", 1 + self.probe.seen.survey.forms.iter().position(|form| form == self.form).unwrap_or(0))
    }
}
