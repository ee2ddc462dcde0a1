//! Looks for texts in the files of a running copy.

use std::fs::File;
use std::io::{self, BufReader, Read};

/// Of one file.
const SEARCHED_BYTES: u64 = 64 << 20;

/// For each text, whether any file has it.
pub(crate) fn find(archive: File, texts: &[String]) -> io::Result<Vec<bool>> {
    let mut found = vec![false; texts.len()];
    for entry in tar::Archive::new(BufReader::new(archive)).entries()? {
        let mut bytes = Vec::new();
        entry?.take(SEARCHED_BYTES).read_to_end(&mut bytes)?;
        for (text, found) in texts.iter().zip(&mut found) {
            *found |= memchr::memmem::find(&bytes, text.as_bytes()).is_some();
        }
    }
    Ok(found)
}
