//! Past attempts, kept in SurrealDB.
