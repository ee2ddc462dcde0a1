//! Why a form sent nothing, or was sent by the browser when it should not have been.

use regex::Regex;
use sitemend_core::evidence::JourneyResult;
use sitemend_core::journey::{Expectation, RequestPattern, Text};
use sitemend_core::manifest::SourceFile;
use sitemend_core::scan::Kind;
use sitemend_core::survey::Control;
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::exchanges;
use sitemend_web::request::changes_state;
use sitemend_web::words::{is_token_name, path_of, pattern};

use super::form::{Sends, Submission, Trouble};
use super::plan::{self, Manner};
use super::sending::{carries, is_document};
use crate::scan::crawl::Traits;
use crate::scan::fault::{at_path, expect_xpath, quoted};
use crate::scan::links::lacking_scheme;
use crate::scan::sights::{gist, script_errors};

impl Submission<'_> {
    fn names_a_server(&self) -> bool {
        self.form.is_posted()
            || !matches!(self.form.attribute("action"), "" | "#") && self.form.address.starts_with('/')
    }

    fn is_for_a_server(&self) -> Sends {
        let traits = self.probe.seen.traits;
        if self.names_a_server() || traits.sends || !traits.runs { Sends::Somehow } else { Sends::Maybe }
    }

    /// `Err` says why nothing can be told.
    pub fn unsent(&self, result: &JourneyResult, sources: &[SourceFile]) -> Result<Option<Trouble>, String> {
        let (button, traits) = (&self.probe.control, self.probe.seen.traits);
        let trouble = |kind, words: &str| Ok(Some(Trouble::new(kind, words).sending(self.is_for_a_server())));
        let hidden = pattern!(r"form control with name='([^']*)' is not focusable");
        if let Some(found) = self.sending.console().find_map(|entry| hidden.captures(&entry.message)) {
            // An editor that stands in for a hidden text area fills it when a person types.
            let is_stood_in_for = |field: &&Control| {
                field.attribute("name") == &found[1]
                    && (field.opener.is_some() && field.opener != button.opener
                        || traits.builds
                            && pattern!(r"contenteditable|CodeMirror|select2|chosen|tox-|ace_editor")
                                .is_match(&self.probe.seen.page.source)
                            && field.tag != "input")
            };
            if self.form.fields.iter().any(|field| is_stood_in_for(&field)) {
                return Err(format!("needs the field {}, which is out of sight", quoted(&found[1])));
            }
            let words = format!("is never sent: its field {} is required, and hidden", quoted(&found[1]));
            return trouble(Kind::HiddenRequired, &words);
        }
        if lacking_scheme(self.form.attribute("action")) == Some("") {
            let words = "has an action that begins with two slashes, so it is read as a host";
            return Ok(Some(Trouble::new(Kind::LinkScheme, words).at(self.form.attribute("action"))));
        }
        if let Some(failure) = &result.failure {
            let has_alternative =
                self.form.buttons.iter().any(|other| plan::submits(other) && other.visible && !other.disabled);
            let is_locked = || {
                let has_no_key = self.is_complete() && !traits.enables;
                !has_alternative && (has_no_key || !self.probe.entries.is_empty() && is_never_unlocked(button, sources))
            };
            return match &failure.saw {
                saw if saw.contains("is disabled") && is_locked() => {
                    trouble(Kind::DeadSubmit, "cannot be sent: the button is disabled")
                }
                // A pager's buttons are greyed out that way.
                saw if saw.contains("ignores the mouse")
                    && (!self.probe.entries.is_empty() || plan::sounds_like_sending(&button.name)) =>
                {
                    trouble(Kind::CoveredControl, "cannot be sent: the button ignores the mouse")
                }
                saw => Err(format!("could not be sent: {saw}")),
            };
        }
        if let Some(error) = self.sending.records.iter().flat_map(script_errors).next() {
            let trouble = Trouble::new(
                Kind::ScriptError,
                format!("is not sent, because a script fails: {}", quoted(&gist(error))),
            );
            return Ok(Some(
                trouble.sending(self.is_for_a_server()).expecting(Expectation::NoError(Text::literal(gist(error)))),
            ));
        }
        if let Some(trouble) = self.shadowed_submit(sources) {
            return Ok(Some(trouble));
        }
        let (Some(before), Some(after)) = (self.sending.before, self.sending.after) else { return Ok(None) };
        let survey = after.survey.as_deref().cloned().unwrap_or_default();
        if survey.was_stopped {
            return Err("asks for values that the scan could not make up".to_owned());
        }
        let has_left = self.sending.records.iter().any(|record| !record.outside.is_empty());
        let has_reacted =
            before.source != after.source || before.url != after.url || survey.pop_ups > self.probe.seen.survey.pop_ups;
        if has_left || has_reacted || self.probe.manner != Manner::Click {
            return Ok(None);
        }
        let has_working_twin =
            self.form.buttons.iter().any(|other| plan::submits(other) && !other.stray && !plan::is_secondary(other));
        // A query for the page that is showing may be answered from the browser's cache.
        let repeats_the_page =
            !self.form.is_posted() && before.url.contains('?') && path_of(&before.url) == path_of(&self.form.address);
        let why = match button.kind.as_str() {
            _ if button.stray && plan::submits(button) => "the button is outside the form".to_owned(),
            "submit" | "image" if repeats_the_page => return Ok(None),
            "submit" | "image" if self.names_a_server() => "something cancels the submission".to_owned(),
            "submit" | "image" if !self.form.is_loose => return Ok(None),
            // A script may well do something with it that leaves no trace, such as copying.
            _ if traits.runs
                && !plan::sounds_like_sending(&button.name)
                && (has_working_twin || !self.names_a_server()) =>
            {
                return Ok(None);
            }
            _ if self.form.is_loose => "no script answers it".to_owned(),
            "a" => "it is a link that leads nowhere".to_owned(),
            kind => format!("the button has type=\"{kind}\""),
        };
        trouble(Kind::DeadSubmit, &format!("sends nothing when it is clicked: {why}"))
    }

    /// The form names a page, has no button that would go there, and only a script's requests for elsewhere were seen.
    pub fn may_have_an_idle_button(&self, main: &Exchange) -> bool {
        let is_same_fetch = |other: &&Exchange| !is_document(other) && other.path_only() == main.path_only();
        self.probe.control.kind == "button"
            && self.probe.control.attribute("onclick").is_empty()
            && plan::sounds_like_sending(&self.probe.control.name)
            && !matches!(self.form.attribute("action"), "" | "#")
            && !self.form.buttons.iter().any(plan::submits)
            && main.path_only() != path_of(&self.form.address)
            && self.sending.requests.iter().all(is_same_fetch)
    }

    pub fn idle_button(&self) -> Trouble {
        let fields = Vec::from_iter(self.witness().map(|value| ("*".to_owned(), value)));
        let arrives = Expectation::Request(RequestPattern { fields, ..at_path(path_of(&self.form.address)) });
        let words = "sends nothing when it is clicked: the button has type=\"button\"";
        Trouble::new(Kind::DeadSubmit, words).sending(Sends::Maybe).expecting(arrives)
    }

    /// A control called `submit` hides the form's method of that name, and jQuery then does nothing, without an error.
    pub fn has_shadowed_submit(&self) -> bool {
        let is_submit = |control: &Control| [control.attribute("name"), control.attribute("id")].contains(&"submit");
        let has_shadow = self.form.buttons.iter().chain(&self.form.fields).any(is_submit);
        has_shadow && !self.form.buttons.iter().any(|button| plan::submits(button) && !button.stray)
    }

    fn shadowed_submit(&self, sources: &[SourceFile]) -> Option<Trouble> {
        if !self.has_shadowed_submit() {
            return None;
        }
        let names_it = |code: &Regex| {
            let mut found = sources.iter().flat_map(|file| code.captures_iter(&file.text));
            found.any(|found| &found[1] == self.form.attribute("id"))
        };
        let is_called = names_it(pattern!(r#"["']#?([\w-]+)["']\)(?:\[0\])?\.submit\(\)"#));
        // jQuery runs the form's handlers without the hidden method, and one of them may do all the work.
        let is_handled = names_it(pattern!(r#"["']#([\w-]+)["']\)\.(?:submit\(\s*[^)\s]|on\(\s*["']submit)"#));
        if !is_called || is_handled && !self.names_a_server() {
            return None;
        }
        let words = "cannot be sent: a script calls its submit(), which a control called \"submit\" hides";
        let mut trouble = Trouble::new(Kind::DeadSubmit, words).sending(Sends::Maybe);
        let shadow = format!("{}//*[@name='submit' or @id='submit']", self.form_path());
        trouble.expectations.push(expect_xpath(format!("//body[not({shadow})]")));
        Some(trouble)
    }

    /// The browser put the form's values into an address, which nobody wanted.
    pub fn stray_get(&self) -> Option<Trouble> {
        let sending = &self.sending;
        let is_native = |exchange: &&&Exchange| {
            is_document(exchange) && !changes_state(exchange) && exchange.path_only() == path_of(&self.form.address)
        };
        let is_redirected = |path: &str| {
            sending.requests.iter().any(|other| other.location.as_ref().is_some_and(|to| to.ends_with(path)))
        };
        let get = sending
            .requests
            .iter()
            .filter(is_native)
            .find(|get| get.path.contains('?') && !is_redirected(&get.path))?;
        let never = |fields| RequestPattern {
            method: Some("GET".to_owned()),
            fields,
            count: Some(0),
            ..RequestPattern::default()
        };
        let no_reload = Expectation::Request(never(vec![(
            "*".to_owned(),
            self.witness().or_else(|| self.probe.entries.iter().find_map(|entry| entry.typed().cloned()))?,
        )]));
        let fetch = sending
            .requests
            .iter()
            .find(|other| !is_document(other) && changes_state(other) && sending.carries_any(other));
        // Fields that only a script reads need no names, and then the browser's query is empty.
        let is_empty = get.path.ends_with('?');
        if fetch.is_some() && (is_empty || sending.carries_any(get)) {
            let words = "is sent by a script, and then by the browser too, because nothing prevents the default";
            let is_load = |other: &&Exchange| other.method == "GET" && other.path == get.path_only();
            let count = Some(exchanges(sending.earlier).filter(is_load).count());
            let as_before = RequestPattern { method: Some("GET".to_owned()), count, ..at_path(&get.path) };
            let no_reload = if is_empty { Expectation::Request(as_before) } else { no_reload };
            return Some(Trouble::new(Kind::UnhandledSubmit, words).expecting(no_reload));
        }
        let is_password = |field: &sitemend_core::evidence::Element| {
            field.attributes.get("type").is_some_and(|kind| kind == "password")
        };
        if sending.typed.iter().any(|(field, value)| is_password(field) && carries(get, value)) {
            let trouble = Trouble::new(Kind::PasswordInUrl, "is sent by GET, which puts the password into the address");
            return Some(trouble.sending(Sends::ByPost));
        }
        let has_token =
            self.form.fields.iter().any(|field| field.kind == "hidden" && is_token_name(field.attribute("name")));
        let is_kept = |value: &str| {
            let forms = sending.after.iter().flat_map(|page| &page.survey).flat_map(|survey| &survey.forms);
            forms.flat_map(|form| &form.fields).any(|field| field.value == value)
        };
        // A form that is meant to be posted may still take a field's first value from the address.
        let keeps_values =
            if has_token { sending.telling_values().all(is_kept) } else { sending.telling_values().any(is_kept) };
        // Nobody means to put a token and a long text into an address, even if the page then shows them again.
        let is_a_draft = has_token
            && !self.form.attributes.contains_key("method")
            && pattern!(r"(?i-u)\b(save|publish|post|send|create|update)\b").is_match(&self.probe.control.name)
            && self.form.fields.iter().any(|field| field.kind == "textarea" && field.visible);
        let is_ignored = get.status == Some(200)
            && sending.shows_form_again()
            && (is_a_draft || sending.news().is_empty() && !keeps_values);
        let is_a_message = has_token
            || self.form.fields.iter().any(|field| matches!(field.kind.as_str(), "textarea" | "email" | "file"));
        let is_a_query = pattern!(r"(?i-u)search|find|filter|\bgo\b|show|apply").is_match(&self.probe.control.name)
            || self.probe.entries.iter().any(|entry| {
                pattern!(r"search|filter|query|\bq\b").is_match(&super::values::words_about(&entry.field))
            });
        let has = |attribute| self.form.attributes.contains_key(attribute);
        let is_sent_natively = self.names_a_server() || has("method") || has_token && has("action");
        let is_left_to_script = !is_sent_natively && self.probe.seen.traits.runs;
        if !is_ignored || !sending.carries_any(get) || is_a_query && !is_a_message {
            None
        } else if is_left_to_script {
            let words = "only reloads the page: no script takes it over, and the server ignores it";
            Some(Trouble::new(Kind::UnhandledSubmit, words).sending(self.is_for_a_server()).expecting(no_reload))
        } else {
            let trouble = Trouble::new(Kind::WrongMethod, "is sent by GET, and the server only shows it again");
            (is_a_message || plan::sounds_like_sending(&self.probe.control.name) || !has("method"))
                .then(|| trouble.sending(Sends::ByPost))
        }
    }
}

/// The source writes it as disabled, and none of the site's own scripts that unlock things speaks of it.
fn is_never_unlocked(button: &Control, sources: &[SourceFile]) -> bool {
    let is_library = pattern!(r"(?i-u)\.min\.|vendor|node_modules|jquery|bootstrap");
    let own = || sources.iter().filter(|file| !is_library.is_match(&file.path) && file.text.contains("disabled"));
    let names = [button.attribute("id"), button.attribute("name"), &button.name];
    let is_near = |text: &str, at: usize| {
        let around = &text[text.floor_char_boundary(at.saturating_sub(200))..text.floor_char_boundary(at + 200)];
        names.iter().any(|name| !name.is_empty() && around.contains(name))
    };
    let is_written = own().any(|file| {
        // A template's tag after it makes it conditional.
        pattern!(r#" disabled(="disabled"|="")?( *[/>]| +[\w-]+[=>])"#)
            .find_iter(&file.text)
            .any(|found| is_near(&file.text, found.start()))
    });
    let mention = Some(button.attribute("id")).filter(|id| !id.is_empty());
    let speaks_of_it = |text: &str| {
        mention.map_or(pattern!(r#"(?i)(Selector\w*|\$|find)\([^)]*(submit|button)"#).is_match(text), |id| {
            text.contains(id)
        })
    };
    is_written && !own().any(|file| Traits::unlocks(&file.text) && speaks_of_it(&file.text))
}
