//! Looks for words in what a running site has written into its copy.

use std::fs::File;
use std::io::{self, BufReader, Read};

/// Larger files are not searched; a site that was started a moment ago has written nothing that size.
const LARGEST_FILE_BYTES: u64 = 64 * 1024 * 1024;

const LONGEST_LINE_BYTES: usize = 8 * 1024;

/// How often one word stands in the copy's files.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Occurrences {
    pub in_text: usize,
    /// A database repeats a value in its indexes and logs, so this count says only whether it is there.
    pub in_binary: usize,
    /// The first line of text that holds it, unless that is very long.
    pub line: Option<String>,
}

pub(crate) fn count(archive: File, words: &[String]) -> io::Result<Vec<Occurrences>> {
    let mut found = vec![Occurrences::default(); words.len()];
    for entry in tar::Archive::new(BufReader::new(archive)).entries()? {
        let mut bytes = Vec::new();
        entry?.take(LARGEST_FILE_BYTES).read_to_end(&mut bytes)?;
        let is_binary = memchr::memchr(0, &bytes).is_some();
        for (word, found) in words.iter().zip(&mut found) {
            let counter = if is_binary { &mut found.in_binary } else { &mut found.in_text };
            *counter += memchr::memmem::find_iter(&bytes, word).count();
            if !is_binary && found.line.is_none() && found.in_text > 0 {
                let mut lines = bytes.split(|byte| *byte == b'\n').filter(|line| line.len() <= LONGEST_LINE_BYTES);
                let line = lines.find(|line| memchr::memmem::find(line, word.as_bytes()).is_some());
                found.line = line.map(|line| String::from_utf8_lossy(line).into_owned());
            }
        }
    }
    Ok(found)
}
