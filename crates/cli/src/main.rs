//! The `sitemend` command: arguments, secrets, wiring, signals and exit codes.

mod arguments;
mod commands;
mod context;
#[cfg(test)]
mod examples;
mod init;
mod reply;
mod telemetry;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

use crate::arguments::Arguments;
use crate::context::Context;
use crate::reply::{Exit, Failure};
use crate::telemetry::Telemetry;

/// SurrealDB recurses deeply when it is not optimised.
const STACK_BYTES: usize = 16 * 1024 * 1024;

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return reply::usage(&error, std::env::args_os().any(|argument| argument == "--json")).into(),
    };
    if let Ok(filter) = tracing_subscriber::EnvFilter::try_from_env("SITEMEND_LOG") {
        // Libraries log what they send, secrets and all.
        let own = filter_fn(|line| line.target().starts_with("sitemend"));
        let log = tracing_subscriber::fmt().with_env_filter(filter).with_ansi(std::io::stderr().is_terminal());
        log.with_writer(std::io::stderr).finish().with(own).init();
    }
    let (json, telemetry) = (arguments.common.json, Telemetry::from_variables());
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build();
    let runtime = runtime.expect("the system has threads to spare");
    let replied = runtime.block_on(async {
        let context = Context::new(arguments.common, watch_signals(), telemetry.as_ref().map(Telemetry::listener));
        Box::pin(arguments.command.run(&context)).await
    });
    runtime.shutdown_background();
    let exit = replied.map_or_else(|failure: Failure| failure.print(json), |reply| reply.print(json));
    telemetry.into_iter().for_each(Telemetry::finish);
    exit.into()
}

/// The first signal asks for an orderly end; the second does not wait for it.
fn watch_signals() -> CancellationToken {
    let interrupt = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signals, interrupt) = (signal(kind).expect("both signals can be caught"), interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                if interrupt.is_cancelled() {
                    std::process::exit(Exit::Interrupted as i32);
                }
                interrupt.cancel();
            }
        });
    }
    interrupt
}
