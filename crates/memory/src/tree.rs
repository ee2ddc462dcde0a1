//! What has to be known of SurrealKV's folder to keep reading quick.
//!
//! Every opening writes, so every closing adds a table file, and the opening after each fourth rewrites the whole
//! store. In a large one that takes seconds. So readers open a throwaway copy, which adds nothing, and writers see to it
//! that no rewrite is left due.

use std::fs;
use std::io;
use std::path::Path;

/// SurrealKV 0.21's own thresholds for merging a level into the next.
const FIRST_LEVEL_TABLES: usize = 4;
const SECOND_LEVEL_BYTES: u64 = 256 << 20;
const MANIFEST: &str = "manifest/00000000000000000000.manifest";
/// A version, three counters and the number of levels.
const MANIFEST_HEADER_BYTES: usize = 27;

/// It was closed in order, and opening it will start no merge.
pub fn is_settled(data: &Path) -> bool {
    let mut logs = fs::read_dir(data.join("wal")).into_iter().flatten().flatten();
    logs.all(|log| log.metadata().is_ok_and(|log| log.len() == 0)) && is_merge_due(data) == Some(false)
}

fn is_merge_due(data: &Path) -> Option<bool> {
    let manifest = fs::read(data.join(MANIFEST)).ok()?;
    let mut rest = manifest.get(MANIFEST_HEADER_BYTES..)?;
    for level in 0..4 {
        let (count, after) = rest.split_first_chunk()?;
        let (ids, after) = after.split_at_checked(u32::from_be_bytes(*count) as usize * 8)?;
        let tables = ids.as_chunks().0.iter().map(|id| format!("sstables/{:020}.sst", u64::from_be_bytes(*id)));
        let sizes: Vec<u64> = tables.map(|name| Some(data.join(name).metadata().ok()?.len())).collect::<Option<_>>()?;
        let most_bytes = SECOND_LEVEL_BYTES * 10u64.pow(u32::max(level, 1) - 1);
        if sizes.iter().sum::<u64>() >= most_bytes || (level == 0 && sizes.len() >= FIRST_LEVEL_TABLES) {
            return Some(true);
        }
        rest = after;
    }
    Some(false)
}

/// Of a settled store. Tables never change and value logs only grow, so the copy can share their files.
pub fn copy(data: &Path, to: &Path) -> io::Result<()> {
    for part in ["manifest", "sstables", "vlog"] {
        fs::create_dir(to.join(part))?;
        // Git and some archives leave an empty folder out.
        if part == "vlog" && !data.join(part).exists() {
            continue;
        }
        for file in fs::read_dir(data.join(part))? {
            let file = file?;
            let (from, to) = (file.path(), to.join(part).join(file.file_name()));
            if part == "manifest" || fs::hard_link(&from, &to).is_err() {
                fs::copy(from, to)?;
            }
        }
    }
    Ok(())
}

/// Writes as many bytes into `to` as the store's tables and log hold.
pub fn try_room(data: &Path, to: &Path) -> io::Result<()> {
    let mut filler = tempfile::tempfile_in(to)?;
    for file in ["sstables", "wal"].iter().flat_map(|part| fs::read_dir(data.join(part))).flatten() {
        io::copy(&mut fs::File::open(file?.path())?, &mut filler)?;
    }
    filler.sync_data()
}
