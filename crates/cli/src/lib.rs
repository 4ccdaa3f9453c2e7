//! The command line: arguments, prompts, plans and progress. It reaches AWS only through a [`Backend`].

mod args;
mod backend;
mod commands;
mod console;
mod failure;
mod files;
mod interrupt;
mod progress;
#[cfg(test)]
mod reference;
mod render;

use std::process::ExitCode;

pub use backend::Backend;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

const PROGRAM: &str = "eksctl-rs";

/// Runs the command that the process's arguments name.
pub fn main(backend: impl Backend) -> ExitCode {
    let cli = match args::parse(std::env::args_os()) {
        Ok(cli) => cli,
        // clap's own code for wrong arguments is 2, which here means that changes are pending.
        Err(error) => {
            _ = error.print();
            return if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    start_logging(cli.common.verbose);
    commands::run(&backend, cli).unwrap_or_else(|failure| {
        console::note(&failure.render());
        ExitCode::FAILURE
    })
}

/// Only our own crates are heard: the SDK's logs hold bodies and credentials.
fn start_logging(verbosity: u8) {
    let (level, spans) = match verbosity {
        0 => return,
        1 => (Level::DEBUG, FmtSpan::NONE),
        _ => (Level::TRACE, FmtSpan::NEW | FmtSpan::CLOSE),
    };
    let lines = tracing_subscriber::fmt::layer().with_span_events(spans).log_internal_errors(false);
    let lines = lines.with_writer(anstream::stderr).with_filter(Targets::new().with_target("eksctl", level));
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(lines));
}
