//! What a command printed, and how it ended.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use sitemend_core::log::without_colours;
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::error::{Result, SandboxError};
use crate::sandbox::SandboxKind;

const KEPT_BYTES: usize = 64 * 1024;

/// `EACCES` in the words of the C library, Node, Go and SQLite.
const REFUSALS: [&str; 4] = ["Permission denied", "permission denied", "unable to open database", "readonly database"];
const CONFINEMENT_NOTE: &str =
    "sitemend: the local sandbox refuses writes outside the copy, and databases' ports; --allow-write lifts that\n";

/// The end of a stream of output.
#[derive(Clone, Default)]
pub(crate) struct Tail {
    kept: Arc<Mutex<VecDeque<u8>>>,
    /// Its commands run in the local sandbox, whose refusals look like any others.
    is_confined: bool,
}

impl Tail {
    pub fn new(kind: SandboxKind) -> Self {
        Self { kept: Arc::default(), is_confined: kind == SandboxKind::Local }
    }

    pub fn push(&self, bytes: &[u8]) {
        let mut kept = self.kept.lock();
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(KEPT_BYTES);
        kept.drain(..excess);
    }

    /// Reads `stream` to its end.
    pub async fn follow(self, mut stream: impl AsyncRead + Unpin) {
        let mut buffer = vec![0; 16 * 1024];
        while let Ok(count @ 1..) = stream.read(&mut buffer).await {
            self.push(&buffer[..count]);
        }
    }

    /// Removes the lines that are whole.
    pub fn take_lines(&self) -> String {
        let mut kept = self.kept.lock();
        let end = kept.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        String::from_utf8_lossy(&kept.drain(..end).collect::<Vec<u8>>()).into_owned()
    }

    pub fn text(&self) -> String {
        let mut kept = self.kept.lock();
        let was_cut = kept.len() == KEPT_BYTES;
        let mut text = without_colours(&String::from_utf8_lossy(kept.make_contiguous()));
        if self.is_confined && REFUSALS.iter().any(|words| text.contains(words)) && !text.contains(CONFINEMENT_NOTE) {
            text.push_str(CONFINEMENT_NOTE);
        }
        // Half a line could hold half a secret, which redaction would not recognise.
        match text.split_once('\n') {
            Some((_, whole_lines)) if was_cut => format!("…\n{whole_lines}"),
            _ => text,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Ending {
    Code(i64),
    OutOfMemory {
        limit_mb: Option<u32>,
    },
    /// The program is missing or not executable.
    NotRun(String),
    TimedOut(Duration),
}

impl Ending {
    /// Shells and Docker report a signal as 128 plus its number.
    pub const KILLED: i64 = 128 + 9;
    pub const TERMINATED: i64 = 128 + 15;

    pub fn code(&self) -> Option<i64> {
        match self {
            Self::Code(code) => Some(*code),
            Self::OutOfMemory { .. } => Some(Self::KILLED),
            Self::NotRun(_) => Some(127),
            Self::TimedOut(_) => None,
        }
    }

    /// Anything but success keeps the site from starting.
    pub fn require_success(&self, stage: &str, command: &[String], log: &Tail) -> Result<()> {
        if *self == Self::Code(0) {
            return Ok(());
        }
        let reason = format!("the {stage} command `{}` {self}", command.join(" "));
        Err(SandboxError::DidNotStart { reason, log: log.text() })
    }
}

impl std::fmt::Display for Ending {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::OutOfMemory { limit_mb: Some(limit) } => write!(f, "ran out of memory (the limit is {limit} MB)"),
            Self::OutOfMemory { limit_mb: None } => f.write_str("ran out of memory"),
            Self::NotRun(cause) => write!(f, "could not be run: {cause}"),
            Self::TimedOut(limit) => write!(f, "did not finish within {limit:?}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_keeps_its_last_whole_lines() {
        let tail = Tail::default();
        (0..100_000).for_each(|line| tail.push(format!("line {line}\n").as_bytes()));
        let text = tail.text();
        assert!(text.starts_with("…\nline ") && text.ends_with("line 99999\n"));
        assert!(text.len() <= KEPT_BYTES + "…\n".len());
    }
}
