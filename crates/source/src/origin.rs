//! Finds the tag in the source that an element on a page was made from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::markup::{self, Tag};
use super::words::words;
use super::{File, Site, errors, frameworks};

/// How many tags on either side show whether this part of a file is on the page.
const NEIGHBOURS: usize = 10;
const MOST_FILES: usize = 600;

/// A tag in the source.
#[derive(Clone, Copy)]
pub struct Origin<'s> {
    pub file: &'s File<'s>,
    /// Into the file's tags.
    pub index: usize,
    /// 1 for the best match and its equals, less for runners-up.
    pub fit: f64,
}

/// An element as the browser had it.
pub struct Seen<'a> {
    pub tag: &'a str,
    pub attributes: &'a BTreeMap<String, String>,
    pub name: &'a str,
    /// The source of its page.
    pub page: &'a str,
    /// That page's path, where it is known.
    pub path: &'a str,
}

impl<'s> Origin<'s> {
    pub fn tag(&self) -> &'s Tag<'s> {
        &self.file.tags()[self.index]
    }

    /// From its opening tag to its closing one, or to the end of the file.
    pub fn whole(&self) -> &'s str {
        let end = markup::closer(self.file.tags(), self.index).map(|closer| self.file.tags()[closer].span.end);
        &self.file.text[self.tag().span.start..end.unwrap_or(self.file.text.len())]
    }
}

/// At most three, best first.
pub fn of<'s>(site: &'s Site<'s>, seen: &Seen) -> Vec<Origin<'s>> {
    let page_tags = markup::tags(seen.page);
    let shown: HashSet<&str> = (0..page_tags.len()).flat_map(|at| marks(seen.page, &page_tags, at)).collect();
    let path = seen.path.split('?').next().unwrap_or_default();
    let (mut found, rendered) = (Vec::new(), site.templates_of(path));
    // Plain pages repeat their menus, and each is served from its own file.
    let served = if path.ends_with('/') { format!("{path}index.html") } else { path.to_owned() };
    let own = site.files.iter().filter(|file| !path.is_empty() && errors::is_same_file(file.path, &served));
    let own = own.min_by_key(|file| file.path.len().abs_diff(served.len())).map(|file| file.index);
    for file in likeliest_files(site, seen) {
        let tags = file.tags();
        for index in (0..tags.len()).filter(|index| renders(&tags[*index]) == seen.tag) {
            let Some(agreement) = agreement(&tags[index], seen) else { continue };
            let near = index.saturating_sub(NEIGHBOURS)..tags.len().min(index + NEIGHBOURS);
            let marks: Vec<&str> = near.flat_map(|at| marks(file.text, tags, at)).collect();
            let present = marks.iter().filter(|mark| shown.contains(*mark)).count() as f64;
            let score = agreement + label_agreement(file, index, seen.name) + 4.0 * present / (marks.len() + 1) as f64;
            let lead = 0.75 * f64::from(rendered.contains(&file.index)) + 1.5 * f64::from(own == Some(file.index));
            found.push(Origin { file, index, fit: if score > 0.0 { score + lead } else { score } });
        }
    }
    found.sort_by(|a, b| b.fit.total_cmp(&a.fit));
    let best = found.first().map_or(0.0, |origin| origin.fit);
    found.retain(|origin| origin.fit > 0.0 && origin.fit >= best - 1.0);
    found.into_iter().take(3).map(|origin| Origin { fit: 1.0 - (best - origin.fit) / 3.0, ..origin }).collect()
}

/// The element that a tag becomes: a router's link component becomes an `a`.
fn renders<'t>(tag: &'t Tag) -> &'t str {
    if tag.name.ends_with("link") && (tag.attribute("to").is_some() || tag.attribute(":to").is_some()) {
        "a"
    } else {
        &tag.name
    }
}

