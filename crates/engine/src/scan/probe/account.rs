//! Gets a scan behind the login of a site that has no journey for it: by signing up, or as a user who is given.

use std::collections::HashSet;
use std::sync::Arc;

use sitemend_core::evidence::Status;
use sitemend_core::journey::{Action, Journey, Step, Text};
use sitemend_core::state::MAILED_LINK;
use sitemend_sandbox::Instance;
use sitemend_web::words::path_of;

use super::plan::{self, Probe};
use super::sending::Sending;
use super::values::{Entry, Known, words_about};
use crate::runner::TrialError;
use crate::scan::Scanner;
use crate::scan::crawl::{family, is_risky};
use crate::scan::fault::step;
use crate::scan::visit::{Seen, scan_journey, survey};

pub const PASSWORD_SECRET: &str = "PASSWORD";
const MOST_FORMS: usize = 2;

impl Scanner<'_> {
    /// It makes a new account each time that it runs, so it serves a shared copy and a fresh one alike.
    pub(in crate::scan) async fn sign_up(
        &self,
        instance: &Instance,
        pages: &[Arc<Seen>],
    ) -> Result<Option<Journey>, TrialError> {
        let forms = password_forms(pages);
        let is_new_each_time = |form: &&Probe| form.entries.iter().filter_map(Entry::typed).any(Text::has_unique);
        for form in forms.iter().filter(is_new_each_time).take(MOST_FORMS) {
            self.runner.journal.progress(format!("trying to sign up on {}", form.seen.name()));
            let own = |field: &Entry| {
                let is_mail = |entry: &Entry| entry.typed().is_some_and(|text| text.to_string().contains('@'));
                let typed = form.entries.iter().filter(|entry| entry.typed().is_some_and(Text::has_unique));
                let fit = |entry: &&Entry| {
                    (words_about(&entry.field) != words_about(&field.field), is_mail(entry) != is_mail(field))
                };
                typed.min_by_key(fit)?.typed().cloned()
            };
            let login = forms.iter().rfind(|other| other.key != form.key).map(|login| filled(login, own, None));
            let address = form.entries.iter().filter_map(Entry::typed).find(|text| text.to_string().contains('@'));
            let link = address.and_then(|address| Text::parse(&format!("{MAILED_LINK}?to={address}")).ok());
            let confirmation = link.map(|link| vec![step(Action::Open(link))]);
            let both = confirmation.clone().zip(login.clone()).map(|(first, second)| [first, second].concat());
            for rest in [Some(Vec::new()), login, confirmation, both].into_iter().flatten() {
                let steps = [form.steps(), rest].concat();
                match self.gets_inside(instance, &steps, form.trigger(), pages).await? {
                    Some(true) => {
                        return Ok(Some(Journey { name: "a visitor signs up".to_owned(), ..scan_journey(steps) }));
                    }
                    Some(false) => {}
                    None => break,
                }
            }
        }
        Ok(None)
    }

    /// The password is the secret [`PASSWORD_SECRET`].
    pub(in crate::scan) async fn log_in_as(
        &self,
        instance: &Instance,
        pages: &[Arc<Seen>],
        user: &str,
    ) -> Result<Option<Journey>, TrialError> {
        let password = Text::parse(&format!("${{secret.{PASSWORD_SECRET}}}")).ok();
        for form in password_forms(pages).iter().rev().take(MOST_FORMS) {
            let steps = filled(form, |_| Some(Text::literal(user)), password.clone());
            if self.gets_inside(instance, &steps, form.trigger(), pages).await? == Some(true) {
                return Ok(Some(Journey { name: format!("{user} logs in"), ..scan_journey(steps) }));
            }
        }
        Ok(None)
    }

    /// After `steps`, an address opens that was closed, or a page offers what no stranger's did. `None` if the form that is
    /// sent at step `sent` was turned down.
    async fn gets_inside(
        &self,
        instance: &Instance,
        steps: &[Step],
        sent: usize,
        pages: &[Arc<Seen>],
    ) -> Result<Option<bool>, TrialError> {
        let closed = self.walls.hidden().filter(|address| !is_risky(address, "")).min_by_key(|address| address.len());
        let look = closed.map(|address| step(Action::Open(Text::literal(address))));
        let result =
            survey(self.runner, (self.snapshot, instance), steps.iter().cloned().chain(look).collect()).await?;
        let sending = Sending::new(&result.steps[..result.steps.len().min(sent + 1)], sent);
        if sending.main().is_none() || sending.refusal().is_some() {
            return Ok(None);
        }
        // The closed address may be for administrators only, so the page before it counts too.
        let has_finished = result.status == Status::Passed || result.steps.len() > steps.len();
        let last = result.steps.iter().skip(steps.len() - 1).filter(|_| has_finished);
        let known: HashSet<String> = pages.iter().flat_map(|page| offers(page)).collect();
        let is_inside = |page: Seen| {
            let is_new = closed == Some(&page.page.url) || offers(&page).any(|offer| !known.contains(&offer));
            let is_asked_again = page.survey.forms.iter().any(|form| {
                let mut public = pages.iter().flat_map(|page| &page.survey.forms);
                form.asks_for_password() && public.any(|own| path_of(&own.address) == path_of(&form.address))
            });
            is_new && !is_asked_again && page.page.status.is_none_or(|status| status < 400)
        };
        Ok(Some(last.filter_map(|record| Seen::new(Vec::new(), record.clone())).any(is_inside)))
    }
}

/// The longest first, since signing up asks for more than logging in.
fn password_forms(pages: &[Arc<Seen>]) -> Vec<Probe> {
    let mut keys = HashSet::new();
    let forms = pages.iter().flat_map(|page| plan::forms(page, &Known::default()));
    let asks = |probe: &Probe| probe.entries.iter().any(|entry| entry.field.kind == "password");
    // Forms that have no action are told apart by their pages.
    let with_page = |probe: Probe| Probe { key: format!("{} {}", probe.key, path_of(probe.address())), ..probe };
    let mut forms: Vec<Probe> =
        forms.filter(asks).map(with_page).filter(|probe| keys.insert(probe.key.clone())).collect();
    forms.sort_by_key(|probe| std::cmp::Reverse(probe.entries.len()));
    forms
}

/// The steps that send a login's form with another user's name, and perhaps another password.
fn filled(login: &Probe, name: impl Fn(&Entry) -> Option<Text>, password: Option<Text>) -> Vec<Step> {
    let mut login = login.clone();
    for entry in &mut login.entries {
        let own = if entry.field.kind == "password" { password.clone() } else { name(entry) };
        if let (Action::Fill { value, .. }, Some(own)) = (&mut entry.action, own) {
            *value = own;
        }
    }
    login.steps()
}

fn offers(page: &Seen) -> impl Iterator<Item = String> {
    let links = page.survey.links.iter().map(|link| family(path_of(&link.address)));
    let buttons = page.survey.forms.iter().flat_map(|form| &form.buttons).filter(|button| button.visible);
    links.chain(buttons.map(|button| button.name.clone()))
}
