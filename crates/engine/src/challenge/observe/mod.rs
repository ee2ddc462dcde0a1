//! Sends each action's probes to both sides, and records what they did. `sitemend_judge` says which probes, and judges them.

mod bench;
mod coverage;
mod exchange;
mod fields;
pub(super) mod items;
mod mailed;
mod mailed_link;
mod phrasing;
mod plan;
pub(super) mod reference;
pub(super) mod reply;
mod sender;
mod sightings;
mod tampering;
mod visit;

use std::collections::BTreeSet;

use sitemend_core::manifest::SourceFile;
use sitemend_core::settings::Serve;
use sitemend_judge::crawl::{Sides, Version};
use sitemend_judge::refusals::{self, Refusal};
use sitemend_judge::{
    Action, Assessment, FORMAT, Field, Kind, Mask, Need, Outcome, Page, Patch, Probe, Recording, Side,
};
use sitemend_web::words::{is_token_name, pattern, whole_matches};

use self::bench::Bench;
use self::coverage::{Marked, Reach};
use self::plan::Plan;
pub(super) use self::sender::SETTLING;
use self::sender::Sender;
pub(super) use self::sightings::KnownPages;
pub(super) use self::visit::Source;
use super::Case;
use super::probe::replay::Submission;
use super::probe::unused_forms::UnusedForm;
use crate::home::random_word;
use crate::runner::TrialError;

/// A search for a limit takes the most.
const MOST_ROUNDS: usize = 120;
/// Past these, an action that the patch is not seen to reach gets only its honest request.
const PROBE_BUDGET: usize = 400;
const COPY_BUDGET: usize = 20;
/// Of the forms that no journey uses, and that were seen to run no patched code.
const FEW_FORMS: usize = 6;
const MOST_NUMBERS: usize = 200;

/// What all the actions of one attempt share.
pub(super) struct Observer<'a> {
    case: &'a Case<'a>,
    /// One for each user of the journeys.
    logins: &'a [Submission<'a>],
    pages: KnownPages,
    mask: Mask,
    refusals: Vec<Refusal>,
}

