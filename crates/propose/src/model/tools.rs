//! What a model may look at. Nothing here writes, and every answer is redacted before it is searched or cut.

use serde_json::{Value, json};
use sitemend_core::input::{closest, shorten};
use sitemend_core::manifest::{Entry, inside_path};
use sitemend_core::redact::Redactor;

use super::provider::Call;
use crate::Brief;
use crate::prompt::{Quote, data, is_withheld};

const MOST_ANSWER_BYTES: usize = 8000;
const MOST_MATCHES: usize = 60;
const MATCH_CHARS: usize = 200;

/// What only the caller can do for a model, since nothing in this crate runs anything.
pub trait Workbench {
    /// The names of the site's declared checks.
    fn checks(&self) -> Vec<String>;
    /// Runs one of them on a fresh copy of the baseline, and says how it went.
    fn run_check(&self, name: &str) -> impl Future<Output = String>;
    /// Told of each tool call before it is answered.
    fn announce(&self, call: &str);
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

pub fn offered(checks: &[String]) -> Vec<Tool> {
    let tool = |name, description, properties: Value, required: &[&str]| Tool {
        name,
        description,
        parameters: json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }),
    };
    let (text, number) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let mut tools = vec![
        tool(
            "read_file",
            "An excerpt of a source file, exactly as written. Lines count from 1; the default is from its start.",
            json!({ "path": text, "first_line": number, "last_line": number }),
            &["path"],
        ),
        tool(
            "search",
            "The lines of the site's own source that hold this text, in any letter case. It is not a pattern.",
            json!({ "text": text, "folder": text }),
            &["text"],
        ),
        tool(
            "list_routes",
            "The routes that the source declares, with their methods and handlers.",
            json!({ "containing": text }),
            &[],
        ),
        tool(
            "inspect_manifest",
            "The files of the site, or of one folder, with their sizes.",
            json!({ "folder": text }),
            &[],
        ),
    ];
    if !checks.is_empty() {
        let name = json!({ "name": { "type": "string", "enum": checks } });
        tools.push(tool("run_check", "Runs a declared check on the unpatched site.", name, &["name"]));
    }
    tools
}

/// The tools of one round.
pub struct Desk<'a, W> {
    brief: &'a Brief<'a>,
    redactor: &'a Redactor,
    workbench: &'a W,
    checks_run: Vec<(String, String)>,
    /// Each call in a few words.
    pub calls: Vec<String>,
    pub answers: Vec<String>,
}

impl<'a, W: Workbench> Desk<'a, W> {
    pub fn new(brief: &'a Brief<'a>, redactor: &'a Redactor, workbench: &'a W) -> Self {
        Self { brief, redactor, workbench, checks_run: Vec::new(), calls: Vec::new(), answers: Vec::new() }
    }

    pub async fn answer(&mut self, call: &Call) -> String {
        let arguments = call.input.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        let arguments: String = arguments.map(|(key, value)| format!(" {key}={value}")).collect();
        let words = Quote(self.redactor).line(&format!("{}{arguments}", call.name), 200);
        self.workbench.announce(&words);
        self.calls.push(words);
        let text = |key: &str| call.input[key].as_str().unwrap_or_default();
        let number = |key: &str| call.input[key].as_u64().or_else(|| text(key).parse().ok()).map(|n| n as usize);
        let answer = match call.name.as_str() {
            _ if !call.input.is_object() => Err("the arguments are not a JSON object".to_owned()),
            "read_file" => self.read(text("path"), number("first_line"), number("last_line")),
            "search" => self.search(text("text"), text("folder")),
            "list_routes" => self.routes(text("containing")),
            "inspect_manifest" => self.manifest(text("folder")),
            "run_check" => self.check(text("name")).await,
            _ => Err("there is no such tool".to_owned()),
        };
        let answer = data(&self.redactor.text(&answer.unwrap_or_else(|problem| format!("Error: {problem}"))));
        self.answers.push(answer.clone());
        answer
    }

    fn read(&self, path: &str, first: Option<usize>, last: Option<usize>) -> Result<String, String> {
        let readable = || self.brief.sources.iter().filter(|source| !is_withheld(&source.path, &source.text));
        let path = inside_path(path).ok_or("give a path inside the site, as inspect_manifest lists it")?;
        let source = readable().find(|source| source.path == path).ok_or_else(|| {
            let near = closest(&shorten(&path, 300), readable().map(|source| source.path.as_str()));
            format!("there is no such file to read{}", near.map(|near| format!("; try {near}")).unwrap_or_default())
        })?;
        let text = self.redactor.text(&source.text);
        let (first, count) = (first.unwrap_or(1).max(1), text.lines().count());
        let wanted = last.map_or(usize::MAX, |last| last.saturating_add(1).saturating_sub(first));
        let (excerpt, shown, _) = fit(text.lines().skip(first - 1).take(wanted).map(str::to_owned));
        match shown {
            0 => Err(format!("{path} has {count} lines, and none is in that range")),
            _ => Ok(format!("{path}, lines {first} to {} of {count}:\n{excerpt}", first + shown - 1)),
        }
    }

