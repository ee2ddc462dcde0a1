//! Which of a site's files are its suites'.

use sitemend_core::gate::is_test;
use sitemend_core::manifest::{SourceFile, inside_path};
use sitemend_core::pattern;
use sitemend_core::settings::Suite;

/// Those that a suite's command names, that use Playwright or `BASE_URL`, and the tests beside them.
pub(crate) fn suite_files(suites: &[Suite], sources: &[SourceFile]) -> Vec<String> {
    if suites.is_empty() {
        return Vec::new();
    }
    let words = suites.iter().flat_map(|suite| &suite.command).filter_map(|word| inside_path(word.split("::").next()?));
    let named: Vec<String> = words.filter(|path| !path.is_empty()).collect();
    let is_in = |path: &str, folder: &str| path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
    let imports_playwright = pattern!(
        r#"(?m)^\s*(from|import) playwright\b|(from |require\()["'](@playwright/test|playwright(/test)?)["']"#
    );
    let is_core = |file: &&SourceFile| {
        imports_playwright.is_match(&file.text)
            || named.contains(&file.path)
            || (is_test(&file.path)
                && (file.text.contains("BASE_URL") || named.iter().any(|own| is_in(&file.path, own))))
    };
    let core: Vec<&str> = sources.iter().filter(is_core).map(|file| file.path.as_str()).collect();
    let folders: Vec<&str> = core.iter().filter_map(|path| Some(path.rsplit_once('/')?.0)).collect();
    let belongs =
        |path: &&String| core.contains(&path.as_str()) || (is_test(path) && folders.iter().any(|own| is_in(path, own)));
    sources.iter().map(|file| &file.path).filter(belongs).cloned().collect()
}
