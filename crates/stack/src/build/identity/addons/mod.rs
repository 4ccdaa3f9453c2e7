//! The add-ons of the file, and those that come by default.

mod rights;
mod version;

use eksctl_config::Config;
use eksctl_engine::Address;
use serde_json::Value;

use super::{NodeNeeds, on, policies};
use crate::build::cluster::{ControlPlane, Minor};
use crate::build::context::text_of;
use crate::build::nodes::Compute;
use crate::build::{Built, Context};
use crate::kinds::addon::Addon;

type Listed = eksctl_config::Addon;

const CNI: &str = "vpc-cni";
const KUBE_PROXY: &str = "kube-proxy";
const COREDNS: &str = "coredns";
const METRICS_SERVER: &str = "metrics-server";
const AGENT: &str = "eks-pod-identity-agent";

/// Nodes need these, and as DaemonSets they are ready with no node.
const BEFORE_NODES: [&str; 3] = [AGENT, CNI, KUBE_PROXY];

pub fn before_nodes(cx: &mut Context, cluster: &ControlPlane) -> Built<NodeNeeds> {
    let early: Vec<_> = wanted(cx).into_iter().filter(is_early).collect();
    let with_rights = cx.each(&early, |cx, listed| {
        let needs_ipam = listed.name == CNI && has_windows(cx.config);
        add(cx, cluster, listed, needs_ipam.then_some(("enableWindowsIpam", "true")), false)
    })?;
    let cni = early.iter().zip(with_rights).find(|(listed, _)| listed.name == CNI);
    if cni.is_none() && has_windows(cx.config) {
        cx.graph.notice("addons", "Windows nodes need `enable-windows-ipam` in the amazon-vpc-cni ConfigMap");
    }
    let cni_has_role = cni.map_or(on(cx.config.iam.with_oidc) && cx.existing.is_none(), |(_, has_role)| has_role);
    Ok(NodeNeeds { ready: early.iter().map(address).collect(), cni_has_role })
}

pub fn after_nodes(cx: &mut Context, cluster: &ControlPlane, compute: &Compute) -> Built {
    follow_node_rights(cx);
    let (early, late): (Vec<_>, Vec<_>) = wanted(cx).into_iter().partition(is_early);
    let built = cx.each(&late, |cx, listed| {
        let on_fargate = listed.name == COREDNS && compute.only_fargate;
        add(cx, cluster, listed, on_fargate.then_some(("computeType", "Fargate")), !compute.runs_system_pods)?;
        cx.graph.after(address(listed), early.iter().map(address).chain(compute.ready.iter().cloned()));
        Ok(())
    });
    built.map(drop)
}

pub fn versions(cx: &Context) -> Vec<Minor> {
    wanted(cx).iter().filter_map(|listed| version::chosen_for(&cx.snapshot.live(&address(listed))?)).collect()
}

/// The CNI gives up a role of its own only once the nodes have its policy. The same edge, recorded in state, keeps the
/// policy on the nodes until the CNI has a role.
fn follow_node_rights(cx: &mut Context) {
    let cni = Address::from("addons").child(CNI);
    let of_nodes = |at: &&Address| matches!(at.section(), "managedNodeGroups" | "nodeGroups");
    let addresses = cx.graph.nodes().map(|(at, _)| at).filter(of_nodes);
    let rights: Vec<_> = addresses.filter(|at| policies::is_for_cni(at)).cloned().collect();
    if cx.graph.node(&cni).is_some() {
        cx.graph.after(cni, rights);
    }
}

