//! Ctrl-C and SIGTERM: the first stops the run in good order, the second ends the process.

use std::io;

use eksctl_engine::CancellationToken;
use tokio::signal;

use crate::console;

/// Must be called inside the runtime. The signals are caught from the moment that it returns.
pub fn watch() -> io::Result<CancellationToken> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (signal::windows::ctrl_c()?, signal::windows::ctrl_break()?);

    let cancel = CancellationToken::new();
    let watched = cancel.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
            if cancel.is_cancelled() {
                console::note("\nStopped at once. State knows all that was begun: run the command again to go on.\n");
                std::process::exit(1);
            }
            cancel.cancel();
        }
    });
    Ok(watched)
}
