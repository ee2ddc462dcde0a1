-- Runs with the schema, in one transaction. Version 1 had only `attempt`, with text for ids; `migrate.rs` moves those.
REMOVE INDEX IF EXISTS by_run ON attempt;
REMOVE INDEX IF EXISTS by_term ON attempt;
REMOVE FIELD IF EXISTS terms ON attempt;
REMOVE FIELD IF EXISTS weights ON attempt;
DEFINE PARAM OVERWRITE $has_unmoved_attempts VALUE true;
