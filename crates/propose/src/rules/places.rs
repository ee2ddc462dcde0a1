//! The addresses that the site answers: its routes, its files, and what the journeys saw working.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use sitemend_core::manifest::file_name;

use super::case::resolve;
use crate::Brief;
use sitemend_source::routes::Route;
use sitemend_source::{File, Language, Site, fields, handlers, markup, pattern};

const INDEXES: [&str; 3] = ["index.html", "index.htm", "index.php"];

pub struct Places<'s> {
    pub all: Vec<Place<'s>>,
    /// What the whole app is served under; usually empty.
    pub prefix: String,
    addresses: HashMap<usize, String>,
}

#[derive(Default)]
pub struct Place<'s> {
    /// With `*` for each parameter.
    pub path: String,
    pub route: Option<&'s Route>,
    pub file: Option<&'s File<'s>>,
    /// The methods that it was seen to answer.
    pub answered: BTreeSet<&'s str>,
    /// Nothing but a link says that it exists.
    pub is_hearsay: bool,
}

impl Place<'_> {
    pub fn accepts(&self, method: &str) -> bool {
        let by_file = || method == "GET" || self.file.is_some_and(|file| file.path.ends_with(".php"));
        self.answered.contains(method) || self.route.map_or_else(by_file, |route| route.accepts(method))
    }

    /// From 0 to 1: how many of the fields its code reads, less for each that it reads and was not sent.
    pub fn reads<'s>(&self, site: &'s Site<'s>, fields: &[(String, String)]) -> f64 {
        let code = match (self.route, self.file) {
            _ if fields.is_empty() => return 0.0,
            (Some(route), _) => handlers::reach(site, route.handler.0, route.handler.1.clone()),
            (None, Some(file)) if file.language == Language::Php => vec![(&site.files[file.index], 0..file.text.len())],
            _ => return 0.0,
        };
        let read: BTreeSet<&str> = (code.iter().map(|(file, range)| &file.text[range.clone()]))
            .flat_map(|code| fields::read_in(code).into_iter().map(move |name| &code[name]))
            .collect();
        let is_quoted = |name: &str| {
            let own = &code[0].0.text[code[0].1.clone()];
            !own.contains("<input") && (own.contains(&format!("\"{name}\"")) || own.contains(&format!("'{name}'")))
        };
        let sent: BTreeSet<&str> = fields.iter().map(|(name, _)| name.as_str()).collect();
        let shared = sent.iter().filter(|name| read.contains(*name) || is_quoted(name)).count();
        // Many of the unsent ones are optional, so they count for less.
        shared as f64 / (sent.len() as f64 + 0.25 * read.difference(&sent).count().min(4) as f64)
    }

    /// Its handler with the templates that it names, or its file.
    pub fn texts<'s>(&self, site: &'s Site<'s>) -> Vec<&'s str> {
        let Some(own) = self.route.map(|route| route.code(site)).or(self.file.map(|file| site.files[file.index].text))
        else {
            return Vec::new();
        };
        let templates = self.route.iter().flat_map(|_| site.named_in(own)).map(|template| template.text);
        std::iter::once(own).chain(templates).collect()
    }
}

