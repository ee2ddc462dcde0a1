//! Which of the site's places a link, form or request was meant for.

use sitemend_core::manifest::file_name;

use super::case::Case;
use super::places::Place;
use sitemend_source::pattern;
use sitemend_source::words::likeness;

/// How many places, the likeliest by name, have their code and templates read.
const MOST_READ: usize = 60;
const LEAST_LIKELY: f64 = 0.3;

/// What is known about something that went to the wrong place.
#[derive(Default)]
pub struct Stray<'a> {
    pub step: usize,
    pub method: &'a str,
    pub path: &'a str,
    /// The path is a real place, so resembling it means nothing.
    pub exists: bool,
    /// What the link or button says.
    pub label: &'a str,
    pub fields: &'a [(String, String)],
}

pub struct Destination<'s> {
    pub place: &'s Place<'s>,
    /// With its parameters taken from the stray path.
    pub path: String,
    pub likelihood: f64,
}

/// At most three, best first.
pub fn of<'s>(case: &Case<'s>, stray: &Stray) -> Vec<Destination<'s>> {
    let expected = case.expected_paths(stray.step);
    let parameters = |place: &Place| place.path.matches('*').count();
    // The fixed words of a real route are no values for another's parameters.
    let most_parameters = case
        .places
        .at(stray.path)
        .into_iter()
        .filter(|place| stray.exists && place.route.is_some())
        .map(parameters)
        .max();
    let folder = |path: &'_ str| path[..path.rfind('/').unwrap_or(0)].to_owned();
    let pages = case.requests().filter(|sent| sent.step <= stray.step && sent.exchange.destination == "document");
    let page = pages.map(|sent| sent.exchange.path_only()).rfind(|page| *page != stray.path);
    // Of namesakes, the one in the folder of the page or of the dead address is meant.
    let is_beside = |path: &str| {
        !stray.exists
            && file_name(path).contains('.')
            && [page, Some(stray.path)].into_iter().flatten().any(|other| folder(other) == folder(path))
    };
    let mut found = Vec::new();
    for place in
        case.places.all.iter().filter(|place| place.accepts(stray.method) && same_kind(stray.path, &place.path))
    {
        let Some((path, spelling)) = fitted(&place.path, stray.path, &case.places.prefix) else { continue };
        if path == stray.path || most_parameters.is_some_and(|most| parameters(place) > most) {
            continue;
        }
        let likelihood = any_of([
            spelling.powi(2) * if stray.exists { 0.2 } else { 0.85 },
            0.7 * named(place, stray.label).powi(2),
            if expected.contains(&path.as_str()) { 0.9 } else { 0.0 },
            if is_beside(&path) { 0.6 * spelling.powi(2) } else { 0.0 },
            // A form often leads back to its own page.
            if stray.label.is_empty() && case.trigger().is_some_and(|act| act.element.page == path) {
                0.2
            } else {
                0.0
            },
            // Few places take a POST, so taking one says something.
            if stray.method == "GET" {
                0.0
            } else if place.route.is_some_and(|route| !route.methods.is_empty()) {
                0.32
            } else {
                0.1
            },
        ]);
        found.push(Destination { place, path, likelihood });
    }
    let best_first = |found: &mut Vec<Destination>| found.sort_by(|a, b| b.likelihood.total_cmp(&a.likelihood));
    best_first(&mut found);
    found.truncate(MOST_READ);
    for destination in &mut found {
        let texts = destination.place.texts(case.site);
        let shows = case.expected_text().is_some_and(|text| texts.iter().any(|own| holds(own, text)));
        let read = destination.place.reads(case.site, stray.fields);
        let likelihood = any_of([destination.likelihood, 0.45 * f64::from(shows), 0.8 * read]);
        destination.likelihood = likelihood * doubt(destination.place, stray);
    }
    best_first(&mut found);
    let best = found.first().map_or(0.0, |destination| destination.likelihood);
    let mut paths = std::collections::BTreeSet::new();
    found.retain(|own| own.likelihood >= LEAST_LIKELY.max(best - 0.3) && paths.insert(own.path.clone()));
    found.truncate(3);
    found
}

/// The chance that at least one of several independent signs is right.
fn any_of<const N: usize>(signs: [f64; N]) -> f64 {
    1.0 - signs.iter().map(|sign| 1.0 - sign).product::<f64>()
}

