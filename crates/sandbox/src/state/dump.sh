#!/bin/sh
# Prints the rows of a PostgreSQL, MySQL or MariaDB service. It runs inside it, with the stock images' variables.
set -e
if command -v psql >/dev/null && [ -n "${PGDATA:-}${POSTGRES_PASSWORD:-}" ] || ! client=$(command -v mariadb || command -v mysql); then
  PGPASSWORD=$POSTGRES_PASSWORD exec pg_dumpall --data-only --username "${POSTGRES_USER:-postgres}"
fi
user=root
export MYSQL_PWD="${MARIADB_ROOT_PASSWORD:-$MYSQL_ROOT_PASSWORD}"
ask() { "$client" --user="$user" --batch --skip-column-names --default-character-set=utf8mb4 "$@"; }
if ! ask --execute 'select 1' >/dev/null; then
  user=${MARIADB_USER:-$MYSQL_USER}
  MYSQL_PWD=${MARIADB_PASSWORD:-$MYSQL_PASSWORD}
fi
# In the form of PostgreSQL's dump. The client doubles the backslash that ends a table.
queries=$(ask --raw <<'SQL'
set session group_concat_max_len = 1000000;
select concat(
  'select ', quote(concat('COPY ', table_name, ' (', group_concat(column_name order by ordinal_position separator ', '), ') FROM stdin;')),
  '; select * from `', replace(table_schema, '`', '``'), '`.`', replace(table_name, '`', '``'), '`; select ''\\\\.'';')
from information_schema.columns join information_schema.tables using (table_schema, table_name)
where table_type = 'BASE TABLE' and table_schema not in ('mysql', 'sys', 'information_schema', 'performance_schema')
group by table_schema, table_name;
SQL
)
printf '%s\n' "$queries" | ask
