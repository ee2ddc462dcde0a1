//! Writes a hook, or takes it out. Whatever else is there stays as it is.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use clap::Parser;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use sitemend_core::input::{InputError, without_bom};
use sitemend_engine::{Git, Site};
use sitemend_report::terminal::safe;

use super::{Kind, Place};
use crate::arguments::Arguments;
use crate::context::Context;
use crate::reply::{Failure, Reply};

const SIGNATURE: &str = "#!/bin/sh\n# Written by `sitemend hook install`.\n";
/// An agent waits for a hook this many seconds.
const TIMEOUT: u32 = 1800;

/// What `hook install` and `hook remove` print.
#[derive(Serialize, JsonSchema)]
pub struct Installed {
    file: String,
    /// `null` once it is removed.
    command: Option<String>,
}

/// With no `flags`, it is removed.
pub(super) fn set(context: &Context, place: &Place, flags: Option<&[String]>) -> Result<Reply, Failure> {
    let folder = if flags.is_some() { Site::load(&place.site.site)?.folder } else { place.site.site.clone() };
    let git = Git(&folder);
    let (top, prefix) = (git.line(&["rev-parse", "--show-toplevel"])?, git.line(&["rev-parse", "--show-prefix"])?);
    let kind = if place.kind == Kind::PrePush { "pre-push" } else { "stop" };
    // From the work tree's top, so that one hook serves every worktree.
    let call = format!("hook run {kind} {} ", quoted(&format!("./{prefix}"))?);
    let command = flags.map(|flags| command(context, &call, flags)).transpose()?;
    let file = match (place.kind, &place.settings) {
        (Kind::PrePush, Some(_)) => return Err(InputError::new("--settings goes with a stop hook").into()),
        (Kind::PrePush, None) => {
            PathBuf::from(git.line(&["rev-parse", "--path-format=absolute", "--git-path", "hooks/pre-push"])?)
        }
        (Kind::Stop, named) => named.clone().unwrap_or_else(|| Path::new(&top).join(".claude/settings.local.json")),
    };
    let old = match fs::read_to_string(&file) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        read => Some(read.map_err(|cause| InputError::new(format!("cannot read {}: {cause}", file.display())))?),
    };
    let new = match place.kind {
        Kind::PrePush => script(&file, old.as_deref(), &call, command.as_deref())?,
        Kind::Stop => settings(&file, old.as_deref(), &call, command.as_deref())?,
    };
    if new != old {
        write(&file, new.as_deref(), place.kind)
            .map_err(|cause| InputError::new(format!("cannot write {}: {cause}", file.display())))?;
    }
    let file = file.to_string_lossy().into_owned();
    let text = format!("The {kind} hook is {} {}\n", if command.is_some() { "in" } else { "not in" }, safe(&file));
    Ok(Reply::new(Installed { file, command }, text))
}

fn command(context: &Context, call: &str, flags: &[String]) -> Result<String, InputError> {
    let words = ["sitemend", "hook", "run", "stop"].map(str::to_owned).into_iter().chain(flags.iter().cloned());
    if let Err(error) = Arguments::try_parse_from(words) {
        return Err(InputError::new(
            error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "),
        ));
    }
    let program =
        std::env::current_exe().map_err(|cause| InputError::new(format!("cannot find sitemend itself: {cause}")))?;
    let flags: Vec<String> = flags.iter().map(|flag| quoted(flag)).collect::<Result<_, _>>()?;
    // An agent may not have the variables of this shell.
    let home = context.common.home.as_ref().and_then(|home| std::path::absolute(home).ok());
    let home = home.map(|home| quoted(&home.to_string_lossy())).transpose()?.map(|home| format!(" --home {home}"));
    let sandbox = if context.sandbox() == sitemend_sandbox::SandboxKind::Local { "local" } else { "docker" };
    let line = format!(
        "{} {call}--sandbox {sandbox}{} {}",
        quoted(&program.to_string_lossy())?,
        home.unwrap_or_default(),
        flags.join(" ")
    );
    Ok(line.trim_end().to_owned())
}

fn quoted(word: &str) -> Result<String, InputError> {
    let quoted = shlex::try_quote(word).ok().filter(|_| !word.contains('\n'));
    quoted.map(Into::into).ok_or_else(|| InputError::new(format!("{word:?} cannot stand in a hook")))
}

/// Each site of the repository has a line, and each line gets git's input.
fn script(file: &Path, old: Option<&str>, call: &str, command: Option<&str>) -> Result<Option<String>, InputError> {
    let Some(lines) = old.map_or(Some(""), |text| text.strip_prefix(SIGNATURE)) else {
        let help = command.map_or("take sitemend's line out of it yourself".to_owned(), |command| {
            format!("add this line to it: {command} || exit")
        });
        return Err(InputError::new(format!("{} is not sitemend's, so it stays as it is", file.display())).help(help));
    };
    let others = lines.lines().filter(|line| line.starts_with("echo ") && !line.contains(call)).map(str::to_owned);
    let lines: Vec<String> =
        others.chain(command.map(|command| format!("echo \"$refs\" | {command} || exit"))).collect();
    Ok((!lines.is_empty()).then(|| format!("{SIGNATURE}refs=$(cat)\n{}\n", lines.join("\n"))))
}

fn settings(file: &Path, old: Option<&str>, call: &str, command: Option<&str>) -> Result<Option<String>, InputError> {
    if command.is_none() && old.is_none_or(|text| !text.contains("hook run stop")) {
        return Ok(old.map(str::to_owned));
    }
    let unusable = |why: String| InputError::new(format!("{} {why}, so it stays as it is", file.display()));
    let text = old.map(without_bom).filter(|text| !text.trim().is_empty()).unwrap_or("{}");
    let mut settings: Value = serde_json::from_str(text).map_err(|cause| unusable(format!("is not JSON ({cause})")))?;
    let hooks = settings.as_object_mut().and_then(|all| all.entry("hooks").or_insert(json!({})).as_object_mut());
    let groups = hooks.and_then(|hooks| hooks.entry("Stop").or_insert(json!([])).as_array_mut());
    let groups = groups.ok_or_else(|| unusable("has something else than a list under hooks.Stop".to_owned()))?;
    let is_ours = |hook: &Value| hook["command"].as_str().is_some_and(|own| own.contains(call));
    groups.retain_mut(|group| match group.get_mut("hooks").and_then(Value::as_array_mut) {
        Some(hooks) => hooks.extract_if(.., |hook| is_ours(hook)).count() == 0 || !hooks.is_empty(),
        None => true,
    });
    groups.extend(
        command.map(|command| json!({ "hooks": [{ "type": "command", "command": command, "timeout": TIMEOUT }] })),
    );
    Ok(Some(format!("{settings:#}\n")))
}

/// Whole or not at all, and through a link if it is one.
fn write(file: &Path, text: Option<&str>, kind: Kind) -> std::io::Result<()> {
    let Some(text) = text else { return fs::remove_file(file) };
    let file = fs::canonicalize(file).or_else(|_| std::path::absolute(file))?;
    let folder = file.parent().unwrap_or(&file);
    fs::create_dir_all(folder)?;
    let usual = fs::Permissions::from_mode(if kind == Kind::PrePush { 0o755 } else { 0o644 });
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.as_file().set_permissions(fs::metadata(&file).map_or(usual, |old| old.permissions()))?;
    draft.write_all(text.as_bytes())?;
    Ok(draft.persist(&file).map(drop)?)
}
