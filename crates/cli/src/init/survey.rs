//! A read-only view of the site's own files.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;
use sitemend_core::input::InputError;
use sitemend_core::manifest::file_name;
pub use sitemend_core::pattern;
use sitemend_sandbox::SandboxError;

const MOST_READ_BYTES: u64 = 512 * 1024;

pub struct Survey {
    root: PathBuf,
    /// What a copy would hold.
    files: BTreeSet<String>,
}

impl Survey {
    pub fn of(site: &Path) -> Result<Self, InputError> {
        let files = sitemend_sandbox::find_site_files(site).map_err(|error| match error {
            SandboxError::Input(error) => error,
            other => InputError::new(other.to_string()),
        })?;
        Ok(Self { root: site.canonicalize().unwrap_or_else(|_| site.to_owned()), files: files.into_iter().collect() })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains(path)
    }

    /// Git-ignored or not.
    pub fn has_on_disk(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    pub fn first<'a>(&self, paths: &[&'a str]) -> Option<&'a str> {
        paths.iter().copied().find(|path| self.has(path))
    }

    /// The site's own files with this ending, shallowest first.
    pub fn sources(&self, ending: &str) -> Vec<&str> {
        let is_foreign =
            |part: &str| matches!(part, "node_modules" | "vendor" | "site-packages") || part.starts_with('.');
        let own = self.files.iter().filter(|path| path.ends_with(ending) && !path.split('/').any(is_foreign));
        let mut sources: Vec<&str> = own.map(String::as_str).collect();
        sources.sort_by_key(|path| path.matches('/').count());
        sources
    }

    pub fn workflows(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str).filter(|path| path.starts_with(".github/workflows/"))
    }

    /// Globs of those that git does not ignore. They are large, and work only where they were made.
    pub fn virtual_environments(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter_map(|path| path.strip_suffix("/pyvenv.cfg")).map(|folder| format!("{folder}/**"))
    }

    /// Empty if it cannot be read, or lies outside the site.
    pub fn text(&self, path: &str) -> String {
        let path =
            self.root.join(path).canonicalize().ok().filter(|path| path.starts_with(&self.root) && path.is_file());
        let mut bytes = Vec::new();
        if let Some(file) = path.and_then(|path| std::fs::File::open(path).ok()) {
            file.take(MOST_READ_BYTES).read_to_end(&mut bytes).ok();
        }
        // PowerShell saves `pip freeze` as UTF-16.
        encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n")
    }

    pub fn readme(&self) -> String {
        let files = self.files.iter().filter(|path| path.to_lowercase().starts_with("readme"));
        files.map(|path| self.text(path) + "\n").collect()
    }

    pub fn last_commit(&self) -> Option<jiff::civil::Date> {
        let printed =
            sitemend_engine::Git(&self.root).line(&["log", "-1", "--no-show-signature", "--format=%cs", "--", "."]);
        printed.ok()?.parse().ok()
    }

    pub fn yaml(&self, path: &str) -> Value {
        sitemend_core::yaml_value(path, &self.text(path)).unwrap_or_default()
    }

    pub fn toml(&self, path: &str) -> Value {
        toml::from_str(&self.text(path)).unwrap_or_default()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.text(path)).unwrap_or_default()
    }
}

pub fn is_test(path: &str) -> bool {
    let name = file_name(path);
    path.split('/').any(|part| matches!(part, "test" | "tests" | "__tests__"))
        || name.starts_with("test_")
        || name.ends_with("_test.py")
        || name.contains(".test.")
        || matches!(name, "tests.py" | "conftest.py")
}

/// The first group of the first match.
pub fn capture(pattern: &Regex, text: &str) -> Option<String> {
    Some(pattern.captures(text)?.get(1)?.as_str().to_owned())
}

/// A port that the code names beside a word for listening.
pub fn fixed_port(code: &str) -> Option<u16> {
    let named = pattern!(
        r#"(?i)(?:listen\w*|serve\w*|\.run|\.start|\bport|addr\w*)\b[^\n\w]{1,12}(?:[\w.]*(?::|["'], *))?(\d{4,5})\b"#
    );
    capture(named, code)?.parse().ok()
}

pub fn reads_port(code: &str) -> bool {
    pattern!(r#"(?i:env\w*)[.\w]*[(\[]\s*["']PORT["']|env\.PORT\b|\bPORT\b[^;\n]*\}\s*=\s*process\.env"#).is_match(code)
}
