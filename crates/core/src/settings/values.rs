//! The kinds of value that settings hold: commands, paths, globs and variables.

use std::collections::BTreeMap;

use super::Command;
use crate::document::{Node, Parsed, Value, path};
use crate::input::InputError;
use crate::journey::Text;

pub fn command(node: &Node) -> Parsed<Command> {
    match &node.value {
        Value::Scalar { .. } => Err(shell_text(node, &as_array(node.word()?))),
        Value::List(words) => match &**words {
            [] => Err(node.error("this command is empty").help("name a program and its arguments")),
            [only] if has_arguments(only) => Err(shell_text(only, &as_array(only.written()))),
            [program, ..] => {
                program.word()?;
                words.iter().map(|word| without_nul(word).map(str::to_owned)).collect()
            }
        },
        _ => Err(node.expected("a command such as [\"python3\", \"app.py\"]")),
    }
}

/// A list of commands, or one alone.
pub fn commands(node: &Node) -> Parsed<Vec<Command>> {
    let items = node.items();
    match items.first() {
        Some(first) if matches!(node.value, Value::Scalar { .. }) || has_arguments(first) => {
            let arrays: Vec<String> = items.iter().map(|item| as_array(item.written())).collect();
            Err(shell_text(first, &format!("[{}]", arrays.join(", "))))
        }
        Some(Node { value: Value::Scalar { .. }, .. }) => Ok(vec![command(node)?]),
        _ => items.iter().map(command).collect(),
    }
}

/// `./my site` may be a program whose name holds a space; `npm ci` and `./serve --dev` are not.
fn has_arguments(node: &Node) -> bool {
    let text = node.written().trim();
    text.contains(if text.starts_with("./") { " -" } else { " " })
}

fn shell_text(node: &Node, array: &str) -> InputError {
    node.error("a command is an array of its arguments, never shell text").help(format!("write {array}"))
}

fn as_array(shell_text: &str) -> String {
    let text = shell_text.replace("$PORT", "{port}").replace("$HOST", "{host}");
    let sets_variable = text.split(' ').next().is_some_and(|first| first.contains('='));
    let needs_shell = sets_variable || text.contains(['&', '|', ';', '<', '>', '$', '`', '*', '\n']);
    let words = shlex::split(&text).filter(|_| !needs_shell);
    let words = words.unwrap_or_else(|| ["sh", "-c", shell_text].map(str::to_owned).into());
    let quoted: Vec<String> = words.into_iter().map(|word| serde_json::Value::from(word).to_string()).collect();
    format!("[{}]", quoted.join(", "))
}

fn without_nul(node: &Node) -> Parsed<&str> {
    let text = node.string()?;
    if text.contains('\0') { Err(node.error("a process cannot be given a NUL character")) } else { Ok(text) }
}

/// Normalised; empty for the site's own folder.
pub fn inside_site(node: &Node) -> Parsed<String> {
    let written = without_nul(node)?.trim();
    let normal = path::normalise(written);
    if path::is_absolute(written) || normal.split('/').next() == Some("..") {
        return Err(node
            .error(format!("`{written}` is outside the site"))
            .help("give a path inside the folder that holds sitemend.toml, relative to it"));
    }
    Ok(normal)
}

pub fn file_inside_site(node: &Node) -> Parsed<String> {
    Some(inside_site(node)?).filter(|file| !file.is_empty()).ok_or_else(|| node.expected("the path of a file"))
}

pub fn ready_path(node: &Node) -> Parsed<String> {
    let written = node.word()?;
    if written.contains("://") || written.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err(node.expected("a path such as \"/health\"").help("sitemend picks the host and the port"));
    }
    Ok(format!("/{}", written.trim_start_matches('/')))
}

pub fn globs(node: &Node) -> Parsed<Vec<String>> {
    node.items().iter().map(glob).collect()
}

fn glob(node: &Node) -> Parsed<String> {
    let written = node.word()?;
    let invalid = |cause: &dyn std::fmt::Display| node.error(format!("`{written}` is not a valid glob: {cause}"));
    // Left alone, these would match nothing, and a `deny` would protect nothing.
    if written.starts_with('!') {
        return Err(invalid(&"`!` does not negate here").help("list it under `deny` or `exclude`, without the `!`"));
    }
    if written.split('\\').skip(1).any(|after| after.starts_with(|c: char| c.is_alphanumeric() || c == '*')) {
        return Err(invalid(&"`\\` does not separate folders").help("use forward slashes"));
    }
    if written.split('/').any(|part| part == "..") {
        return Err(invalid(&"it leaves the site").help("globs are relative to the folder that holds sitemend.toml"));
    }
    globset::Glob::new(written).map_err(|error| invalid(error.kind()))?;
    Ok(written.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(written).to_owned())
}

pub fn env(node: &Node) -> Parsed<BTreeMap<String, Text>> {
    let variable = |(key, value): &(Node, Node)| {
        let name = key.word()?;
        if name.contains(|c: char| c == '=' || c.is_whitespace() || c.is_control()) {
            return Err(key.expected("the name of a variable"));
        }
        let text = Text::parse(without_nul(value)?).map_err(|message| value.error(message))?;
        if text.has_unique() {
            return Err(value.error("`${unique}` belongs to one run of a journey, so the site cannot be given it"));
        }
        Ok((name.to_owned(), text))
    };
    let entries = node.entries().map_err(|error| error.help("write env = { NAME = \"value\" }"))?;
    entries.iter().map(variable).collect()
}