/// The attribute that this one becomes on the page; none for those that only a framework reads.
fn on_page(name: &str) -> Option<&str> {
    match name.trim_start_matches("v-bind").trim_start_matches(':') {
        "key" | "ref" | "tags" => None,
        own if own.starts_with('@') || own.starts_with("v-") => None,
        own => {
            let mut renamed = frameworks::ALL.iter().flat_map(|framework| framework.renamed_attributes);
            Some(renamed.find(|(written, _)| *written == own).map_or(own, |(_, shown)| shown))
        }
    }
}

/// Reading a file's tags is the costly part. On a large site, only those that spell something of the element are read.
fn likeliest_files<'s>(site: &'s Site<'s>, seen: &Seen) -> Vec<&'s File<'s>> {
    let mut files: Vec<&File> = site.code().collect();
    if files.len() > MOST_FILES {
        let own = seen.attributes.values().map(String::as_str).chain([seen.name]).filter(|text| text.len() > 2);
        let own: Vec<&str> = own.collect();
        let is_template = |file: &File| ["{{", "{%", "<?", "<%"].iter().any(|mark| file.text.contains(mark));
        let opening = format!("<{}", seen.tag);
        files.retain(|file| file.text.contains(&opening));
        files.sort_by_cached_key(|file| {
            Reverse((own.iter().filter(|text| file.text.contains(**text)).count(), is_template(file)))
        });
        files.truncate(MOST_FILES);
    }
    files
}

/// The pieces of a tag and of the text after it that would reach the page unchanged.
fn marks<'a>(text: &'a str, tags: &[Tag<'a>], index: usize) -> Vec<&'a str> {
    let values = tags[index].attributes.iter().map(|attribute| attribute.value);
    let pieces = values.chain([markup::text_after(text, tags, index)]);
    pieces.filter(|piece| (2..200).contains(&piece.len()) && !markup::is_computed(piece)).collect()
}

/// `None` when the tag says something that the element does not.
fn agreement(tag: &Tag, seen: &Seen) -> Option<f64> {
    let mut score = 0.0;
    for attribute in &tag.attributes {
        let Some(name) = on_page(&attribute.name) else { continue };
        let is_bound = attribute.name.trim_start_matches("v-bind").starts_with(':') || attribute.value.starts_with('{');
        let identifies = matches!(name, "id" | "name" | "href" | "action" | "src" | "type" | "method");
        // A template may write an attribute twice, once in each branch of a condition.
        let is_alone = tag.attributes.iter().filter(|other| other.name == attribute.name).count() == 1;
        score += match seen.attributes.get(name) {
            Some(value) if attribute.value.split_once("{%").is_some_and(|(fixed, _)| fixed.trim() == value.trim()) => {
                1.0
            }
            Some(_) if is_bound || markup::is_computed(attribute.value) => 0.5,
            Some(value) if attribute.name == "to" && value.ends_with(attribute.value) => 2.0,
            Some(value) if *value == attribute.value.replace("&amp;", "&") => 1.0 + f64::from(identifies),
            Some(_) if identifies && is_alone => return None,
            Some(_) => -0.5,
            None if is_bound && attribute.quote.is_empty() => 0.0,
            None if attribute.value.contains("{% endif") => 0.0,
            None => -1.0 - f64::from(identifies),
        };
    }
    let is_written = |name: &str| tag.attributes.iter().any(|own| own.name == name || on_page(&own.name) == Some(name));
    Some(score - 0.5 * seen.attributes.keys().filter(|name| !is_written(name)).count() as f64)
}

fn label_agreement(file: &File, index: usize, name: &str) -> f64 {
    let tags = file.tags();
    if name.is_empty() || tags[index].is_field() {
        return 0.0;
    }
    let end = markup::closer(&tags[index..tags.len().min(index + 12)], 0).map_or(index + 1, |length| index + length);
    let label: Vec<&str> = (index..end).map(|at| markup::text_after(file.text, tags, at)).collect();
    let (label, wanted) = (label.join(" "), words(name));
    match words(&label) {
        written if written == wanted => 3.0,
        written if wanted.iter().all(|word| written.contains(word)) => 2.0,
        written if written.is_empty() || markup::is_computed(&label) => 0.0,
        _ => -2.0,
    }
}
