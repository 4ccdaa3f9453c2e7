//! The programs in `localstack/`: installing them, and running those that must not outlive this process.

use std::io::{self, BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// The repository's folder. `localstack/run` names it, since its binary may have been built elsewhere.
pub(crate) fn root() -> PathBuf {
    std::env::var_os("EKSCTL_SANDBOX_ROOT").unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../..").into()).into()
}

/// A path among the installed tools.
pub(crate) fn path(within: &str) -> PathBuf {
    root().join("localstack/.tools").join(within)
}

/// A path among the Python packages of a tool.
pub(crate) fn package(tool: &str, within: &str) -> PathBuf {
    path(tool).join("lib/python3.13/site-packages").join(within)
}

pub(crate) fn read_packed_json<T: serde::de::DeserializeOwned>(file: &Path) -> io::Result<T> {
    let text = io::read_to_string(flate2::read::GzDecoder::new(std::fs::File::open(file)?))?;
    Ok(serde_json::from_str(&text)?)
}

pub(crate) fn python() -> PathBuf {
    path("client/bin/python")
}

pub(crate) fn install(names: &[&str]) -> io::Result<()> {
    let status = Command::new("python3")
        .arg(root().join("localstack/tools.py"))
        .args(names)
        .stdin(Stdio::null())
        .status()
        .map_err(|error| io::Error::other(format!("the sandbox needs python3 on PATH: {error}")))?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("could not install {}", names.join(", ")))) }
}

/// A script that runs servers until its standard input closes: when this is dropped, or this process dies.
pub(crate) struct Supervisor(Child);

impl Supervisor {
    pub(crate) fn start(script: &str, argument: &str) -> io::Result<Self> {
        let mut command = Command::new(python());
        command.arg("-E").arg(root().join("localstack").join(script)).arg(argument);
        // In a group of its own, so that the servers are still there for a command that is handling Ctrl-C.
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn().map(Self)
    }

    /// Waits until the servers are ready, and returns the loopback ports that the script announces.
    pub(crate) fn ports<const N: usize>(&mut self) -> io::Result<[u16; N]> {
        let mut line = String::new();
        if let Some(output) = self.0.stdout.take() {
            BufReader::new(output).read_line(&mut line)?;
        }
        let ports: Vec<u16> = line.split_whitespace().flat_map(str::parse).collect();
        ports.try_into().map_err(|_| io::Error::other("a server did not start; its output is above"))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        // `wait` closes standard input first.
        let _ = self.0.wait();
    }
}