/// Adds one add-on with its roles, and says whether it has any. `setting` holds unless the file gives that key.
fn add(
    cx: &mut Context,
    cluster: &ControlPlane,
    listed: &Listed,
    setting: Option<(&str, &str)>,
    unschedulable: bool,
) -> Built<bool> {
    let choice = version::choose(cx, listed, cluster.version)?;
    let rights::Rights { role_arn, pod_identities, mut ready } = rights::build(cx, cluster, listed, &choice)?;
    let has_role = role_arn.is_some() || !pod_identities.is_empty();
    if !pod_identities.is_empty() {
        let agent = wanted(cx).into_iter().find(|other| other.name == AGENT && listed.name != AGENT);
        ready.extend(agent.as_ref().map(address));
    }
    let spec = Addon {
        cluster: cluster.handle.id(),
        name: listed.name.clone(),
        version: choice.version,
        chosen_for: Some(choice.chosen_for),
        steps: choice.steps,
        namespace: listed.namespace_config.namespace.clone(),
        configuration: configuration(listed, setting),
        role_arn,
        pod_identities,
        resolve_conflicts: listed.resolve_conflicts.map_or_else(|| "OVERWRITE".to_owned(), text_of),
        unschedulable,
        tags: cx.tags(&listed.tags),
    };
    let addon = cx.graph.add(address(listed), spec);
    cx.graph.after(addon, ready);
    Ok(has_role)
}

/// The file's own text, unless a setting has to be added to it.
fn configuration(listed: &Listed, setting: Option<(&str, &str)>) -> Option<String> {
    match setting.zip(Addon::settings(listed.configuration_values.as_deref())) {
        Some(((key, value), mut settings)) if !settings.contains_key(key) => {
            settings.insert(key.to_owned(), value.into());
            Some(Value::Object(settings).to_string())
        }
        _ => listed.configuration_values.clone().filter(|text| !text.trim().is_empty()),
    }
}

/// Every add-on that the cluster should have, with its name in lower case.
fn wanted(cx: &Context) -> Vec<Listed> {
    let config = cx.config;
    let by_default = !on(config.addons_config.disable_default_addons) && cx.existing.is_none();
    // Auto Mode's own nodes have networking, DNS and the agent built in.
    let existing = cx.existing.as_ref();
    let is_plain = !on(config.auto_mode_config.enabled) && !existing.is_some_and(|facts| facts.cluster.auto_mode);
    let has_foreign_agent = existing.is_some_and(|facts| facts.addons.contains(AGENT))
        && cx.snapshot.id(&Address::from("addons").child(AGENT)).is_none();
    let has_groups = !config.managed_node_groups.is_empty() || !config.node_groups.is_empty();
    let implied = [
        (CNI, by_default && (is_plain || has_groups)),
        (KUBE_PROXY, by_default && (is_plain || has_groups)),
        (COREDNS, by_default && (is_plain || has_groups || !config.fargate_profiles.is_empty())),
        (METRICS_SERVER, by_default && cx.account.partition == "aws"),
        (AGENT, uses_pod_identity(config) && (is_plain || has_groups) && !has_foreign_agent),
    ];
    let mut addons: Vec<_> =
        config.addons.iter().map(|listed| Listed { name: listed.name.to_lowercase(), ..listed.clone() }).collect();
    for (name, _) in implied.into_iter().filter(|(_, is_implied)| *is_implied) {
        if !addons.iter().any(|listed| listed.name == name) {
            addons.push(Listed { name: name.to_owned(), ..Listed::default() });
        }
    }
    addons
}

/// Whether nodes run the agent: as an add-on that is listed or implied, or as part of Auto Mode.
pub fn runs_pod_identity_agent(config: &Config) -> bool {
    let is_listed = config.addons.iter().any(|listed| listed.name.eq_ignore_ascii_case(AGENT));
    is_listed || uses_pod_identity(config) || on(config.auto_mode_config.enabled)
}

fn uses_pod_identity(config: &Config) -> bool {
    let asks = |listed: &Listed| {
        !listed.pod_identity_associations.is_empty() || on(listed.use_default_pod_identity_associations)
    };
    !config.iam.pod_identity_associations.is_empty()
        || config.karpenter_identity() == Some(eksctl_config::KarpenterIdentity::PodIdentity)
        || on(config.addons_config.auto_apply_pod_identity_associations)
        || config.addons.iter().any(asks)
}

fn has_windows(config: &Config) -> bool {
    let managed = config.managed_node_groups.iter().map(|group| &group.common);
    let mut groups = managed.chain(config.node_groups.iter().map(|group| &group.common));
    groups.any(|group| text_of(&group.ami_family).to_lowercase().starts_with("windows"))
}

fn is_early(listed: &Listed) -> bool {
    BEFORE_NODES.contains(&listed.name.as_str())
}

fn address(listed: &Listed) -> Address {
    Address::from("addons").child(&listed.name)
}
