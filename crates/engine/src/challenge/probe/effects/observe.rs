//! Makes one request to a copy, and reads what that did to its data.

use sitemend_core::journey::Action;
use sitemend_core::state::Stored;
use sitemend_judge::{Effect, Typed};

use crate::challenge::probe::gist::Gist;
use crate::challenge::probe::reenact::Script;
use crate::challenge::probe::request::Request;
use crate::challenge::probe::site_copy::SiteCopy;
use crate::challenge::probe::unused_forms::{self, Filling};
use crate::challenge::probe::visitor::Visitor;
use crate::challenge::story::Story;
use crate::challenge::words::is_token_name;
use crate::rig::Mishap;

pub(super) struct Observed {
    pub stored: Stored,
    /// The values of the visitor's cookies, before and after.
    cookies: Vec<String>,
    /// The reply was like the one that the journey got.
    pub succeeded: bool,
    /// A page on the way linked to the form's page.
    pub was_offered: bool,
    pub typed: Vec<Typed>,
}

impl Observed {
    pub fn effect(&self) -> Effect {
        Effect::of(&self.stored, &self.cookies)
    }

    /// Each run of a journey has its own `${unique}`, which is no difference between the sides.
    pub fn with_unique_of(mut self, own: &Story, other: &Story) -> Self {
        let Some((own, other)) = unique(own).zip(unique(other)) else { return self };
        let rows = self.stored.before.values_mut().chain(self.stored.after.values_mut()).flatten();
        for text in rows.flat_map(|(key, row)| row.values_mut().chain([key])) {
            *text = text.replace(own, other).replace(&own.to_uppercase(), &other.to_uppercase());
        }
        self
    }
}

fn unique<'a>(story: &Story<'a>) -> Option<&'a str> {
    story.journey.steps.iter().zip(story.after).find_map(|(step, record)| {
        let Action::Fill { value, .. } = &step.action else { return None };
        let written = value.to_string();
        let (start, end) = written.split_once("${unique}")?;
        record.entered.first()?.strip_prefix(start)?.strip_suffix(end)
    })
}

/// `login` puts another user in the place of the journey's own.
pub(super) async fn submission(
    copy: &SiteCopy,
    script: &Script<'_>,
    request: &Request,
    login: Option<&Script<'_>>,
) -> Result<Observed, Mishap> {
    let (mut actor, was_offered) = script.lead_in_as(copy.stranger.clone(), login).await;
    let (request, before) = (actor.adapt(request), actor.visitor.clone());
    let mut mark = copy.instance.mark().await?;
    let reply = actor.visitor.follow(&request).await;
    Ok(Observed {
        stored: copy.instance.stored_since(&mut mark, sitemend_sandbox::Look::Whole).await?,
        cookies: cookies([before, actor.visitor]),
        succeeded: script.recorded.is_matched_by(&Gist::of(&reply, &script.marks)),
        was_offered,
        typed: typed(script),
    })
}

/// The form at `index` on the page `path`, filled in with made-up values.
pub(super) async fn form(
    copy: &SiteCopy,
    login: Option<&Script<'_>>,
    path: &str,
    index: usize,
) -> Result<Option<Observed>, Mishap> {
    let mut visitor = match login {
        Some(login) => login.enact(copy.stranger.clone()).await,
        None => copy.stranger.clone(),
    };
    let Some(request) = unused_forms::filled(&mut visitor, path, index, Filling::Changed).await else {
        return Ok(None);
    };
    let (mut mark, before) = (copy.instance.mark().await?, visitor.clone());
    let reply = visitor.follow(&request).await;
    let made_up = request.fields.into_iter().filter(|(name, value)| !is_token_name(name) && value.contains("Robin"));
    Ok(Some(Observed {
        stored: copy.instance.stored_since(&mut mark, sitemend_sandbox::Look::Whole).await?,
        cookies: cookies([before, visitor]),
        succeeded: reply.is_ok(),
        was_offered: true,
        typed: made_up.map(|(field, value)| Typed { field, value }).collect(),
    }))
}

fn cookies(visitors: [Visitor; 2]) -> Vec<String> {
    visitors.into_iter().flat_map(|visitor| visitor.cookies.into_values()).collect()
}

/// What the journey has entered up to this submission, by the name under which it is sent if it is.
fn typed(script: &Script) -> Vec<Typed> {
    let entries = script.entries.iter().filter(|entry| entry.step <= script.step && entry.kind() != "password");
    let typed = entries.map(|entry| {
        let is_its =
            |(name, value): &&(String, String)| script.entry(name, value).is_some_and(|own| own.step == entry.step);
        let field = script.request.fields.iter().find(is_its).map_or("", |(name, _)| name);
        Typed { field: field.to_owned(), value: entry.value.to_owned() }
    });
    typed.collect()
}
