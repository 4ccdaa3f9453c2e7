//! The arguments. Their comments are the help text, and `docs/commands.md`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, ArgAction, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum, value_parser};
use eksctl_engine::Address;
use eksctl_stack::StateLocation;

pub const FILES: &str = "config-file";
const COMMON: &str = "Options of every command";

/// Builds and runs a whole EKS platform from one YAML file
#[derive(Debug, Parser)]
#[command(name = crate::PROGRAM, bin_name = crate::PROGRAM, version, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Args)]
#[command(next_help_heading = COMMON)]
pub struct Common {
    #[arg(skip)]
    pub files: Vec<PathBuf>,
    /// Where state is kept, a folder or s3://bucket/prefix, in place of the config's state.location
    #[arg(long, global = true, value_name = "LOCATION")]
    pub state: Option<StateLocation>,
    /// A profile of the AWS configuration files
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// The region, when the config names none
    #[arg(long, global = true)]
    pub region: Option<String>,
    /// The longest that one step may take, such as 45m. The default is an hour, or more for the slowest steps
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// How long to wait for another run's lock on the state
    #[arg(long, global = true, value_name = "DURATION", value_parser = duration, default_value = "0s")]
    pub lock_timeout: Duration,
    /// Log each call to standard error. Repeat it for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Check the config, with no credentials and no network
    Validate {
        #[command(flatten)]
        format: Formatted,
    },
    #[command(flatten)]
    Stack(StackCommand),
    /// Print the JSON schema of the config
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The commands that wait on AWS or on state.
#[derive(Debug, Subcommand)]
pub enum StackCommand {
    /// Show what an apply would change. It changes nothing and takes no lock
    Plan(Plan),
    /// Show the plan, ask, and carry it out
    Apply(Apply),
    /// Delete the stack. What holds data is kept
    Destroy(Destroy),
    /// Print the stack's outputs as of the last apply
    Output {
        /// Print this value alone
        name: Option<String>,
        #[command(flatten)]
        format: Formatted,
    },
    /// Add the cluster to your kubeconfig, and make it the current context
    Kubeconfig(Kubeconfig),
    /// Print the credential that kubectl calls for
    Token {
        /// The cluster's name. With --region, no config file is needed
        #[arg(long, value_name = "NAME")]
        cluster: Option<String>,
    },
    /// Look after state
    #[command(subcommand)]
    State(StateCommand),
}

#[derive(Debug, Args)]
pub struct Plan {
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: PlanFormat,
    /// Also save the plan, for `apply FILE`
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Exit with 2 when changes are pending, or something could not be checked
    #[arg(long)]
    pub detailed_exitcode: bool,
    /// Plan a destroy
    #[arg(long)]
    pub destroy: bool,
    /// With --destroy: delete what holds data too
    #[arg(long, requires = "destroy")]
    pub delete_data: bool,
    /// Move pinned AMI releases and add-on versions to the newest
    #[arg(long, conflicts_with = "destroy")]
    pub update_pins: bool,
    /// Show every field of every new resource. Otherwise, when there are more than ten, each gets one line
    #[arg(long)]
    pub full: bool,
}

#[derive(Debug, Args)]
pub struct Apply {
    /// A plan from `plan --out`. It needs no config file and is applied without a question, or refused if it is stale
    #[arg(value_name = "PLAN")]
    pub saved: Option<PathBuf>,
    #[command(flatten)]
    pub approval: Approval,
    /// Consent to deleting or replacing what lies at or below this address. It can be repeated
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub allow_destroy: Vec<Address>,
    /// Move pinned AMI releases and add-on versions to the newest
    #[arg(long, conflicts_with = "saved")]
    pub update_pins: bool,
    /// Show every field of every new resource
    #[arg(long)]
    pub full: bool,
}

#[derive(Debug, Args)]
pub struct Destroy {
    #[command(flatten)]
    pub approval: Approval,
    /// Delete what holds data too
    #[arg(long)]
    pub delete_data: bool,
}

#[derive(Debug, Args)]
pub struct Kubeconfig {
    /// The file to write. The default is the first of $KUBECONFIG that exists, or ~/.kube/config
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The name of the context. The default is CLUSTER.REGION.ACCOUNT
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

#[derive(Debug, Subcommand)]
pub enum StateCommand {
    /// List the resources in state
    List {
        /// List only what lies at or below this address
        #[arg(value_parser = address)]
        address: Option<Address>,
        #[command(flatten)]
        format: Formatted,
    },
    /// Show all that state holds at or below an address
    Show {
        /// Such as managedNodeGroups.system
        #[arg(value_parser = address)]
        address: Address,
        #[command(flatten)]
        format: Formatted,
    },
    /// Give resources a new address, so that a renamed item is not rebuilt
    Mv {
        /// The old address. What lies below it moves too
        #[arg(value_parser = address)]
        from: Address,
        /// The new address
        #[arg(value_parser = address)]
        to: Address,
        #[command(flatten)]
        approval: Approval,
    },
    /// Forget resources. They stay in AWS
    Rm {
        /// What lies below it is forgotten too
        #[arg(value_parser = address)]
        address: Address,
        #[command(flatten)]
        approval: Approval,
    },
    /// Take the lock away from a run, which can then write no more
    Unlock(Approval),
    /// Rebuild lost state from the config and the ownership tags in AWS
    Recover(Approval),
    /// List the earlier checkpoints
    History(Formatted),
    /// Go back to an earlier checkpoint. Resources that were made since stay in state
    Restore {
        /// From `state history`
        serial: u64,
        #[command(flatten)]
        approval: Approval,
    },
    /// Move state to another folder or bucket, and leave a pointer behind
    Move {
        /// A folder or s3://bucket/prefix
        #[arg(value_name = "LOCATION")]
        to: StateLocation,
        /// Make the bucket first, private and versioned
        #[arg(long)]
        create_bucket: bool,
        #[command(flatten)]
        approval: Approval,
    },
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Approval {
    /// Do not ask. Without a terminal nothing changes unless this is given
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Clone, Copy, Debug, Args)]
pub struct Formatted {
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum PlanFormat {
    Text,
    Json,
    Markdown,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let signed = text.parse::<jiff::SignedDuration>().ok();
    signed.and_then(|signed| signed.try_into().ok()).ok_or("write it like 90s, 25m or 1h30m")
}

fn address(text: &str) -> Result<Address, &'static str> {
    match text.split('.').any(str::is_empty) {
        true => Err("an address reads like the file, such as managedNodeGroups.system"),
        false => Ok(text.into()),
    }
}

/// Every command and option.
pub fn command() -> clap::Command {
    with_files(Cli::command())
}

/// Each level has its own `-f`. Of a global option clap keeps one level's values, which would drop a file in silence.
fn with_files(command: clap::Command) -> clap::Command {
    let files = Arg::new(FILES).short('f').long(FILES).value_name("FILE").value_parser(value_parser!(PathBuf));
    let files = files.action(ArgAction::Append).help("A config file. Repeat it to lay each over the ones before");
    command.arg(files.help_heading(COMMON).display_order(0)).mut_subcommands(with_files)
}

pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> Result<Cli, clap::Error> {
    let matches = command().try_get_matches_from(arguments)?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    let levels = std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1));
    cli.common.files = levels.filter_map(|level| level.get_many::<PathBuf>(FILES)).flatten().cloned().collect();
    Ok(cli)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_on_either_side_of_the_command_all_count_in_order() {
        let cli = parse("eksctl-rs -f a state -f b list -f c --config-file d".split(' ')).unwrap();
        assert_eq!(cli.common.files, ["a", "b", "c", "d"].map(PathBuf::from));
    }

    #[test]
    fn a_duration_needs_a_unit_and_no_sign() {
        assert_eq!(duration("1h30m"), Ok(Duration::from_secs(5400)));
        assert!(duration("30").is_err() && duration("-5m").is_err());
    }
}
