-- Version 3. Every statement may run twice: two processes can meet an empty server at once.
--
--   site ->had-> run ->made-> attempt ->proved-> fix
--                 |                               |
--                 +->showed-> symptom <-mends<----+

-- Its id is its name and a hash of its folder.
DEFINE TABLE IF NOT EXISTS site SCHEMAFULL;
DEFINE FIELD IF NOT EXISTS name ON site TYPE string;
-- When it last ran without sharing, in seconds since 1970. No attempt up to then is shared.
DEFINE FIELD IF NOT EXISTS private_until ON site TYPE option<int>;

DEFINE TABLE IF NOT EXISTS run SCHEMAFULL;
DEFINE FIELD IF NOT EXISTS at ON run TYPE string;

-- Its id is its fingerprint.
DEFINE TABLE IF NOT EXISTS symptom SCHEMAFULL;
DEFINE FIELD IF NOT EXISTS kind ON symptom TYPE string;
DEFINE FIELD IF NOT EXISTS signs ON symptom TYPE array<string>;

-- Its id is a serial number. It repeats what its neighbours say, so that a match costs one read.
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
DEFINE FIELD IF NOT EXISTS shape ON attempt TYPE option<string>;
DEFINE FIELD IF NOT EXISTS reasons ON attempt TYPE array<{ rule: string, message: string }>;
DEFINE FIELD IF NOT EXISTS symptoms ON attempt
    TYPE array<{ kind: string, fingerprint: string, signs: array, details: array }>;
DEFINE FIELD IF NOT EXISTS circumstances ON attempt TYPE { folder: string, suite: string, situation: string };
DEFINE FIELD IF NOT EXISTS patch ON attempt TYPE string;
DEFINE FIELD IF NOT EXISTS stepping_stone ON attempt TYPE bool;
DEFINE FIELD IF NOT EXISTS private ON attempt TYPE bool;
-- The terms that list it, one a line, each after a digit that says how telling its field is.
DEFINE FIELD IF NOT EXISTS listed_under ON attempt TYPE string;

-- A verified patch of a site, however many attempts proved it.
DEFINE TABLE IF NOT EXISTS fix SCHEMAFULL;
DEFINE FIELD IF NOT EXISTS files ON fix TYPE array<string>;
DEFINE FIELD IF NOT EXISTS withdrawn ON fix TYPE bool;

DEFINE TABLE IF NOT EXISTS had TYPE RELATION FROM site TO run;
DEFINE TABLE IF NOT EXISTS showed TYPE RELATION FROM run TO symptom;
DEFINE TABLE IF NOT EXISTS made TYPE RELATION FROM run TO attempt;
DEFINE TABLE IF NOT EXISTS proved TYPE RELATION FROM attempt TO fix;
DEFINE TABLE IF NOT EXISTS mends TYPE RELATION FROM fix TO symptom;

-- Its id is a run and an attempt's number. `rebuild` leaves those out.
DEFINE TABLE IF NOT EXISTS forgotten;

-- The search index: pages of serial numbers by term, and of times by serial number. SurrealDB's own indexes cost a key
-- for every word of every attempt, and its FULLTEXT scores a word 0 once half the records hold it, after reading them all.
DEFINE TABLE IF NOT EXISTS term;
DEFINE TABLE IF NOT EXISTS clock;
-- One record: the next serial number, the number of attempts, and a revision that writers compare.
DEFINE TABLE IF NOT EXISTS ledger;

DEFINE PARAM OVERWRITE $schema_version VALUE 3;
