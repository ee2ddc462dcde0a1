//! An action that works on both sides must do the same to the data on both.

use sitemend_judge::Effect;
use sitemend_judge::checks::same_effect;

use super::observe::{self, Observed};
use crate::challenge::Case;
use crate::challenge::probe::Sides;
use crate::challenge::probe::reenact::Script;
use crate::challenge::probe::site_copy::{Side, SiteCopy};
use crate::challenge::probe::unused_forms::UnusedForm;
use crate::challenge::rules::DATA_KEPT;
use crate::challenge::story::Story;
use crate::rig::Mishap;

enum Action<'a> {
    /// As each side's own page sent it.
    Submission(Sides<&'a Script<'a>>),
    Form(&'a UnusedForm, Option<&'a Script<'a>>),
}

pub(super) async fn challenge(
    case: &Case<'_>,
    scripts: &[&Script<'_>],
    login: Option<&Script<'_>>,
    forms: &[UnusedForm],
) -> Result<(), Mishap> {
    let stories: Vec<Story> =
        scripts.iter().map(|script| Story { after: script.story.before, ..*script.story }).collect();
    let old_scripts = stories.iter().zip(scripts).map(|(story, script)| {
        let nth = script.story.submissions(script.story.after).iter().position(|sent| script.is(sent))?;
        Script::of(story, story.submissions(story.after).into_iter().nth(nth).filter(|sent| sent.step == script.step)?)
    });
    let old_scripts: Vec<Option<Script>> = old_scripts.collect();
    let submissions =
        old_scripts.iter().zip(scripts).filter_map(|(old, new)| Some(Sides { old: old.as_ref()?, new: *new }));
    let forms =
        forms.iter().filter(|form| form.worked).map(|form| Action::Form(form, login.filter(|_| form.needs_login)));
    let actions: Vec<Action> = submissions.map(Action::Submission).chain(forms).collect();
    let actions: Vec<&Action> = actions.iter().collect();
    // They share a copy a side, since most do not get in each other's way.
    for spoilt in compare(case, &actions).await? {
        compare(case, &[spoilt]).await?;
    }
    Ok(())
}

/// Returns the submissions that failed, perhaps for what an earlier action had done.
async fn compare<'a>(case: &Case<'_>, actions: &[&'a Action<'a>]) -> Result<Vec<&'a Action<'a>>, Mishap> {
    if actions.is_empty() {
        return Ok(Vec::new());
    }
    let (old, new) = tokio::try_join!(perform(case, Side::Old, actions), perform(case, Side::New, actions))?;
    let (mut control, mut spoilt) = (None, Vec::new());
    for (position, (action, sides)) in actions.iter().zip(old.iter().zip(&new)).enumerate() {
        let (Some(old), Some(new)) = sides else { continue };
        if !old.succeeded || !new.succeeded {
            spoilt.extend((position > 0 && matches!(action, Action::Submission(_))).then_some(*action));
            continue;
        }
        let (reference, effect) = (old.effect(), new.effect());
        // A made-up value may rightly be refused, and a page that says so is a success to the eye.
        let may_be_refused = matches!(action, Action::Form(..)) && (effect.is_empty() || reference.is_empty());
        case.findings.applies(if reference.is_empty() { &[] } else { &[DATA_KEPT] });
        if may_be_refused || same_effect::differences(&reference, &effect, &new.typed).is_empty() {
            continue;
        }
        let control = match &control {
            Some(control) => control,
            None => control.insert(perform(case, Side::Old, actions).await?),
        };
        let control: Effect = control[position].as_ref().map(Observed::effect).unwrap_or_default();
        for difference in same_effect::check(&reference, &control, &effect, &new.typed) {
            case.findings.doubt(DATA_KEPT, format!("{} now {difference}.", action.name()));
        }
    }
    Ok(spoilt)
}

async fn perform(case: &Case<'_>, side: Side, actions: &[&Action<'_>]) -> Result<Vec<Option<Observed>>, Mishap> {
    let (copy, mut observed) = (SiteCopy::start(case, side).await?, Vec::new());
    for action in actions {
        observed.push(match action {
            Action::Submission(scripts) => {
                let script = scripts.of(side);
                let observed = observe::submission(&copy, script, &script.request, None).await?;
                Some(observed.with_unique_of(script.story, scripts.new.story))
            }
            Action::Form(form, login) => observe::form(&copy, *login, &form.path, *form.index.of(side)).await?,
        });
    }
    Ok(observed)
}

impl Action<'_> {
    fn name(&self) -> String {
        match self {
            Self::Submission(scripts) => format!("In \"{}\", {}", scripts.new.story.journey.name, scripts.new.name()),
            Self::Form(form, _) => format!("The form on {} for {}", form.path, form.action.new),
        }
    }
}
