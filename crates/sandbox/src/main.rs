//! The program behind `localstack/run`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use clap::Parser;
use eksctl_sandbox::{ALWAYS, AwsError, Emulator, EmulatorKind, Faults, Identity, Options, Sandbox, Scripted, Timing};
use rustix::process::{Pid, Signal, kill_process};
use tokio::signal::unix::{SignalKind, signal};

/// Runs a command against an empty local AWS, and exits with the command's code.
#[derive(Parser)]
#[command(name = "localstack/run", bin_name = "localstack/run")]
struct Arguments {
    /// The emulator behind the front
    #[arg(long, env = "EKSCTL_SANDBOX_EMULATOR", default_value = "moto")]
    emulator: EmulatorKind,
    /// How long resources stay pending: instant, aws, or a factor on AWS's durations such as 0.01
    #[arg(long, default_value = "instant", value_parser = timing)]
    timing: Timing,
    /// Set one wait, such as CreateCluster=5
    #[arg(long, value_name = "WAIT=SECONDS", value_parser = wait)]
    wait: Vec<(String, Duration)>,
    /// Add this to every call
    #[arg(long, value_name = "MS", default_value_t = 0)]
    latency: u64,
    /// Write one JSON line per AWS call
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Give the command credentials that can only read
    #[arg(long)]
    read_only: bool,
    #[command(flatten)]
    faults: FaultArguments,
    /// The command to run [default: a shell]
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Faults")]
struct FaultArguments {
    /// The share of calls that are throttled, get a 5xx or lose their answer, such as 0.1
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    fault_rate: f64,
    /// Chooses those calls
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Throttle at AWS's own rates
    #[arg(long)]
    aws_rate_limits: bool,
    /// How long a new resource is unknown to its own service
    #[arg(long, value_name = "MS", default_value_t = 0)]
    read_lag: u64,
    /// How long a change in IAM is unknown to other services
    #[arg(long, value_name = "MS", default_value_t = 0)]
    iam_lag: u64,
    /// How many NAT gateways are accepted and then fail
    #[arg(long, value_name = "N|always", default_value = "0", value_parser = times)]
    failing_nat_gateways: u32,
    /// How many node groups are accepted and then fail
    #[arg(long, value_name = "N|always", default_value = "0", value_parser = times)]
    failing_node_groups: u32,
    /// Expire the credentials after this many calls
    #[arg(long, value_name = "CALLS")]
    expire_after: Option<u64>,
    /// Make S3 ignore If-Match and If-None-Match
    #[arg(long)]
    ignore_s3_conditions: bool,
    /// Answer an action with an error, always or N times, such as CreateRole=AccessDenied,2
    #[arg(long, value_name = "ACTION=CODE[,N]", value_parser = scripted)]
    fail: Vec<Scripted>,
}

type Parsed<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

fn timing(text: &str) -> Parsed<Timing> {
    match text {
        "instant" => Ok(Timing::instant()),
        "aws" => Ok(Timing::aws()),
        _ => Ok(Timing::scaled(text.parse().map_err(|_| "expected instant, aws or a number")?)),
    }
}

fn wait(text: &str) -> Parsed<(String, Duration)> {
    let known = text.split_once('=').filter(|(name, _)| Timing::waits().any(|wait| wait == *name));
    let (name, seconds) = known.ok_or(format!("the waits are {}", Timing::waits().collect::<Vec<_>>().join(", ")))?;
    Ok((name.into(), Duration::try_from_secs_f64(seconds.parse()?)?))
}

fn times(text: &str) -> Parsed<u32> {
    Ok(if text == "always" { ALWAYS } else { text.parse()? })
}

fn scripted(text: &str) -> Parsed<Scripted> {
    let (action, rest) = text.split_once('=').ok_or("expected ACTION=CODE")?;
    let (code, count) = rest.split_once(',').unwrap_or((rest, "always"));
    Ok(Scripted { action: action.into(), error: AwsError::new(code, "Failed as --fail asked."), times: times(count)? })
}

impl From<FaultArguments> for Faults {
    fn from(arguments: FaultArguments) -> Self {
        Self {
            aws_rate_limits: arguments.aws_rate_limits,
            read_lag: Duration::from_millis(arguments.read_lag),
            iam_lag: Duration::from_millis(arguments.iam_lag),
            failing_nat_gateways: arguments.failing_nat_gateways,
            failing_node_groups: arguments.failing_node_groups,
            credentials_expire_after: arguments.expire_after,
            ignore_s3_conditions: arguments.ignore_s3_conditions,
            scripted: arguments.fail,
            ..Self::random(arguments.seed, arguments.fault_rate)
        }
    }
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("sandbox: {error}");
        ExitCode::from(125)
    })
}

fn run(arguments: Arguments) -> io::Result<ExitCode> {
    let options = Options {
        timing: arguments.wait.iter().fold(arguments.timing, |timing, (name, duration)| timing.with(name, *duration)),
        latency: Duration::from_millis(arguments.latency),
        faults: arguments.faults.into(),
        // Nobody could read a log kept in memory.
        log: arguments.log.or(Some("/dev/null".into())),
    };
    let emulator = Emulator::start(arguments.emulator)?;
    let sandbox = Sandbox::new(&emulator, options)?;
    let mut words = arguments.command.into_iter();
    let mut command = sandbox.command(words.next().or(std::env::var_os("SHELL")).unwrap_or("sh".into()));
    command.args(words).envs(sandbox.env_as(if arguments.read_only { Identity::ReadOnly } else { Identity::Admin }));
    let code = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(supervise(command))?;
    sandbox.wait_until_idle();
    drop(sandbox);
    emulator.stop();
    Ok(ExitCode::from(code))
}

/// Runs the command to its end, passing signals on, and leaves nothing of it behind.
async fn supervise(mut command: Command) -> io::Result<u8> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    // At a terminal the command must stay in the foreground group, where Ctrl-C reaches it directly.
    let has_terminal = io::stdin().is_terminal() || std::fs::File::open("/dev/tty").is_ok();
    // When its input closes, as it does however this process ends, it kills the process named there, or else its group.
    let mut watchdog = Command::new("sh")
        .args(["-c", r#"trap '' INT TERM HUP; read -r pid; read -r end; kill -s KILL "${pid:-0}""#])
        .stdin(Stdio::piped())
        .process_group(0)
        .spawn()?;
    if !has_terminal {
        command.process_group(watchdog.id().cast_signed());
    }
    let program = command.get_program().to_owned();
    let mut child = match tokio::process::Command::from(command).spawn() {
        Ok(child) => child,
        Err(error) => {
            eprintln!("sandbox: cannot run {}: {error}", program.display());
            watchdog.wait()?;
            return Ok(127);
        }
    };
    let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed())).ok_or(io::ErrorKind::NotFound)?;
    if has_terminal && let Some(input) = &mut watchdog.stdin {
        writeln!(input, "{}", pid.as_raw_nonzero())?;
    }
    let status = loop {
        let signal = tokio::select! {
            status = child.wait() => break status?,
            _ = interrupts.recv() => Signal::INT,
            _ = terminations.recv() => Signal::TERM,
        };
        if !(has_terminal && signal == Signal::INT) {
            kill_process(pid, signal)?;
        }
    };
    if has_terminal {
        watchdog.kill()?;
    }
    watchdog.wait()?;
    Ok(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}
