//! Runs one probe, and says what it showed.

use std::sync::Arc;

use sitemend_core::evidence::{JourneyResult, Status};
use sitemend_core::journey::{Action, Expectation};
use sitemend_core::scan::Kind;
use sitemend_core::traffic::Exchange;
use sitemend_judge::journey_pair::exchanges;
use sitemend_sandbox::Instance;
use sitemend_web::request::{Encoding, Request, changes_state};
use sitemend_web::words::bare;

use super::answer::Context;
use super::clicks;
use super::form::{Submission, Trouble};
use super::logins::Logins;
use super::plan::Probe;
use super::sending::{Sending, is_document, reply_text};
use crate::runner::TrialError;
use crate::scan::crawl::{Fetcher, family, plain};
use crate::scan::fault::{Case, Fault, quoted};
use crate::scan::links::crash;
use crate::scan::visit::{Seen, survey};
use crate::scan::{Scanner, login, sights};

/// Fields that will not take a value are left out, one a try.
const MOST_TRIES: usize = 4;

#[derive(Default)]
pub struct Shown {
    pub faults: Vec<Fault>,
    pub unjudged: Option<String>,
    /// Where it led.
    pub landing: Option<Arc<Seen>>,
    /// Other ways to send the same form.
    pub next: Vec<Probe>,
    /// It never got as far as its control, perhaps because an earlier probe changed the site.
    pub is_derailed: bool,
    pub has_submitted: bool,
    /// A journey for a form that worked.
    pub worked: Option<Case>,
}

