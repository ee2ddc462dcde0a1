//! One visitor on a fresh copy of one side, with the browser open between their presses.

use sitemend_browser::{Capture, Part, Session};
use sitemend_core::evidence::{Level, Page, Status, StepRecord};
use sitemend_core::journey::{Action, Journey, Step, Text};
use sitemend_core::outcome::without_made_up_parts;
use sitemend_core::state::Tables;
use sitemend_core::traffic::Exchange;
use sitemend_judge::crawl::Version;
use sitemend_judge::journey_pair::{LEAST_PATIENCE, exchanges};
use sitemend_judge::{Content, Effect, MARKUP, Mask, Reaction, Typed};
use sitemend_sandbox::{Instance, Look, Mark};
use sitemend_web::request::changes_state;
use sitemend_web::words::steady_path;

use super::choice::Choice;
use crate::challenge::Case;
use crate::challenge::observe::SETTLING;
use crate::runner::TrialError;
use crate::trial::{Entrance, JourneyJob, unless_errored};

pub(super) struct Browsing<'a> {
    case: &'a Case<'a>,
    version: Version,
    login: &'a [Step],
    mask: Mask,
    instance: Instance,
    entrance: Entrance,
    /// `None` before the first step, and once the visit has ended.
    session: Option<Session>,
    stores: Mark,
    page: Page,
    may_be_logged_out: bool,
}

/// What one press did.
pub(super) struct Seen {
    pub reaction: Reaction,
    pub typed: Vec<Typed>,
    pub text: String,
    changes_the_page: bool,
    stores: Mark,
}

impl Seen {
    /// It did something, without an error, and not against the visitor's answer.
    pub fn is_a_reference(&self, choice: &Choice) -> bool {
        let Reaction { writes, asks, error, .. } = &self.reaction;
        match asks {
            _ if error.is_some() => false,
            true if choice.accepts.is_none() => writes.is_empty(),
            _ => self.changes_the_page || !writes.is_empty(),
        }
    }
}

impl<'a> Browsing<'a> {
    pub async fn start(
        case: &'a Case<'a>,
        version: Version,
        login: &'a [Step],
        mask: Mask,
    ) -> Result<Self, TrialError> {
        let instance = case.runner.start(case.subject(version).snapshot).await?;
        let (entrance, stores) = (case.runner.entrance(&instance).await?, instance.mark().await?);
        let (session, page) = (None, Page::default());
        Ok(Self { case, version, login, mask, instance, entrance, session, stores, page, may_be_logged_out: true })
    }

    pub fn page(&self) -> &Page {
        &self.page
    }

    /// Whether the page opened, with its scripts working.
    pub async fn open(&mut self, path: &str) -> Result<bool, TrialError> {
        let open = || vec![Action::Open(Text::literal(path))];
        let mut records =
            if self.session.is_some() || self.login.is_empty() { self.run(open(), false).await? } else { None };
        let is_asked_to = self.page.survey.as_ref().is_none_or(|survey| {
            survey.forms.iter().any(|form| form.asks_for_password() && form.fields.iter().any(|field| field.visible))
        });
        if !self.login.is_empty() && self.may_be_logged_out && is_asked_to {
            let login = self.login.iter().map(|step| step.action.clone());
            self.run(login.filter(|action| !matches!(action, Action::Expect(_))).collect(), true).await?;
            (records, self.may_be_logged_out) = (self.run(open(), false).await?, false);
        }
        self.instance.stored_since(&mut self.stores, Look::Quick).await?;
        let throws = |records: &[StepRecord]| console_error(records).is_some() && self.case.mended().next().is_some();
        Ok(records.is_some_and(|records| !throws(&records)))
    }

