//! The two trials of one attempt with its patch, and what has been found so far.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use sitemend_core::evidence::{Element, JourneyResult};
use sitemend_core::gate::Change;
use sitemend_core::manifest::SourceFile;
use sitemend_core::traffic::Exchange;
use sitemend_web::request::is_token;
use sitemend_web::words::{path_of, pattern, query_pairs, whole_matches};

use crate::edit::Edit;
use crate::findings::Findings;
use crate::journey_pair::{JourneyPair, exchanges};
use crate::token_name;

/// Of a function's text, after its name.
const HELPER_BYTES: usize = 600;

pub struct Trials<'a> {
    /// The baseline's.
    pub sources: &'a [SourceFile],
    pub changes: &'a [Change],
    pub edit: Edit,
    pub baseline_results: &'a [JourneyResult],
    /// The journeys that pass on the candidate.
    pub pairs: Vec<JourneyPair<'a>>,
    /// What the site calls its token, if that is no usual name.
    pub token_name: Option<String>,
    /// The patch mends no journey, so it is a change that may mean to differ.
    pub mends_nothing: bool,
    pub findings: Findings,
    pub(crate) field_names: OnceLock<BTreeSet<String>>,
}

impl<'a> Trials<'a> {
    pub fn new(
        sources: &'a [SourceFile],
        changes: &'a [Change],
        baseline_results: &'a [JourneyResult],
        pairs: Vec<JourneyPair<'a>>,
    ) -> Self {
        Self {
            sources,
            changes,
            edit: Edit::of(changes, sources),
            baseline_results,
            token_name: token_name::of(&pairs),
            mends_nothing: !pairs.iter().any(JourneyPair::is_mended),
            pairs,
            findings: Findings::default(),
            field_names: OnceLock::new(),
        }
    }

    pub fn is_token(&self, name: &str) -> bool {
        is_token(name, self.token_name.as_deref())
    }

    pub fn mended(&self) -> impl Iterator<Item = &JourneyPair<'a>> {
        self.pairs.iter().filter(|pair| pair.is_mended())
    }

    /// The elements that the mended journeys act on, or look at, on the candidate.
    pub fn used_elements(&self) -> impl Iterator<Item = &Element> {
        self.mended().flat_map(|pair| pair.after).filter_map(|record| record.element.as_ref())
    }

    /// The beginnings of the site's functions that only the new lines call.
    pub fn newly_called(&self) -> impl Iterator<Item = &'a str> {
        let names = pattern!(r"(\w{3,})\(").captures_iter(&self.edit.added).map(|found| found.extract::<1>().1[0]);
        let names: BTreeSet<&str> = names.filter(|name| whole_matches(&self.edit.removed, name).count() == 0).collect();
        self.sources.iter().flat_map(move |file| {
            let declared = pattern!(r"\b(?:def|function|const|func) +(\w+)").captures_iter(&file.text);
            let ends = declared.filter(|found| names.contains(&found[1])).map(|found| found.get_match().end());
            Vec::from_iter(ends.map(|at| &file.text[at..file.text.floor_char_boundary(at + HELPER_BYTES)]))
        })
    }

    /// Lists differ from one copy to the next; what the baseline's source spells out does not.
    pub fn source_has(&self, text: &str) -> bool {
        self.sources.iter().any(|file| file.text.contains(text))
    }

    /// The words in quotes that the patch brings to the site.
    pub fn new_literals(&self) -> impl Iterator<Item = &str> {
        let quoted = pattern!(r#"["'](\p{L}[\w-]{2,30})["']"#).captures_iter(&self.edit.added);
        quoted.map(|found| found.extract::<1>().1[0]).filter(|word| !self.source_has(word))
    }

    pub fn has_a_field(&self, name: &str) -> bool {
        let named = |file: &'a SourceFile| pattern!(r#"name=["']([^"'\n]+)["']"#).captures_iter(&file.text);
        let names = || self.sources.iter().flat_map(named).map(|found| found[1].to_owned()).collect();
        self.field_names.get_or_init(names).contains(name)
    }

    /// The baseline asked for this path in the part of a journey that failed, so the patch may well change what it does.
    pub fn was_at_fault(&self, path: &str) -> bool {
        self.mended().any(|pair| exchanges(pair.failed_part()).any(|exchange| exchange.path == path))
    }

    /// It is such a path with another value for a field that the journey entered, as another option of a filter is.
    pub fn is_a_mended_search(&self, path: &str) -> bool {
        let has_its_field = |pair: &JourneyPair, sent: &Exchange| {
            let entries = pair.entries(pair.before);
            let entered =
                sent.fields.iter().filter(|(name, value)| entries.iter().any(|own| own.is_field(name, value)));
            entered.into_iter().any(|(name, _)| query_pairs(path).any(|(own, value)| own == *name && !value.is_empty()))
        };
        self.mended().any(|pair| {
            let mut failed = exchanges(pair.failed_part());
            failed.any(|sent| sent.method == "GET" && sent.path_only() == path_of(path) && has_its_field(pair, sent))
        })
    }

    /// It carries the query of such a path along, as the links of a filtered list do. The filter may have been the fault.
    pub fn repeats_a_failed_query(&self, path: &str) -> bool {
        let decoded = |text: &str| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let failed = self.mended().flat_map(|pair| exchanges(pair.failed_part())).filter(|sent| !sent.is_asset());
        let mut queries = failed.filter_map(|sent| Some(decoded(sent.path.split_once('?')?.1)));
        let own = decoded(&decoded(path));
        queries
            .any(|query| query.contains('=') && query.split('&').all(|pair| whole_matches(&own, pair).next().is_some()))
    }
}
