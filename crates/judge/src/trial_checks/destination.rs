//! A mended link leaves the page, for one that fits its words and that the patch did not write.

use std::collections::BTreeSet;

use sitemend_core::evidence::{Element, Page};
use sitemend_core::journey::{Action, Expectation};
use sitemend_core::traffic::Exchange;
use sitemend_web::words::{bare, pattern, shows};

use crate::Trials;
use crate::journey_pair::{JourneyPair, exchanges, last_page, page_before};
use crate::rules::LINK_DESTINATION;

pub(super) fn examine(trials: &Trials, pair: &JourneyPair, step: usize) {
    let before = pair.span(pair.before, step);
    let link = before.first().and_then(|record| record.element.as_ref()).filter(|element| element.tag == "a");
    let old_page = last_page(before);
    let documents = || exchanges(before).filter(|exchange| exchange.destination == "document");
    let was_dead =
        documents().any(|exchange| exchange.has_failed()) || goes_in_a_circle(&documents().collect::<Vec<_>>());
    let submits = pair.submissions(pair.after).iter().any(|submission| submission.step == step);
    let Some(page) = last_page(pair.span(pair.after, step)) else { return };
    let is_the_mended_step = pair.mended_step() == Some(step) && (pair.before.len() > step + 1 || was_dead);
    if !is_the_mended_step || submits || (link.is_none() && !was_dead) || pair.expects_refusal(step) {
        return;
    }
    let mended = pair.after[step].element.as_ref().and_then(|element| element.attributes.get("href"));
    // A link that starts a mail rightly leaves the page as it is, so long as it keeps its address.
    if mended
        .and_then(|href| href.strip_prefix("mailto:"))
        .is_some_and(|to| link.is_some_and(|old| old.attributes.get("href").is_some_and(|href| href.trim() == to)))
    {
        return;
    }
    let origin = page_before(pair.after, step);
    let stayed = origin.is_some_and(|origin| path_of(&origin.url) == path_of(&page.url) && origin.text == page.text);
    let has_anchor = page
        .url
        .split_once('#')
        .is_some_and(|(_, anchor)| page.source.contains(&format!("=\"{anchor}\"")) && !anchor.is_empty());
    trials.findings.applies(&[LINK_DESTINATION]);
    let is_opened = matches!(pair.journey.steps[step].action, Action::Open(_));
    if stayed && !is_opened && !has_anchor && (was_dead || link.is_some()) && !is_named_in(page, link) {
        trials
            .findings
            .doubt(LINK_DESTINATION, format!("{} leads nowhere: the page stays as it was.", pair.place(step)));
    } else if was_dead && !stayed && is_written_by_patch(trials, page, [origin, old_page]) {
        let message = format!(
            "{} ends on {}, which holds only what the patch wrote. Is it the real page?",
            pair.place(step),
            page.url
        );
        trials.findings.doubt(LINK_DESTINATION, message);
    } else if was_dead && !stayed && is_drawn_by_patch(trials, page, origin) {
        let message = format!(
            "{} ends on {}, which the patch's own markup and code draw. No page of the baseline shows what it should hold.",
            pair.place(step),
            page.url
        );
        trials.findings.doubt(LINK_DESTINATION, message);
    } else if let (Some(link), Some(origin), false) = (link, origin, stayed)
        // A link may only show something in its own page.
        && (was_dead || [old_page, Some(origin)].iter().flatten().all(|other| other.url != page.url))
        // A handler that crashed was the right one.
        && !documents().any(|old| old.status >= Some(500) && old.path == page.url)
        && is_doubtful(trials, pair, step, link, origin, page)
        && !is_named_in(page, Some(link))
        && !resembles_old_address(link, page)
        && !is_headed_as_expected(trials, pair, step, origin, page)
    {
        let message = format!(
            "{} now leads to {}, and nothing there suggests that it is the page meant.",
            pair.place(step),
            page.url
        );
        trials.findings.doubt(LINK_DESTINATION, message);
    }
}

/// A single-page app may keep its paths in the fragment.
fn path_of(url: &str) -> &str {
    sitemend_web::words::path_of(url.split_once("#/").map_or(url, |(_, route)| &url[url.len() - route.len() - 1..]))
}

/// The browser remembers a permanent redirect, so the gateway may see each hop only once.
fn goes_in_a_circle(documents: &[&Exchange]) -> bool {
    let back_to = documents.last().and_then(|last| last.location.as_deref());
    back_to.is_some_and(|to| documents.iter().any(|hop| to.ends_with(&hop.path)))
}

/// Those that none of its neighbours has, bare.
fn own_lines(page: &Page, neighbours: &[Option<&Page>]) -> Vec<String> {
    let shared: BTreeSet<String> = neighbours.iter().flatten().flat_map(|other| other.text.lines()).map(bare).collect();
    page.text.lines().map(bare).filter(|line| !line.is_empty() && !shared.contains(line)).collect()
}

