//! Attempts in bulk: `memory export`, `import` and `rebuild`.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;
use sitemend_core::event::FORMAT;
use sitemend_core::input::{InputError, without_bom};
use sitemend_core::memory::{Filter, Memory as _, PastAttempt};
use sitemend_engine::Home;
use sitemend_memory::{Kept, SurrealMemory};
use sitemend_report::terminal::safe;
use sitemend_report::wording::plural;

use super::Attempts;
use crate::reply::{Failure, Reply, to_stderr, warn};

/// About half a million attempts.
const MAX_IMPORT_BYTES: u64 = 1 << 30;
const MAX_NAME_BYTES: usize = 500;

/// What `memory export FILE` prints.
#[derive(Serialize, JsonSchema)]
pub struct Exported {
    file: String,
    /// How many attempts.
    exported: usize,
}

/// What `memory import` and `memory rebuild` print. Each figure counts attempts.
#[derive(Serialize, JsonSchema)]
pub struct Stored {
    /// New, or different from what memory held.
    stored: usize,
    unchanged: usize,
    /// Left out by `rebuild`.
    forgotten: usize,
    /// Where `rebuild` moved a damaged store.
    set_aside: Option<String>,
}

#[derive(Serialize)]
struct Line<'a> {
    format: u32,
    #[serde(flatten)]
    attempt: &'a PastAttempt,
}

pub async fn export(
    memory: &SurrealMemory,
    filter: Filter,
    file: Option<PathBuf>,
    json: bool,
) -> Result<Reply, Failure> {
    let mut results = memory.list(filter, usize::MAX).await?;
    results.reverse();
    let Some(file) = file.filter(|file| file != Path::new("-")) else {
        let lines = if json { String::new() } else { results.iter().map(line).collect() };
        return Ok(Reply::new(Attempts { results: if json { results } else { Vec::new() } }, lines));
    };
    if is_someone_s(&file) {
        let error = InputError::new(format!("{} already exists, and is not an export of memory", file.display()));
        return Err(error.help("move it away, or name another file").into());
    }
    let written = File::create(&file).map(BufWriter::new).and_then(|mut writer| {
        results.iter().try_for_each(|attempt| writer.write_all(line(attempt).as_bytes()))?;
        writer.flush()
    });
    let (file, exported) = (file.display().to_string(), results.len());
    written.map_err(|cause| InputError::new(format!("cannot write {file}: {cause}")))?;
    let text = format!("Wrote {} to {}.\n", plural(exported, "attempt"), safe(&file));
    Ok(Reply::new(Exported { file, exported }, text))
}

/// A file with content of another kind than an earlier export's.
fn is_someone_s(file: &Path) -> bool {
    let is_an_export = || {
        let mut values = serde_json::Deserializer::from_reader(BufReader::new(File::open(file).ok()?)).into_iter();
        values.next()?.ok().map(|_: PastAttempt| ())
    };
    file.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && is_an_export().is_none()
}

fn line(attempt: &PastAttempt) -> String {
    serde_json::to_string(&Line { format: FORMAT, attempt }).expect("attempts are plain data") + "\n"
}

/// The whole file is checked before any of it is stored.
pub async fn import(memory: &SurrealMemory, file: &Path) -> Result<Reply, Failure> {
    let name = if file == Path::new("-") { "standard input".to_owned() } else { file.display().to_string() };
    let text = read(file).map_err(|cause| InputError::new(format!("cannot read {name}: {cause}")))?;
    let attempts = parse(without_bom(&text)).map_err(|(line, cause)| {
        InputError::new(format!("{name}, line {line}: {cause}")).help("give a file that `sitemend memory export` wrote")
    })?;
    drop(text);
    let progress = progress(attempts.len());
    Ok(reply(memory.import(attempts, &progress).await?, None))
}

