//! `karpenter`: all that it needs of AWS.

mod controller;
mod interruptions;
mod nodes;
mod permissions;

use eksctl_config::{Karpenter, KarpenterRelease, RoleSettings};
use eksctl_engine::{Address, Input, Tags};
pub use interruptions::key_statement;

use super::cluster::{ControlPlane, Minor};
use super::network::Network;
use super::role::RoleWish;
use super::{Built, Context, principals};
use crate::kinds::cluster::Cluster;
use crate::kinds::iam::ServiceLinkedRole;
use crate::kinds::network::ForeignTag;

const DISCOVERY: &str = "karpenter.sh/discovery";
/// The newest release whose permissions are known.
const NEWEST: KarpenterRelease = (1, 14);
/// The oldest release that runs on each version of Kubernetes.
const COMPATIBLE: [(Minor, KarpenterRelease); 5] =
    [(Minor(32), (1, 2)), (Minor(33), (1, 5)), (Minor(34), (1, 6)), (Minor(35), (1, 9)), (Minor(36), (1, 13))];

/// Comes after the node groups, one of which may lend its role.
pub fn build(cx: &mut Context, network: &Network, cluster: &ControlPlane) -> Built {
    let Some(wish) = &cx.config.karpenter else { return Ok(()) };
    let release = wish.release().unwrap_or(NEWEST);
    remark(cx, cluster, wish, release);
    discovery_tags(cx, network, cluster, wish);
    // The first Spot launch in an account needs it, and the controller may not make it.
    let spot = ServiceLinkedRole { service: "spot.amazonaws.com".into(), name: "AWSServiceRoleForEC2Spot".into() };
    cx.graph.add(address("spotRole"), spot);
    let queue = interruptions::build(cx, wish, release);
    let node_role = nodes::build(cx, cluster, wish)?;
    controller::build(cx, cluster, wish, &permissions::Scope { release, node_role, queue })
}

fn address(part: &str) -> Address {
    Address::from("karpenter").child(part)
}

fn publish<const N: usize>(cx: &mut Context, outputs: [(&str, Input); N]) {
    outputs.into_iter().for_each(|(name, value)| cx.graph.output(address(name).as_str(), value));
}

fn role_wish(cx: &Context, wish: &Karpenter, part: &str, settings: &RoleSettings) -> RoleWish {
    let tags = wish.tags.clone().into_iter().chain(settings.common.tags.clone()).collect();
    RoleWish { tags, ..principals::role_wish(cx, format!("karpenter-{part}"), settings) }
}

fn remark(cx: &mut Context, cluster: &ControlPlane, wish: &Karpenter, release: KarpenterRelease) {
    let (version, kubernetes) = (&wish.version, cluster.version.target);
    let mut say = |message: String| cx.graph.notice("karpenter", message);
    say(format!(
        "the chart is not installed: this makes only what Karpenter {version} needs of AWS; install it with Helm"
    ));
    if let (true, (major, minor)) = (release > NEWEST, NEWEST) {
        say(format!(
            "it gets the permissions of {major}.{minor}; put any that {version} adds in `controller.attachPolicy`"
        ));
    }
    let oldest = COMPATIBLE.iter().rev().find(|(since, _)| *since <= kubernetes);
    if let Some((_, (major, minor))) = oldest.filter(|(_, oldest)| release < *oldest) {
        say(format!("Kubernetes {kubernetes} needs Karpenter {major}.{minor} or later, and {version} is older"));
    }
}

/// The tag by which Karpenter finds private subnets and security groups. `metadata.tags` can choose its value.
pub fn discovery_tag(cx: &Context) -> Tags {
    let is_wanted = cx.config.karpenter.as_ref().is_some_and(|wish| wish.discovery_tags != Some(false));
    let value = cx.config.metadata.tags.get(DISCOVERY).map_or(cx.name(), String::as_str);
    is_wanted.then(|| (DISCOVERY.to_owned(), value.to_owned())).into_iter().collect()
}

/// The stack's own subnets carry the tag among their others.
fn discovery_tags(cx: &mut Context, network: &Network, cluster: &ControlPlane, wish: &Karpenter) {
    let Some((key, value)) = discovery_tag(cx).pop_first() else { return };
    let tag = |resource_id: Input| ForeignTag { resource_id, key: key.clone(), value: value.clone() };
    // One address, whether the tag comes from here or from `metadata.tags`.
    let on_group = Address::from("vpc.clusterSecurityGroup.tags").child(DISCOVERY);
    if cx.graph.node(&on_group).is_none() {
        cx.graph.add(on_group, tag(cluster.handle.get(Cluster::SECURITY_GROUP)));
    }
    if !network.own && wish.discovery_tags == Some(true) {
        for subnet in network.subnets.iter().filter(|subnet| subnet.private) {
            let at = address("discoveryTags").child(subnet.known_id.as_ref().unwrap_or(&subnet.key));
            cx.graph.add(at, tag(subnet.id.clone()));
        }
    }
    publish(cx, [("discoveryTag", value.into())]);
}
