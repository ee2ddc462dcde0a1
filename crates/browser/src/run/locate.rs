//! Finding a locator's element in whichever frame holds it.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sitemend_core::evidence::Failure;
use sitemend_core::journey::{By, Locator};

use super::ask::unless_interrupted;
use super::{Runner, Stop, Try};
use crate::page::{Answer, Miss, Prepared, VisibleText};
use crate::wire::{Frame, Spot};

/// Bounds the search of a page that nests frames without end.
const MOST_FRAMES: usize = 50;

/// A frame, and the way down to it.
#[derive(Clone)]
pub(super) struct Scope {
    pub frame: Frame,
    /// From the top: each ancestor, and the number under which it holds the next one's element.
    path: Vec<(Frame, usize)>,
}

pub(super) type Search<T> = Result<(Scope, T), Box<Miss>>;

impl Runner<'_> {
    fn top_scope(&self) -> Scope {
        Scope { frame: self.top(), path: Vec::new() }
    }

    async fn enter(&mut self, scope: &Scope, index: usize) -> Try<Scope> {
        let wire = self.wire;
        let frame = self.command(wire.frame_in(&scope.frame, &format!("sitemend.frame({index})"))).await?;
        Ok(Scope { frame, path: scope.path.iter().cloned().chain([(scope.frame.clone(), index)]).collect() })
    }

    /// The text of the page and of each visible frame in it.
    pub(super) async fn visible_text(&mut self) -> Try<(String, Vec<Frame>)> {
        let mut scopes = vec![self.top_scope()];
        let mut texts = Vec::new();
        while let Some(scope) = scopes.get(texts.len()).filter(|_| texts.len() < MOST_FRAMES).cloned() {
            let seen: VisibleText = match self.ask(&scope.frame, "text", json!([])).await {
                // A frame may have no document to read: it is lazy, blocked or a PDF.
                Err(Stop::Interrupted) if !scope.path.is_empty() => VisibleText { text: String::new(), frames: vec![] },
                seen => seen?,
            };
            for index in seen.frames {
                scopes.push(self.enter(&scope, index).await?);
            }
            texts.push(seen.text);
        }
        texts.retain(|text| !text.is_empty());
        Ok((texts.join("\n"), scopes.into_iter().take(MOST_FRAMES).map(|scope| scope.frame).collect()))
    }

    /// Calls `function` of main.js where the locator matches: in its `frame` if it names one, else in the page, else
    /// in the first visible frame that has a match.
    pub(super) async fn search<T: DeserializeOwned + Send>(
        &mut self,
        locator: &Locator,
        function: &str,
        usage: &str,
    ) -> Try<Search<T>> {
        let mut scopes = vec![self.top_scope()];
        if let Some(frame) = frame_of(locator) {
            match Box::pin(self.search::<usize>(frame, "frame", "")).await? {
                Ok((parent, index)) => scopes = vec![self.enter(&parent, index).await?],
                Err(miss) => return Ok(Err(miss)),
            }
        }
        let wants_field = matches!(usage, "fill" | "select" | "check" | "uncheck" | "upload" | "press" | "read");
        let arguments = json!([self.query(locator, wants_field), usage]);
        let mut first_miss = None;
        let mut next = 0;
        while let Some(scope) = scopes.get(next).filter(|_| next < MOST_FRAMES).cloned() {
            next += 1;
            match unless_interrupted(self.ask(&scope.frame, function, arguments.clone()).await)? {
                Some(Answer::Found(found)) => return Ok(Ok((scope, found))),
                Some(Answer::Missed { miss }) if !miss.absent => return Ok(Err(miss)),
                Some(Answer::Missed { miss }) => first_miss = first_miss.or(Some(miss)),
                None if next == 1 => break,
                None => continue,
            }
            for index in self.ask::<Vec<usize>>(&scope.frame, "frames", json!([])).await? {
                scopes.push(self.enter(&scope, index).await?);
            }
        }
        first_miss.map(Err).ok_or(Stop::Interrupted)
    }

    /// Finds the one element that a person could use now, and where the mouse would go.
    pub(super) async fn prepare(&mut self, locator: &Locator, usage: &str) -> Try<(Frame, Option<Spot>)> {
        self.await_start_up().await?;
        let (scope, Prepared { element, point }) = match self.search(locator, "prepare", usage).await? {
            Ok(found) => found,
            Err(miss) => {
                if miss.obstacle.is_some() {
                    self.withdraw_mouse().await?;
                }
                return Err(self.missed(*miss, locator));
            }
        };
        self.record().element = Some(element);
        let mut spot = point.map(|point| Spot { in_frame: point, in_tab: point });
        for (parent, index) in scope.path.iter().rev() {
            let Some(spot) = &mut spot else { break };
            match self.ask(parent, "lift", json!([index, spot.in_tab])).await? {
                Answer::Found(outer) => spot.in_tab = outer,
                Answer::Missed { miss } => return Err(self.missed(Miss { culprit: None, ..*miss }, locator)),
            }
        }
        self.examined = (self.tab.clone(), self.tab_state().serial);
        Ok((scope.frame, spot))
    }

    pub(super) fn missed(&mut self, miss: Miss, locator: &Locator) -> Stop {
        self.record().element = miss.culprit;
        let mut nearest = miss.nearest;
        if nearest.is_empty() && miss.candidates.len() <= super::explain::MOST_NEAREST {
            nearest = miss.candidates.into_iter().map(|one| one.words).collect();
        } else if nearest.is_empty() {
            let wanted = locator.by.text().map(|text| self.run.values.resolve(text)).unwrap_or_default();
            nearest = super::explain::nearest(&wanted, miss.candidates.into_iter().map(|one| (one.text, one.words)));
        }
        let failure = Box::new(Failure { saw: miss.saw, obstacle: miss.obstacle, nearest, ..Failure::default() });
        if miss.hopeless { Stop::Failed(failure) } else { Stop::NotYet(failure) }
    }

    /// The shape of `Query` in locate.js.
    pub(super) fn query(&self, locator: &Locator, wants_field: bool) -> Value {
        let (by, role) = match &locator.by {
            By::Name(_) if wants_field => ("field", None),
            By::Name(_) => ("name", None),
            By::Label(_) => ("label", None),
            By::Role { role, .. } => ("role", Some(role)),
            By::Text(_) => ("text", None),
            By::Placeholder(_) => ("placeholder", None),
            By::TestId(_) => ("testid", None),
            By::Css(_) => ("css", None),
            By::XPath(_) => ("xpath", None),
        };
        json!({
            "by": by,
            "role": role,
            "text": locator.by.text().map(|text| self.run.values.resolve(text)),
            "nth": locator.nth,
            "holding": locator.filter.text,
            "last": locator.filter.is_last,
            "within": locator.within.as_ref().map(|scope| self.query(scope, false)),
            "words": Locator::from(locator.by.clone()).to_string(),
        })
    }
}

/// A frame named by the `within` holds the whole locator.
fn frame_of(locator: &Locator) -> Option<&Locator> {
    locator.frame.as_deref().or_else(|| frame_of(locator.within.as_deref()?))
}
