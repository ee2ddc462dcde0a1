//! Requests that overlap all pass a check before any of them inserts. The fix makes them take turns.

use std::ops::Range;

use super::case::Case;
use super::change::{Change, Fix};
use sitemend_source::{File, Language, handlers, pattern};

pub fn fixes(case: &Case) -> Vec<Fix> {
    let Some((method, path)) = overlapping(case) else { return Vec::new() };
    let reached = case.handlers(path, method).into_iter();
    let reached: Vec<_> = reached.flat_map(|(file, range)| handlers::reach(case.site, file.index, range)).collect();
    let cause = format!("{method} {path} checks and then inserts, so requests that overlap each insert.");
    let serving = Serving::of(case);
    let mut fixes = Vec::new();
    for (depth, (file, range)) in reached.iter().enumerate() {
        let Some(function) = Function::at(file, range) else { continue };
        // The check and the insert may stand in different helpers, and then only the handler spans both.
        let likelihood = match checks_then_inserts(&file.text[function.body.clone()]) {
            true => 0.75 + 0.01 * depth.min(9) as f64,
            false if depth == 0 && reached.iter().any(|(file, at)| inserts().is_match(&file.text[at.clone()])) => 0.5,
            false => continue,
        };
        let in_one_process = match file.language {
            _ if serving.has_workers => None,
            Language::Python => function.locked(),
            Language::Script => function.queued(),
            _ => None,
        };
        let remedy = "Make them take turns. The site declares no worker processes; those would need a shared lock.";
        fixes.extend(in_one_process.map(|changes| Fix::new(likelihood, &cause, remedy, changes)));
        let remedy = "Make them take turns, by a file lock that all processes on a machine share.";
        let across_processes = function.file_locked().filter(|_| !serving.has_green_threads);
        fixes.extend(across_processes.map(|changes| Fix::new(0.9 * likelihood, &cause, remedy, changes)));
    }
    fixes
}

/// What the site's own files say about how it is run in production, which may differ from how its copy runs.
struct Serving {
    has_workers: bool,
    /// Waiting for a file lock would stop the very thread that holds it.
    has_green_threads: bool,
}

impl Serving {
    fn of(case: &Case) -> Self {
        let is_own = |path: &str| !pattern!(r"(^|/)(node_modules|site-packages|vendor)/|lock(\.json)?$").is_match(path);
        let says = |words: &regex::Regex| {
            case.brief.sources.iter().any(|file| is_own(&file.path) && words.is_match(&file.text))
        };
        let workers = pattern!(
            r"(?i-u)\b(gunicorn|uwsgi|mod_wsgi|WEB_CONCURRENCY|ForkingMixIn|pm2)\b|--workers\b|\b(workers|processes)=[2-9]|\b(cluster|os)\.fork\("
        );
        Self { has_workers: says(workers), has_green_threads: says(pattern!(r"(?-u)\b(gevent|eventlet)\b")) }
    }
}

/// The method and path of the last write that one step sent more than once.
fn overlapping<'s>(case: &Case<'s>) -> Option<(&'s str, &'s str)> {
    let at_once = pattern!(r"^send ([A-Z]+) (/[^\s?]*)\S*, \d+ at once");
    case.steps.iter().rev().find_map(|step| {
        if let Some(found) = at_once.captures(&step.summary) {
            return Some(found.extract().1.into());
        }
        let mut writes = step.exchanges.iter().filter(|sent| sent.method != "GET");
        let first = writes.next().filter(|_| step.summary.starts_with("double-click"))?;
        writes.any(|other| other.path == first.path).then(|| (first.method.as_str(), first.path_only()))
    })
}

fn inserts() -> &'static regex::Regex {
    pattern!(r"(?i)\binsert|\.(add|append|push|create|save|set|write\w*)\(|\b(add|create|save|store)_?\w*\(|\] = ")
}

fn checks_then_inserts(code: &str) -> bool {
    pattern!(r"\bif\b").find(code).is_some_and(|check| inserts().is_match(&code[check.end()..]))
}

struct Function<'s> {
    file: &'s File<'s>,
    head: &'s str,
    /// Whole lines, without a closing brace or a docstring.
    body: Range<usize>,
}

