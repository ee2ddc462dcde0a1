//! One probe's request: built, sent, and turned into an outcome.

use std::time::Duration;

use sitemend_judge::{Actor, Change, Effect, Kind, LANDING, Looks, Mask, Outcome, Place, Probe, Sighting, Tampering};
use sitemend_sandbox::Look;
use sitemend_web::reply::Reply;
use sitemend_web::request::Request;

use super::fields::marker;
use super::items::Naming;
use super::plan::Plan;
use super::reply::{refusals_in, summary};
use super::sender::Sender;
use super::sightings::{Sought, sighting};
use super::visit::{Visit, Who};
use super::{items, mailed_link, tampering};
use crate::challenge::probe::replay;
use crate::runner::TrialError;
use crate::session::HttpSession;

/// A shorter one may stand in a log by chance.
const SHORTEST_PASSWORD: usize = 9;
const LOOKS_FOR_MAIL: usize = 2;
const BETWEEN_LOOKS: Duration = Duration::from_millis(120);

/// A probe's request, with the means to read what it left.
struct Built {
    request: Request,
    mask: Mask,
    sought: Vec<Sought>,
}

impl<'a> Sender<'a, '_> {
    /// `reading` says how the stores are read afterwards, and how much later.
    pub(super) async fn exchange(
        &mut self,
        plan: &Plan<'a>,
        probe: &Probe,
        nonce: u64,
        reading: Option<(Look, Duration)>,
    ) -> Result<Outcome, TrialError> {
        let stranger = self.bench.copy(self.observer.case).await?.stranger.clone();
        let places = match &probe.looks {
            Looks::Nowhere => &[][..],
            Looks::At(places) => places,
            Looks::Everywhere => &plan.places,
        };
        let before = self.pages_before(plan, places).await;
        let Some(mut visit) = self.visitor(plan, probe.actor, &stranger).await else { return Ok(Outcome::default()) };
        let Some(Built { mut request, mask, sought }) = self.build(plan, probe, &visit, nonce).await? else {
            return Ok(Outcome::default());
        };
        if let Some(how) = probe.tampering {
            let foreign = self.foreign_tokens(plan, how, &stranger).await;
            tampering::apply(how, &mut request, &mut visit.actor.visitor, foreign.as_ref().unwrap_or(&plan.recorded));
        }
        if let Some((look, _)) = reading.filter(|_| self.is_unread || self.reads_quickly()) {
            self.bench.changes(look).await?;
        }
        let (cookies, follows_others) = (visit.actor.visitor.cookies.clone(), self.is_changed);
        if !probe.is_invalid {
            self.bench.passed().await?;
        }
        let reply = visit.actor.visitor.follow(&request).await;
        let is_refused = (400..500).contains(&reply.first_status);
        let mut outcome =
            Outcome { changes_cookies: !cookies.holds_the_same(&visit.actor.visitor.cookies), ..Outcome::default() };
        outcome.follows_others = follows_others;
        if !probe.is_invalid {
            outcome.passed = self.bench.passed().await?;
        }
        self.is_unread = !is_refused;
        if let Some((look, settling)) =
            reading.filter(|(look, _)| !is_refused || *look == Look::Whole || self.reads_quickly())
        {
            tokio::time::sleep(settling).await;
            let cookies: Vec<String> = cookies
                .values()
                .chain(visit.actor.visitor.cookies.values())
                .map(|(_, value)| value.to_owned())
                .collect();
            let before = self.bench.mark();
            let mut effect = Effect::of(&self.bench.changes(look).await?, &cookies, &mask);
            for _ in 0..if is_refused { 0 } else { LOOKS_FOR_MAIL } {
                if !self.may_still_mail(plan, &effect) {
                    break;
                }
                tokio::time::sleep(BETWEEN_LOOKS).await;
                effect = Effect::of(&self.bench.changes_since(before.clone(), look).await?, &cookies, &mask);
            }
            outcome.effect = Some(effect);
            self.is_unread = !places.is_empty();
        }
        let sent: Vec<&str> = sought.iter().map(|sought| sought.text.as_str()).collect();
        outcome.reply = summary(&reply, &plan.marks, &sent, &self.observer.mask);
        outcome.refused_by = refusals_in(&reply, &self.observer.refusals, self.version());
        outcome.is_offered = self.is_offered(probe, &visit);
        outcome.has_opened_the_item = visit.actor.has_opened_the_item;
        self.note_what_it_left(plan, probe, &outcome);
        let mails_a_link = outcome.effect.as_ref().is_some_and(Effect::mails_a_link_to_the_site);
        let link = match mails_a_link && *probe == Probe::honest() {
            true => mailed_link::try_without_token(self.bench, &visit.actor.visitor, &reply, &mut outcome).await?,
            false => None,
        };
        if !places.is_empty() {
            let before = before.as_deref().filter(|_| !outcome.stores());
            outcome.sightings = self.look(plan, places, &visit, &reply, before, &sought).await?;
            let log = self.bench.copy(self.observer.case).await?.instance.log().await;
            let logged = sought
                .iter()
                .filter(|sought| sought.is_marker && request.method != "GET" && log.contains(&sought.text));
            outcome.logged = logged.map(|sought| sought.field.clone()).collect();
            let mut passwords = plan.fields.iter().filter(|field| field.kind == Kind::Password);
            outcome.logs_a_password =
                passwords.any(|field| field.value.len() >= SHORTEST_PASSWORD && log.contains(&field.value));
            outcome.logs_the_crash = plan.crash.as_ref().is_some_and(|error| log.contains(error));
        }
        if let Some(link) = link {
            outcome.mailed_link = Some(visit.actor.visitor.clone().get(&link).await.status);
            self.is_unread = true;
        }
        if probe.actor == Actor::User && probe.tampering.is_none() && !plan.starts_a_session {
            self.visit = Some(visit);
        }
        Ok(outcome)
    }

    /// Many sites send their mail after they have replied.
    fn may_still_mail(&self, plan: &Plan, effect: &Effect) -> bool {
        match self.honest.as_ref().and_then(|honest| honest.effect.as_ref()) {
            Some(honest) => !effect.is_empty() && effect.mails().count() < honest.mails().count(),
            None => plan.writes && effect.mails().count() < 2 && self.observer.case.runner.sandbox.expects_mail(),
        }
    }

    fn note_what_it_left(&mut self, plan: &Plan, probe: &Probe, outcome: &Outcome) {
        let is_success = (200..400).contains(&outcome.reply.first_status)
            && self.honest.as_ref().is_none_or(|honest| outcome.reply.first_status == honest.reply.first_status);
        let is_traceless = self.honest.as_ref().is_none_or(|honest| !honest.stores()) && !outcome.stores();
        let may_be_remembered = plan.writes
            && is_success
            && is_traceless
            && !plan.is_known_to_store
            && !self.bench.is_stateless
            && !self.bench.mark().has_a_database();
        self.bench.may_remember |= may_be_remembered;
        self.is_changed |= outcome.stores() || may_be_remembered || (outcome.effect.is_none() && is_success);
        // Wrong passwords may have been counted.
        self.bench.is_changed |= self.is_changed || (plan.logs_in && probe.is_invalid) || plan.follows_a_write;
        self.may_be_logged_out = probe.tampering.is_some() || outcome.reply.status >= 400;
    }

    /// Ready to send the request.
    async fn visitor(&mut self, plan: &Plan<'a>, actor: Actor, stranger: &HttpSession) -> Option<Visit> {
        let way = plan.way(self.version());
        let who = match actor {
            Actor::Stranger => Who::Stranger,
            Actor::Other(nth) => Who::Other(plan.other_users[nth]),
            // Logging in or out changes the session, so each try starts from a new one.
            Actor::User if plan.starts_a_session => Who::Own,
            Actor::User => {
                let mut visit = self.visit.clone()?;
                let is_due =
                    visit.request.tokens().next().is_some() || (self.may_be_logged_out && plan.follows_a_login);
                if !is_due || way.refresh(&mut visit).await || !self.may_be_logged_out {
                    return Some(visit);
                }
                self.is_unread = true;
                self.visit = Some(way.open(stranger, Who::Own).await?);
                return self.visit.clone();
            }
        };
        self.is_unread = true;
        way.open(stranger, who).await
    }

    async fn foreign_tokens(&mut self, plan: &Plan<'a>, how: Tampering, stranger: &HttpSession) -> Option<Request> {
        let who = plan.other_users.first().map_or(Who::Own, |login| Who::Other(login));
        let way = Some(plan.way(self.version())).filter(|_| how == Tampering::OthersToken)?;
        self.is_unread = true;
        let mut visit = way.open(stranger, who).await?;
        plan.phrasing(self.version()).lend_token(&mut visit.request, &visit.actor);
        Some(visit.request)
    }

    /// `None` if this copy has no such item.
    async fn build(
        &mut self,
        plan: &Plan<'a>,
        probe: &Probe,
        visit: &Visit,
        nonce: u64,
    ) -> Result<Option<Built>, TrialError> {
        let (mut request, mut sought) = (visit.request.clone(), Vec::new());
        let mut mask = self.observer.mask_for(&plan.fields, &plan.typed_earlier);
        for (name, value) in &mut request.fields {
            plan.fresh_texts.iter().filter(|(own, _)| own == name).for_each(|(_, fresh)| value.clone_from(fresh));
        }
        probe.changes.iter().for_each(|(name, change)| apply(change, name, &mut request));
        for (name, value) in &mut request.fields {
            let field = plan.fields.iter().find(|field| field.name == *name);
            let word = field.filter(|field| field.has_marker).and_then(|field| marker(&field.value));
            let (shown, word) = (value.clone(), word.filter(|word| value.contains(word)));
            let fresh =
                word.map(
                    |word| if nonce == 0 { word.to_owned() } else { self.observer.case.seed.with(nonce).vary(word, 0) },
                );
            word.zip(fresh.as_ref()).into_iter().for_each(|(word, fresh)| *value = shown.replace(word, fresh));
            match field.map(|field| field.kind) {
                Some(Kind::Password) => mask.hide_password(value),
                Some(Kind::Given) | None => {}
                Some(_) if self.observer.case.runner.redactor.text(value) != *value => {}
                Some(_) => {
                    mask.keep(value, &shown);
                    let is_marker = fresh.is_some();
                    let text = fresh.unwrap_or(shown);
                    sought.extend((!text.trim().is_empty()).then(|| Sought { field: name.clone(), text, is_marker }));
                }
            }
        }
        let phrasing = plan.phrasing(self.version());
        phrasing.lend_token(&mut request, &visit.actor);
        let naming = plan.naming.as_ref().filter(|_| probe.item > 0);
        if let Some(naming) = naming.filter(|_| self.ids.is_none()) {
            self.ids = Some(naming.ids(&self.bench.tables(&self.start_mark()).await?));
        }
        let rename = |request: &mut Request| match naming {
            Some(naming) => self.item_ids(probe.item).and_then(|(own, other)| naming.rename(request, own, other)),
            None => Some(()),
        };
        // A field is sent on under its other name, whereas another address has the journey's own id again.
        let is_renamed = rename(&mut request).is_some();
        let mut request = phrasing.apply(request);
        let is_in_place =
            phrasing.path.is_none() || rename(&mut request).is_some() || naming.is_some_and(Naming::is_by_field);
        if !is_renamed || !is_in_place {
            return Ok(None);
        }
        Ok(Some(Built { request, mask, sought }))
    }

    /// Of the journey's own item, and of this one.
    fn item_ids(&self, item: usize) -> Option<(&str, &str)> {
        let ids = self.ids.as_ref()?;
        ids[0].as_deref().zip(ids[item].as_deref())
    }

    fn is_offered(&self, probe: &Probe, visit: &Visit) -> bool {
        let other = self.item_ids(probe.item).filter(|_| probe.item > 0);
        other.map_or(visit.is_offered, |(own, other)| items::offers(&visit.actor.pages, own, other))
    }

    /// The user's own pages, unless a store is known to show the effect.
    async fn pages_before(&mut self, plan: &Plan<'a>, places: &[Place]) -> Option<Vec<Option<Reply>>> {
        let mut actor = self.visit.clone().filter(|_| plan.writes && !plan.is_known_to_store)?.actor;
        let mut pages = Vec::new();
        for place in places {
            let is_own = place.viewer == Actor::User && place.path != LANDING;
            pages.push(if is_own { Some(open(&mut actor, &place.path).await) } else { None });
            self.is_unread = true;
        }
        Some(pages)
    }

    async fn look(
        &mut self,
        plan: &Plan<'a>,
        places: &[Place],
        visit: &Visit,
        reply: &Reply,
        before: Option<&[Option<Reply>]>,
        sought: &[Sought],
    ) -> Result<Vec<Sighting>, TrialError> {
        let stranger = self.bench.copy(self.observer.case).await?.stranger.clone();
        let (mut viewer, mut sightings) = ((Actor::User, visit.actor.clone()), Vec::new());
        let has_marker = sought.iter().any(|sought| sought.is_marker);
        for (nth, place) in places.iter().enumerate() {
            let before = before.and_then(|pages| pages[nth].as_ref());
            if (!has_marker && before.is_none()) || (place.path == LANDING && reply.first_status / 100 != 3) {
                continue;
            }
            if viewer.0 != place.viewer {
                viewer.0 = place.viewer;
                viewer.1.visitor = match place.viewer {
                    Actor::Other(nth) => plan.other_users[nth].enact(stranger.clone()).await,
                    Actor::Stranger => stranger.clone(),
                    Actor::User => visit.actor.visitor.clone(),
                };
            }
            let page = if place.path == LANDING {
                viewer.1.visitor.get(&reply.path).await
            } else {
                open(&mut viewer.1, &place.path).await
            };
            sightings.push(sighting(place, &page, before, sought));
        }
        Ok(sightings)
    }
}

/// At this copy's own address for it, and with the headers that a script would send.
async fn open(actor: &mut replay::Actor, path: &str) -> Reply {
    let request = Request { headers: actor.login_headers.clone(), ..actor.adapt(&Request::get(path)) };
    actor.visitor.follow(&request).await
}

fn apply(change: &Change, name: &str, request: &mut Request) {
    let position = request.fields.iter().position(|(own, _)| own == name);
    let is_file = request.is_file(name);
    match (change, position.map(|at| &mut request.fields[at].1)) {
        (Change::Append(line), Some(_)) if is_file => drop(request.append_to_file(name, line)),
        (Change::Append(more), Some(value)) => value.push_str(more),
        (Change::Set(other), Some(value)) => value.clone_from(other),
        (Change::Set(other), None) => request.fields.push((name.to_owned(), other.clone())),
        (Change::Length(length), Some(value)) => {
            *value = value.chars().filter(|c| *c != ' ').chain(['q']).cycle().take(*length).collect();
        }
        (Change::CutShort, Some(value)) => drop(value.pop()),
        (Change::Capitals, Some(value)) => *value = value.to_uppercase(),
        (Change::Remove, _) => request.fields.retain(|(own, _)| own != name),
        (_, None) => {}
    }
}
