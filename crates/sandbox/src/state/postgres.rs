//! The rows of a PostgreSQL service, from its own dump.

use sitemend_core::state::{Row, Tables};

/// Run inside the service, where the stock image trusts its socket.
pub(crate) const DUMP: [&str; 3] =
    ["sh", "-c", r#"PGPASSWORD="$POSTGRES_PASSWORD" pg_dumpall --data-only --username "${POSTGRES_USER:-postgres}""#];

pub(super) fn tables(dump: &str) -> Tables {
    let (mut tables, mut lines) = (Tables::new(), dump.lines());
    while let Some(line) = lines.next() {
        let heading = line.strip_prefix("COPY ").and_then(|rest| rest.strip_suffix(") FROM stdin;")?.split_once(" ("));
        let Some((name, columns)) = heading else { continue };
        let columns: Vec<&str> = columns.split(", ").map(|column| column.trim_matches('"')).collect();
        let row = |line: &str| {
            let cells = line.split('\t').map(|cell| if cell == "\\N" { "" } else { cell });
            let row: Row =
                columns.iter().zip(cells).map(|(column, cell)| (column.to_string(), cell.to_owned())).collect();
            (row.get("id").cloned().unwrap_or_else(|| line.to_owned()), row)
        };
        let mut rows: Vec<_> = lines.by_ref().take_while(|line| *line != "\\.").map(row).collect();
        // An update moves a row to the end.
        rows.sort_by_key(|(key, _)| key.parse::<u64>().ok());
        tables.insert(name.trim_start_matches("public.").trim_matches('"').to_owned(), rows);
    }
    tables
}