impl Scanner<'_> {
    pub(super) async fn examine(
        &self,
        instance: &Instance,
        probe: &Probe,
        logins: Option<&Logins>,
    ) -> Result<Shown, TrialError> {
        let mut probe = probe.clone();
        for _ in 0..MOST_TRIES {
            let result = self.run_probe(instance, &probe, logins).await?;
            let (last, first_entry) = (result.steps.len().saturating_sub(1), probe.route().len());
            match &result.failure {
                Some(_) if last < first_entry => break,
                Some(failure) if failure.saw.contains("dialog is open") && !probe.is_questioned => {
                    probe.is_questioned = true
                }
                Some(failure) if failure.obstacle.is_some() => return Ok(covered(&probe, failure.obstacle.as_deref())),
                Some(failure) if failure.saw.contains("nothing matches") && last == first_entry => break,
                // What seemed to open it does not.
                Some(failure)
                    if failure.saw.contains("but hidden") && last == first_entry && !probe.control.visible =>
                {
                    return Ok(Shown::default());
                }
                Some(_) if last < probe.trigger() => drop(probe.entries.remove(last - first_entry)),
                _ => return self.judge(instance, &probe, &result).await,
            }
        }
        let unjudged = format!("{} on {} could not be tried.", quoted(probe.control.title()), probe.seen.name());
        Ok(Shown { is_derailed: true, unjudged: Some(unjudged).filter(|_| probe.form.is_some()), ..Shown::default() })
    }

    async fn judge(&self, instance: &Instance, probe: &Probe, result: &JourneyResult) -> Result<Shown, TrialError> {
        let sending = Sending::new(&result.steps, probe.trigger());
        let mut shown = Shown { landing: landing(probe, result), ..Shown::default() };
        let Some(form) = &probe.form else {
            let judges = [clicks::dead_link, clicks::dead_toggle, clicks::dangling_reference];
            shown.faults.extend(judges.into_iter().find_map(|judge| judge(probe, &sending)));
            shown.faults.extend(clicks::dead_logout(probe, &sending).filter(|_| self.coverage.login.is_some()));
            shown.faults.extend(shown.landing.iter().flat_map(|seen| sights::faults(seen)));
            return Ok(shown);
        };
        // A Save button may only open the dialog from which the form is sent.
        if let Some(fault) = clicks::dangling_reference(probe, &sending) {
            return Ok(Shown { faults: vec![fault], ..Shown::default() });
        }
        let submission = Submission { probe, form, sending };
        // What the page sends while its button cannot be used is not the form.
        let is_unusable = result.failure.as_ref().is_some_and(|failure| failure.saw.contains("is disabled"));
        let main = submission.sending.main().filter(|_| !is_unusable);
        shown.has_submitted = main.is_some() && !submission.is_another_way();
        let trouble = match main {
            _ if submission.is_another_way() => Ok(submission.another_way_gone_wrong(result)),
            None => submission.unsent(result, self.sources()),
            Some(main) if self.comes_of_typing(instance, &submission, main).await? => {
                Ok(Some(submission.idle_button()))
            }
            Some(main) => self.trouble_with(instance, &submission, main, result).await?,
        };
        match trouble {
            Ok(Some(trouble)) => {
                return Ok(Shown { faults: vec![blame(&submission, trouble)], landing: None, ..shown });
            }
            Ok(None) => {
                shown.next = submission.other_ways(self.scope.double_click);
                shown.worked = submission.as_it_went().filter(|_| self.scope.saves && shown.has_submitted);
            }
            Err(why) => shown.unjudged = Some(format!("The {} on {} {why}.", submission.subject(), probe.seen.name())),
        }
        // The submission's own answer has been judged, and a script may throw on a rightful refusal.
        let is_its_own = |fault: &Fault| {
            main.is_some_and(|main| main.path == fault.target || main.has_failed() && fault.kind == Kind::ScriptError)
        };
        shown
            .faults
            .extend(shown.landing.iter().flat_map(|seen| sights::faults(seen)).filter(|fault| !is_its_own(fault)));
        Ok(shown)
    }

    /// A box that makes suggestions sends what is typed whether or not its button works.
    async fn comes_of_typing(
        &self,
        instance: &Instance,
        submission: &Submission<'_>,
        main: &Exchange,
    ) -> Result<bool, TrialError> {
        if !submission.may_have_an_idle_button(main) {
            return Ok(false);
        }
        let mut steps = submission.probe.steps();
        steps.truncate(submission.probe.trigger());
        let unclicked = survey(self.runner, (self.snapshot, instance), steps).await?;
        let typing = unclicked.steps.get(submission.probe.route().len()..).unwrap_or_default();
        let count = |steps| {
            exchanges(steps).filter(|sent| sent.method == main.method && sent.path_only() == main.path_only()).count()
        };
        let Sending { earlier, records, .. } = submission.sending;
        Ok(count(typing) >= count(&earlier[submission.probe.route().len()..]) + count(records))
    }

    async fn trouble_with(
        &self,
        instance: &Instance,
        submission: &Submission<'_>,
        main: &Exchange,
        result: &JourneyResult,
    ) -> Result<Result<Option<Trouble>, String>, TrialError> {
        let context = Context {
            pages_have_tokens: self.pages_have_tokens,
            source_has_tokens: main.status == Some(403) && self.sources().iter().any(|file| file.text.contains("srf")),
            route_exists: matches!(main.status, Some(404 | 410))
                && route_exists(instance, result, submission, main).await?,
            server_log: if main.has_failed() { instance.log().await } else { String::new() },
        };
        if let Some(trouble) = submission.malformed(main).or_else(|| submission.stray_get()) {
            return Ok(Ok(Some(trouble)));
        }
        Ok(match submission.misanswered(main, &context) {
            // A handler may crash on a field that it did not get.
            Ok(Some(trouble)) if trouble.kind != Kind::ServerError || !main.has_failed() => Ok(Some(trouble)),
            answered => match (submission.misnamed(main, self.read_names()), answered, submission.sending.refusal()) {
                (Some(trouble), ..) => Ok(Some(trouble)),
                (None, Ok(None), Some(refusal)) => Err(format!("refused the made-up values: {}", quoted(&refusal))),
                (None, Ok(None), None) => Ok(submission.unstored(instance, main).await?),
                (None, answered, _) => answered,
            },
        })
    }
}

/// A form that fails for a fault already known on its page is more proof of that fault, and no new finding.
fn blame(submission: &Submission, trouble: Trouble) -> Fault {
    let is_in_the_markup = submission.probe.control.stray || submission.has_shadowed_submit();
    let is_scripts_work = !submission.form.attributes.contains_key("method")
        && matches!(trouble.kind, Kind::PasswordInUrl | Kind::WrongMethod)
        || matches!(trouble.kind, Kind::DeadSubmit | Kind::UnhandledSubmit) && !is_in_the_markup;
    let crashed = (trouble.kind == Kind::ServerError).then(|| trouble.target.clone()).flatten();
    let error = trouble.expectations.iter().find_map(|action| match action {
        Action::Expect(Expectation::NoError(gist)) => Some(format!("error {gist}")),
        _ => None,
    });
    let mut fault = submission.fault(trouble);
    fault.causes.extend((fault.kind == Kind::LinkScheme).then(|| format!("{} {}", fault.kind, fault.target)));
    if fault.kind == Kind::DeadEndpoint && submission.sending.main().is_some_and(|main| !is_document(main)) {
        fault.causes.push(format!("{} {}", fault.kind, family(&fault.target)));
    }
    fault.causes.extend(crashed.as_deref().map(crash).into_iter().chain(error));
    if let Some(known) =
        sights::faults(&submission.probe.seen).into_iter().find(|known| is_scripts_work && sights::stops_scripts(known))
    {
        fault.causes.splice(..0, known.causes);
    }
    fault
}