pub async fn rebuild(memory: &SurrealMemory, home: &Home) -> Result<Reply, Failure> {
    let journalled = home.journalled_attempts()?;
    journalled.unreadable.iter().for_each(|error| warn(&format!("left a run out: {error}")));
    let set_aside = memory.set_aside_if_damaged().await?;
    let known: HashSet<_> = journalled.attempts.iter().map(|past| (&past.run, past.attempt)).collect();
    let mut attempts = memory.backed_up()?;
    attempts.retain(|past| !known.contains(&(&past.run, past.attempt)));
    attempts.extend(journalled.attempts);
    let progress = progress(attempts.len());
    let kept = memory.restore(attempts, &progress).await?;
    Ok(reply(Kept { forgotten: kept.forgotten + journalled.forgotten, ..kept }, set_aside))
}

fn read(file: &Path) -> std::io::Result<String> {
    let too_large = || std::io::Error::other(format!("it is over {} GB; import it in parts", MAX_IMPORT_BYTES >> 30));
    if file.metadata().is_ok_and(|file| file.len() > MAX_IMPORT_BYTES) {
        return Err(too_large());
    }
    let source: Box<dyn Read> =
        if file == Path::new("-") { Box::new(std::io::stdin()) } else { Box::new(File::open(file)?) };
    let text = std::io::read_to_string(source.take(MAX_IMPORT_BYTES + 1))?;
    if text.len() as u64 > MAX_IMPORT_BYTES { Err(too_large()) } else { Ok(text) }
}

/// JSON values one after another: attempts, lists of them, or documents that hold them as `results`.
fn parse(text: &str) -> Result<Vec<PastAttempt>, (usize, String)> {
    let (mut attempts, mut values) =
        (Vec::new(), serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>());
    loop {
        let start = text.len() - text[values.byte_offset()..].trim_start().len();
        let refuse = |cause: String| (text[..start].matches('\n').count() + 1, cause);
        let mut value: serde_json::Value = match values.next() {
            Some(value) => value.map_err(|error| (error.line(), format!("this is not JSON ({error})")))?,
            None => return Ok(attempts),
        };
        if let Some(format) = value.get("format").filter(|format| **format != FORMAT) {
            return Err(refuse(format!("it has format {format}, and this sitemend reads {FORMAT}")));
        }
        let items = match value.get_mut("results").map(serde_json::Value::take).unwrap_or(value) {
            serde_json::Value::Array(items) => items,
            item => vec![item],
        };
        for item in items {
            let past =
                serde_json::from_value(item).map_err(|error| refuse(format!("this is not an attempt ({error})")))?;
            attempts.push(checked(past).map_err(refuse)?);
        }
    }
}

fn checked(past: PastAttempt) -> Result<PastAttempt, String> {
    let hashes = past.symptoms.iter().map(|symptom| &symptom.fingerprint).chain([&past.circumstances.folder]);
    let is_too_long = hashes.chain([&past.run, &past.site]).any(|name| name.len() > MAX_NAME_BYTES);
    match past.at.parse::<jiff::Timestamp>() {
        Err(_) => Err("`at` must be a time such as 2031-03-04T10:00:00Z".to_owned()),
        _ if past.run.is_empty() => Err("`run` is empty".to_owned()),
        _ if !(1..=1_000_000).contains(&past.attempt) => Err("`attempt` must be from 1 to 1000000".to_owned()),
        _ if is_too_long => Err(format!("a name or hash is over {MAX_NAME_BYTES} bytes")),
        Ok(_) => Ok(past),
    }
}

fn progress(total: usize) -> impl Fn(usize) + Send + Sync {
    move |done| {
        if done < total {
            to_stderr(&format!("{done} of {total} attempts\n"));
        }
    }
}

fn reply(Kept { stored, unchanged, forgotten }: Kept, set_aside: Option<PathBuf>) -> Reply {
    let set_aside = set_aside.map(|folder| folder.display().to_string());
    let mut text: String =
        set_aside.iter().map(|folder| format!("The store was damaged, and now lies in {}.\n", safe(folder))).collect();
    text += &format!("Stored {}", plural(stored, "attempt"));
    for (count, state) in [(unchanged, "already there"), (forgotten, "left forgotten")] {
        text.extend((count > 0).then(|| format!("; {count} {state}")));
    }
    Reply::new(Stored { stored, unchanged, forgotten, set_aside }, text + ".\n")
}
