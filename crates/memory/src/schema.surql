-- Version 1. Every statement may run twice: two processes can meet an empty server at once.
BEGIN;

DEFINE TABLE IF NOT EXISTS attempt SCHEMAFULL;
DEFINE FIELD IF NOT EXISTS run ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS attempt ON attempt TYPE int;
DEFINE FIELD IF NOT EXISTS at ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS site ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS proposer ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS verdict ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS journeys ON attempt TYPE array<string>;
DEFINE FIELD IF NOT EXISTS failure ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS root_cause ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS files ON attempt TYPE array<string>;
DEFINE FIELD IF NOT EXISTS diff ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS reasons ON attempt TYPE array<{ rule: string, message: string }>;

-- The stems of the attempt's words, and one digit for each that says how telling its field is.
DEFINE FIELD IF NOT EXISTS terms ON attempt TYPE array;
DEFINE FIELD IF NOT EXISTS weights ON attempt TYPE string;

DEFINE INDEX IF NOT EXISTS by_run ON attempt FIELDS run, attempt UNIQUE;
-- Not FULLTEXT: that scores a word 0 once half the records hold it, and reads all of them to say so.
DEFINE INDEX IF NOT EXISTS by_term ON attempt FIELDS terms.*;

DEFINE PARAM IF NOT EXISTS $schema_version VALUE 1;

COMMIT;
