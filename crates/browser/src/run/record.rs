//! Filling in each step's record.

use serde_json::json;
use sitemend_core::evidence::{Element, Page, StepRecord};
use sitemend_core::journey::{Action, Step};

use super::ask::unless_interrupted;
use super::{Capture, Runner, Try};
use crate::page::Heading;

/// Of a page's text, and of its source.
const MOST_BYTES: usize = 2 << 20;

impl Runner<'_> {
    pub(super) fn record(&mut self) -> &mut StepRecord {
        let last = self.records.len() - 1;
        &mut self.records[last]
    }

    pub(super) fn open_record(&mut self, step: &Step) {
        self.collect_events();
        let is_the_start = self.marks.is_empty() && !self.goes_on();
        self.marks.push(if is_the_start { 0 } else { self.run.traffic.read(<[_]>::len) });
        let (summary, location) = (step.action.to_string(), step.location.clone());
        self.records.push(StepRecord { summary, location, ..StepRecord::default() });
    }

    /// Exchanges are copied last, when they have their answers.
    pub(super) fn close_records(&mut self) {
        self.collect_events();
        self.run.traffic.read(|exchanges| {
            let ends = self.marks.iter().skip(1).copied().chain([exchanges.len()]);
            for ((record, start), end) in self.records.iter_mut().zip(&self.marks).zip(ends) {
                record.exchanges = exchanges[*start..end].to_vec();
            }
        });
    }

    fn collect_events(&mut self) {
        self.watch.send_modify(|state| {
            let (console, outside) = (std::mem::take(&mut state.console), std::mem::take(&mut state.outside));
            if let Some(record) = self.records.last_mut() {
                (record.console, record.outside) = (console, outside);
            }
        });
    }

    pub(super) async fn record_page(&mut self) -> Try {
        if matches!(self.run.capture, Capture::Never | Capture::OnFailure) || self.is_only_on_the_way() {
            return Ok(());
        }
        self.await_survey().await?;
        let mut page = None;
        // A page that moves on while it is read is read again.
        for _ in 0..3 {
            self.settle_for_evidence().await?;
            page = unless_interrupted(self.read_page().await)?;
            if page.is_some() || self.tab_state().dialog.is_some() {
                break;
            }
        }
        let mut page = page.unwrap_or_else(|| self.page_from_outside());
        if self.run.capture == Capture::Screenshots
            && (self.later_steps().is_empty() || (self.has_changed(&page) && !self.is_amid_a_form()))
        {
            page.screenshot = self.screenshot().await;
        }
        self.record().page = Some(page);
        Ok(())
    }

    /// One picture of the filled form shows every field.
    fn is_amid_a_form(&self) -> bool {
        let enters = |action: &Action| {
            matches!(action, Action::Fill { .. } | Action::Select { .. } | Action::Check(_) | Action::Uncheck(_))
        };
        enters(&self.step().action) && self.later_steps().first().is_some_and(|next| enters(&next.action))
    }

    /// Typing, hovering and the like show on the screen and not in the source.
    fn has_changed(&self, page: &Page) -> bool {
        let before = self.records.iter().rev().find_map(|record| record.page.as_ref());
        !matches!(self.step().action, Action::Expect(_) | Action::Request(_))
            || before.is_none_or(|before| (&before.url, &before.text) != (&page.url, &page.text))
    }

    pub(super) async fn record_failed_page(&mut self) {
        let mut page = self.page_from_outside();
        if self.tab_state().next.is_some() {
            let _ = self.browser_command(self.wire.stop_loading(&self.tab)).await;
            self.watch.send_modify(|state| {
                state.change_tab(&self.tab, |tab| tab.next = None);
                state.tainted = true;
            });
        }
        if !self.frozen && self.tab_state().dialog.is_none() && self.run.capture != Capture::Never {
            page = self.read_page().await.unwrap_or(page);
            if self.run.capture != Capture::Survey {
                page.screenshot = self.screenshot().await;
            }
        }
        self.record().page = Some(page);
    }

    /// What is known without the page's help.
    fn page_from_outside(&self) -> Page {
        let tab = self.tab_state();
        let text = tab.dialog.map(|dialog| dialog.message).unwrap_or_default();
        Page { url: self.relative(&tab.document.url), status: tab.document.status, text, ..Page::default() }
    }

    async fn read_page(&mut self) -> Try<Page> {
        let (top, mut page) = (self.top(), self.page_from_outside());
        let serial = self.tab_state().serial;
        let Heading { url, title } = self.ask(&top, "heading", json!([])).await?;
        if url.starts_with("http") {
            page.url = self.relative(&url);
        }
        let (text, frames) = self.visible_text().await?;
        for frame in frames {
            let controls: Option<Vec<Element>> = unless_interrupted(self.ask(&frame, "controls", json!([])).await)?;
            page.controls.extend(controls.unwrap_or_default());
        }
        (page.title, page.text, page.source) = (title, text, self.ask(&top, "source", json!([])).await?);
        if matches!(self.run.capture, Capture::Pages | Capture::Screenshots) && !self.is_amid_a_form() {
            page.blocked = self.ask(&top, "blocked", json!([])).await?;
            page.storage = self.ask(&top, "storage", json!([])).await?;
        }
        page.survey = self.survey().await?;
        for text in [&mut page.text, &mut page.source] {
            text.truncate(text.floor_char_boundary(MOST_BYTES));
        }
        if self.tab_state().serial == serial { Ok(page) } else { Err(super::Stop::Interrupted) }
    }
}
