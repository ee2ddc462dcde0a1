//! The rows of an SQLite database.

use std::error::Error;
use std::path::Path;

use rusqlite::Connection;
use rusqlite::types::ValueRef;
use sitemend_core::digest::digest;
use sitemend_core::state::{ForeignKey, Row, Tables};
use tempfile::TempDir;

pub(super) const SIGNATURE: &[u8] = b"SQLite format 3\0";

/// Views and virtual tables are left out: reading them would run the site's SQL.
const TABLES: &str = "SELECT name, wr FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite_%'";

const FOREIGN_KEYS: &str = r#"SELECT own.name, key."from", key."table"
    FROM pragma_table_list AS own, pragma_foreign_key_list(own.name) AS key WHERE own.type = 'table'"#;

type Read<T> = Result<T, Box<dyn Error>>;

/// The folder has to outlive the connection.
fn open(database: &[u8], log: Option<&[u8]>, scratch: &Path) -> Read<(TempDir, Connection)> {
    let folder = tempfile::tempdir_in(scratch)?;
    std::fs::write(folder.path().join("copy"), database)?;
    log.map_or(Ok(()), |log| std::fs::write(folder.path().join("copy-wal"), log))?;
    let database = Connection::open(folder.path().join("copy"))?;
    database.pragma_update(None, "trusted_schema", false)?;
    Ok((folder, database))
}

pub(super) fn foreign_keys(database: &[u8], log: Option<&[u8]>, scratch: &Path) -> Read<Vec<ForeignKey>> {
    let (_folder, database) = open(database, log, scratch)?;
    let mut listing = database.prepare(FOREIGN_KEYS)?;
    let keys =
        listing.query_map([], |row| Ok(ForeignKey { table: row.get(0)?, column: row.get(1)?, target: row.get(2)? }))?;
    Ok(keys.collect::<Result<_, _>>()?)
}

pub(super) fn tables(database: &[u8], log: Option<&[u8]>, scratch: &Path) -> Read<Tables> {
    let (_folder, database) = open(database, log, scratch)?;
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

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_keys_that_a_schema_declares() {
        let folder = tempfile::tempdir().unwrap();
        let (file, schema) = (folder.path().join("db"), "CREATE TABLE a (id); CREATE TABLE b (n, up REFERENCES a)");
        rusqlite::Connection::open(&file).unwrap().execute_batch(schema).unwrap();
        let keys = super::foreign_keys(&std::fs::read(file).unwrap(), None, folder.path()).unwrap();
        assert_eq!(keys, [super::ForeignKey { table: "b".into(), column: "up".into(), target: "a".into() }]);
    }
}
