//! Which files are the site's own, and what they are written in.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use sitemend_core::manifest::{SourceFile, file_name, is_dependency_manifest, is_secret_file};

use super::handlers::{self, Definitions};
use super::markup::{self, Tag};
use super::pattern;
use super::routes::{self, Route};
use crate::Brief;

/// Nobody writes a larger file by hand.
const LARGEST_FILE_BYTES: usize = 2 * 1024 * 1024;

pub struct Site<'a> {
    pub files: Vec<File<'a>>,
    /// The paths to which a GET got 404.
    pub(super) missing: BTreeSet<&'a str>,
    routes: OnceCell<Vec<Route>>,
    definitions: OnceCell<Definitions<'a>>,
}

pub struct File<'a> {
    /// Its place in [`Site::files`].
    pub index: usize,
    pub path: &'a str,
    pub text: &'a str,
    pub language: Language,
    tags: OnceCell<Vec<Tag<'a>>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    Markup,
    Python,
    Script,
    Php,
    Style,
    Data,
    Prose,
    Other,
}

impl<'a> Site<'a> {
    pub fn new(brief: &Brief<'a>) -> Self {
        let projects: HashSet<&str> = brief.sources.iter().filter_map(|source| project_of(&source.path)).collect();
        let own =
            brief.sources.iter().filter(|source| is_own(source) && !is_built(&source.path, &projects)).enumerate();
        let files = own.map(|(index, SourceFile { path, text })| File {
            index,
            path,
            text,
            language: language(path),
            tags: OnceCell::new(),
        });
        let exchanges = brief.journeys.iter().flat_map(|journey| &journey.steps).flat_map(|step| &step.exchanges);
        let missing =
            exchanges.filter(|sent| sent.method == "GET" && sent.status == Some(404)).map(|sent| sent.path_only());
        Self {
            files: files.collect(),
            missing: missing.collect(),
            routes: OnceCell::new(),
            definitions: OnceCell::new(),
        }
    }

    pub fn routes(&self) -> &[Route] {
        self.routes.get_or_init(|| routes::declared(self))
    }

    pub fn definitions(&self) -> &Definitions<'a> {
        self.definitions.get_or_init(|| handlers::definitions(self))
    }

    pub fn programs(&self) -> impl Iterator<Item = &File<'a>> {
        self.files.iter().filter(|file| matches!(file.language, Language::Python | Language::Script | Language::Php))
    }

    /// The files that can shape a page or answer a request.
    pub fn code(&self) -> impl Iterator<Item = &File<'a>> {
        self.files.iter().filter(|file| !matches!(file.language, Language::Prose | Language::Style))
    }

    /// The templates that `text` names, as a handler does when it renders one.
    pub fn named_in(&self, text: &str) -> Vec<&File<'a>> {
        // In a table of pages, any string may be a template's name.
        let names = match text.trim().lines().count() {
            ..=2 => pattern!(r#"["']([\w.-][\w/.-]*)["']"#),
            _ => pattern!(
                r#"(?:render\w*|include)\(\s*["']([\w/.-]+)["']|["']/?([\w/.-]+\.(?:html?|php|j2|jinja2?|ejs|twig|tpl))["']"#
            ),
        };
        let names: Vec<&str> = names.captures_iter(text).take(8).map(|found| found.extract::<1>().1[0]).collect();
        let is_named = |path: &str| {
            names.iter().any(|name| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')))
        };
        let templates = self.files.iter().filter(|file| matches!(file.language, Language::Markup | Language::Php));
        templates
            .filter(|file| is_named(file.path) || file.path.rsplit_once('.').is_some_and(|(stem, _)| is_named(stem)))
            .collect()
    }
}

impl<'a> File<'a> {
    pub fn tags(&self) -> &[Tag<'a>] {
        self.tags.get_or_init(|| markup::tags(self.text))
    }

    /// `range` with up to `reach` bytes on either side.
    pub fn around(&self, range: &Range<usize>, reach: usize) -> &'a str {
        let start = self.text.floor_char_boundary(range.start.saturating_sub(reach));
        &self.text[start..self.text.floor_char_boundary(range.end + reach)]
    }

    /// The white space that begins the line of `offset`.
    pub fn indent_at(&self, offset: usize) -> &'a str {
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }
}

fn language(path: &str) -> Language {
    let name = file_name(path).to_lowercase();
    match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
        "html" | "htm" | "xhtml" | "shtml" | "jinja" | "jinja2" | "j2" | "njk" | "twig" | "ejs" | "erb" | "hbs"
        | "handlebars" | "mustache" | "liquid" | "tpl" | "tmpl" | "mako" | "pt" | "pug" | "vue" | "svelte"
        | "astro" => Language::Markup,
        "py" => Language::Python,
        "js" | "mjs" | "cjs" | "jsx" | "ts" | "tsx" => Language::Script,
        "php" | "phtml" | "inc" => Language::Php,
        "css" | "scss" | "less" => Language::Style,
        "json" | "yaml" | "yml" | "toml" | "ini" | "xml" => Language::Data,
        "md" | "markdown" | "rst" | "txt" | "csv" | "sql" | "" => Language::Prose,
        _ => Language::Other,
    }
}

/// The folder in which a build is run, if `path` is one of its inputs.
fn project_of(path: &str) -> Option<&str> {
    let input = pattern!(r"(?:^|/)((?:src|_layouts|_includes|_posts)/|(?:_config\.yml|conf\.py)$)");
    Some(&path[..input.captures(path)?.get(1)?.start()])
}

/// The next build would undo an edit there. Where no source lies beside it, such a folder is all that there is to mend.
fn is_built(path: &str, projects: &HashSet<&str>) -> bool {
    let outputs = pattern!(r"(?:^|/)((?:dist|build|out|_site|_build)/)").captures_iter(path);
    outputs.filter_map(|found| found.get(1)).any(|output| projects.contains(&path[..output.start()]))
}

/// False for what is installed, minified, secret, left over from an edit, or part of the checks: no repair belongs there.
fn is_own(SourceFile { path, text }: &SourceFile) -> bool {
    let elsewhere = pattern!(
        r"(?ix) (^|/) (node_modules|bower_components|vendors?|third[_-]party|site-packages|venv|__pycache__|__tests__
                      |tests?|e2e|cypress|\.[^/]+|[^/]+\.(dist|egg)-info) /
        | (^|/) (test_[^/]*\.py|tests\.py|conftest\.py|sitemend\.toml|dockerfile[^/]*|licen[cs]e(\.txt|\.md)?|\.[^/]+) $
        | (_test\.py|\.(test|spec)\.\w+|[.-](min|bundle)\.(js|css)|\.(map|lock|svg|log|po|pot|diff|patch|rej|orig|bak|old)|~) $"
    );
    let is_minified = || {
        matches!(language(path), Language::Script | Language::Style)
            && text.len() > 5000
            && text.len() / text.lines().count() > 300
    };
    text.len() <= LARGEST_FILE_BYTES
        && !elsewhere.is_match(path)
        && !is_secret_file(path)
        && !is_dependency_manifest(path)
        && !is_minified()
}
