//! Works out how to send one action: which text the candidate takes, how the baseline wants it put, and who and what else
//! there is.

use sitemend_core::digest::digest;
use sitemend_core::settings::Serve;
use sitemend_judge::crawl::{Sides, Version};
use sitemend_judge::journey_pair::{JourneyPair, exchanges};
use sitemend_judge::{
    Action, Actor, Field, Kind, LANDING, Need, Outcome, Place, Probe, Relations, Reply, Samples, Side, Strength,
};
use sitemend_web::request::{Encoding, Request, changes_method};
use sitemend_web::words::{is_logout, pattern, route, steady_path};

use super::items::Naming;
use super::phrasing::Phrasing;
use super::sender::Sender;
use super::sightings::{opened, places};
use super::visit::{Source, Way};
use super::{Observer, fields, reference};
use crate::challenge::Case;
use crate::challenge::probe::filling::Filling;
use crate::challenge::probe::replay::Submission;
use crate::challenge::probe::unused_forms::UnusedForm;
use crate::runner::TrialError;

/// A coupon or a user's name has to be the right one. This many fields are tried for being such.
const MOST_FIXED_TEXTS: usize = 4;

pub(super) struct Plan<'a> {
    case: &'a Case<'a>,
    source: Source<'a>,
    filling: Filling,
    /// As a page of another copy sent it.
    pub recorded: Request,
    pub fields: Vec<Field>,
    /// The text that the honest request has in the place of the journey's, by field.
    pub fresh_texts: Vec<(String, String)>,
    pub typed_earlier: Vec<String>,
    /// The texts that the journey expects next.
    pub marks: Vec<String>,
    pub for_baseline: Phrasing,
    for_candidate: Phrasing,
    pub naming: Option<Naming>,
    pub other_users: Vec<&'a Submission<'a>>,
    pub places: Vec<Place>,
    pub crash: Option<String>,
    pub writes: bool,
    pub logs_in: bool,
    pub starts_a_session: bool,
    pub follows_a_login: bool,
    /// The way to it stores something.
    pub follows_a_write: bool,
    /// The stores show its effect, so no page has to.
    pub is_known_to_store: bool,
}

type Senders<'a, 'b> = Sides<Sender<'a, 'b>>;

impl<'a> Plan<'a> {
    /// With the action as far as it is known then. `None` for a form that takes none of our made-up values.
    pub async fn make(
        observer: &'a Observer<'a>,
        source: &Source<'a>,
        senders: &mut Senders<'a, '_>,
    ) -> Result<Option<(Self, Action)>, TrialError> {
        let (mut plan, mut action) = Self::new(observer, *source);
        match *source {
            Source::Journey(submission) => {
                if !plan.choose_texts(submission, &mut senders.new).await? {
                    action.gap = Some("could not be played again".to_owned());
                    return Ok(Some((plan, action)));
                }
                action.reference = Box::pin(reference::find(&mut plan, submission, senders)).await?;
                // That it stored nothing may show only at a later step.
                let stores = senders.map(|sender| sender.honest.as_ref().is_some_and(Outcome::stores));
                action.is_mended |= submission.pair.is_mended() && plan.writes && stores.new && !stores.old;
            }
            Source::Form(form, _) => {
                if !plan.choose_filling(form, senders).await? {
                    return Ok(None);
                }
                action.reference.strength = Strength::Exact;
            }
        }
        plan.describe(observer, &mut action, senders).await?;
        Ok(Some((plan, action)))
    }

