//! Chooses the source that a model gets to see: the files, and parts of big files, that the evidence points at.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use sitemend_core::evidence::JourneyResult;
use sitemend_core::manifest::file_name;
use sitemend_core::redact::Redactor;

use crate::Brief;
use crate::source::origin::{self, Seen};
use crate::source::{File, Language, Site, pattern};

const MOST_JOURNEYS: usize = 8;
const LAST_STEPS: usize = 12;
const MOST_CLUES: usize = 300;
/// Bytes shown on either side of a place in a big file.
const REACH: usize = 700;
/// What naming and marking a file adds to the prompt.
const FRAME: usize = 40;
const GAP: &str = "[…]\n";

pub struct Excerpt<'a> {
    pub path: &'a str,
    /// Redacted.
    pub text: String,
    pub is_whole: bool,
}

/// A place that the evidence points at.
struct Hit {
    offset: usize,
    weight: f64,
}

/// Likeliest first, and within `budget` bytes in all.
pub fn excerpts<'a>(site: &'a Site<'a>, brief: &Brief, budget: usize, redactor: &Redactor) -> Vec<Excerpt<'a>> {
    let mut hits: Vec<Vec<Hit>> = site.files.iter().map(|_| Vec::new()).collect();
    by_words(site, brief, &mut hits);
    for journey in brief.failed().take(MOST_JOURNEYS) {
        by_structure(site, journey, &mut hits);
    }
    let score = |file: &File| {
        let kind = if matches!(file.language, Language::Prose | Language::Style | Language::Other) { 0.3 } else { 1.0 };
        kind * (0.01 + hits[file.index].iter().map(|hit| hit.weight).sum::<f64>())
    };
    let mut ranked: Vec<(f64, &File)> = site.files.iter().map(|file| (score(file), file)).collect();
    ranked.retain(|(_, file)| !file.text.trim().is_empty());
    ranked.retain(|(_, file)| file.language != Language::Prose || !hits[file.index].is_empty());
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    let cost = |file: &File| file.text.len() + file.path.len() + FRAME;
    let mut to_come: usize =
        ranked.iter().filter(|(_, file)| !hits[file.index].is_empty()).map(|(_, file)| cost(file)).sum();
    let (mut left, mut excerpts) = (budget, Vec::new());
    for (_, file) in ranked {
        let hits = &mut hits[file.index];
        to_come -= if hits.is_empty() { 0 } else { cost(file) };
        // One big file may not crowd out the other suspects.
        let share = left.saturating_sub(to_come).max(budget / 3).min(left).saturating_sub(file.path.len() + FRAME);
        let is_whole = file.text.len() <= share;
        if !is_whole && (hits.is_empty() || share < REACH / 2) {
            continue;
        }
        let text = redactor.text(file.text);
        let text = if is_whole { text } else { cut(&text, hits, share) };
        left = left.saturating_sub(text.len() + file.path.len() + FRAME);
        excerpts.push(Excerpt { path: file.path, text: text.replace("\r\n", "\n"), is_whole });
    }
    excerpts
}

/// Looks for every string of the evidence in one pass. A string counts for less the more files hold it.
fn by_words(site: &Site, brief: &Brief, hits: &mut [Vec<Hit>]) {
    let mut clues = BTreeMap::new();
    let mut add = |clue: &str, weight: f64| {
        if (3..120).contains(&clue.len()) && clues.len() < MOST_CLUES {
            let known: &mut f64 = clues.entry(clue.to_owned()).or_default();
            *known = known.max(weight);
        }
    };
    brief.failed().take(MOST_JOURNEYS).for_each(|journey| clues_of(journey, &mut add));
    pattern!(r"[\w/.-]{5,}").find_iter(brief.goal.unwrap_or_default()).for_each(|word| add(word.as_str(), 1.0));
    let mut longest_first: Vec<String> = clues.keys().map(|clue| regex::escape(clue)).collect();
    longest_first.sort_by_key(|clue| std::cmp::Reverse(clue.len()));
    let Some(any) = regex::Regex::new(&longest_first.join("|")).ok().filter(|_| !clues.is_empty()) else { return };
    let mut places: BTreeMap<&str, BTreeMap<usize, Vec<usize>>> = BTreeMap::new();
    for file in &site.files {
        for found in any.find_iter(file.text) {
            places.entry(found.as_str()).or_default().entry(file.index).or_default().push(found.start());
        }
    }
    for (clue, files) in &places {
        for (file, offsets) in files {
            let weight = clues[*clue] / files.len() as f64 / offsets.len() as f64;
            hits[*file].extend(offsets.iter().take(20).map(|&offset| Hit { offset, weight }));
        }
    }
}

