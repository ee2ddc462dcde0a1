//! Black-box tests of the binary, against real Chromium, Docker and SurrealDB.

mod apply;
mod checks;
mod cockpit;
mod command;
mod corpus;
mod django;
mod doors;
mod goal;
mod https;
mod import;
mod init;
mod leftovers;
mod memory;
mod mock_model;
mod outages;
mod proof;
mod real_app;
mod real_sites;
mod repair;
mod reports;
mod revision;
mod runner;
mod scan;
mod shop;
mod support;
mod verdicts;
