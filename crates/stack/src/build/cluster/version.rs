//! The Kubernetes version of this round. An upgrade goes one minor at a time, each in a round of its own.

use std::fmt;

use super::ADDRESS;
use crate::build::{Built, Context, identity, nodes};
use crate::kinds::cluster::Cluster;
use crate::queries::cluster::{ClusterVersion, ClusterVersions, Support, UpgradeBlockers};

const PATH: &str = "metadata.version";

/// A Kubernetes version, such as 1.35.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Minor(pub u16);

#[derive(Clone, Copy)]
pub struct Version {
    /// What the cluster, its add-ons and its nodes are brought to in this round.
    pub round: Minor,
    /// What the last round brings them to.
    pub target: Minor,
}

impl Minor {
    /// Reads `1.35`, and the start of `1.35.2-20260901`.
    pub fn parse(text: &str) -> Option<Self> {
        text.strip_prefix("1.")?.split(['.', '-']).next()?.parse().ok().map(Self)
    }

    fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

impl Version {
    /// A release or add-on version that the file names is meant for the last round.
    pub fn is_last_round(self) -> bool {
        self.round == self.target
    }
}

pub fn version(cx: &mut Context) -> Built<Version> {
    let of = |cluster: Cluster| Minor::parse(&cluster.version);
    let live = cx.snapshot.live(&ADDRESS.into()).and_then(of);
    let target = match (cx.config.metadata.version.as_deref(), cx.snapshot.pinned(&ADDRESS.into()).and_then(of)) {
        (Some("latest"), pinned) if pinned.is_none() || cx.update_pins => offered(cx, |_| true)?,
        (None | Some("latest" | "auto"), Some(pinned)) => pinned,
        (None | Some("auto"), None) => offered(cx, |version| version.is_default)?,
        (Some(text), _) => Minor::parse(text)
            .ok_or_else(|| cx.reject(PATH, format!("{text} is not a Kubernetes version"), "write it like \"1.35\""))?,
    };
    if live != Some(target) {
        check_offered(cx, target)?;
    }
    let Some(live) = live else { return Ok(Version { round: target, target }) };
    if target < live {
        return rollback(cx, live, target);
    }
    // EKS takes the next step only once the nodes have caught up, and so should the add-ons.
    let is_behind = nodes::versions(cx).into_iter().chain(identity::versions(cx)).any(|version| version < live);
    let round = if is_behind { live } else { target.min(live.next()) };
    if round > live && cx.config.metadata.force_update_version != Some(true) {
        let blockers = cx.ask(UpgradeBlockers { cluster: cx.name().to_owned(), version: round.to_string() })?;
        if !blockers.is_empty() {
            let message = format!("EKS's insights object to {round}: {}", blockers.join("; "));
            return Err(cx.reject(PATH, message, "mend these, or set metadata.forceUpdateVersion: true"));
        }
    }
    for later in (round.0..target.0).map(Minor) {
        cx.graph.later_round(format!("the cluster goes from {later} to {}, then its add-ons and nodes", later.next()));
    }
    Ok(Version { round, target })
}

/// Going back is only ever done on an edit: a file that is merely behind a cluster that EKS upgraded must not do it.
fn rollback(cx: &mut Context, live: Minor, target: Minor) -> Built<Version> {
    let applied = cx.snapshot.applied::<Cluster>(&ADDRESS.into()).and_then(|cluster| Minor::parse(&cluster.version));
    let (message, hint) = if applied != Some(live) {
        (format!("the cluster was upgraded to {live} outside this file"), format!("write \"{live}\""))
    } else if target.next() < live {
        (format!("the cluster is at {live}, and EKS goes back one minor at most"), format!("write \"{live}\""))
    } else if nodes::versions(cx).into_iter().any(|version| version > target) {
        let message = format!("nodes at {live} cannot run under a control plane at {target}");
        let way_back = format!("remove the groups, or replace them with nodeGroups whose `ami` is for {target}");
        (message, format!("write \"{live}\". To go back, first {way_back}, and apply that at {live}"))
    } else {
        cx.graph.notice(ADDRESS, format!("EKS goes back to {target} only within 7 days of the upgrade"));
        return Ok(Version { round: target, target });
    };
    Err(cx.reject(PATH, message, hint))
}

/// The newest supported version that passes `test`.
fn offered(cx: &mut Context, test: impl Fn(&ClusterVersion) -> bool) -> Built<Minor> {
    let versions = cx.ask(ClusterVersions)?;
    let usable = versions.iter().filter(|version| version.support != Support::Ended && test(version));
    let newest = usable.filter_map(|version| Minor::parse(&version.version)).max();
    newest.ok_or_else(|| cx.reject(PATH, "EKS names no default version", "write the version in the file"))
}

fn check_offered(cx: &mut Context, target: Minor) -> Built {
    let versions = cx.ask(ClusterVersions)?;
    match versions.iter().find(|version| Minor::parse(&version.version) == Some(target)).map(|v| v.support) {
        Some(Support::Standard) => {}
        Some(Support::Extended) => {
            cx.graph.notice(ADDRESS, format!("{target} is in extended support, which costs more"))
        }
        Some(Support::Ended) | None => {
            let standard = versions.iter().filter(|version| version.support == Support::Standard);
            let mut names: Vec<_> = standard.map(|version| version.version.as_str()).collect();
            names.sort_unstable();
            let hint = format!("use one of {}", names.join(", "));
            return Err(cx.reject(PATH, format!("EKS does not offer Kubernetes {target}"), hint));
        }
    }
    Ok(())
}
