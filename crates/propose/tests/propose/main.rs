//! The proposers through their public API. Every patch of a rule is put through the real gate.

mod carrying;
mod forms;
mod links;
mod mock;
mod names;
mod prompts;
mod providers;
mod races;
mod redirects;
mod references;
mod refusals;
mod responses;
mod reverts;
mod scripts;
mod suspects;
mod tools;
mod values;
mod visit;