impl<'s> Places<'s> {
    pub fn new(site: &'s Site<'s>, brief: &'s Brief<'s>) -> Self {
        let steps = || brief.journeys.iter().flat_map(|journey| &journey.steps);
        let exchanges = || steps().flat_map(|step| &step.exchanges);
        let working = || exchanges().filter(|exchange| matches!(exchange.status, Some(200..=299 | 302..=304)));
        let pages: BTreeSet<&str> = working().filter(|exchange| !exchange.is_asset()).map(|e| e.path_only()).collect();
        let prefix = prefix(site.routes(), &pages);

        let mut known: BTreeMap<String, Place> = BTreeMap::new();
        let mut addresses = HashMap::new();
        let by_path: HashMap<&str, &File> = site.files.iter().map(|file| (file.path, file)).collect();
        let paths: BTreeSet<&str> =
            brief.manifest.0.keys().map(String::as_str).chain(by_path.keys().copied()).collect();
        let served: Vec<&str> = paths.into_iter().filter(|path| may_be_served(path)).collect();
        for (folder, address) in roots(&served, &working().map(|exchange| exchange.path_only()).collect(), &prefix) {
            for (path, rest) in served.iter().filter_map(|path| Some((*path, path.strip_prefix(&folder)?))) {
                let (file, whole) = (by_path.get(path).copied(), format!("{address}{rest}"));
                addresses.extend(file.map(|file| (file.index, whole.clone())));
                let as_folder =
                    INDEXES.iter().find_map(|index| whole.strip_suffix(index).filter(|rest| rest.ends_with('/')));
                for path in as_folder.into_iter().chain([whole.as_str()]) {
                    known.entry(path.to_owned()).or_default().file = file;
                }
            }
        }
        let mut all: Vec<Place> = (site.routes().iter())
            .map(|route| Place { path: format!("{prefix}{}", route.path), route: Some(route), ..Place::default() })
            .collect();
        for listed in &site.listed {
            let path = format!("{prefix}{}", listed.path);
            if all.iter().all(|place| place.path != path) && !path.contains('*') {
                let methods = listed.methods.iter().map(String::as_str);
                known.entry(path).or_default().answered.extend(methods);
            }
        }
        let routed: BTreeSet<String> = all.iter().map(|place| place.path.clone()).collect();
        for exchange in working().filter(|exchange| !routed.contains(exchange.path_only())) {
            known.entry(exchange.path_only().to_owned()).or_default().answered.insert(&exchange.method);
        }
        let dead: BTreeSet<&str> =
            exchanges().filter(|exchange| exchange.has_failed()).map(|e| e.path_only()).collect();
        let seen: BTreeMap<&str, &str> =
            steps().filter_map(|step| step.page.as_ref()).map(|p| (&*p.url, &*p.source)).collect();
        for (url, source) in seen.into_iter().take(30) {
            let links =
                markup::tags(source).into_iter().filter(|tag| tag.name == "a").filter_map(|tag| tag.value("href"));
            for path in links
                .filter(|href| !href.contains(':') && !href.starts_with("//"))
                .filter_map(|href| resolve(url, href))
            {
                if !dead.contains(path.as_str()) && !routed.contains(&path) {
                    known.entry(path).or_insert_with(|| Place { is_hearsay: true, ..Place::default() });
                }
            }
        }
        let unrouted = pages.iter().copied().filter(|page| {
            all.len() < 3
                || !all.iter().any(|place| {
                    place.route.is_some_and(|route| route.matches(page.strip_prefix(&prefix).unwrap_or(page)))
                })
        });
        for (path, file) in by_stem(site, &unrouted.take(20).collect::<Vec<_>>()) {
            if !dead.contains(path.as_str()) && !routed.contains(&path) {
                known
                    .entry(path)
                    .or_insert_with(|| Place { is_hearsay: true, ..Place::default() })
                    .file
                    .get_or_insert(file);
            }
        }
        // The route says more than one address that it answers, unless it is nothing but parameters.
        let with_parameters: Vec<&Route> = site
            .routes()
            .iter()
            .filter(|route| route.path.contains('*') && route.path.contains(char::is_alphanumeric))
            .collect();
        known.retain(|path, place| {
            let inner = path.strip_prefix(&prefix).unwrap_or(path);
            place.file.is_some() || !with_parameters.iter().any(|route| route.matches(inner))
        });
        all.extend(known.into_iter().map(|(path, place)| Place { path, ..place }));
        Self { all, prefix, addresses }
    }

    /// Where a file is served as it stands.
    pub fn address_of(&self, file: &File) -> Option<&str> {
        self.addresses.get(&file.index).map(String::as_str)
    }

    /// The places that answer `path`, the most specific only.
    pub fn at(&self, path: &str) -> Vec<&Place<'s>> {
        let inner = path.strip_prefix(&self.prefix);
        let answers = |place: &&Place| match place.route {
            Some(route) => inner.is_some_and(|inner| route.matches(inner)),
            None => place.path == path && !place.is_hearsay,
        };
        let mut found: Vec<&Place> = self.all.iter().filter(answers).collect();
        let vagueness = |place: &Place| match place.route.is_some() || place.file.is_some() {
            true => place.route.map_or(0, |route| route.vagueness(inner.unwrap_or(path))),
            false => usize::MAX,
        };
        let least = found.iter().map(|place| vagueness(place)).min();
        found.retain(|place| Some(vagueness(place)) == least);
        found
    }
}