    /// `None` if that cannot be done on this page.
    pub async fn press(&mut self, choice: &Choice) -> Result<Option<Seen>, TrialError> {
        let Some((actions, typed)) = choice.actions(&self.page) else { return Ok(None) };
        typed.iter().for_each(|typed| self.mask.keep(&typed.value, &typed.value));
        let (earlier, submits) = (self.page.text.clone(), choice.submits_on(&self.page));
        let Some(records) = self.run(actions, choice.accepts == Some(true)).await? else { return Ok(None) };
        let sent: Vec<&Exchange> = exchanges(&records).filter(|sent| !sent.is_asset()).collect();
        let name = |sent: &Exchange| format!("{} {}", sent.method, steady_path(&sent.path));
        let mut effect = Effect::default();
        if !sent.is_empty() {
            let may_mail = self.case.runner.sandbox.expects_mail() && sent.iter().any(|sent| changes_state(sent));
            tokio::time::sleep(if may_mail { SETTLING * 6 } else { SETTLING }).await;
            let stored = self.instance.stored_since(&mut self.stores, Look::Whole).await?;
            (effect, self.may_be_logged_out) = (Effect::of(&stored, &cookies(&sent), &self.mask), true);
        }
        let failed = sent.iter().find_map(|sent| match sent.status? {
            // A site may rightly refuse a made-up value, or the visitor who has just left.
            status @ (403..=405 | 415 | 500..) => Some(format!("{} answers {status}", name(sent))),
            _ => None,
        });
        let reaction = Reaction {
            writes: sent
                .iter()
                .filter(|sent| changes_state(sent) && !sent.has_failed())
                .map(|sent| name(sent))
                .collect(),
            effect,
            submits,
            asks: self.page.survey.as_ref().is_some_and(|survey| survey.questions > 0),
            has_markup: self.page.source.contains(&MARKUP.replace('<', "</")),
            error: failed.or_else(|| console_error(&records)),
            content: Content::default(),
        };
        let (text, stores) = (self.page.text.clone(), self.stores.clone());
        Ok(Some(Seen { reaction, typed, changes_the_page: text != earlier, text, stores }))
    }

    /// The copy stays, for its rows to be read.
    pub async fn leave(&mut self) {
        let Some(mut session) = self.session.take() else { return };
        session.leave().await;
        self.case.runner.give_back(session).await;
    }

    pub async fn tables(&self, seen: &Seen) -> Result<Tables, TrialError> {
        Ok(self.instance.tables(&seen.stores).await?)
    }

    /// `None` if a step fails.
    async fn run(&mut self, actions: Vec<Action>, accepts: bool) -> Result<Option<Vec<StepRecord>>, TrialError> {
        let (runner, is_first) = (self.case.runner, self.session.is_none());
        let session = match self.session.take() {
            Some(session) => self.session.insert(session),
            None => self.session.insert(runner.session().await?),
        };
        let patience = runner.site.settings.acceptance.timeout.min(LEAST_PATIENCE);
        let step =
            |action| Step { timeout: (!matches!(action, Action::Open(_))).then_some(patience), ..Step::from(action) };
        let steps = actions.into_iter().map(step).collect();
        let journey = Journey { name: "exploring".to_owned(), tags: Vec::new(), location: Default::default(), steps };
        let job = JourneyJob { part: Some(Part { is_first, accepts }), ..JourneyJob::new(&journey, Capture::Survey) };
        let subject = self.case.subject(self.version);
        let mut result =
            unless_errored(runner.run_through(&self.entrance, session, &self.instance, subject, &job).await)?;
        self.page = result.steps.last_mut().and_then(|record| record.page.take()).unwrap_or_default();
        Ok((result.status == Status::Passed).then_some(result.steps))
    }
}

fn console_error(records: &[StepRecord]) -> Option<String> {
    let mut logged = records.iter().flat_map(|record| &record.console);
    let error = logged.find(|entry| entry.level == Level::Error && entry.message.starts_with("Uncaught"))?;
    Some(without_made_up_parts(error.message.lines().next()?))
}

/// The values of those that were sent or set.
fn cookies(sent: &[&Exchange]) -> Vec<String> {
    let headers = sent.iter().flat_map(|sent| sent.request.headers.iter().chain(&sent.response.headers));
    let pairs = headers.filter(|(name, _)| name.ends_with("cookie")).flat_map(|(_, value)| value.split(';'));
    pairs.filter_map(|pair| Some(pair.split_once('=')?.1.trim().to_owned())).collect()
}