/// The survey has judged the obstacle. If it is a fault, the form's journey is the better proof of it.
fn covered(probe: &Probe, obstacle: Option<&str>) -> Shown {
    let known = sights::faults(&probe.seen)
        .into_iter()
        .find(|fault| obstacle.is_some_and(|obstacle| fault.causes.contains(&sights::covering(obstacle))));
    let unjudged = format!(
        "{} on {} is behind {}.",
        quoted(probe.control.title()),
        probe.seen.name(),
        obstacle.unwrap_or_default()
    );
    let (Some(known), Some(form)) = (known, &probe.form) else {
        return Shown { unjudged: Some(unjudged).filter(|_| probe.form.is_some()), ..Shown::default() };
    };
    let sending = Sending::new(&[], 0);
    let cases = Submission { probe, form, sending }.fault(Trouble::new(Kind::CoveredControl, "")).cases;
    Shown { faults: vec![Fault { cases, ..known }], ..Shown::default() }
}

fn landing(probe: &Probe, result: &JourneyResult) -> Option<Arc<Seen>> {
    let mut record = result.steps.last().filter(|_| result.status == Status::Passed)?.clone();
    let span = &result.steps[probe.trigger()..];
    // Choosing a file or typing may send something by itself. A mere look-up may rightly find nothing.
    let on_entry = result.steps[probe.route().len()..probe.trigger()].iter().flat_map(|step| {
        let is_upload = step.summary.starts_with("upload ");
        step.exchanges.iter().filter(move |sent| changes_state(sent) && (is_upload || sent.status != Some(404)))
    });
    record.exchanges = on_entry.chain(exchanges(span)).cloned().collect();
    record.console = span.iter().flat_map(|step| step.console.clone()).collect();
    let has_loaded = record.loads_a_page();
    if !has_loaded {
        // What the page could not load explains its errors now as it did then.
        record.console.extend(
            probe
                .seen
                .record
                .console
                .iter()
                .filter(|entry| entry.message.starts_with("Failed to load resource"))
                .cloned(),
        );
    }
    let mut seen = Seen::new(probe.steps(), record).filter(|seen| seen.page.url.starts_with('/'))?;
    if !has_loaded {
        // A menu or a dialog may rightly lay a clear sheet over the page, to close on a click.
        seen.survey.covered.clear();
        seen.traits = probe.seen.traits;
    }
    let login_steps = if probe.may_end_the_login() { 0 } else { probe.seen.login_steps };
    Some(Arc::new(Seen { depth: probe.seen.depth + 1, login_steps, ..seen }))
}

/// A handler may answer 404 for values that it does not know. An address that nobody handles answers as any other does.
async fn route_exists(
    instance: &Instance,
    result: &JourneyResult,
    submission: &Submission<'_>,
    main: &Exchange,
) -> Result<bool, TrialError> {
    let path = main.path_only();
    if submission.sending.telling_values().any(|value| bare(path).contains(&bare(value))) {
        return Ok(true);
    }
    let (mut visitor, _gateway) = Fetcher::new(instance, login::cookies(result))?.visitor().await?;
    let nowhere = format!("{}-{}", path.trim_end_matches('/'), crate::home::random_word(8));
    let nowhere = if nowhere.starts_with('/') { nowhere } else { format!("/{nowhere}") };
    let options = |path: &str| Request { method: "OPTIONS".to_owned(), encoding: Encoding::Form, ..Request::get(path) };
    let (own, other) = (visitor.send(&options(path)).await, visitor.send(&options(&nowhere)).await);
    if own.header("allow").is_some_and(|allowed| allowed.contains(&main.method)) && other.status == 404 {
        return Ok(true);
    }
    let other = visitor.send(&Request { path: nowhere.clone(), ..Request::recorded(main) }).await;
    let without = |text: String, path: &str| bare(&text.replace(path, "").replace(path.trim_start_matches('/'), ""));
    let (own, unknown) = (without(reply_text(main), path), without(plain(&other.body), &nowhere));
    Ok(other.status == 404 && strsim::sorensen_dice(&own, &unknown) < 0.9 && !own.is_empty())
}
