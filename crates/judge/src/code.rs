//! Which of a site's files run on its server, and which of their text is code.

use std::collections::{BTreeMap, BTreeSet};

use sitemend_core::language::Language;
use sitemend_core::manifest::SourceFile;
use sitemend_source::compare::php_code;
use sitemend_web::words::pattern;

/// By the file's own name and text.
pub fn runs_on_server(path: &str, text: &str) -> bool {
    let node = pattern!(
        r#"\brequire\(|\bmodule\.exports\b|from\s*["'](node:|(https?|fs|path)["']|express|fastify|koa|hono|next/server)|\b(Deno|Bun)\.serve\(|\bcreateServer\(|\breq\.(body|query|params|session)\b|\bfunction (GET|POST|PUT|PATCH|DELETE)\("#
    );
    Language::of(path).runs_only_on_servers()
        || (is_script(path) && node.is_match(text))
        || (Language::of(path) == Language::Script && pattern!(r#"["']use server["']"#).is_match(text))
}

/// It is PHP, and all between its tags stays as it is.
pub fn changes_only_markup(path: &str, before: &str, after: &str) -> bool {
    Language::of(path) == Language::Php && php_code(before).is_some_and(|code| Some(code) == php_code(after))
}

/// The scripts that the server's own import, however indirectly. Such a module may show no sign of where it runs.
pub fn imported_by_server(sources: &[SourceFile]) -> BTreeSet<&str> {
    let scripts = sources.iter().filter(|file| is_script(&file.path) && is_own(&file.path));
    let mut waiting: Vec<&SourceFile> = scripts.clone().filter(|file| runs_on_server(&file.path, &file.text)).collect();
    let mut unreached: BTreeMap<String, &SourceFile> = scripts.map(|file| (module("", &file.path), file)).collect();
    let mut reached = BTreeSet::new();
    while let Some(importer) = waiting.pop() {
        for import in pattern!(r#"\b(?:from|import|require)\s*\(?["'](\.[^"'\n]*)["']"#).captures_iter(&importer.text) {
            if let Some(file) = unreached.remove(&module(&importer.path, &import[1])) {
                reached.insert(file.path.as_str());
                waiting.push(file);
            }
        }
    }
    reached
}

/// One name for every way in which the file `importer` can spell a module.
fn module(importer: &str, written: &str) -> String {
    let mut parts: Vec<&str> = importer.split('/').collect();
    parts.pop();
    for part in written.split('/') {
        match part {
            ".." => drop(parts.pop()),
            "." | "" => {}
            _ => parts.push(part),
        }
    }
    pattern!(r"(?:/index)?(?:\.[cm]?[jt]s)?$").replace(&parts.join("/"), "").into_owned()
}

pub fn is_script(path: &str) -> bool {
    pattern!(r"(?i-u)\.[cm]?[jt]s$").is_match(path)
}

/// Not a library, a built file or prose.
pub fn is_own(path: &str) -> bool {
    !pattern!(r"(?i-u)node_modules/|vendor/|\.min\.|\.(css|svg|md|lock|map)$").is_match(path)
}

/// A file's code with its strings emptied and its spacing gone. Scripts count wherever they stand, even in a string.
pub fn logic(path: &str, text: &str) -> String {
    let embedded = pattern!(
        r#"(?is)<script\b[^>]*>(.*?)</script|\son[a-z]+\s*=\s*\\?(?:"([^"]*)|'([^']*)|([^\s>]+))|javascript:([^"]*)|(\{%-?\s*(?:if|el|for|set|macro).*?%\}|\{\{(?:[^}]*\s|#)?(?:if|range|each|unless)\s[^}]*\}\}|(?m:^[ \t]*%[^\n]*)|<\?.*?\?>|<%.*?%>|http-equiv)"#
    );
    // These have a syntax of their own for code, which `embedded` does not know.
    let has_own_syntax = pattern!(r"(?i-u)\.(vue|svelte|astro|pug|pt|sql)$").is_match(path);
    let is_markup_or_data = !has_own_syntax
        && path.contains('.')
        && matches!(Language::of(path), Language::Markup | Language::Style | Language::Data | Language::Prose);
    let scripts = embedded
        .captures_iter(text)
        .filter_map(|found| found.iter().skip(1).flatten().next().map(|code| code.as_str()));
    let strings = pattern!(r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#);
    let code = scripts.chain((!is_markup_or_data).then_some(text));
    code.map(|code| strings.replace_all(code, "''").split_whitespace().collect::<String>() + ";").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_known_by_any_runtimes_signs() {
        for text in ["import http from 'http'", "Deno.serve(answer)", "Bun.serve({ fetch })"] {
            assert!(runs_on_server("main.js", text), "{text}");
        }
        assert!(runs_on_server("actions.tsx", "'use server'"));
        assert!(!runs_on_server("page.js", "import { get } from 'http-client'"));
    }

    #[test]
    fn a_module_belongs_to_the_server_that_imports_it() {
        let sources = [
            ("server.mjs", "import http from 'node:http'; import { save } from './lib'"),
            ("lib/index.ts", "export { check } from '../rules/check.js'"),
            ("rules/check.ts", "export const check = (name) => name.length < 80"),
            ("public/app.js", "import './check.js'"),
            ("public/check.js", ""),
        ];
        let sources = sources.map(|(path, text)| SourceFile { path: path.into(), text: text.into() });
        assert_eq!(imported_by_server(&sources), ["lib/index.ts", "rules/check.ts"].into());
    }
}
