//! What pods run on.

mod bootstrap;
mod disks;
mod family;
mod fargate;
mod firewall;
mod group;
mod image;
mod machines;
mod managed;
pub mod permissions;
mod self_managed;
mod ssh;
mod subnets;
mod template;

use eksctl_engine::Address;
use group::{Group, MANAGED, SELF_MANAGED, Site};
use permissions::Admitted;

use super::cluster::{ControlPlane, Minor};
use super::identity::NodeNeeds;
use super::network::Network;
use super::{Built, Context};
use crate::kinds::nodes::{NodeGroup, ScalingGroup};
use crate::kinds::nodes_launch::LaunchTemplate;

/// What the other parts need to know of the nodes.
#[derive(Default)]
pub struct Compute {
    /// What a Deployment such as CoreDNS waits for: the node groups and Fargate profiles.
    pub ready: Vec<Address>,
    /// Whether an ordinary pod of `kube-system` can run once those are ready.
    pub runs_system_pods: bool,
    /// Whether such pods can run only on Fargate.
    pub only_fargate: bool,
}

pub fn build(cx: &mut Context, network: &Network, cluster: &ControlPlane, needs: &NodeNeeds) -> Built<Compute> {
    let (config, site) = (cx.config, Site { network, cluster, needs });
    let mut admitted = Admitted::new();
    let managed = cx.each(&config.managed_node_groups, |cx, wanted| {
        let group = Group::new(cx, site, MANAGED, &wanted.common)?;
        // EKS lets the role of a managed group in by itself.
        let entry = (group.address.clone(), group.family.is_windows());
        admitted.extend(wanted.common.iam.instance_role_arn.clone().map(|arn| (arn, entry)));
        managed::build(cx, &group, wanted).map(|()| group)
    });
    let self_managed = cx.each(&config.node_groups, |cx, wanted| {
        let group = Group::new(cx, site, SELF_MANAGED, &wanted.common)?;
        self_managed::build(cx, &group, wanted, &mut admitted).map(|()| group)
    });
    let profiles = fargate::build(cx, site);
    let groups: Vec<_> = managed?.into_iter().chain(self_managed?).collect();
    check_names(cx, &groups)?;

    let pools = &config.auto_mode_config.node_pools;
    let has_pools = cluster.auto_mode && pools.as_ref().is_none_or(|pools| !pools.is_empty());
    let on_nodes = has_pools || groups.iter().any(Group::takes_any_pod);
    let on_fargate = config.fargate_profiles.iter().any(fargate::takes_system_pods);
    let ready = groups.into_iter().map(|group| group.address).chain(profiles?).collect();
    Ok(Compute { ready, runs_system_pods: on_nodes || on_fargate, only_fargate: on_fargate && !on_nodes })
}

/// A renamed group keeps its first name in AWS, so no other can take that name.
fn check_names(cx: &mut Context, groups: &[Group]) -> Built {
    for renamed in groups.iter().filter(|group| group.first_name != group.config.name) {
        if let Some(new) =
            groups.iter().find(|new| new.address != renamed.address && new.purpose() == renamed.purpose())
        {
            let message = format!("{} was created as {}, and keeps that name in AWS", renamed.address, new.first_name);
            return Err(new.reject(cx, "name", message, "choose another name"));
        }
    }
    Ok(())
}

/// The Kubernetes versions of the groups that exist, are still wanted and follow the cluster.
pub fn versions(cx: &Context) -> Vec<Minor> {
    let managed = cx.config.managed_node_groups.iter().filter_map(|wanted| {
        let address = group::address(MANAGED, &wanted.common);
        let live = cx.snapshot.live::<NodeGroup>(&address)?;
        match live.ami_type == NodeGroup::CUSTOM_IMAGE {
            true => version_in_template(cx, &address, &live.template_version),
            false => Minor::parse(&live.version?),
        }
    });
    let self_managed = cx.config.node_groups.iter().filter_map(|wanted| {
        let address = group::address(SELF_MANAGED, &wanted.common);
        version_in_template(cx, &address, &cx.snapshot.live::<ScalingGroup>(&address)?.template_version)
    });
    managed.chain(self_managed).collect()
}

/// The version of the image that we chose. A group that has yet to move to the template's present version may still be
/// a minor behind it, and counts as such.
fn version_in_template(cx: &Context, group: &Address, in_use: &str) -> Option<Minor> {
    let address = group::template_address(group);
    let version = family::version_of(&cx.snapshot.live::<LaunchTemplate>(&address)?.image_source?)?;
    let has_moved = cx.snapshot.output(&address, LaunchTemplate::VERSION).as_deref() == Some(in_use);
    Some(if has_moved { version } else { Minor(version.0.saturating_sub(1)) })
}
