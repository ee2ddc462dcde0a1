//! Which files are the site's own, and what they are written in.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use sitemend_core::manifest::{SourceFile, is_dependency_manifest, is_secret_file};

use super::handlers::{self, Definitions};
use super::markup::{self, Tag};
use super::routes::{self, Listed, Route};
use super::{Language, pattern};

/// Nobody writes a larger file by hand.
const LARGEST_FILE_BYTES: usize = 2 * 1024 * 1024;

pub struct Site<'a> {
    pub files: Vec<File<'a>>,
    /// The paths to which a GET got 404.
    pub(super) missing: BTreeSet<&'a str>,
    /// The routes that the app itself lists, where it was asked.
    pub listed: Vec<Listed>,
    routes: OnceCell<Vec<Route>>,
    definitions: OnceCell<Definitions<'a>>,
}

pub struct File<'a> {
    /// Its place in [`Site::files`].
    pub index: usize,
    pub path: &'a str,
    pub text: &'a str,
    pub language: Language,
    /// A library or a generated file that lies among the site's own.
    pub is_borrowed: bool,
    tags: OnceCell<Vec<Tag<'a>>>,
}

impl<'a> Site<'a> {
    /// `missing` are the paths to which a GET got 404, and `listing` is what the app printed of its routes.
    pub fn new(sources: &'a [SourceFile], missing: BTreeSet<&'a str>, listing: &str) -> Self {
        let projects: HashSet<&str> = sources.iter().filter_map(|source| project_of(&source.path)).collect();
        let own = sources.iter().filter(|source| is_own(source) && !is_built(&source.path, &projects)).enumerate();
        let files = own.map(|(index, SourceFile { path, text })| File {
            index,
            path,
            text,
            language: Language::of(path),
            is_borrowed: is_borrowed(text),
            tags: OnceCell::new(),
        });
        let listed = routes::listed(listing);
        Self { files: files.collect(), missing, listed, routes: OnceCell::new(), definitions: OnceCell::new() }
    }

    pub fn routes(&self) -> &[Route] {
        self.routes.get_or_init(|| routes::declared(self))
    }

    pub fn definitions(&self) -> &Definitions<'a> {
        self.definitions.get_or_init(|| handlers::definitions(self))
    }

    pub fn programs(&self) -> impl Iterator<Item = &File<'a>> {
        self.files.iter().filter(|file| file.language.is_program())
    }

    /// The files that can shape a page or answer a request.
    pub fn code(&self) -> impl Iterator<Item = &File<'a>> {
        self.files.iter().filter(|file| !matches!(file.language, Language::Prose | Language::Style))
    }

    /// Up to four that answer `path`, of those that leave the least of it to parameters.
    pub fn routes_for(&self, path: &str) -> Vec<&Route> {
        let mut routes: Vec<&Route> = self.routes().iter().filter(|route| route.matches(path)).collect();
        let least = routes.iter().map(|route| route.vagueness(path)).min();
        routes.retain(|route| Some(route.vagueness(path)) == least);
        routes.truncate(4);
        routes
    }

    /// The templates that the handlers of `path` name, and those that these include.
    pub fn templates_of(&'a self, path: &str) -> Vec<usize> {
        let code = self
            .routes_for(path)
            .into_iter()
            .flat_map(|route| handlers::reach(self, route.handler.0, route.handler.1.clone()));
        let named: Vec<&File> = code.flat_map(|(file, range)| self.named_in(&file.text[range])).collect();
        let parts = named.iter().take(20).flat_map(|template| self.named_in(template.text));
        named.iter().copied().chain(parts).map(|template| template.index).collect()
    }

    /// The templates that `text` names, as a handler does when it renders one.
    pub fn named_in(&self, text: &str) -> Vec<&File<'a>> {
        // In a table of pages, any string may be a template's name.
        let names = match text.trim().lines().count() {
            ..=2 => pattern!(r#"["']([\w.-][\w/.-]*)["']"#),
            _ => pattern!(
                r#"(?:render\w*|include|view)\(\s*["']([\w/.-]+)["']|\b(?:erb|render) :(\w+)|["']/?([\w/.-]+\.(?:html?|php|j2|jinja2?|ejs|twig|tpl|tmpl|gohtml))["']"#
            ),
        };
        let names: Vec<&str> = names.captures_iter(text).take(8).map(|found| found.extract::<1>().1[0]).collect();
        let is_named = |path: &str| {
            names.iter().any(|name| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/')))
        };
        let templates = self.files.iter().filter(|file| file.language.holds_pages());
        // `show.html.erb` and `show.blade.php` go by `show`.
        let stems = |path: &'a str| path.match_indices('.').map(move |(dot, _)| &path[..dot]);
        templates.filter(|file| is_named(file.path) || stems(file.path).any(is_named)).collect()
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

    /// Without its line break. Lines count from 1.
    pub fn line(&self, number: usize) -> Option<Range<usize>> {
        let mut lines = self.text.split_inclusive('\n');
        let start = lines.by_ref().take(number.checked_sub(1)?).map(str::len).sum();
        Some(start..start + lines.next()?.trim_end().len())
    }

    /// The parts that a browser runs: all of a script, and of a page its script elements and event handlers.
    pub fn script_parts(&self) -> Vec<Range<usize>> {
        if self.language == Language::Script {
            return std::iter::once(0..self.text.len()).collect();
        }
        let elements = self.tags().iter().filter(|tag| tag.name == "script").map(|tag| {
            let rest = &self.text[tag.span.end..];
            tag.span.end..tag.span.end + rest.find("</script").unwrap_or(rest.len())
        });
        let attributes = self.tags().iter().flat_map(|tag| &tag.attributes);
        let handlers = attributes.filter(|own| own.name.starts_with("on") || own.value.starts_with("javascript:"));
        elements.chain(handlers.map(|handler| handler.value_span.clone())).collect()
    }

    /// A bundle may hold libraries on lines that nobody wrote.
    pub fn is_minified_at(&self, offset: usize) -> bool {
        self.text.len() > 5000 && !self.around(&(offset..offset), 400).contains('\n')
    }

    /// The white space that begins the line of `offset`.
    pub fn indent_at(&self, offset: usize) -> &'a str {
        let line = &self.text[self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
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
        matches!(Language::of(path), Language::Script | Language::Style)
            && text.len() > 5000
            && text.len() / text.lines().count() > 300
    };
    text.len() <= LARGEST_FILE_BYTES
        && !elsewhere.is_match(path)
        && !is_secret_file(path)
        && !is_dependency_manifest(path)
        && !is_minified()
}

/// A library begins with its version and licence, and a generator says that it made the file.
fn is_borrowed(text: &str) -> bool {
    let head = &text[..text.floor_char_boundary(600)];
    let is_released = pattern!(r"^\W{0,3}/[*/]").is_match(head)
        && pattern!(r"(?i-u)/\*!|licen[cs]e|copyright|\(c\)").is_match(head)
        && pattern!(r"(?i-u)\bv?\d+\.\d+\.\d+|\bv(ersion:? ?)?\d+\.\d").is_match(head);
    is_released || pattern!(r"(?i-u)@generated|do not edit|(auto-?|automatically )generated").is_match(head)
}