/// Where `/about` is answered with some folder's `about.html`, that folder's other pages are likely served so too.
fn by_stem<'s>(site: &'s Site<'s>, pages: &[&str]) -> Vec<(String, &'s File<'s>)> {
    let stems = || site.files.iter().filter_map(|file| Some((file.path.strip_suffix(".html")?, file)));
    let names =
        pages.iter().flat_map(|page| if *page == "/" { vec!["index", "home"] } else { vec![page.trim_matches('/')] });
    let folders = names.filter_map(|name| {
        let folders = stems().filter_map(|(stem, _)| stem.strip_suffix(name));
        folders.filter(|folder| folder.is_empty() || folder.ends_with('/')).min_by_key(|folder| folder.len())
    });
    let folders: BTreeSet<&str> = folders.collect();
    let pages = folders
        .iter()
        .flat_map(|folder| stems().filter_map(move |(stem, file)| Some((stem.strip_prefix(folder)?, file))));
    pages.filter(|(rest, _)| file_name(rest) != "index").map(|(rest, file)| (format!("/{rest}"), file)).collect()
}

fn may_be_served(path: &str) -> bool {
    pattern!(r"(?i)\.(html?|php|m?js|css|json|png|jpe?g|gif|svg|webp|avif|ico|pdf|txt|csv|xml|zip|woff2?|mp[34]|webm)$")
        .is_match(path)
        && !pattern!(r"(?i)(^|/)(templates?|views|node_modules|\.[^/]+)/").is_match(path)
}

/// Pairs of a folder and the address that it is served at, learnt from the files that were fetched.
fn roots(files: &[&str], working: &BTreeSet<&str>, prefix: &str) -> BTreeSet<(String, String)> {
    let mut by_name: HashMap<&str, Vec<&str>> = HashMap::new();
    files.iter().for_each(|path| by_name.entry(file_name(path)).or_default().push(path));
    let mut roots = BTreeSet::new();
    for address in working.iter().take(200) {
        let wholes = if address.ends_with('/') {
            INDEXES.map(|index| format!("{address}{index}")).to_vec()
        } else {
            vec![(*address).to_owned()]
        };
        let pairs = wholes.iter().flat_map(|whole| {
            by_name.get(file_name(whole)).into_iter().flatten().map(move |path| {
                let same = path.rsplit('/').zip(whole.rsplit('/')).take_while(|(a, b)| a == b);
                let shared = same.map(|(part, _)| part.len() + 1).sum::<usize>() - 1;
                (&path[..path.len() - shared], &whole[..whole.len() - shared])
            })
        });
        let best = pairs.min_by_key(|(folder, address)| (address.len(), folder.len()));
        roots.extend(best.map(|(folder, address)| (folder.to_owned(), address.to_owned())));
    }
    // The one file that would have shown the folder may be the missing one, so conventions count too.
    for path in files {
        if let Some(found) = pattern!(r"^(.*?/)??(static|public)/").captures(path) {
            let folder =
                if &found[2] == "static" { found.get(1).map_or("", |outer| outer.as_str()) } else { &found[0] };
            let address = if &found[2] == "static" { format!("{prefix}/static/") } else { format!("{prefix}/") };
            if !roots.iter().any(|(known, _)| found[0].starts_with(known.as_str()) && known.len() >= folder.len()) {
                roots.insert((found[0].to_owned(), address));
            }
        }
    }
    roots
}

/// The start that all working pages share, if the routes fit them better without it.
fn prefix(routes: &[Route], pages: &BTreeSet<&str>) -> String {
    let Some(longest) = pages.iter().max_by_key(|page| page.len()) else { return String::new() };
    let fit = |prefix: &str| -> usize {
        let inner = pages.iter().take(50).filter_map(|page| page.strip_prefix(prefix));
        let best = |page: &str| {
            // Any page is the root of some prefix, so a route's own words count for more.
            let words = |route: &Route| route.path.split('/').filter(|part| !matches!(*part, "" | "*")).count();
            routes
                .iter()
                .filter(|route| route.matches(page))
                .map(|route| 2 + 3 * words(route) + usize::from(!route.path.contains('*')))
                .max()
        };
        inner.filter_map(best).sum()
    };
    let starts = longest.match_indices('/').take(4).map(|(at, _)| &longest[..at]);
    let shared = starts.filter(|start| pages.iter().all(|page| *page == "/" || page.starts_with(start)));
    shared.min_by_key(|start| std::cmp::Reverse(fit(start))).unwrap_or_default().to_owned()
}
