//! What each command does.

mod apply;
mod context;
mod kubeconfig;
mod output;
mod plan;
mod relocate;
mod saved;
mod state;

use std::process::ExitCode;

use context::{Context, load};
use serde_json::json;

use crate::args::{self, Cli, Command, Common, Format, StackCommand};
use crate::failure::{Failure, Outcome};
use crate::render::style::{GOOD, paint};
use crate::{Backend, PROGRAM, console, interrupt};

pub fn run(backend: &dyn Backend, Cli { command, common }: Cli) -> Outcome<ExitCode> {
    match command {
        Command::Stack(command) => return run_async(backend, command, common),
        Command::Validate { format } => return validate(&common, format.output),
        Command::Schema => console::emit_json(&eksctl_config::json_schema())?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut args::command(), PROGRAM, &mut script);
            console::emit(script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn validate(common: &Common, format: Format) -> Outcome<ExitCode> {
    match (load(common), format) {
        (Ok(loaded), Format::Text) => {
            let verdict = format!("The config of {} is valid.", loaded.config.metadata.name);
            console::show(&(paint(GOOD, verdict) + "\n"))?;
        }
        (Ok(_), Format::Json) => console::emit_json(&json!({ "diagnostics": [], "omitted": 0 }))?,
        (Err(Failure::Config(report)), Format::Json) => return console::emit_json(&report).map(|()| ExitCode::FAILURE),
        (Err(failure), _) => return Err(failure),
    }
    Ok(ExitCode::SUCCESS)
}

fn run_async(backend: &dyn Backend, command: StackCommand, common: Common) -> Outcome<ExitCode> {
    let cannot_start = |error| Failure::new(format!("cannot start: {error}"), "check the limits on threads and files");
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(cannot_start)?;
    let outcome = runtime.block_on(async {
        let cx = &Context { backend, common, cancel: interrupt::watch().map_err(cannot_start)? };
        match command {
            StackCommand::Plan(args) => return plan::run(cx, args).await,
            StackCommand::Apply(args) => apply::apply(cx, args).await,
            StackCommand::Destroy(args) => apply::destroy(cx, args).await,
            StackCommand::Output { name, format } => output::run(cx, name, format.output).await,
            StackCommand::Kubeconfig(args) => kubeconfig::write(cx, args).await,
            StackCommand::Token { cluster } => kubeconfig::token(cx, cluster).await,
            StackCommand::State(command) => state::run(cx, command).await,
        }
        .map(|()| ExitCode::SUCCESS)
    });
    // After Ctrl-C at a prompt, a thread still waits for the answer.
    runtime.shutdown_background();
    outcome
}
