//! The ways in which the candidate's request may have to be put for the baseline.

use sitemend_web::request::{Encoding, Request};
use sitemend_web::words::{path_of, pattern, route};

use crate::challenge::probe::replay::{Actor, Submission};

#[derive(Clone, Default)]
pub(super) struct Phrasing {
    pub path: Option<String>,
    pub method: Option<String>,
    /// The candidate's name for a field, and the baseline's, under which it is sent too.
    pub renamed: Vec<(String, String)>,
    /// Fields that the baseline's own page sends otherwise; `None` for one that it lacks.
    pub own_fields: Vec<(String, Option<String>)>,
    pub other_encoding: bool,
    /// The JSON that the candidate's page sends has numbers as strings.
    pub unquotes_numbers: bool,
    pub values: Option<Notation>,
    /// Where the baseline's form lacks its token: which of those that it hands out elsewhere stands in.
    pub token: Option<usize>,
}

/// Another way to write a value, with that in words.
pub(super) type Notation = (fn(&str) -> Option<String>, &'static str);

/// A form that is filled in with the time of day holds another in each trial.
fn are_moments(one: &str, other: &str) -> bool {
    let clock = pattern!(r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2})?");
    clock.is_match(one) && !clock.replace(one, "").is_empty() && clock.replace(one, "") == clock.replace(other, "")
}

impl Phrasing {
    /// As the baseline's page sent it in a journey that passes on both sides.
    pub fn of_own_page(submission: &Submission) -> Self {
        let pair = submission.pair;
        let count = |side| pair.submissions(side).iter().filter(|sent| sent.step == submission.step).count();
        let old = submission.counterpart().filter(|_| count(pair.before) == count(pair.after));
        let Some(old) = old.map(Request::recorded) else { return Self::default() };
        let (new, entries) = (&submission.request, pair.entries(pair.before));
        let value = |request: &Request, name: &str| {
            request.fields.iter().find(|field| field.0 == name).map(|field| field.1.clone())
        };
        let mut phrasing = Self {
            path: (route(&old.path) != route(&new.path)).then(|| old.path.clone()),
            method: (old.method != new.method).then(|| old.method.clone()),
            other_encoding: matches!(old.encoding, Encoding::Json(_)) != matches!(new.encoding, Encoding::Json(_)),
            ..Self::default()
        };
        for (name, sent) in old.fields.iter().filter(|(name, _)| !submission.request.is_token(name)) {
            let step =
                entries.iter().find(|entry| entry.is_field(name, sent) && !entry.is_choice()).map(|entry| entry.step);
            let has_it = |field: &&(String, String)| {
                step.is_some() && submission.entry(&field.0, &field.1).map(|entry| entry.step) == step
            };
            let is_kept = new.fields.iter().any(|field| {
                let is_the_time = step.is_none() && are_moments(sent, &field.1);
                field.0 == *name
                    && (field.1 == *sent || has_it(&field) || submission.is_issued(&field.1) || is_the_time)
            });
            match new.fields.iter().find(has_it) {
                _ if is_kept => {}
                Some((other, _)) => phrasing.renamed.push((other.clone(), name.clone())),
                None => phrasing.own_fields.push((name.clone(), Some(sent.clone()))),
            }
        }
        let added =
            new.fields.iter().filter(|(name, _)| value(&old, name).is_none() && !submission.request.is_token(name));
        phrasing.own_fields.extend(added.map(|(name, _)| (name.clone(), None)));
        phrasing
    }

    /// `None` if it changes nothing.
    pub fn describe(&self) -> Option<String> {
        let renamed = self.renamed.iter().map(|(new, old)| format!("with `{new}` as `{old}`"));
        let parts = [
            self.method.as_ref().map(|method| format!("as a {method}")),
            self.path.as_ref().map(|path| format!("to {}", path_of(path))),
            self.other_encoding.then(|| "in the other encoding".to_owned()),
            self.unquotes_numbers.then(|| "with numbers for its strings of digits".to_owned()),
            self.values.map(|(_, words)| words.to_owned()),
            self.token.map(|_| "with a token from elsewhere on the site".to_owned()),
            (!self.own_fields.is_empty()).then(|| "with the fields of the baseline's page".to_owned()),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().chain(renamed).collect();
        (!parts.is_empty()).then(|| format!("sent {}", parts.join(", ")))
    }

    pub fn lend_token(&self, request: &mut Request, actor: &Actor) {
        let Some((name, token)) = self.token.and_then(|nth| actor.possible_tokens().into_iter().nth(nth)) else {
            return;
        };
        if request.tokens().next().is_none() {
            request.fields.push((name, String::new()));
        }
        request.tokens_mut().for_each(|(_, own)| own.clone_from(&token));
    }

    pub fn apply(&self, mut request: Request) -> Request {
        request.path = self.path.clone().unwrap_or(request.path);
        if let Some(method) = &self.method {
            request.method.clone_from(method);
            if matches!(request.encoding, Encoding::Query) {
                request = request.encoded_otherwise();
            }
        }
        if let Some((rewrite, _)) = self.values {
            request.fields.iter_mut().for_each(|(_, value)| *value = rewrite(value).unwrap_or(value.clone()));
        }
        if self.unquotes_numbers {
            request.unquote_numbers();
        }
        let fields = request.fields.clone();
        request.fields.retain(|(name, _)| self.renamed.iter().all(|(_, old)| old != name));
        request.fields.retain(|(name, _)| self.own_fields.iter().all(|(own, _)| own != name));
        for (new, old) in &self.renamed {
            request
                .fields
                .extend(fields.iter().filter(|(name, _)| name == new).map(|(_, value)| (old.clone(), value.clone())));
        }
        request.fields.extend(self.own_fields.iter().filter_map(|(name, value)| Some((name.clone(), value.clone()?))));
        match &request.encoding {
            _ if self.other_encoding => request.encoded_otherwise(),
            // A script that forgot its content type is mended on either side.
            Encoding::Json(_) if self.method.is_some() => {
                request.with_content_type(request.encoding.clone(), "application/json")
            }
            _ => request,
        }
    }
}
