#!/bin/sh
# Prints the rows of a PostgreSQL, MySQL or MariaDB service. It runs inside it after postgres.sh, with the stock images' variables.
set -e
if command -v psql >/dev/null && [ -n "${PGDATA:-}${POSTGRES_PASSWORD:-}" ] || ! client=$(command -v mariadb || command -v mysql); then
  # In the form of pg_dump, which is slower because it reads the whole catalogue first.
  script=$(ask <<'SQL'
select format(E'\\connect %I\n%s', datname, $each$
select '\connect ' || quote_ident(current_database());
select format('select %L', format('COPY %s (%s) FROM stdin;', name, list)), format('COPY %s (%s) TO STDOUT', name, list), 'select ''\.'''
from (
  select format('%I.%I', nspname, relname) as name, string_agg(quote_ident(attname), ', ' order by attnum) as list
  from pg_class c join pg_namespace n on n.oid = relnamespace join pg_attribute on attrelid = c.oid
  where relkind = 'r' and nspname !~ '^(pg_|information_schema$)' and attnum > 0 and not attisdropped and attgenerated = ''
    and not exists (select from pg_depend where objid = c.oid and deptype = 'e')
  group by 1 order by 1
) tables \gexec
select format('select format(%L, %L, last_value, is_called) from %2$s', 'SELECT pg_catalog.setval(%L, %s, %L);', name)
from (
  select format('%I.%I', nspname, relname) as name from pg_class join pg_namespace n on n.oid = relnamespace
  where relkind = 'S' order by 1
) sequences \gexec
$each$) from pg_database where datallowconn and not datistemplate order by datname;
SQL
  )
  printf '%s\n' "$script" | ask
  exit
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