fn doubt(place: &Place, stray: &Stray) -> f64 {
    // `/docs/` and `/docs/index.html` are one page: keep to the way that the link was written.
    let changes_style = place.file.is_some() && place.path.ends_with('/') == file_name(stray.path).contains('.');
    let changes_style = changes_style || (place.is_hearsay && place.path.contains('.') != stray.path.contains('.'));
    1.0 - 0.1 * f64::from(place.is_hearsay) - 0.05 * f64::from(changes_style)
}

pub fn holds(text: &str, phrase: &str) -> bool {
    text.to_lowercase().contains(&phrase.to_lowercase())
}

/// A script is never mended by pointing at a page, nor a page by pointing at a style sheet.
fn same_kind(a: &str, b: &str) -> bool {
    let kind = |path: &str| {
        let found = pattern!(r"(?i)\.(?:(m?js)|(css)|(png|jpe?g|gif|svg|webp|avif|ico)|(woff2?))$").captures(path)?;
        found.iter().skip(1).position(|group| group.is_some())
    };
    kind(a) == kind(b)
}

/// How well a label describes a place, by its path, its route's name or its title.
pub fn named(place: &Place, label: &str) -> f64 {
    if label.is_empty() {
        return 0.0;
    }
    let last = place.path.rsplit('/').find(|part| !matches!(*part, "" | "*") && !part.starts_with("index."));
    let title = place.file.and_then(|file| pattern!(r"(?i)<h1[^>]*>([^<]+)").captures(file.text));
    let names = [
        last.or(Some("home")),
        Some(place.path.as_str()).filter(|_| place.route.is_some()),
        place.route.and_then(|route| route.name.as_deref()),
        title.as_ref().map(|title| &title[1]),
    ];
    names.into_iter().flatten().map(|name| likeness(label, name)).fold(0.0, f64::max)
}

fn looks_like_an_id(part: &str) -> bool {
    part.contains(|c: char| c.is_numeric() || c.is_uppercase())
}

/// `pattern` with its parameters taken from `stray`, and how alike the two are apart from those.
pub fn fitted(pattern: &str, stray: &str, prefix: &str) -> Option<(String, f64)> {
    let parts = |path: &'_ str| -> Vec<String> {
        path.strip_prefix(prefix)
            .unwrap_or(path)
            .split('/')
            .filter(|part| !part.is_empty())
            .map(str::to_owned)
            .collect()
    };
    let (own, mut rest) = (parts(pattern), parts(stray));
    let fixed: Vec<&str> = own.iter().map(String::as_str).filter(|part| *part != "*").collect();
    let is_aligned =
        own.len() == rest.len() && own.iter().zip(&rest).all(|(a, b)| a != "*" || !fixed.contains(&b.as_str()));
    let mut path = pattern.to_owned();
    for (taken, (at, _)) in own.iter().enumerate().filter(|(_, part)| *part == "*").enumerate() {
        let is_free = |part: &String| fixed.iter().all(|word| likeness(word, part) < 0.5);
        let numbered = rest.iter().position(|part| is_free(part) && looks_like_an_id(part));
        let at = if is_aligned { at - taken } else { numbered.or_else(|| rest.iter().position(is_free))? };
        path = path.replacen('*', &rest.remove(at), 1);
    }
    // A library's file may gain or lose its version.
    let stem = |name: &str| pattern!(r"(?:[-.]v?\d+(?:\.\d+)+)?(?:\.min)?\.\w+$").replace(name, "").into_owned();
    let spelling = match (fixed.last(), rest.last()) {
        _ if path.trim_end_matches('/') == stray.trim_end_matches('/') => 1.0,
        (None, None) if own.is_empty() || path.ends_with(stray) => 1.0,
        (None, Some(last)) if own.is_empty() => 0.9 * likeness(&stem(last), "index").max(likeness(&stem(last), "home")),
        // An id under a folder that its route does not have.
        (None, Some(_)) if rest.len() == 1 && looks_like_an_id(&path) => 0.75,
        (Some(own_last), Some(last)) => {
            // Folders that many pages share must not make them all look alike.
            let (whole, end) = (likeness(&fixed.join(" "), &rest.join(" ")), likeness(&stem(own_last), &stem(last)));
            0.2 * whole + 0.8 * end.max(0.7 * whole)
        }
        _ => 0.0,
    };
    Some((path, spelling))
}