impl<'s> Function<'s> {
    fn at(file: &'s File<'s>, range: &Range<usize>) -> Option<Self> {
        let code = &file.text[range.clone()];
        let opening = match file.language {
            Language::Python => pattern!(r#"(?s):[ \t]*\r?\n(\s*""".*?"""[ \t]*\r?\n)?"#),
            _ => pattern!(r"\{[ \t]*\r?\n"),
        };
        let head = &code[..opening.find(code).filter(|_| !code.trim_start().starts_with("class "))?.end()];
        let (start, outer) = (range.start + head.len(), file.indent_at(range.start).len());
        let is_inside = |(line, is_code): &(&str, bool)| !is_code || line.len() - line.trim_start().len() > outer;
        let lines = handlers::code_lines(&file.text[start..range.end]).take_while(is_inside);
        let length: usize = lines.map(|(line, _)| line.len()).sum();
        let body = start..start + file.text[start..start + length].trim_end().len();
        (!body.is_empty()).then_some(Self { file, head, body })
    }

    fn name(&self) -> &'s str {
        let named = pattern!(r"\b(?:def|function|const)\s+(\w+)|/([A-Za-z]\w*)/?.,").captures(self.head);
        named.map_or("write", |found| found.extract::<1>().1[0])
    }

    /// The body, one `step` deeper, between two pieces of code.
    fn wrapped(&self, opening: &str, step: &str, closing: &str) -> Change {
        let lines = handlers::code_lines(&self.file.text[self.body.clone()]);
        let lines = lines.map(|(line, is_code)| format!("{}{line}", if is_code { step } else { "" }));
        self.file.replace(self.body.clone(), format!("{opening}{}{closing}", lines.collect::<String>()))
    }

    /// The body's indentation, and one level of it.
    fn indents(&self) -> (&'s str, &'s str) {
        let rest = &self.file.text[self.body.clone()];
        let inner = self.file.indent_at(self.body.start + rest.len() - rest.trim_start().len());
        let outer = self.file.indent_at(self.body.start - self.head.len());
        (inner, inner.strip_prefix(outer).unwrap_or(inner))
    }

    /// Where the top-level statement around it begins, with its decorators and comments.
    fn statement_start(&self) -> usize {
        let before = &self.file.text[..self.body.start - self.head.len() + 1];
        let starts = pattern!(r"(?m)^(?:(?:@|#|//|/\*| \*).*\n)*[A-Za-z_$]").find_iter(before);
        starts.last().map_or(0, |found| found.start())
    }

    fn locked(&self) -> Option<Vec<Change>> {
        let (module, with) =
            if self.head.contains("async def") { ("asyncio", "async with") } else { ("threading", "with") };
        let (lock, (indent, step)) = (format!("{}_LOCK", self.name().to_uppercase()), self.indents());
        let body = self.wrapped(&format!("{indent}{with} {lock}:\n"), step, "");
        let declared = self.declared(module, format!("{lock} = {module}.Lock()\n\n\n"));
        (!self.file.text.contains(&lock)).then(|| [vec![body], declared].concat())
    }

    /// Each `open` is a lock holder of its own, so this holds between threads too.
    fn file_locked(&self) -> Option<Vec<Change>> {
        let (indent, step) = self.indents();
        let opening = format!("{indent}with open(__file__) as turn:\n{indent}{step}fcntl.flock(turn, fcntl.LOCK_EX)\n");
        let may_block = self.file.language == Language::Python && !self.head.contains("async def");
        let is_free = !pattern!(r"\b(turn|flock)\b").is_match(self.file.text);
        (may_block && is_free)
            .then(|| [vec![self.wrapped(&opening, step, "")], self.declared("fcntl", String::new())].concat())
    }

    /// Imports `module`, and puts `declaration` above the function.
    fn declared(&self, module: &str, mut declaration: String) -> Vec<Change> {
        let (start, text, import) = (self.statement_start(), self.file.text, format!("import {module}"));
        let mut changes = Vec::new();
        if !text.lines().any(|line| line == import) {
            let imports = pattern!(r"(?m)^(import \w|from [\w.]+ import).*").find_iter(&text[..start]);
            let mut imports = imports.filter(|line| !line.as_str().contains("__future__"));
            match imports.find(|line| line.as_str().starts_with("from") || line.as_str() > import.as_str()) {
                Some(next) => changes.push(self.file.insert(next.start(), format!("{import}\n"))),
                None => declaration.insert_str(0, &format!("{import}\n\n")),
            }
        }
        changes.push(self.file.insert(start, declaration));
        changes
    }

    /// Code that never waits cannot be overtaken.
    fn queued(&self) -> Option<Vec<Change>> {
        let (turn, (indent, step)) = (format!("{}Turn", self.name()), self.indents());
        let opening = format!(
            "{indent}const earlierTurn = {turn};\n{indent}let endTurn;\n\
             {indent}{turn} = new Promise((resolve) => (endTurn = resolve));\n{indent}await earlierTurn;\n{indent}try {{\n"
        );
        let closing = format!("\n{indent}}} finally {{\n{indent}{step}endTurn();\n{indent}}}");
        let declaration = self.file.insert(self.statement_start(), format!("let {turn} = Promise.resolve();\n\n"));
        let waits = self.file.text[self.body.clone()].contains("await ") && !self.file.text.contains(&turn);
        waits.then(|| vec![self.wrapped(&opening, step, &closing), declaration])
    }
}
