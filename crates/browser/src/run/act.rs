//! One try at an action. Input that may have reached the page is never given twice.

use serde_json::json;
use sitemend_core::journey::{Action, Locator, Tab, Text};
use tokio::time::Instant;
use url::Url;

use super::ask::unless_interrupted;
use super::{Runner, Stop, Try, seeing};
use crate::keys;
use crate::page::Point;
use crate::wire::{Fault, Frame, Navigation, Spot};

impl Runner<'_> {
    pub(super) async fn attempt(&mut self, action: &Action) -> Try {
        let (wire, tab) = (self.wire, self.tab.clone());
        if !matches!(action, Action::Expect(_)) {
            self.replies.clear();
        }
        match action {
            Action::Open(path) => self.navigate(Navigation::To(&self.address(path)?)).await?,
            Action::Reload => self.navigate(Navigation::Reload).await?,
            Action::Back => self.navigate(Navigation::Back).await?,
            Action::Click(target) => self.point_at(target, "click", 1).await?,
            Action::DoubleClick(target) => self.point_at(target, "click", 2).await?,
            Action::Hover(target) => self.point_at(target, "hover", 0).await?,
            Action::Fill { target, value, appends, .. } => self.fill(target, value, *appends).await?,
            Action::Select { target, options } => self.select(target, options).await?,
            Action::Check(target) => self.set_checked(target, true).await?,
            Action::Uncheck(target) => self.set_checked(target, false).await?,
            Action::Upload { target, files } => self.upload(target, files).await?,
            Action::Press { key, target } => self.press(key, target.as_ref()).await?,
            Action::Dialog { accept, text } => {
                let dialog = self.tab_state().dialog.ok_or_else(|| Stop::NotYet(seeing("no dialog opened")))?;
                let text = text.as_ref().map_or(dialog.default_text, |text| self.run.values.resolve(text));
                self.answer_dialog(*accept, &text).await?;
                self.let_react().await?;
            }
            Action::Tab(which) => self.switch_tab(*which).await?,
            Action::Viewport { width, height } => {
                self.command(wire.resize(&tab, (*width, *height))).await?;
                self.let_react().await?;
            }
            Action::Request(request) => self.send(request).await?,
            Action::Expect(expectation) => return self.expect(expectation).await,
        }
        self.inputs += 1;
        Ok(())
    }

    pub(super) fn address(&self, path: &Text) -> Try<Url> {
        let url = self.run.base_url.join(self.run.values.resolve(path).trim()).ok();
        url.filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| Stop::Failed(seeing(format!("{path} is neither a path nor an http(s) address"))))
    }

    async fn navigate(&mut self, navigation: Navigation<'_>) -> Try {
        let (wire, tab) = (self.wire, self.tab.clone());
        self.watch.send_modify(|state| state.change_tab(&tab, |tab| tab.asked = Some(Instant::now())));
        let goes_back = matches!(navigation, Navigation::Back);
        let sent = async {
            match wire.navigate(&tab, navigation).await {
                Err(Fault::Refused(reason)) => Ok(Some(reason)),
                sent => sent.map(|()| None),
            }
        };
        match unless_interrupted(self.command(sent).await)?.flatten() {
            Some(reason) if goes_back && reason.contains("no such history entry") => {
                Err(Stop::Failed(seeing("there is no earlier page in this tab")))
            }
            Some(reason) => Err(Stop::NotYet(seeing(format!("the browser would not go there ({reason})")))),
            None => Ok(()),
        }
    }

    async fn point_at(&mut self, target: &Locator, usage: &str, clicks: u8) -> Try {
        match self.prepare(target, usage).await? {
            (frame, Some(spot)) => self.click(&frame, spot, clicks).await,
            (_, None) => Ok(()),
        }
    }

    pub(super) async fn click(&mut self, frame: &Frame, spot: Spot, clicks: u8) -> Try {
        let wire = self.wire;
        if unless_interrupted(self.command(wire.click(frame, spot, clicks)).await)?.is_none() {
            return Ok(());
        }
        if unless_interrupted(self.ask(frame, "disarm", json!([])).await)? == Some(true) {
            return Err(Stop::NotYet(seeing("it moved or was covered just as the mouse came down")));
        }
        self.let_react().await
    }

    /// A menu or a tooltip may be open only because the last click left the mouse on it.
    pub(super) async fn withdraw_mouse(&mut self) -> Try {
        let mut earlier = self.run.journey.steps[..self.records.len() - 1].iter().map(|step| &step.action);
        if matches!(earlier.rfind(|action| !matches!(action, Action::Expect(_))), Some(Action::Hover(_))) {
            return Ok(());
        }
        let (wire, top, corner) = (self.wire, self.top(), Point { x: 1.0, y: 1.0 });
        self.command(wire.click(&top, Spot { in_frame: corner, in_tab: corner }, 0)).await
    }

    async fn press(&mut self, key: &str, target: Option<&Locator>) -> Try {
        let unknown = || format!("there is no key \"{key}\"; keys are named like Enter, Tab, ArrowDown or Control+a");
        let chord = keys::chord(key).ok_or_else(|| Stop::Failed(seeing(unknown())))?;
        let frame = match target {
            Some(target) => self.prepare(target, "press").await?.0,
            None => {
                self.await_start_up().await?;
                self.record().element = self.ask(&self.top(), "focused", json!([])).await?;
                self.top()
            }
        };
        let wire = self.wire;
        unless_interrupted(self.command(wire.press(&frame, &chord)).await)?;
        self.let_react().await
    }

    /// Input is acknowledged before the navigation that it causes has begun; after this, that is known.
    pub(super) async fn let_react(&mut self) -> Try {
        let tab = self.tab_state();
        if tab.is_navigating() || tab.dialog.is_some() {
            return Ok(());
        }
        unless_interrupted(self.ask::<()>(&self.top(), "yield", json!([])).await).map(drop)
    }

    pub(super) async fn answer_dialog(&mut self, accept: bool, text: &str) -> Try {
        // Forgotten first, because the page may open the next one before the reply is read.
        self.watch.send_modify(|state| state.change_tab(&self.tab, |tab| tab.dialog = None));
        self.browser_command(self.wire.answer_dialog(&self.tab, accept, text)).await
    }

    async fn switch_tab(&mut self, which: Tab) -> Try {
        if which == Tab::New && self.watch.borrow().tabs.len() > 1 {
            // The last action may be about to open a newer one.
            self.settle_for_evidence().await?;
        }
        let tab = match which {
            Tab::Main => self.watch.borrow().tabs.first().cloned(),
            Tab::New => self.watch.borrow().tabs.iter().skip(1).rfind(|tab| !tab.closed && tab.id != self.tab).cloned(),
        };
        self.tab = tab.ok_or_else(|| Stop::NotYet(seeing("no new tab opened")))?.id;
        unless_interrupted(self.browser_command(self.wire.activate(&self.tab)).await).map(drop)
    }
}
