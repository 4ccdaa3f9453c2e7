use crate::state::{Holder, Identity};
use crate::{Address, Fault, Notice};

/// Why nothing could be planned or applied. Steps that fail during an apply are in its [`Report`](crate::Report).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{0}")]
    Graph(String),
    #[error("state holds a resource of the kind {0}, which this program does not know")]
    UnknownKind(String),
    #[error("{address}: {fault}")]
    Read { address: Address, fault: Box<Fault> },
    #[error("{address}: {kind} {id} already exists and does not belong to this stack")]
    Taken { address: Address, kind: String, id: String },
    #[error(
        "a stack named {name} already exists in {region}, and this state does not know it: {kind} {id} is part of it"
    )]
    Namesake { name: String, region: String, kind: String, id: String },
    #[error("no resource carries the tags of a stack named {name} in {region}")]
    NothingToRecover { name: String, region: String },
    #[error("resources of several stacks named {name} are in this region, with the ids {}", .ids.join(", "))]
    SeveralStacks { name: String, ids: Vec<String> },
    #[error("this plan needs your consent:{}", list(.0))]
    NeedsConsent(Vec<Notice>),
    #[error("the plan is out of date: {0}")]
    StalePlan(String),
    #[error("the upgrade stopped part of the way: {0}")]
    UpgradeStopped(String),
    #[error("not a saved plan of this release: {0}")]
    UnreadablePlan(String),
    #[error("state holds nothing at {0}")]
    NoSuchAddress(Address),
    #[error("cannot move {from} to {to}: state already holds {occupied}")]
    Occupied { from: Address, to: Address, occupied: Address },
    #[error("the state at {location} is locked{}", .holder.as_ref().map(|h| format!(" by {h}")).unwrap_or_default())]
    Locked { location: String, holder: Option<Holder> },
    #[error("the state at {location} is damaged: {reason}")]
    Damaged { location: String, reason: String },
    #[error("the state at {location} has format {found}, and this release reads formats up to {supported}")]
    NewerFormat { location: String, found: u32, supported: u32 },
    #[error("the state at {location} has moved to {to}")]
    Moved { location: String, to: String },
    #[error("the state at {location} is that of {recorded}, not of {current}")]
    OtherStack { location: String, recorded: Box<Identity>, current: Box<Identity> },
    #[error("there is already state with resources in it at {0}")]
    StateExists(String),
    #[error("cannot use the state at {location}: {reason}")]
    Store { location: String, reason: String, hint: Option<String> },
    #[error("{0}")]
    Blueprint(Box<dyn std::error::Error + Send + Sync>),
}

fn list(notices: &[Notice]) -> String {
    notices.iter().map(|notice| format!("\n  {}: {}", notice.address, notice.message)).collect()
}

impl Error {
    pub(crate) fn read(address: &Address, fault: Fault) -> Self {
        Self::Read { address: address.clone(), fault: Box::new(fault) }
    }

    /// What to do next.
    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::Read { fault, .. } => return fault.hint.clone(),
            Self::Store { hint, .. } => return hint.clone(),
            Self::NeedsConsent(notices) => {
                let flags: String = notices.iter().map(|n| format!(" --allow-destroy {}", n.address)).collect();
                return Some(format!("nothing was changed; if this is what you want, add{flags}"));
            }
            Self::Moved { to, .. } => return Some(format!("set `state.location` to {to}, or pass --state {to}")),
            Self::UnknownKind(_) | Self::NewerFormat { .. } => {
                "use the release that last wrote this state, or a newer one"
            }
            Self::Taken { .. } => "choose another name in the file, or delete that resource if nobody needs it",
            Self::Namesake { .. } => {
                "point --state at that stack's state; if it is lost, `eksctl-rs state recover` rebuilds it from AWS"
            }
            Self::SeveralStacks { .. } => "remove the eksctl-rs:stack tag from the resources that are not this stack's",
            Self::NothingToRecover { .. } => "check the account, the region and metadata.name",
            Self::StalePlan(_) | Self::UnreadablePlan(_) => "nothing was changed; make a new plan",
            Self::UpgradeStopped(_) => "the rounds so far are done and recorded; `eksctl-rs plan` shows what is left",
            Self::NoSuchAddress(_) | Self::Occupied { .. } => "`eksctl-rs state list` shows the addresses",
            Self::Locked { .. } => {
                "wait for that run, with --lock-timeout; the lock of a run that died lapses by itself"
            }
            Self::Damaged { .. } => {
                "it was left as it is; move it aside, then run `eksctl-rs state restore` or `eksctl-rs state recover`"
            }
            Self::OtherStack { .. } => "check --profile, --region and --state",
            Self::StateExists(_) => "it was left as it is; choose another location, or move it aside",
            Self::Graph(_) | Self::Blueprint(_) => return None,
        };
        Some(hint.to_owned())
    }
}
