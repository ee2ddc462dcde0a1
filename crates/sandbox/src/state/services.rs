//! The rows of a database service, from a dump that is made inside it.

use sitemend_core::state::{Row, Tables};

pub(crate) const DUMP: &str = concat!(include_str!("postgres.sh"), include_str!("dump.sh"));

/// It reads what [`restoring`] writes.
pub(crate) const RESTORE: &str = concat!(include_str!("postgres.sh"), "ask");

/// The script that puts a dump's rows and counters back, without running triggers. `None` unless it is PostgreSQL's.
pub(super) fn restoring(dump: &str) -> Option<String> {
    let (mut script, mut lines) = (String::new(), dump.lines());
    while let Some(line) = lines.next() {
        if line.starts_with("\\connect ") {
            script += &format!("{line}\nSET session_replication_role = replica; SET lock_timeout = '2s';\n");
        } else if line.starts_with("SELECT pg_catalog.setval(") {
            script.extend([line, "\n"]);
        } else if let Some((table, _)) = line.strip_prefix("COPY ").and_then(|rest| rest.split_once(" (")) {
            script += &format!("DELETE FROM ONLY {table};\n{line}\n");
            script.extend(lines.by_ref().take_while(|row| *row != "\\.").flat_map(|row| [row, "\n"]));
            script += "\\.\n";
        }
    }
    script.contains("\\connect ").then_some(script)
}

pub(super) fn tables(dump: &str) -> Tables {
    let (mut tables, mut lines) = (Tables::new(), dump.lines());
    while let Some(line) = lines.next() {
        let heading = line.strip_prefix("COPY ").and_then(|rest| rest.strip_suffix(") FROM stdin;")?.split_once(" ("));
        let Some((name, columns)) = heading else { continue };
        let columns: Vec<&str> = columns.split(", ").map(|column| column.trim_matches('"')).collect();
        let row = |line: &str| {
            let cells = line.split('\t').map(|cell| if matches!(cell, "\\N" | "NULL") { "" } else { cell });
            let row: Row =
                columns.iter().zip(cells).map(|(column, cell)| (column.to_string(), unescaped(cell))).collect();
            (row.get("id").cloned().unwrap_or_else(|| line.to_owned()), row)
        };
        let mut rows: Vec<_> = lines.by_ref().take_while(|line| !matches!(*line, "\\." | "\\\\.")).map(row).collect();
        // An update moves a row to the end.
        rows.sort_by_key(|(key, _)| key.parse::<u64>().ok());
        tables.insert(name.trim_start_matches("public.").trim_matches('"').to_owned(), rows);
    }
    tables
}

fn unescaped(cell: &str) -> String {
    let parts = cell.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\r", "\r").replace("\\t", "\t"));
    parts.collect::<Vec<_>>().join("\\")
}
