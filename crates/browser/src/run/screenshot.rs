//! Pictures of the page, with its secrets masked before they are taken.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Deserialize;
use serde_json::json;
use sitemend_core::journey::Action;
use sitemend_core::redact::Redactor;

use super::ask::unless_interrupted;
use super::{Runner, Try};
use crate::wire::Frame;

/// A page may draw a secret anew while the picture is taken. One that always does gets no picture.
const MOST_TRIES: usize = 3;
/// So many letters and digits from either end of a secret give it away.
const TELLING_CHARACTERS: usize = 8;
/// Fewer turn up by chance once spaces and marks are ignored.
const FEWEST_CHARACTERS: usize = 6;

/// See mask.js.
#[derive(Deserialize)]
struct Piece {
    text: String,
    kind: Kind,
    masked: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Text,
    SecretField,
    Drawing,
}

impl Runner<'_> {
    pub(super) async fn screenshot(&mut self) -> Option<String> {
        for _ in 0..MOST_TRIES {
            if self.frozen || self.tab_state().dialog.is_some() {
                return None;
            }
            let (wire, tab) = (self.wire, self.tab.clone());
            let Some(secrets) = self.run.secrets else { return self.command(wire.screenshot(&tab)).await.ok() };
            let (_, frames) = self.visible_text().await.ok()?;
            let picture = self.masked_picture(&frames, secrets).await;
            for frame in &frames {
                unless_interrupted(self.ask::<()>(frame, "unmask", json!([])).await).ok()?;
            }
            if let Some(picture) = picture.ok()? {
                return Some(picture);
            }
        }
        None
    }

    /// `None` if a secret may show in it.
    async fn masked_picture(&mut self, frames: &[Frame], secrets: &Redactor) -> Try<Option<String>> {
        for frame in frames {
            let chosen: Vec<usize> = self.secret_pieces(frame, secrets).await?.into_iter().map(|(at, _)| at).collect();
            if !chosen.is_empty() && !self.ask::<bool>(frame, "mask", json!([chosen])).await? {
                return Ok(None);
            }
        }
        let (wire, tab) = (self.wire, self.tab.clone());
        let picture = self.command(wire.screenshot(&tab)).await?;
        for frame in frames {
            if self.secret_pieces(frame, secrets).await?.iter().any(|(_, is_masked)| !is_masked) {
                return Ok(None);
            }
        }
        Ok(Some(picture))
    }

    /// The place of each in the frame's list, and whether it is masked.
    async fn secret_pieces(&mut self, frame: &Frame, secrets: &Redactor) -> Try<Vec<(usize, bool)>> {
        let listed = self.ask::<Vec<Piece>>(frame, "pieces", json!([])).await;
        // A frame may have no document to read: it is lazy, blocked or a PDF.
        let pieces = if *frame == self.top() { listed? } else { unless_interrupted(listed)?.unwrap_or_default() };
        let texts: Vec<&str> = pieces.iter().map(|piece| piece.text.as_str()).collect();
        let mut chosen = holding_secrets(&texts, secrets, self.run.values.secrets.values());
        let may_be_drawn = self.has_shown_a_secret();
        let is_unreadable = |kind: &Kind| *kind == Kind::SecretField || may_be_drawn && *kind == Kind::Drawing;
        chosen.extend((0..pieces.len()).filter(|at| is_unreadable(&pieces[*at].kind)));
        Ok(chosen.into_iter().map(|at| (at, pieces[at].masked)).collect())
    }

    /// Sites do not show a password again, but may draw any other secret, as text or as a QR code.
    fn has_shown_a_secret(&self) -> bool {
        self.run.journey.steps.iter().zip(&self.records).any(|(step, record)| {
            let kind = record.element.as_ref().and_then(|field| field.attributes.get("type"));
            matches!(&step.action, Action::Fill { value, .. } if value.secret_names().next().is_some())
                && kind.is_none_or(|kind| !kind.eq_ignore_ascii_case("password"))
        })
    }
}

/// A page may spread a secret over several elements, and show a `typed` one regrouped or cut short.
fn holding_secrets<'a>(texts: &[&str], secrets: &Redactor, typed: impl Iterator<Item = &'a String>) -> BTreeSet<usize> {
    let bare = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let mut chosen: BTreeSet<usize> = (0..texts.len()).filter(|at| secrets.finds_secret(texts[*at])).collect();
    let mut choose = |parts: &[&str], found: Vec<Range<usize>>| {
        let ends: Vec<usize> =
            parts.iter().scan(0, |end, part| Some(std::mem::replace(end, *end + part.len()) + part.len())).collect();
        let part_at = |offset: usize| ends.partition_point(|end| *end <= offset);
        chosen.extend(found.into_iter().flat_map(|range| part_at(range.start)..=part_at(range.end - 1)));
    };
    choose(texts, secrets.ranges(&texts.concat()));
    let bare_texts: Vec<String> = texts.iter().map(|text| bare(text)).collect();
    let (parts, whole): (Vec<&str>, _) = (bare_texts.iter().map(String::as_str).collect(), bare_texts.concat());
    for secret in typed.map(|secret| bare(secret)).filter(|secret| secret.len() >= FEWEST_CHARACTERS) {
        let head = &secret[..secret.floor_char_boundary(TELLING_CHARACTERS)];
        let tail = &secret[secret.floor_char_boundary(secret.len().saturating_sub(TELLING_CHARACTERS))..];
        let found = [&secret, head, tail].into_iter().flat_map(|sought| whole.match_indices(sought));
        choose(&parts, found.map(|(at, found)| at..at + found.len()).collect());
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_found_spread_out_regrouped_and_cut_short() {
        let secret = "k3j9-x0q7-w2m5-z8c1".to_owned();
        let texts = ["Key", "k3j9-x0", "q7-w2m5-z8c1", "Saved", "K3J9 X0Q7 W2M5 Z8C1", "Help", "k3j9-x0q7…", "k3"];
        let chosen = holding_secrets(&texts, &Redactor::new([secret.as_str()]), [&secret].into_iter());
        assert_eq!(chosen, [1, 2, 4, 6].into());
    }
}
