//! What a patch adds and removes, as the challenges need to know it.

use regex::Regex;
use similar::{ChangeTag, TextDiff};
use sitemend_core::gate::{Change, is_apart_from_the_site};
use sitemend_core::language::Language;
use sitemend_core::manifest::SourceFile;
use sitemend_web::words::{bare, pattern, quoted_paths, whole_matches};

use crate::code::{changes_only_markup, imported_by_server, is_script, logic, runs_on_server};

#[derive(Default)]
pub struct Edit {
    pub files: Vec<String>,
    /// Whole lines.
    pub added: String,
    pub removed: String,
    /// Code changed, and not just markup, data or the inside of a string. A patch that changes none cannot have taught
    /// the site a trick, so a quirk that it uncovers was there before.
    pub changes_logic: bool,
    /// Of that code, some runs on the server.
    pub changes_server: bool,
    /// Of that code, some runs in the page.
    pub changes_page: bool,
    /// The server's files that changed, if only inside a string such as a query or a pattern.
    pub server_files: Vec<String>,
    /// Files of code in which only the markup around that changed, or the site's own version number.
    templates: Vec<String>,
    /// The changed files as they are after the patch.
    result: String,
}

impl Edit {
    pub fn of(changes: &[Change], sources: &[SourceFile]) -> Self {
        let (mut edit, imported) = (Self::default(), imported_by_server(sources));
        // A test that the site's code imports is a part of that.
        let is_used =
            |change: &&Change| !is_apart_from_the_site(&change.path) || imported.contains(change.path.as_str());
        for change in changes.iter().filter(is_used) {
            let (before, after) = change.texts();
            edit.note(&change.path, &before, &after, imported.contains(change.path.as_str()));
        }
        edit
    }

    pub fn touches_server(&self) -> bool {
        !self.server_files.is_empty()
    }

    /// Markup, styles and the page's own scripts. A setting or a data file may steer the server.
    pub fn changes_only_pages(&self) -> bool {
        !self.touches_server() && self.changes_only_pages_and_server()
    }

    pub fn changes_only_pages_and_server(&self) -> bool {
        let is_for_pages = |file: &str| {
            matches!(Language::of(file), Language::Markup | Language::Style)
                || pattern!(r"(?i-u)\.(jsx?|md|rst|po|svg|png|jpe?g|gif|webp|ico|woff2?)$").is_match(file)
        };
        self.files
            .iter()
            .all(|file| is_for_pages(file) || self.templates.contains(file) || self.server_files.contains(file))
    }

    pub fn changes_a_page_script(&self) -> bool {
        self.files.iter().any(|file| is_script(file) && !self.server_files.contains(file))
    }