    pub fn way(&self, version: Version) -> Way<'a> {
        Way { case: self.case, source: self.source, version, filling: self.filling }
    }

    pub fn phrasing(&self, version: Version) -> &Phrasing {
        if version == Version::Old { &self.for_baseline } else { &self.for_candidate }
    }

    /// The same on both sides.
    pub fn nonce(&self, probe: &Probe) -> u64 {
        u64::from_str_radix(&digest(format!("{probe:?}"))[..15], 16).expect("a digest is hexadecimal")
    }

    pub fn typed(&self) -> Vec<sitemend_judge::Typed> {
        Action { fields: self.fields.clone(), ..Action::default() }.typed(&Probe::honest())
    }

    fn new(observer: &'a Observer<'a>, source: Source<'a>) -> (Self, Action) {
        let case = observer.case;
        let (submission, own_login) = match source {
            Source::Journey(submission) => (Some(submission), submission.sender(observer.logins)),
            Source::Form(_, login) => (None, login),
        };
        let recorded = match source {
            Source::Journey(submission) => submission.request.clone(),
            Source::Form(form, _) => form.request.clone(),
        };
        let is_other = |login: &&Submission| own_login.is_some_and(|own| !login.is_the_same_login(own));
        let other_users: Vec<&Submission> = observer.logins.iter().filter(is_other).collect();
        let (logs_out, logs_in) = (is_logout(&recorded.path), submission.is_some_and(Submission::only_logs_in));
        let follows_a_login = own_login.is_some() || submission.is_some_and(Submission::follows_a_password);
        let earlier = submission.into_iter().flat_map(|submission| {
            let is_earlier = |entry: &&sitemend_judge::journey_pair::Entry| {
                entry.step < submission.step && entry.kind() != "password" && !entry.is_in(submission.exchange)
            };
            submission.entries.iter().filter(is_earlier).map(|entry| entry.value.to_owned())
        });
        let login_names: Vec<&String> =
            own_login.into_iter().flat_map(|login| login.credentials().map(|field| &field.1)).collect();
        let is_shown = |value: &String| !login_names.contains(&value) && case.runner.redactor.text(value) == *value;
        let mut plan = Self {
            case,
            source,
            filling: Filling::Changed,
            fields: submission.map(|submission| fields::of_journey(case, submission)).unwrap_or_default(),
            fresh_texts: Vec::new(),
            typed_earlier: earlier.filter(is_shown).collect(),
            marks: submission.map(|submission| submission.marks.clone()).unwrap_or_default(),
            for_baseline: Phrasing::default(),
            for_candidate: Phrasing::default(),
            naming: None,
            places: Vec::new(),
            crash: submission.and_then(|submission| reference::crash(case, submission)),
            writes: changes_method(&recorded.method) && !logs_out && !logs_in,
            logs_in,
            starts_a_session: logs_out
                || submission.is_some_and(|submission| submission.logs_in() && !submission.follows_a_submission()),
            follows_a_login,
            follows_a_write: submission.is_some_and(|own| own.earlier_writes() > usize::from(follows_a_login)),
            is_known_to_store: false,
            other_users,
            recorded,
        };
        plan.places = plan.places_to_look(observer, submission.map(|submission| submission.pair));
        let tokens = || plan.recorded.tokens();
        let action = Action {
            method: plan.recorded.method.clone(),
            path: steady_path(&plan.recorded.path),
            journey: submission.map(|submission| submission.pair.journey.name.clone()),
            is_mended: submission.is_some_and(Submission::is_mended),
            logs_out,
            follows_a_login,
            expects_refusal: submission.is_some_and(|submission| submission.pair.expects_refusal(submission.step)),
            expects_new_words: submission
                .is_some_and(|own| own.marks.iter().any(|text| case.edit.supplies(text) && !case.source_has(text))),
            has_token: tokens().next().is_some(),
            has_real_token: tokens().any(|token| !token.is_empty() && !case.edit.added.contains(token)),
            is_json: matches!(plan.recorded.encoding, Encoding::Json(_)),
            is_answered_by_a_handler: is_answered_by_a_handler(case, submission),
            ..Action::default()
        };
        (plan, action)
    }

    /// What was submitted most likely shows on a page that a journey went to.
    fn places_to_look(&self, observer: &'a Observer<'a>, pair: Option<&'a JourneyPair<'a>>) -> Vec<Place> {
        let (case, known) = (self.case, &observer.pages);
        let crawled = if self.follows_a_login { &known.members } else { &known.public };
        let own: Vec<&String> = opened(pair.into_iter()).collect();
        let mut all = places(Actor::User, own.iter().copied().chain(crawled));
        if !case.edit.changes_logic && case.edit.changes_only_pages() {
            return all;
        }
        let added: Vec<String> = case.edit.added_paths().map(str::to_owned).collect();
        all.extend(places(Actor::Stranger, added.iter().chain(own.iter().copied()).chain(&known.public)));
        for (nth, login) in self.other_users.iter().enumerate() {
            let theirs = opened(case.pairs.iter().filter(|pair| login.logs_into(pair)));
            all.extend(places(Actor::Other(nth), own.iter().copied().chain(theirs).chain(&added)));
        }
        all
    }

    /// Made-up text in as many fields as the candidate allows. False if it refuses even the journey's own.
    async fn choose_texts(
        &mut self,
        submission: &Submission<'a>,
        sender: &mut Sender<'a, '_>,
    ) -> Result<bool, TrialError> {
        let (all, described) = (fields::fresh_texts(self.case, submission), self.fields.clone());
        let but = |fixed: usize| {
            all.iter().enumerate().filter(|(nth, _)| *nth != fixed).map(|(_, text)| text.clone()).collect()
        };
        let mut choices: Vec<Vec<(String, String)>> = vec![all.clone()];
        choices.extend((0..all.len().min(MOST_FIXED_TEXTS)).filter(|_| all.len() > 1).map(but));
        choices.extend((!all.is_empty()).then(Vec::new));
        // A refusal may look like a success, but for its effect.
        let mut traceless: Option<Vec<(String, String)>> = None;
        for (nth, texts) in choices.iter().enumerate() {
            if traceless.is_some() && nth + 1 < choices.len() {
                continue;
            }
            self.use_texts(texts, &all, &described);
            let outcome = sender.send_honest(self).await?;
            // The recorded reply was searched only for what the journey typed, and not for what its form held.
            let reply = Reply { echoes: outcome.reply.echoes && submission.recorded.echoes, ..outcome.reply.clone() };
            let is_answered =
                submission.recorded.is_matched_by(&reply) && reply.first_status == submission.recorded.first_status;
            let is_shown = outcome.sightings.iter().any(|seen| !seen.shows.is_empty()) || !outcome.logged.is_empty();
            let has_stored = outcome.stores()
                && !texts.is_empty()
                && outcome.reply.first_status == submission.recorded.first_status
                && outcome
                    .effect
                    .as_ref()
                    .is_some_and(|effect| sitemend_judge::count_kept(effect, &self.typed()) >= texts.len());
            // A form for a lost password says the same for any address, and acts only for a user's.
            let says_so = outcome.reply.marks.contains(&true) && !sender.bench.mark().has_a_database();
            let is_sure = outcome.stores() || says_so || is_shown || !self.writes;
            if has_stored || (is_answered && (is_sure || (texts.is_empty() && traceless.is_none()))) {
                self.is_known_to_store = outcome.stores();
                self.writes |= self.logs_in && !texts.is_empty() && outcome.stores();
                self.logs_in &= !self.writes;
                return Ok(true);
            }
            traceless = traceless.or(is_answered.then(|| texts.clone()));
        }
        let Some(texts) = traceless else { return Ok(false) };
        self.use_texts(&texts, &all, &described);
        sender.send_honest(self).await.map(|_| true)
    }

    fn use_texts(&mut self, texts: &[(String, String)], all: &[(String, String)], described: &[Field]) {
        let find = |texts: &[(String, String)], name: &str| {
            texts.iter().find(|text| text.0 == name).map(|text| text.1.clone())
        };
        let update = |field: &Field| match find(texts, &field.name) {
            Some(value) => Field { has_marker: fields::marker(&value).is_some(), value, ..field.clone() },
            None => Field { refused_text: find(all, &field.name), ..field.clone() },
        };
        (self.fields, self.fresh_texts) = (described.iter().map(update).collect(), texts.to_vec());
    }

    /// Values that the baseline stores. False if it takes none, or the candidate turns them down, as it rightly may.
    async fn choose_filling(&mut self, form: &UnusedForm, senders: &mut Senders<'a, '_>) -> Result<bool, TrialError> {
        let mut outcome = Outcome::default();
        for filling in Filling::ALL {
            let request =
                crate::challenge::probe::filling::request(self.case, &form.markup, &self.recorded.path, filling);
            if filling != self.filling && request.fields == self.recorded.fields {
                continue;
            }
            self.fields = fields::describe(self.case, &request, &form.markup, true);
            for field in self.fields.iter_mut().filter(|field| matches!(field.kind, Kind::Prose | Kind::Address)) {
                let is_offered = form.markup.fields.iter().any(|own| own.value == field.value);
                field.has_marker = !is_offered && fields::marker(&field.value).is_some();
            }
            (self.filling, self.recorded) = (filling, request);
            outcome = senders.old.send_honest(self).await?;
            if outcome.stores() || outcome.sightings.iter().any(|seen| !seen.shows.is_empty()) {
                break;
            }
        }
        if !(200..400).contains(&outcome.reply.first_status) {
            return Ok(false);
        }
        self.is_known_to_store = outcome.stores();
        let own = senders.new.send_honest(self).await?;
        Ok(own.stores() || (own.reply.is_like(&outcome.reply) && own.reply.lines.is_subset(&outcome.reply.lines)))
    }

    async fn describe(
        &mut self,
        observer: &Observer<'a>,
        action: &mut Action,
        senders: &mut Senders<'a, '_>,
    ) -> Result<(), TrialError> {
        let (case, mask, sender) = (self.case, &observer.mask, &senders.new);
        let is_own = |login: &&Submission| {
            self.follows_a_login && self.other_users.iter().all(|other| !std::ptr::eq(*other, *login))
        };
        let own_login = observer.logins.iter().find(is_own);
        let logs_in_with = |value: &str| {
            self.logs_in || own_login.is_some_and(|login| login.credentials().any(|(_, own)| own == value))
        };
        let hidden = |field: &Field| match field.kind {
            Kind::Password => Field {
                is_own_password: field.is_entered && logs_in_with(&field.value),
                value: String::new(),
                ..field.clone()
            },
            Kind::Given => Field { value: mask.text(&field.value), ..field.clone() },
            _ => field.clone(),
        };
        action.fields = self.fields.iter().map(hidden).collect();
        (action.logs_in, action.typed_earlier) = (self.logs_in, self.typed_earlier.clone());
        let is_mended_for = |login: &Submission| {
            let owed = case.mended().flat_map(|pair| pair.owed_submissions().map(move |sent| (pair, sent)));
            let alike = owed.filter(|(_, sent)| route(&sent.exchange.path) == route(&self.recorded.path));
            let mut senders =
                alike.filter_map(|(pair, sent)| Submission::of(case, pair, sent)?.sender(observer.logins));
            senders.any(|sender| sender.is_the_same_login(login))
        };
        for (nth, login) in self.other_users.iter().enumerate() {
            action.other_users.push(login.pair.journey.name.clone());
            action.mended_users.extend((login.is_mended() || is_mended_for(login)).then_some(nth));
        }
        action.mended_pages =
            self.places.iter().filter(|place| self.is_mended_page(observer, place)).cloned().collect();
        let effect = sender.honest.as_ref().and_then(|honest| honest.effect.clone()).unwrap_or_default();
        if self.writes && (!case.edit.changes_only_pages() || (action.is_mended && effect.is_empty())) {
            let tables = sender.bench.tables(&sender.start_mark()).await?;
            // What a column refers to shows only once its table has a row.
            let mut filled = sender.bench.tables(&sender.bench.mark()).await?;
            filled.extend(tables.clone().into_iter().filter(|(_, rows)| !rows.is_empty()));
            let login = own_login.and_then(Submission::login_name);
            let keys = sender.bench.foreign_keys().await?;
            action.relations = Relations::of(&filled, &keys, login, &|name| case.has_a_field(name), mask);
            if action.is_mended || action.reference.strength == Strength::Suspect {
                action.samples = Samples::of(&tables, &effect, &action.relations, mask);
                action.new_literals = case.new_literals().map(|word| (word.to_owned(), mask.text(word))).collect();
            }
            action.mailed_cells = super::mailed::cells(observer, action, &effect, (&tables, &keys), login);
            let request = sender.visit.as_ref().map_or(&self.recorded, |visit| &visit.request);
            self.naming = Naming::find(action, request, &effect, &tables, mask);
        }
        let honest = [(Side::Baseline, &senders.old), (Side::Candidate, &senders.new)].map(|(side, sender)| {
            (Need { side, is_isolated: false, probe: Probe::honest() }, sender.honest.clone().unwrap_or_default())
        });
        let mut sent = case.pairs.iter().flat_map(|pair| pair.submissions(pair.after)).map(|sent| sent.exchange);
        let status = Some(honest[1].1.reply.first_status);
        let is_taken_otherwise = sent.any(|other| {
            route(&other.path) == route(&self.recorded.path) && other.status != status && !other.has_failed()
        });
        action.expects_refusal = is_a_refusal(action, &honest[0].1, &honest[1].1, is_taken_otherwise);
        action.observations = honest.into();
        Ok(())
    }

    /// A mended journey of this viewer opens it, at the fault or after.
    fn is_mended_page(&self, observer: &Observer, place: &Place) -> bool {
        if place.path == LANDING {
            return self.case.repeats_a_failed_query(&self.recorded.path);
        }
        let is_theirs = |pair: &&JourneyPair| match place.viewer {
            Actor::Other(nth) => {
                self.other_users[nth].logs_into(pair) || observer.logins.iter().all(|login| !login.logs_into(pair))
            }
            Actor::Stranger => observer.logins.iter().all(|login| !login.logs_into(pair)),
            Actor::User => true,
        };
        let mut parts = self.case.mended().filter(is_theirs).map(|pair| &pair.after[pair.mended_from.unwrap_or(0)..]);
        parts.any(|part| exchanges(part).any(|sent| sent.path == place.path))
            || (place.viewer == Actor::User && self.case.is_a_mended_search(&place.path))
    }
}

