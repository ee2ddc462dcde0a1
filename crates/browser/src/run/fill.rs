//! Steps that put a value into a control, and read it back.

use serde_json::json;
use sitemend_core::journey::{Action, ElementState, Expectation, Locator, Text, Upload};

use super::ask::unless_interrupted;
use super::{Runner, Stop, Try, seeing};

use crate::keys::Key;
use crate::page::{Answer, FieldState};
use crate::wire::Frame;

/// A page that is still starting up may lose what was typed; one that loses it this often means to.
const MOST_FILLS: u32 = 3;

impl Runner<'_> {
    pub(super) async fn fill(&mut self, target: &Locator, value: &Text, appends: bool) -> Try {
        let mut wanted = self.run.values.resolve(value);
        let (frame, _) = self.prepare(target, "fill").await?;
        // Recorders write the same step for a list as for a text field.
        if self.record().element.as_ref().is_some_and(|element| element.tag == "select") {
            return self.select(target, std::slice::from_ref(value)).await;
        }
        if appends && self.held_before.is_none() {
            self.held_before = Some(self.read_back(&frame).await?.ok_or(Stop::Interrupted)?.values.concat());
        }
        wanted.insert_str(0, self.held_before.as_deref().unwrap_or_default());
        let (wire, names_a_secret) = (self.wire, value.secret_names().next().is_some());
        match unless_interrupted(self.ask(&frame, "beginFill", json!([wanted, names_a_secret])).await)? {
            Some(Answer::Missed { miss }) => return Err(self.missed(*miss, target)),
            Some(Answer::Found(true)) if wanted.is_empty() => {
                let delete = Vec::from_iter(Key::named("Delete"));
                unless_interrupted(self.command(wire.press(&frame, &delete)).await)?;
            }
            Some(Answer::Found(true)) => {
                unless_interrupted(self.command(wire.type_text(&frame, &wanted)).await)?;
            }
            Some(Answer::Found(false)) => {}
            // A picker's change may itself have sent the page on; anything else has not been typed yet.
            None if self.attribute("type").is_some_and(|kind| is_picker(&kind)) => {}
            None => return Err(Stop::Interrupted),
        }
        let Some(mut field) = self.read_back(&frame).await? else {
            self.record().entered = vec![wanted];
            return Ok(());
        };
        if !field.connected {
            // Some pages draw a field anew on each input.
            match self.search(target, "inspect", "read").await {
                Ok(Ok((_, redrawn))) => field = redrawn,
                other => drop(unless_interrupted(other)?),
            }
        }
        let held = field.values.concat();
        self.record().entered = field.values;
        if is_as_typed(&held, &wanted) || self.value_is_checked_next() {
            return Ok(());
        }
        self.inputs += 1;
        let is_secret = names_a_secret || self.attribute("type").as_deref() == Some("password");
        let holds =
            if is_secret { format!("{} other characters", held.chars().count()) } else { format!("\"{held}\"") };
        let limit = self.attribute("maxlength").map(|most| format!(" (maxlength is {most})")).unwrap_or_default();
        let failure = seeing(format!("after typing, {} holds {holds}{limit}", field.words));
        Err(if self.inputs < MOST_FILLS { Stop::NotYet(failure) } else { Stop::Failed(failure) })
    }

    /// Then the journey says itself what the field should make of the text.
    fn value_is_checked_next(&self) -> bool {
        let next = self.later_steps().first().map(|step| &step.action);
        matches!(next, Some(Action::Expect(Expectation::Element { state: ElementState::Value(_), .. })))
    }

    fn attribute(&mut self, name: &str) -> Option<String> {
        self.record().element.as_ref()?.attributes.get(name).cloned()
    }

    /// `None` if the input sent the page elsewhere.
    async fn read_back(&mut self, frame: &Frame) -> Try<Option<FieldState>> {
        unless_interrupted(self.ask(frame, "held", json!([])).await).map(Option::flatten)
    }

    pub(super) async fn select(&mut self, target: &Locator, options: &[Text]) -> Try {
        let options: Vec<String> = options.iter().map(|option| self.run.values.resolve(option)).collect();
        let (frame, _) = self.prepare(target, "select").await?;
        match self.ask(&frame, "choose", json!([options])).await? {
            Answer::Missed { miss } => return Err(self.missed(*miss, target)),
            Answer::Found(values) => self.record().entered = values,
        }
        unless_interrupted(self.ask::<()>(&frame, "announce", json!([])).await)?;
        self.let_react().await
    }

    pub(super) async fn set_checked(&mut self, target: &Locator, wanted: bool) -> Try {
        // A second click would undo a first that the page is slow to show.
        let field = if self.inputs > 0 {
            match self.search::<FieldState>(target, "inspect", "read").await? {
                Ok((_, field)) => Some(field),
                Err(_) => None,
            }
        } else {
            let (frame, spot) = self.prepare(target, if wanted { "check" } else { "uncheck" }).await?;
            if let Some(spot) = spot {
                self.click(&frame, spot, 1).await?;
                self.inputs += 1;
            }
            self.read_back(&frame).await?
        };
        match field {
            Some(field) if field.checked == Some(wanted) => self.record().entered = field.values,
            Some(field) => {
                let state = if wanted { "unchecked" } else { "checked" };
                return Err(Stop::NotYet(seeing(format!("{} is still {state} after a click", field.words))));
            }
            None => {}
        }
        Ok(())
    }

    pub(super) async fn upload(&mut self, target: &Locator, files: &[Upload]) -> Try {
        let (frame, _) = self.prepare(target, "upload").await?;
        if files.len() > 1 && self.attribute("multiple").is_none() {
            return Err(Stop::Failed(seeing("the field takes only one file")));
        }
        let mut paths = Vec::new();
        for file in files {
            let (path, folder) = self.staging.stage(file).await.map_err(Stop::Errored)?;
            paths.push(path);
            self.uploads.extend(folder);
        }
        let wire = self.wire;
        let sent = self.command(wire.set_files(&frame, "sitemend.target()", &paths)).await;
        let tab = self.tab_state();
        if tab.is_navigating() || tab.dialog.is_some() {
            unless_interrupted(sent).map(drop)?
        } else {
            sent?
        }
        // Not read back: many pages take the files and empty the field.
        self.record().entered = files.iter().map(|file| file.name.clone()).collect();
        self.let_react().await
    }
}

fn is_picker(kind: &str) -> bool {
    ["date", "time", "datetime-local", "month", "week", "color", "range"].contains(&kind.to_lowercase().as_str())
}

/// A mask may change case and punctuation, or add to the text, but not lose any of it.
fn is_as_typed(held: &str, typed: &str) -> bool {
    let bare = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    match bare(typed) {
        letters if letters.is_empty() => bare(held).is_empty() && (typed.trim().is_empty() || !held.is_empty()),
        letters => bare(held).contains(&letters),
    }
}
