//! Standard output for results, standard error for the rest, and standard input for answers.

use std::io::{self, ErrorKind, IsTerminal, Write};

use serde::Serialize;

use crate::failure::{Failure, Outcome};

/// Prints a result, in colour where that is wanted.
pub fn show(styled: &str) -> Outcome {
    write_result(anstream::stdout(), styled.as_bytes())
}

/// Prints a result for a program, byte for byte.
pub fn emit(bytes: impl AsRef<[u8]>) -> Outcome {
    write_result(io::stdout(), bytes.as_ref())
}

pub fn emit_json(value: &impl Serialize) -> Outcome {
    emit(serde_json::to_string_pretty(value)? + "\n")
}

fn write_result(mut out: impl Write, bytes: &[u8]) -> Outcome {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        // A reader such as `head` has had enough, which is no reason to stop an apply.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}"), "check where it leads"))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error. If that fails there is nowhere to say so.
pub fn note(styled: &str) {
    _ = anstream::stderr().write_all(styled.as_bytes());
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal()
}

/// The user's answer, which is empty at the end of input.
pub async fn ask(question: &str) -> String {
    note(question);
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next()?.ok()).await;
    line.ok().flatten().unwrap_or_default().trim().to_owned()
}
