//! A generated journey only asks that its form be sent. Whether the server then took it is judged here.

use std::collections::BTreeSet;

use sitemend_core::scan::Kind;
use sitemend_core::traffic::Exchange;
use sitemend_web::request::{Encoding, Request};
use sitemend_web::words::{path_of, shape};

use super::likeness::{Choice, Fit, choice};
use super::rivals::guesses;
use super::{CLEAR_TARGET, FIX_PROVEN, Mended, Review};
use crate::runner::TrialError;
use crate::scan::crawl::{Crawl, Role, is_risky};
use crate::scan::fault::quoted;
use crate::scan::probe::{ReadNames, Sending, names_token};

const MOST_HANDLERS_TRIED: usize = 60;

impl Review<'_> {
    pub(super) fn form(&mut self, one: &Mended) {
        if one.sends_form() {
            let doubt = self.doubt_about_form(one);
            self.rule(FIX_PROVEN, one, doubt);
        }
    }

    fn doubt_about_form(&self, one: &Mended) -> Option<String> {
        let (before, after) = (one.sending(one.before), one.sending(one.after));
        let Some(main) = after.main() else {
            let did_something = !after.news().is_empty();
            return (!did_something).then(|| "the form now sends nothing and shows nothing.".to_owned());
        };
        if self.is_vouched(main) {
            return None;
        }
        if let Some(last) = after.follow_up().filter(|last| last.has_failed()) {
            return Some(format!("the form ends on an error: {last}."));
        }
        if let Some(refusal) = after.refusal() {
            // Nobody expects a made-up password to be right.
            let is_login = after
                .typed
                .iter()
                .any(|(field, _)| field.attributes.get("type").is_some_and(|kind| kind == "password"));
            let is_same_handler = before.main().is_none_or(|old| old.path_only() == main.path_only());
            let is_ordinary = matches!(main.status, Some(200 | 302 | 303 | 401)) && !names_token(&refusal);
            let is_excused = is_login && is_same_handler && is_ordinary && one.kind != Kind::FieldName;
            let doubt = format!(
                "the form is sent, but the site refuses the made-up values, so nothing shows that it works: {}.",
                quoted(&refusal)
            );
            return (!is_excused).then_some(doubt);
        }
        if after.shows_form_again()
            && after.news().is_empty()
            && before.main().is_some_and(|old| old.status == main.status)
            && matches!(one.kind, Kind::MissingToken | Kind::FieldName | Kind::WrongMethod)
        {
            return Some("the form is only shown again, as it was before the patch.".to_owned());
        }
        let old: BTreeSet<&String> = before.main()?.fields.iter().map(|(name, _)| name).collect();
        let was_accepted = before.refusal().is_none() && one.kind == Kind::FieldName;
        let names = was_accepted.then(|| ReadNames::of(&self.baseline.version.sources))?;
        let is_unproven = |(name, value): &&(String, String)| {
            !old.contains(name)
                && !names.knows(name)
                && !after.after.is_some_and(|page| value.len() > 3 && page.text.contains(value))
        };
        let (name, _) = main.fields.iter().find(is_unproven)?;
        Some(format!("a field is now sent as {}, and nothing shows that the server reads that name.", quoted(name)))
    }

    /// Of the handlers that no form uses, the one now used must be the only likely one.
    pub(super) async fn endpoint(
        &mut self,
        one: &Mended<'_>,
        dead: &Exchange,
        crawl: &Crawl<'_>,
    ) -> Result<(), TrialError> {
        let after = one.sending(one.after);
        let Some(chosen) =
            after.main().filter(|chosen| chosen.path_only() != dead.path_only() && !self.is_vouched(chosen))
        else {
            return Ok(());
        };
        let (dead, path) = (dead.path_only(), chosen.path_only());
        let pages =
            crawl.pages().filter(|(page, _)| Some(shape(&page.path)) != after.before.map(|own| shape(&own.url)));
        let actions = pages.flat_map(|(_, answer)| &answer.markup.references).filter(|one| one.role == Role::Action);
        let claimed: BTreeSet<String> = actions.map(|action| shape(path_of(&action.address))).collect();
        let (mut visitor, _gateway) = crawl.fetcher.visitor().await?;
        let post =
            |path: &str| Request { method: chosen.method.clone(), encoding: Encoding::Form, ..Request::get(path) };
        let unknown = visitor.send(&post(&format!("/{}", crate::home::random_word(12)))).await.status;
        let is_free =
            |other: &String| other != path && other != dead && !claimed.contains(&shape(other)) && !is_risky(other, "");
        let mut handlers = Vec::new();
        let spelt = self.paths_in_source().into_iter().filter(is_free).take(MOST_HANDLERS_TRIED);
        for other in spelt.chain(guesses(dead, path, "").into_iter().filter(is_free)).collect::<BTreeSet<_>>() {
            let (posted, got) =
                (visitor.send(&post(&other)).await.status, visitor.send(&Request::get(&other)).await.status);
            let is_handler = !matches!(posted, 404 | 405 | 501) && posted != got && (posted != unknown || got == 405);
            handlers.extend(is_handler.then_some(other));
        }
        let caption =
            one.span(one.after).first().and_then(|record| record.element.as_ref()).map_or("", |button| &button.name);
        let fit = |other: &str| Fit::of(dead, caption, other, &[]);
        let doubt = match choice(fit(path), handlers.iter().map(|other| (other.as_str(), fit(other)))) {
            Choice::Clear => None,
            Choice::Tied(others) => Some(format!("the form now goes to {path}, but {} fits as well.", others[0])),
            Choice::Baseless if after.echoes() || handlers.is_empty() && !claimed.contains(&shape(path)) => None,
            Choice::Baseless => {
                Some(format!("the form now goes to {path}, and nothing shows that this is the handler meant."))
            }
        };
        self.rule(CLEAR_TARGET, one, doubt);
        Ok(())
    }
}

impl<'a> Mended<'a> {
    /// Without what follows a step `back`.
    pub(super) fn sending(&self, side: &'a sitemend_core::evidence::JourneyResult) -> Sending<'a> {
        let end = side.steps.iter().rposition(|record| record.summary == "go back").filter(|back| *back > self.trigger);
        Sending::new(&side.steps[..end.unwrap_or(side.steps.len())], self.trigger)
    }
}
