//! Reads a journal while it grows, whichever process writes it.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::path::PathBuf;

use crate::error::{Error, storage};
use crate::home::Home;
use crate::journal::{JOURNAL_FILE, Line, altered_line};

pub struct Follower {
    path: PathBuf,
    offset: u64,
    lines: usize,
    seal: String,
}

impl Home {
    /// The run need not have started yet.
    pub fn follow(&self, run: &str) -> Follower {
        Follower { path: self.run_folder(run).join(JOURNAL_FILE), offset: 0, lines: 0, seal: String::new() }
    }
}

impl Follower {
    /// The events written since the last call, each with its line's number from 1. Half a line waits for its end.
    pub fn read(&mut self) -> Result<Vec<(usize, serde_json::Value)>, Error> {
        let mut file = match File::open(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            opened => BufReader::new(opened.map_err(storage("read", &self.path))?),
        };
        file.seek(SeekFrom::Start(self.offset)).map_err(storage("read", &self.path))?;
        let (mut events, mut bytes) = (Vec::new(), Vec::new());
        while file.read_until(b'\n', &mut bytes).map_err(storage("read", &self.path))? > 0 && bytes.ends_with(b"\n") {
            self.offset += bytes.len() as u64;
            self.lines += 1;
            let line: Line = serde_json::from_slice(&bytes).map_err(|_| altered_line(&self.path, self.lines))?;
            events.push((self.lines, line.unseal(&mut self.seal, &self.path, self.lines)?));
            bytes.clear();
        }
        Ok(events)
    }
}
