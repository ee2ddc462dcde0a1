//! The server looks for a template or an included file that is not there.

use sitemend_core::manifest::file_name;
use sitemend_source::words::likeness;
use sitemend_source::{Language, pattern};

use super::case::Case;
use super::change::Fix;
use super::retarget::relative;
use super::unresolved::Use;

pub fn fixes(case: &Case, name: &str, own: &Use) -> Vec<Fix> {
    let file = own.file;
    let start = file.text[..own.at.start].rfind(['"', '\'']).map_or(own.at.start, |quote| quote + 1);
    let written = &file.text[start..own.at.end];
    let stem = |path: &'_ str| file_name(path).split('.').next().unwrap_or_default().to_owned();
    let mut near = Vec::new();
    for other in case.site.files.iter().filter(|other| other.language.holds_pages() && other.index != file.index) {
        let in_templates =
            pattern!(r"(?:^|/)(?:templates|views)/(.*)").captures(other.path).map(|found| found[1].to_owned());
        let beside = relative(&format!("/{}", file.path), &format!("/{}", other.path));
        let is_included =
            file.language == Language::Php && !file.text[..start].trim_end_matches(['"', '\'']).ends_with("view(");
        let spelt = match (in_templates.filter(|_| !is_included), beside) {
            // Only Python's frameworks need the ending.
            (Some(inner), _) if file.language != Language::Python && !file_name(written).contains('.') => {
                inner.split('.').next().unwrap_or_default().to_owned()
            }
            (Some(inner), _) => inner,
            (None, Some(beside)) => format!("{}{beside}", if written.starts_with('/') { "/" } else { "" }),
            (None, None) => continue,
        };
        let score = 0.8 * likeness(&stem(written), &stem(other.path)) + 0.2 * likeness(written, &spelt);
        near.extend((score >= 0.5 && spelt != written).then_some((score, spelt)));
    }
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let cause = format!(
        "{} asks for {}, and there is no such file.",
        file.path,
        if name.starts_with('/') { written } else { name }
    );
    let fix = |(score, spelt): (f64, String)| {
        let is_a_string = |at: &usize| {
            file.text[..*at].ends_with(['"', '\'']) && file.text[at + written.len()..].starts_with(['"', '\''])
        };
        let places = file.text.match_indices(written).map(|(at, _)| at).filter(is_a_string);
        let changes = places.map(|at| file.replace(at..at + written.len(), &spelt)).collect();
        Fix::new(0.3 + 0.67 * score, &cause, format!("Ask for {spelt}."), changes)
    };
    near.into_iter().take(2).map(fix).collect()
}
