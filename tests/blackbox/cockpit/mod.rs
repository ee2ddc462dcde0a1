//! `sitemend serve` and `sitemend sample`.

mod access;
mod pages;
mod queue;
mod review;
mod samples;
mod server;
mod uploads;
