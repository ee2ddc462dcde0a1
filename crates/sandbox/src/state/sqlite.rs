//! The rows of an SQLite database.

use std::error::Error;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use sitemend_core::digest::digest;
use sitemend_core::state::{Row, Tables};

pub(super) const SIGNATURE: &[u8] = b"SQLite format 3\0";

/// Views and virtual tables are left out: reading them would run the site's SQL.
const TABLES: &str = "SELECT name, wr FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite_%'";

pub(super) fn tables(database: &[u8], log: Option<&[u8]>, scratch: &Path) -> Result<Tables, Box<dyn Error>> {
    let folder = tempfile::tempdir_in(scratch)?;
    std::fs::write(folder.path().join("copy"), database)?;
    log.map_or(Ok(()), |log| std::fs::write(folder.path().join("copy-wal"), log))?;
    let database = Connection::open(folder.path().join("copy"))?;
    database.pragma_update(None, "trusted_schema", false)?;
    let mut listing = database.prepare(TABLES)?;
    let mut tables = Tables::new();
    for table in listing.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, bool>(1)?)))? {
        let (name, has_no_rowid) = table?;
        let key = if has_no_rowid { "NULL" } else { "_rowid_" };
        let mut select = database.prepare(&format!("SELECT {key}, * FROM \"{}\"", name.replace('"', "\"\"")))?;
        let columns: Vec<String> = select.column_names().map(str::to_owned).collect();
        let rows = select.query_map([], |found| {
            let cell = |(index, column): (usize, &String)| Ok((column.clone(), text(found.get_ref(index)?)));
            let row: Row = columns.iter().enumerate().skip(1).map(cell).collect::<rusqlite::Result<_>>()?;
            Ok((if has_no_rowid { format!("{row:?}") } else { text(found.get_ref(0)?) }, row))
        })?;
        tables.insert(name, rows.collect::<Result<_, _>>()?);
    }
    Ok(tables)
}

fn text(value: ValueRef) -> String {
    match value {
        ValueRef::Null => String::new(),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        ValueRef::Blob(bytes) => digest(bytes),
    }
}