impl<'a> Observer<'a> {
    pub fn new(case: &'a Case<'a>, logins: &'a [Submission<'a>], pages: KnownPages) -> Self {
        let on_server =
            case.tried.patch.changes().iter().filter(|change| case.edit.server_files.contains(&change.path));
        let refusals = on_server.flat_map(|change| {
            let (before, after) = change.texts();
            refusals::changed(&change.path, &before, &after)
        });
        // The key is never stored, or short values could be guessed from their hashes.
        Self { case, logins, pages, mask: Mask::new(&random_word(24)), refusals: refusals.collect() }
    }

    pub async fn record(&'a self, sources: &'a [Source<'a>], pages: Vec<Page>) -> Result<Recording, TrialError> {
        let (reach, marked) = self.reach(sources).await?;
        let (snapshot, marks) = marked.map(|marked| (marked.snapshot, marked.marks)).unzip();
        let (marks, refusals) = (marks.unwrap_or_default(), self.refusals.clone());
        let patch = self.redacted(Patch { marks, refusals, ..patch(self.case) });
        let mut recording = Recording {
            format: FORMAT,
            seed: self.case.seed.0,
            accepted: self.case.runner.journal.read(|run| run.heading.accept.clone()),
            patch,
            pages: self.redacted(pages),
            ..Recording::default()
        };
        let mut benches = Sides { old: Bench::new(Version::Old, None), new: Bench::new(Version::New, snapshot) };
        let (mut earlier, mut cut_short) = (Assessment::default(), 0);
        for (source, reach) in sources.iter().zip(reach) {
            let is_reached = reach == Reach::Handler || source.is_mended() || source.is_sent_otherwise();
            let probes: usize = recording.actions.iter().map(|action| action.observations.len()).sum();
            let is_spent = probes > PROBE_BUDGET || benches.old.starts + benches.new.starts > COPY_BUDGET;
            let may_be_reached = matches!(reach, Reach::Unknown | Reach::Unlikely);
            let is_due = match (source, reach) {
                (_, Reach::Nothing) => false,
                (Source::Journey(_), _) => true,
                (Source::Form(form, _), Reach::Unknown) => form.is_compared(),
                (Source::Form(form, _), _) => form.rank <= FEW_FORMS || self.shows_its_field(form),
            };
            let runs_the_patch = reach == Reach::Handler || (may_be_reached && (is_reached || (is_due && !is_spent)));
            cut_short += usize::from(may_be_reached && !runs_the_patch);
            if !is_reached && !is_due {
                continue;
            }
            tokio::try_join!(benches.old.renew(self.case), benches.new.renew(self.case))?;
            let mut senders =
                Sides { old: Sender::new(self, &mut benches.old), new: Sender::new(self, &mut benches.new) };
            let Some((plan, action)) = Box::pin(Plan::make(self, source, &mut senders)).await? else { continue };
            recording.actions.push(self.redacted(Action { runs_the_patch, ..action }));
            if recording.actions.last().is_some_and(|action| action.gap.is_none()) {
                Box::pin(self.inquire(&plan, &mut senders, &mut recording, &earlier)).await?;
            }
            let (action, starts) =
                (recording.actions.last().map(Action::name), benches.old.starts + benches.new.starts);
            tracing::debug!(action, runs_the_patch, starts, "observed an action");
            earlier.include(&recording, recording.actions.len() - 1);
        }
        tokio::try_join!(benches.old.stop(), benches.new.stop())?;
        if cut_short > 0 {
            let message = format!(
                "the challenges did not probe {cut_short} of {} actions, in which no code of their own was seen to be patched",
                sources.len()
            );
            self.case.runner.journal.warn(message);
        }
        Ok(recording)
    }

    /// A patched line may put what the form stores on a page.
    fn shows_its_field(&self, form: &UnusedForm) -> bool {
        let mut typed = form.markup.fields.iter().filter(|field| !field.is_hidden && !field.title().is_empty());
        form.is_compared() && typed.any(|field| whole_matches(&self.case.edit.added, field.title()).next().is_some())
    }

    /// How far the patch reaches into each source, with the marked candidate if its marks work.
    async fn reach(&self, sources: &[Source<'_>]) -> Result<(Vec<Reach>, Option<Marked>), TrialError> {
        let (case, edit) = (self.case, &self.case.edit);
        let unmarked = match case.runner.site.settings.site.serve {
            Serve::Command(_) if !edit.changes_only_pages() => Reach::Unknown,
            Serve::Command(_) if edit.changes_placeholders() => Reach::Pages,
            _ => Reach::Nothing,
        };
        if unmarked == Reach::Unknown
            && !sources.is_empty()
            && let Some(marked) = Marked::of(case)?
            && let Some(reach) = Box::pin(marked.reach(case, sources)).await?
        {
            return Ok((reach, Some(marked)));
        }
        Ok((vec![unmarked; sources.len()], None))
    }

    /// Until the checks ask for no more about the last action.
    async fn inquire(
        &'a self,
        plan: &Plan<'a>,
        senders: &mut Sides<Sender<'a, '_>>,
        recording: &mut Recording,
        earlier: &Assessment,
    ) -> Result<(), TrialError> {
        for _ in 0..MOST_ROUNDS {
            let needs = sitemend_judge::plan(recording, earlier);
            let Sides { old, new } = senders;
            let (old, new) = tokio::try_join!(self.answer(plan, old, &needs), self.answer(plan, new, &needs))?;
            let action = recording.actions.last_mut().expect("an action is being observed");
            let is_complete = old.len() + new.len() == needs.len();
            action.observations.extend(old.into_iter().chain(new));
            if !is_complete {
                action.gap = Some("kept locking the visitor out or limiting the rate of requests".to_owned());
            }
            if needs.is_empty() || !is_complete {
                break;
            }
        }
        Ok(())
    }

    /// The needs that are for this sender's side.
    async fn answer(
        &'a self,
        plan: &Plan<'a>,
        sender: &mut Sender<'a, '_>,
        needs: &[Need],
    ) -> Result<Vec<(Need, Outcome)>, TrialError> {
        let version = sender.version();
        let own = needs.iter().filter(|need| (need.side == Side::Candidate) == (version == Version::New));
        let (isolated, shared): (Vec<&Need>, Vec<&Need>) = own.partition(|need| need.is_isolated);
        let probes: Vec<&Probe> = shared.iter().map(|need| &need.probe).collect();
        let outcomes = Box::pin(sender.send_all(plan, &probes)).await?;
        let mut answered: Vec<_> = shared.into_iter().cloned().zip(outcomes).collect();
        for need in isolated {
            let mut bench = if need.side == Side::Control { Bench::control() } else { Bench::new(version, None) };
            let outcome = Box::pin(Sender::new(self, &mut bench).isolated().send(plan, &need.probe)).await?;
            bench.stop().await?;
            answered.push((need.clone(), outcome));
        }
        Ok(answered)
    }

    /// It keeps what any probe of the action may type, or a cell would read otherwise from one probe to the next.
    fn mask_for(&self, fields: &[Field], typed_earlier: &[String]) -> Mask {
        let shown = fields.iter().filter(|field| !matches!(field.kind, Kind::Password | Kind::Given));
        let values = shown.flat_map(|field| field.others.iter().chain([&field.value]));
        let values = values.filter(|value| self.case.runner.redactor.text(value) == **value);
        let mut mask = self.mask.clone();
        values.chain(typed_earlier).for_each(|value| mask.keep(value, value));
        mask
    }

    /// Before it is judged, so that the stored recording is the very one that was.
    pub fn redacted<T: serde::Serialize + serde::de::DeserializeOwned>(&self, part: T) -> T {
        let mut value = serde_json::to_value(part).expect("a recording is plain data");
        self.case.runner.redactor.json(&mut value, &["kind", "strength", "observations", "viewer", "way"]);
        serde_json::from_value(value).expect("redaction leaves the structure alone")
    }
}

pub(super) fn patch(case: &Case) -> Patch {
    let edit = &case.edit;
    let numbers = |text: &str| -> Vec<u64> {
        let written = pattern!(r"(?-u)\b[0-9][0-9_]{0,10}\b").find_iter(text);
        written.filter_map(|number| number.as_str().replace('_', "").parse().ok()).collect()
    };
    let changes = case.tried.patch.changes().iter().filter(|change| edit.server_files.contains(&change.path));
    let in_files = changes.map(|change| change.texts()).flat_map(|(before, after)| [numbers(&before), numbers(&after)]);
    let all = [numbers(&edit.added), numbers(&edit.removed)].into_iter().chain(in_files).flatten();
    let mut numbers = BTreeSet::new();
    all.for_each(|number| numbers.extend((numbers.len() < MOST_NUMBERS).then_some(number)));
    let has_tokens = |file: &SourceFile| {
        edit.server_files.contains(&file.path)
            && (is_token_name(&file.text) || case.token_name.iter().any(|name| file.text.contains(name)))
    };
    let is_known = |name: &str| {
        let in_sources = case.baseline.version.sources.iter().map(|file| whole_matches(&file.text, name).count());
        in_sources.sum::<usize>() > whole_matches(&edit.removed, name).count()
    };
    Patch {
        added: edit.added.clone(),
        removed: edit.removed.clone(),
        touches_server: edit.touches_server(),
        changes_server: edit.changes_server,
        changes_logic: edit.changes_logic,
        changes_page: edit.changes_page,
        mends_nothing: case.mends_nothing,
        changes_what_is_sent: edit.changes_what_is_sent(),
        is_beside_tokens: case.baseline.version.sources.iter().any(has_tokens),
        numbers,
        moved_bounds: sitemend_judge::bounds::moved_bounds(case),
        marks: Vec::new(),
        refusals: Vec::new(),
        defaults: edit.names_given_a_default().into_iter().map(|name| (name.to_owned(), is_known(name))).collect(),
    }
}
