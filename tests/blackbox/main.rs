//! Black-box tests of the binary, against real Chromium, Docker and SurrealDB.

mod support;