/// A script may do the searching in the page that a form leads to.
fn is_answered_by_a_handler(case: &Case, submission: Option<&Submission>) -> bool {
    let has_server = matches!(case.runner.site.settings.site.serve, Serve::Command(_));
    let reads_the_address =
        pattern!(r"location\.(?:search|href)|URL\((?:window\.|document\.)?location|useSearchParams");
    let is_a_file = |own: &Submission| {
        let path = own.exchange.path_only().trim_start_matches('/');
        path.ends_with(".html") && case.baseline.version.sources.iter().any(|file| file.path.ends_with(path))
    };
    has_server
        && !submission.is_some_and(is_a_file)
        && submission.is_some_and(|own| {
            own.exchange.destination != "document" || {
                let reply = String::from_utf8_lossy(&own.exchange.response.body);
                !reply.contains("<script")
                    || !case.baseline.version.sources.iter().any(|file| reads_the_address.is_match(&file.text))
            }
        })
}

/// It leaves no trace, and either its journey's words sound like a refusal, or the fault was that the baseline took it.
/// `is_taken_otherwise` says that another journey gets another answer from the same handler.
fn is_a_refusal(action: &Action, old: &Outcome, new: &Outcome, is_taken_otherwise: bool) -> bool {
    let is_shown = new.sightings.iter().any(|seen| !seen.shows.is_empty());
    let is_answered_otherwise =
        (old.reply.first_status, old.reply.structure) != (new.reply.first_status, new.reply.structure);
    let was_taken = action.is_mended
        && old.stores()
        // What it took may have crashed the page that follows.
        && (old.reply.status < 400 || (old.reply.status >= 500 && is_taken_otherwise))
        && is_answered_otherwise
        && new.reply.place.is_none()
        && old.reply.marks != new.reply.marks;
    !new.stores() && !is_shown && (action.expects_refusal || was_taken)
}