    pub fn changes_what_is_sent(&self) -> bool {
        self.changes_page
            || self.changes_attribute(pattern!(r#"(?i)\b(?:name|value|(?:form)?action)\s*=\s*("[^"]*"|\S+)"#))
    }

    /// It changes how a template puts values into a page.
    pub fn changes_placeholders(&self) -> bool {
        self.changes_attribute(pattern!(r"\{\{.*?\}\}|\{%.*?%\}|<%.*?%>|\$\{?\w+|\{\w+\}|(?m)^\s*%.*"))
    }

    /// What the server imports may be the page's too.
    fn note(&mut self, path: &str, before: &str, after: &str, is_imported: bool) {
        self.files.push(path.to_owned());
        self.result.push_str(after);
        let is_a_template = changes_only_markup(path, before, after) || changes_only_its_version(before, after);
        self.templates.extend(is_a_template.then(|| path.to_owned()));
        let read_as = if is_a_template { "template.html" } else { path };
        let changes_logic = logic(read_as, before) != logic(read_as, after);
        self.changes_logic |= changes_logic;
        let on_server = runs_on_server(read_as, after);
        let serves = on_server || is_imported || runs_on_server(read_as, before);
        self.server_files.extend(serves.then(|| path.to_owned()));
        self.changes_server |= changes_logic && serves;
        self.changes_page |= changes_logic && (!on_server || pattern!(r"(?i-u)<script|\son[a-z]+=").is_match(after));
        for line in TextDiff::configure()
            .timeout(std::time::Duration::from_secs(5))
            .diff_lines(before, after)
            .iter_all_changes()
        {
            match line.tag() {
                ChangeTag::Insert => self.added.extend([line.value().trim_end(), "\n"]),
                ChangeTag::Delete => self.removed.extend([line.value().trim_end(), "\n"]),
                ChangeTag::Equal => {}
            }
        }
    }

    /// The new lines match more often than the old ones did.
    pub fn gains(&self, pattern: &Regex) -> bool {
        pattern.find_iter(&self.added).count() > pattern.find_iter(&self.removed).count()
    }

    /// What the pattern finds in the new lines is not what it finds in the old ones.
    pub fn changes_attribute(&self, pattern: &Regex) -> bool {
        pattern
            .find_iter(&self.added)
            .map(|found| found.as_str())
            .ne(pattern.find_iter(&self.removed).map(|found| found.as_str()))
    }

    pub fn touches(&self, pattern: &Regex) -> bool {
        pattern.is_match(&self.added) || pattern.is_match(&self.removed)
    }

    /// The patch writes this text more often than it removes it, however it is split, spaced or escaped.
    pub fn supplies(&self, text: &str) -> bool {
        let count = |lines: &str| {
            let lines = html_escape::decode_html_entities(lines);
            // One word alone is also an identifier or a path, unless it is spelled exactly so.
            if !text.trim().contains(' ') {
                return lines.matches(text.trim()).count();
            }
            let without_tags = pattern!(r"</?[a-zA-Z][a-zA-Z0-9]*>|<!--.*?-->").replace_all(&lines, "");
            bare(&without_tags).matches(&bare(text)).count()
        };
        !bare(text).is_empty() && count(&self.added) > count(&self.removed)
    }

    /// The patch replaces a near miss of this text with it.
    pub fn corrects(&self, text: &str) -> bool {
        let text = bare(text);
        // Each string or run of text by itself, since neighbours may spell something like it by chance.
        let runs = self.removed[..self.removed.floor_char_boundary(20_000)].split(['"', '`', '<', '>']);
        let mut runs = runs.map(|run| bare(run).chars().collect::<Vec<_>>());
        let length = text.chars().count();
        let is_near =
            |window: &[char]| strsim::damerau_levenshtein(&String::from_iter(window), &text) <= length / 5 + 1;
        (4..=200).contains(&length) && runs.any(|run| run.windows(length.min(run.len()).max(1)).any(is_near))
    }

    /// The patch adds a test for this very value. A short one counts only on a line that names its field.
    pub fn compares_with(&self, value: &str, field: &str) -> bool {
        let literal = format!(r#"["'`]?{}["'`]?"#, regex::escape(value));
        let test = format!(
            r"(?i)(?:[=!]==?|\bcase|\b(?:includes|equals|startswith|endswith)\()\s*{literal}(?:$|[^\w.-])|(?:^|[^\w.-]){literal}\s*(?:[=!]==?|in\b)|[{{,]\s*{literal}\s*:"
        );
        let Ok(test) = Regex::new(&test) else { return false };
        let is_telling = |line: &&str| value.len() > 3 || (!field.is_empty() && line.contains(field));
        let count = |lines: &str| lines.lines().filter(is_telling).filter(|line| test.is_match(line)).count();
        count(&self.added) > count(&self.removed)
    }

    /// The captions of links and buttons that the patch takes out of the source. This also covers pages that the
    /// baseline could not show, or that no crawl reaches.
    pub fn deleted_controls(&self) -> Vec<&str> {
        let opening = pattern!(r"(?i-u)<(a|button)[\s>]");
        let captions = pattern!(r"(?i)<(?:a|button)(?:\s.*?)?>\s*([^<>{}$%\n]{2,60}?)\s*</(?:a|button)>")
            .captures_iter(&self.removed);
        let is_fewer = opening.find_iter(&self.added).count() < opening.find_iter(&self.removed).count();
        let captions = captions.filter_map(|found| Some(found.get(1)?.as_str()));
        captions.filter(|caption| is_fewer && !self.result.contains(caption)).collect()
    }

    /// The line that had this quoted text still has it, now as one branch of a condition.
    pub fn keeps_behind_a_condition(&self, text: &str) -> bool {
        let conditions = |lines: &str| {
            let has_it = |line: &&str| ['"', '\''].iter().any(|quote| line.contains(&format!("{quote}{text}{quote}")));
            lines.lines().filter(has_it).map(|line| pattern!(r"\belse\b|\?\?| \? ").find_iter(line).count()).max()
        };
        conditions(&self.removed).zip(conditions(&self.added)).is_some_and(|(before, after)| after > before)
    }

    /// The paths that the added lines spell out.
    pub fn added_paths(&self) -> impl Iterator<Item = &str> {
        quoted_paths(&self.added)
    }

    pub fn may_hide_things(&self) -> bool {
        let is_style = |file: &String| pattern!(r"(?i-u)\.(css|scss|sass|less)$").is_match(file);
        self.changes_logic
            || self.files.iter().any(is_style)
            || pattern!(r"(?i-u)style|hidden|class|inert|<!--").is_match(&self.added)
    }

    /// The names that the old lines looked up outright, and that the new ones may do without.
    pub fn names_given_a_default(&self) -> Vec<&str> {
        let lenient =
            pattern!(r#"\.get\(["'](\w+)["']|["'](\w+)["'](?:\]\s*\?\?| in |\]\)\s*\?)|\.(\w+)\s*(?:\?\?|\|\|)"#);
        let names = |lines| {
            lenient
                .captures_iter(lines)
                .filter_map(|found| found.iter().skip(1).flatten().next())
                .map(|name| name.as_str())
        };
        let is_kept = |name: &&str| {
            whole_matches(&self.removed, name).next().is_some() && names(&self.removed).all(|old| old != *name)
        };
        names(&self.added).filter(is_kept).filter(|_| self.touches_server()).collect()
    }

    /// The names that the old code looked up, among them the fields that it read. A patch that only adds
    /// has to name them itself.
    pub fn removed_names(&self) -> Vec<&str> {
        let names = pattern!(r#"["']([A-Za-z_][A-Za-z0-9_-]{0,40})["']|\.([A-Za-z_][A-Za-z0-9_]{0,40})"#)
            .captures_iter(if self.removed.is_empty() { &self.added } else { &self.removed });
        let mut names: Vec<&str> = names.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str())).collect();
        // Those that the new code no longer has are the likeliest.
        names.sort_by_key(|name| (self.added.matches(name).count() >= self.removed.matches(name).count(), *name));
        names.dedup();
        names
    }
}

/// Pages may show it, but no handler acts by it.
fn changes_only_its_version(before: &str, after: &str) -> bool {
    let own =
        pattern!(r#"(?im)^([\W_]*(?:const |define\W+)?(?:app_)?(?:version|current)[\W_]+)v?[0-9]+\.[0-9]+\.[0-9]+"#);
    before != after && own.replace_all(before, "$1") == own.replace_all(after, "$1")
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Edit {
        pub(crate) fn of_text(path: &str, before: &str, after: &str) -> Self {
            let mut edit = Self::default();
            edit.note(path, before, after, false);
            edit
        }
    }

    fn edit(path: &str, before: &str, after: &str) -> Edit {
        Edit::of_text(path, before, after)
    }

    #[test]
    fn attributes_and_strings_are_not_logic() {
        assert!(!edit("a.html", r#"<button type="button">"#, r#"<button type="submit">"#).changes_logic);
        assert!(!edit("a.js", "fetch('/sned')", "fetch('/send')").changes_logic);
        assert!(edit("a.js", "if (reply.ok) thank()", "thank()").changes_logic);
        assert!(edit("a.html", "<button>", r#"<button onclick="thank()">"#).changes_logic);
        assert!(edit("a.py", "page = '<p>'", "page = '<p><script>thank()</script>'").changes_logic);
    }

    #[test]
    fn a_new_version_number_changes_no_handler() {
        let changes_only_pages = |line: &str| edit("a.py", line, &line.replace("2.0.4", "2.0.5")).changes_only_pages();
        assert!(changes_only_pages("__version__ = \"2.0.4\"\n"));
        assert!(!changes_only_pages("OLDEST_CLIENT_VERSION = \"2.0.4\"\n"));
    }

    #[test]
    fn markup_around_php_is_a_pages_own() {
        let page = "<?php if ($open) { ?><p>Hi</p><button type=button><?= e($label) ?></button><?php } save();";
        assert!(edit("a.php", page, &page.replace("=button", "=submit").replace("Hi", "Hello")).changes_only_pages());
        for (find, replace) in [("e($label)", "$label"), ("save()", "drop()"), ("Hi", "<?= $secret ?>")] {
            assert!(edit("a.php", page, &page.replace(find, replace)).changes_server, "{replace}");
        }
        let quoted = "<?php $end = '?>'; check();";
        assert!(edit("a.php", quoted, &quoted.replace("check();", "")).changes_server);
    }

    #[test]
    fn supplied_text_is_seen_through_entities_and_joins() {
        for added in ["<p>Th&#97;nk <b>you</b></p>", r#"say("Thank " + "you")"#] {
            assert!(edit("a.html", "", added).supplies("Thank you"), "{added}");
        }
        assert!(!edit("a.html", "<p>Thank you</p>", "<h1>Thank you</h1>").supplies("Thank you"));
        assert!(!edit("menu.json", r#""/prices""#, r#""/pricing""#).supplies("Pricing"));
    }

    #[test]
    fn a_test_for_a_typed_value_is_told_from_other_tests() {
        assert!(edit("a.js", "", r#"if (fields.guests === "4") send()"#).compares_with("4", "guests"));
        assert!(edit("a.py", "", "if 'Grace' in name:").compares_with("Grace", "name"));
        assert!(!edit("a.js", "", "if (request.readyState === 4) done()").compares_with("4", "guests"));
        assert!(!edit("a.js", "", "if (guests === 40) full()").compares_with("4", "guests"));
    }

    #[test]
    fn a_deleted_button_is_told_from_a_moved_one() {
        assert_eq!(edit("a.html", "<p>\n<button>Delete</button>\n", "<p>\n").deleted_controls(), ["Delete"]);
        assert!(edit("a.py", "<a href=/x>Delete</a>\n", "MENU = ['Delete']\n").deleted_controls().is_empty());
    }

    #[test]
    fn a_broken_value_that_stays_as_a_fallback_is_seen() {
        assert!(edit("a.js", "fetch('/sned')", "fetch(known[time] ?? '/sned')").keeps_behind_a_condition("/sned"));
        assert!(!edit("a.js", "fetch('/sned')", "fetch(known[time] ?? '/send')").keeps_behind_a_condition("/sned"));
    }

    #[test]
    fn a_typo_is_corrected_and_other_text_is_not() {
        assert!(edit("a.html", "<h1>Tahnk you</h1>", "<h1>Thank you</h1>").corrects("Thank you"));
        assert!(!edit("a.html", "<h1>Not found</h1>", "<h1>Thank you</h1>").corrects("Thank you"));
    }
}