/// Every line that sets the page apart from its neighbours is in the patch.
fn is_written_by_patch(trials: &Trials, page: &Page, neighbours: [Option<&Page>; 2]) -> bool {
    let added =
        bare(&pattern!(r"</?[a-zA-Z][^<>]*>").replace_all(&html_escape::decode_html_entities(&trials.edit.added), ""));
    let own = own_lines(page, &neighbours);
    let is_a_copy = neighbours[0].is_some_and(|origin| origin.title == page.title && origin.text == page.text);
    // A real page may hold no more than a heading; a patch that writes no markup or code cannot have made it.
    let adds_a_file = trials.changes.iter().any(|change| change.before.is_none());
    let could_make_a_page = adds_a_file
        || trials.edit.added.matches('<').count() > trials.edit.removed.matches('<').count()
        || (trials.edit.changes_logic && !own.is_empty());
    // A form may be nearly all that a real page has.
    let is_known = |name: &String| {
        let mut controls = neighbours.iter().flatten().flat_map(|other| &other.controls);
        trials.edit.added.contains(name) || controls.any(|control| control.attributes.get("name") == Some(name))
    };
    let has_own_fields = !page.controls.iter().filter_map(|control| control.attributes.get("name")).all(is_known);
    is_a_copy
        || (could_make_a_page
            && !has_own_fields
            && own.iter().all(|line| added.contains(line) || bare(&page.url).contains(line)))
}

/// The patch adds markup and server code, and half the page's own lines have the words that stand in that markup.
fn is_drawn_by_patch(trials: &Trials, page: &Page, origin: Option<&Page>) -> bool {
    let edit = &trials.edit;
    let tags = |lines| pattern!(r"</[a-z]").find_iter(lines).count();
    let labels = pattern!(r">([^<>{}$%\n]+)").captures_iter(&edit.added).map(|found| bare(&found[1]));
    let labels: Vec<String> = labels.filter(|label| label.len() > 3).collect();
    let own = own_lines(page, &[origin]);
    let labelled = own.iter().filter(|line| labels.iter().any(|label| line.contains(label))).count();
    edit.changes_server && tags(&edit.added) > 1 + 2 * tags(&edit.removed) && labelled > 1 && labelled * 2 >= own.len()
}

/// The journey would have passed on other pages too, or another link already claims this one.
fn is_doubtful(trials: &Trials, pair: &JourneyPair, step: usize, link: &Element, origin: &Page, page: &Page) -> bool {
    let names_address = pair.expectations(step).any(|(_, expected)| matches!(expected, Expectation::Url(_)));
    let texts = pair.expected_texts(step);
    let is_weak = !texts.is_empty() && texts.iter().all(|text| shows(&origin.text, text) || trials.edit.supplies(text));
    let leads_here =
        |other: &Element| other.attributes.get("href").is_some_and(|href| path_of(href) == path_of(&page.url));
    let is_claimed = origin.controls.iter().any(|other| other.name != link.name && leads_here(other));
    // Where later steps use the page, they are the evidence.
    let is_used = texts.is_empty() && pair.end_of(step) + 1 < pair.after.len();
    !names_address && !is_used && (is_weak || is_claimed || texts.is_empty())
}

fn headings(page: &Page) -> String {
    let document = scraper::Html::parse_document(&page.source);
    let selector = scraper::Selector::parse("title, h1, h2").expect("the selector is valid");
    document.select(&selector).flat_map(|heading| heading.text()).collect::<Vec<_>>().join(" ")
}

/// The link's words are in the page's headings, or in an address that the link did not already have.
fn is_named_in(page: &Page, link: Option<&Element>) -> bool {
    let Some(link) = link else { return false };
    let is_old_address = link.attributes.get("href").is_some_and(|href| path_of(href) == path_of(&page.url));
    let about = bare(&format!("{} {}", headings(page), if is_old_address { "" } else { path_of(&page.url) }));
    let stems = link.name.split_whitespace().map(bare).filter(|word| word.chars().count() >= 4);
    let is_home = path_of(&page.url) == "/" && bare(&link.name) == "home";
    is_home
        || shows(&about, &link.name)
        || stems.map(|word| word.chars().take(5).collect::<String>()).any(|stem| about.contains(&stem))
}

fn resembles_old_address(link: &Element, page: &Page) -> bool {
    let Some(old) = link.attributes.get("href").filter(|href| **href != page.url) else { return false };
    if old.starts_with('?') || path_of(old) == path_of(&page.url) {
        let decoded = |query| percent_encoding::percent_decode_str(query).decode_utf8_lossy();
        let query = |url| str::split_once(url, '?').map_or(String::new(), |(_, query)| bare(&decoded(query)));
        return !query(old).is_empty() && strsim::normalized_damerau_levenshtein(&query(old), &query(&page.url)) >= 0.6;
    }
    let last_part = |url| {
        bare(
            path_of(url)
                .trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .split('.')
                .next()
                .unwrap_or_default(),
        )
    };
    let (old, new) = (last_part(old), last_part(&page.url));
    !new.is_empty() && strsim::normalized_damerau_levenshtein(&old, &new) >= 0.6
}

fn is_headed_as_expected(trials: &Trials, pair: &JourneyPair, step: usize, origin: &Page, page: &Page) -> bool {
    let (own, previous) = (headings(page), headings(origin));
    pair.expected_texts(step)
        .iter()
        .any(|text| shows(&own, text) && !shows(&previous, text) && !trials.edit.supplies(text))
}