    fn search(&self, wanted: &str, folder: &str) -> Result<String, String> {
        let folder = as_prefix(folder)?;
        let pattern = regex::RegexBuilder::new(&regex::escape(wanted)).case_insensitive(true).build();
        let pattern = pattern.ok().filter(|_| !wanted.trim().is_empty()).ok_or("give a short `text` to look for")?;
        let site = self.brief.source();
        let mut matches = Vec::new();
        for file in site.files.iter().filter(|file| format!("{}/", file.path).starts_with(&folder)) {
            if matches.len() > MOST_MATCHES || !pattern.is_match(file.text) {
                continue;
            }
            let text = if is_withheld(file.path, file.text) { String::new() } else { self.redactor.text(file.text) };
            let found = text.lines().zip(1..).filter_map(|(line, number)| {
                let start = line.floor_char_boundary(pattern.find(line)?.start().saturating_sub(MATCH_CHARS / 2));
                Some(format!("{}:{number}: {}", file.path, shorten(line[start..].trim(), MATCH_CHARS)))
            });
            matches.extend(found.take(MOST_MATCHES + 1));
        }
        let more = if matches.len() > MOST_MATCHES { "\n[…] There are more; narrow the search." } else { "" };
        Ok(listing(matches.into_iter().take(MOST_MATCHES), "No line holds that text.") + more)
    }

    fn routes(&self, containing: &str) -> Result<String, String> {
        let routes = crate::prompt::routes(&self.brief.source()).into_iter().map(|route| self.redactor.text(&route));
        Ok(listing(routes.filter(|route| route.contains(containing)), "No such route was recognised; try search."))
    }

    fn manifest(&self, folder: &str) -> Result<String, String> {
        let folder = as_prefix(folder)?;
        let entries = self.brief.manifest.0.iter().filter(|(path, _)| path.starts_with(&folder));
        let shown = entries.filter(|(path, _)| !is_withheld(path, ""));
        let mut lines: Vec<(usize, String)> = shown
            .map(|(path, entry)| {
                let line = match entry {
                    Entry::File { size, .. } => format!("{path} ({size} bytes)"),
                    Entry::Symlink { .. } => format!("{path} (a link)"),
                    Entry::Folder => format!("{path}/"),
                };
                (path.matches('/').count(), self.redactor.text(&line))
            })
            .collect();
        // Where the list is cut, the top of the tree is what remains.
        lines.sort_by_key(|(depth, _)| *depth);
        Ok(listing(lines.into_iter().map(|(_, line)| line), "There are no files there."))
    }

    /// Once a round: the site does not change between calls.
    async fn check(&mut self, name: &str) -> Result<String, String> {
        if !self.workbench.checks().iter().any(|declared| declared == name) {
            return Err("the site declares no check of that name".to_owned());
        }
        if let Some((_, answer)) = self.checks_run.iter().find(|(done, _)| done == name) {
            return Ok(answer.clone());
        }
        let answer = Quote(self.redactor).tail(&self.workbench.run_check(name).await, MOST_ANSWER_BYTES);
        self.checks_run.push((name.to_owned(), answer.clone()));
        Ok(answer)
    }
}

fn as_prefix(folder: &str) -> Result<String, String> {
    let folder = inside_path(folder.trim_start_matches('/')).ok_or("give a folder inside the site")?;
    Ok(if folder.is_empty() { folder } else { folder + "/" })
}

fn listing(lines: impl Iterator<Item = String>, when_empty: &str) -> String {
    match fit(lines) {
        (_, 0, _) => when_empty.to_owned(),
        (text, _, 0) => text,
        (text, _, left_out) => format!("{text}\n[…] and {left_out} more"),
    }
}

/// As many lines as one answer holds, how many those are, and how many are left out.
fn fit(mut lines: impl Iterator<Item = String>) -> (String, usize, usize) {
    let (mut kept, mut bytes) = (Vec::new(), 0);
    while bytes < MOST_ANSWER_BYTES
        && let Some(mut line) = lines.next()
    {
        if line.len() > MOST_ANSWER_BYTES {
            line.replace_range(line.floor_char_boundary(MOST_ANSWER_BYTES).., "[…]");
        }
        bytes += line.len() + 1;
        kept.push(line);
    }
    (kept.join("\n"), kept.len(), lines.count())
}
