//! What a form that was taken left behind.

use sitemend_core::evidence::Element;
use sitemend_core::journey::{Expectation, Text};
use sitemend_core::scan::Kind;
use sitemend_core::traffic::Exchange;
use sitemend_sandbox::Instance;
use sitemend_web::request::changes_state;

use super::form::{Submission, Trouble};
use super::sending::is_document;
use crate::runner::TrialError;
use crate::scan::fault::Case;

/// A shorter text may stand in a file by chance.
const SHORTEST_TEXT: usize = 9;
const LONGEST_MESSAGE: usize = 80;

impl Submission<'_> {
    /// Only a site with a database is judged, since another may keep all in memory.
    pub async fn unstored(&self, instance: &Instance, main: &Exchange) -> Result<Option<Trouble>, TrialError> {
        let sending = &self.sending;
        let texts = sending.typed.iter().filter(|(_, text)| text.len() >= SHORTEST_TEXT);
        let texts: Vec<String> = texts.map(|(_, text)| (*text).to_owned()).collect();
        // One line may be a code or a search, and a calculator answers on the spot.
        let is_a_record = texts.len() > 1 || sending.typed.iter().any(|(field, _)| field.tag == "textarea");
        let has_no_result = main.location.is_some() || !is_document(main) || sending.news().is_empty();
        if !changes_state(main) || !is_a_record || !has_no_result || sending.echoes() || self.form.asks_for_password() {
            return Ok(None);
        }
        let (mark, log) = (instance.mark().await?, instance.log().await);
        let storage = sending.after.iter().flat_map(|page| &page.storage).map(|(_, value)| value);
        let is_kept = mark.holds_beside_its_files(&texts)
            || storage.chain([&log]).any(|kept| texts.iter().any(|text| kept.contains(text)))
            // A session may hold it for the next step's form.
            || !sending.shows_form_again() && sending.after.iter().flat_map(|page| &page.controls).any(is_posted_field);
        if !mark.has_a_database() || is_kept || instance.search_files(texts).await?.contains(&true) {
            return Ok(None);
        }
        let words =
            "is sent with no complaint, and what was typed is in no database, file or mail, nor on the next page";
        Ok(Some(Trouble::new(Kind::StoresNothing, words).at(main.path_only())))
    }

    /// A journey that expects what this submission showed: a typed value, or else the page's new words.
    pub fn as_it_went(&self) -> Option<Case> {
        let page = self.sending.after?;
        let mut entries = self.probe.entries.iter().zip(&self.sending.typed);
        let echoed = entries
            .find_map(|(entry, (_, held))| entry.typed().filter(|text| text.has_unique() && page.text.contains(held)));
        let is_steady = |line: &&str| (4..=LONGEST_MESSAGE).contains(&line.len()) && !line.contains(char::is_numeric);
        let shown = echoed.cloned().or_else(|| self.sending.news().into_iter().find(is_steady).map(Text::literal))?;
        self.case(Trouble::new(Kind::DeadSubmit, "").expecting(Expectation::Text(shown)))
    }
}

fn is_posted_field(control: &Element) -> bool {
    let method = control.form.as_ref().and_then(|form| form.get("method"));
    method.is_some_and(|method| method.eq_ignore_ascii_case("post"))
        && matches!(control.tag.as_str(), "input" | "textarea")
        && control.attributes.get("type").is_none_or(|kind| kind != "submit")
}