fn clues_of(journey: &JourneyResult, add: &mut impl FnMut(&str, f64)) {
    let mut quoted = |text: &str, weight: f64| {
        let names = pattern!(r#"'([^'\n]+)'|"([^"\n]+)"|(\w+) is not |[#.]([A-Za-z][\w-]{3,})"#);
        names.captures_iter(text).take(12).for_each(|found| add(found.extract::<1>().1[0], weight));
    };
    if let Some(failure) = &journey.failure {
        quoted(&failure.waited_for, 3.0);
        quoted(failure.obstacle.as_deref().unwrap_or_default(), 6.0);
        failure.server_log.lines().filter(|line| line.contains("Error")).for_each(|line| quoted(line, 5.0));
    }
    quoted(journey.message.as_deref().unwrap_or_default(), 1.0);
    journey.steps.iter().flat_map(|step| &step.console).for_each(|entry| quoted(&entry.message, 3.0));
    for (age, step) in journey.steps.iter().rev().take(LAST_STEPS).enumerate() {
        let recency = 1.0 / (1.0 + age as f64 / 2.0);
        for exchange in step.exchanges.iter().filter(|exchange| !exchange.path.contains("favicon")) {
            let weight = recency * if exchange.has_failed() { 6.0 } else { 1.0 };
            add(exchange.path_only(), weight);
            add(file_name(exchange.path_only().trim_end_matches('/')), weight / 2.0);
            exchange.fields.iter().for_each(|(name, _)| add(name, recency));
        }
        if let Some(element) = &step.element {
            add(&element.name, 2.0 * recency);
            let attributes = element.attributes.iter().chain(element.form.iter().flatten());
            let identifying = attributes.filter(|(name, _)| matches!(name.as_str(), "id" | "name" | "href" | "action"));
            identifying.for_each(|(_, value)| add(value, 3.0 * recency));
        }
    }
}

/// The tags that were acted on, the handlers that answered with their templates, and the lines in stack traces.
fn by_structure<'a>(site: &'a Site<'a>, journey: &JourneyResult, hits: &mut [Vec<Hit>]) {
    let mut add = |file: usize, offset: usize, weight: f64| hits[file].push(Hit { offset, weight });
    let acted = journey.steps.iter().enumerate().rev().find_map(|(at, step)| Some((at, step.element.as_ref()?)));
    if let Some((at, element)) = acted {
        let page = journey.steps[..at].last().and_then(|step| step.page.as_ref()).map_or("", |page| &page.source);
        let seen = Seen { tag: &element.tag, attributes: &element.attributes, name: &element.name, page };
        origin::of(site, &seen).iter().for_each(|tag| add(tag.file.index, tag.tag().span.start, 8.0 * tag.fit));
    }
    let exchanges = journey.steps.iter().rev().flat_map(|step| &step.exchanges);
    let mut paths = BTreeSet::new();
    for (age, exchange) in exchanges.filter(|exchange| paths.insert(exchange.path_only())).take(30).enumerate() {
        let weight = 1.0 + 3.0 / (1.0 + age as f64);
        for route in site.routes().iter().filter(|route| route.matches(exchange.path_only())).take(4) {
            add(route.handler.0, route.handler.1.start + route.handler.1.len().min(2 * REACH) / 2, weight);
            site.named_in(route.code(site)).iter().for_each(|template| add(template.index, 0, weight / 2.0));
        }
        let served = site
            .files
            .iter()
            .filter(|file| file.language != Language::Style && is_same_file(file.path, exchange.path_only()));
        served.take(4).for_each(|file| add(file.index, 0, weight));
        // After a 404 or 405, the routes that do exist are half of the answer.
        if matches!(exchange.status, Some(404 | 405)) && !exchange.path.contains("favicon") {
            let likeness = |path: &str| crate::source::words::likeness(path, exchange.path_only());
            site.routes()
                .iter()
                .take(500)
                .for_each(|route| add(route.file, route.literal.start, 0.02 + likeness(&route.path).powi(3)));
        }
    }
    let console = journey.steps.iter().flat_map(|step| &step.console).filter_map(|entry| entry.source.as_deref());
    let frames = pattern!(r#"([\w./-]+\.\w+)(?:", line |:| on line | )(\d+)"#);
    for text in console.chain(journey.failure.iter().map(|failure| failure.server_log.as_str())).take(30) {
        for [path, line] in frames.captures_iter(text).take(60).map(|found| found.extract().1) {
            for file in site.files.iter().filter(|file| is_same_file(file.path, path)).take(2) {
                let before = file.text.split_inclusive('\n').take(line.parse::<usize>().unwrap_or(1).saturating_sub(1));
                add(file.index, before.map(str::len).sum(), 5.0);
            }
        }
    }
}

/// Neither a container's paths nor URLs begin where the site's folder does.
fn is_same_file(own: &str, seen: &str) -> bool {
    let seen = seen.trim_start_matches('/');
    let ends_with =
        |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    ends_with(own, seen) || ends_with(seen, own)
}

/// The surroundings of the weightiest hits, in the file's order.
fn cut(text: &str, hits: &mut [Hit], budget: usize) -> String {
    hits.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let reach = REACH.min(budget.saturating_sub(3 * GAP.len()) / 2);
    let mut kept: Vec<Range<usize>> = Vec::new();
    for hit in hits.iter().take(200) {
        let mut window = lines_around(text, hit.offset, reach);
        let (touching, mut apart): (Vec<_>, Vec<_>) =
            kept.iter().cloned().partition(|other| other.start <= window.end && window.start <= other.end);
        for other in touching {
            window = window.start.min(other.start)..window.end.max(other.end);
        }
        apart.push(window);
        if apart.iter().map(|range| range.len() + GAP.len() + 1).sum::<usize>() + GAP.len() <= budget {
            kept = apart;
        }
    }
    kept.sort_by_key(|range| range.start);
    let mut excerpt = String::new();
    for range in &kept {
        excerpt.extend([if range.start > 0 { GAP } else { "" }, text[range.clone()].trim_end_matches('\n'), "\n"]);
    }
    excerpt + if kept.last().is_some_and(|last| last.end == text.len()) { "" } else { GAP }
}

/// Whole lines, unless one line is longer than the reach.
fn lines_around(text: &str, offset: usize, reach: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    let (start, end) =
        (text.ceil_char_boundary(offset.saturating_sub(reach)), text.floor_char_boundary(offset + reach));
    let first = text[start..offset].find('\n').filter(|_| start > 0).map_or(start, |newline| start + newline + 1);
    let last = text[offset..end].rfind('\n').filter(|_| end < text.len()).map_or(end, |newline| offset + newline + 1);
    first..last
}
