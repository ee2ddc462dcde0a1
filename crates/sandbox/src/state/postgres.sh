#!/bin/sh
# Defines `ask`, which hands its input to a PostgreSQL service. Debian's own `psql` is a slow wrapper, so it is passed over.
for programs in /usr/lib/postgresql/*/bin; do PATH=$programs:$PATH; done
export PGPASSWORD="$POSTGRES_PASSWORD" PGUSER="${POSTGRES_USER:-postgres}" PGCLIENTENCODING=UTF8
ask() { psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 template1; }
