//! The subnets of the control plane's interfaces.

use std::collections::BTreeSet;

use eksctl_engine::Input;

use super::{Network, SubnetRef, subnet_address};
use crate::build::{Built, Context, cluster};
use crate::kinds::cluster::Cluster;
use crate::kinds::network::Subnet;

const GIVEN: &str = "vpc.controlPlaneSubnetIDs";

pub fn subnets(cx: &mut Context, network: &Network) -> Built<Vec<Input>> {
    // A cluster that moves to another VPC is replaced, and so chooses anew.
    let live = cx.snapshot.live::<Cluster>(&cluster::ADDRESS.into());
    let in_use = live.filter(|live| Some(&live.vpc_id) == network.known_vpc_id.as_ref()).unwrap_or_default().subnet_ids;
    let fixed: BTreeSet<_> = in_use.iter().filter_map(|id| network.subnet_zones.get(id)).collect();
    let (path, chosen) = match &cx.config.vpc.control_plane_subnet_ids[..] {
        [] if cx.config.availability_zones.is_empty() => ("vpc.subnets", by_default(cx, network, &in_use, &fixed)),
        [] => ("availabilityZones", by_default(cx, network, &in_use, &fixed)),
        ids => (GIVEN, cx.each(ids.iter().enumerate(), |cx, (index, id)| given(cx, network, index, id, &in_use))?),
    };
    let zones: BTreeSet<_> = chosen.iter().map(|(_, zone)| zone).collect();
    // The zone of a subnet that has been deleted, or that we did not make in our own VPC, may be unknown.
    let all_known = in_use.iter().all(|id| network.subnet_zones.contains_key(id));
    if !fixed.is_subset(&zones) || all_known && !fixed.is_empty() && fixed != zones {
        let fixed = fixed.into_iter().cloned().collect::<Vec<_>>().join(", ");
        let message = format!("the control plane is in {fixed}, and EKS cannot change its zones");
        return Err(cx.reject(path, message, "keep a subnet for it in each of them; zones can be added for nodes"));
    }
    if zones.len() < 2 {
        let obstacles = network.subnets.iter().filter_map(|subnet| subnet.unfit_for_control_plane.as_deref());
        let message = ["EKS needs usable subnets in two zones"].into_iter().chain(obstacles).collect::<Vec<_>>();
        return Err(cx.reject(path, message.join("; "), "name a subnet in another zone"));
    }
    Ok(chosen.into_iter().map(|(id, _)| id).collect())
}

fn given(cx: &mut Context, network: &Network, index: usize, id: &String, in_use: &[String]) -> Built<(Input, String)> {
    let listed = network.subnets.iter().find(|subnet| subnet.known_id.as_ref() == Some(id));
    let message = match (listed, network.subnet_zones.get(id)) {
        (Some(SubnetRef { unfit_for_control_plane: Some(why), .. }), _) if !in_use.contains(id) => why.clone(),
        (Some(subnet), _) => return Ok((subnet.id.clone(), subnet.zone.clone())),
        (None, Some(zone)) if !network.own => return Ok((id.into(), zone.clone())),
        (None, _) => format!("{id} is not one of the subnets of the cluster's VPC"),
    };
    Err(cx.reject(&format!("{GIVEN}[{index}]"), message, "choose another subnet"))
}

/// Every subnet that may serve; of a cluster that exists, those that it has, with a stand-in for any that must go.
fn by_default(cx: &Context, network: &Network, in_use: &[String], fixed: &BTreeSet<&String>) -> Vec<(Input, String)> {
    let only_private = cx.config.vpc.control_plane_on_private_subnets;
    // Auto Mode puts its nodes in the cluster's subnets.
    let prefers_private =
        cx.config.auto_mode_config.enabled == Some(true) || cx.config.private_cluster.enabled == Some(true);
    let has_private = network.subnets.iter().any(|subnet| subnet.private);
    let private = only_private.unwrap_or(prefers_private && has_private);
    let has_lost_one = in_use.iter().any(|id| !network.subnet_zones.contains_key(id));
    let is_pinned = |subnet: &SubnetRef| {
        let was_ours = || cx.snapshot.applied::<Subnet>(&subnet_address(&subnet.key, subnet.private)).is_some();
        subnet.is_among(in_use) || has_lost_one && subnet.known_id.is_none() && was_ours()
    };
    let fit = |subnet: &&SubnetRef| is_pinned(subnet) || subnet.unfit_for_control_plane.is_none();
    let choices: Vec<_> = network.subnets.iter().filter(|subnet| subnet.private || !private).filter(fit).collect();
    let is_covered = |subnet: &SubnetRef| {
        // Only a file that says so brings the public subnets back.
        let can_stand_for = |other: &SubnetRef| only_private != Some(false) || other.private == subnet.private;
        choices.iter().any(|other| other.zone == subnet.zone && is_pinned(other) && can_stand_for(other))
    };
    let stands_in = |subnet: &SubnetRef| in_use.is_empty() || fixed.contains(&subnet.zone) && !is_covered(subnet);
    let chosen = choices.iter().filter(|subnet| is_pinned(subnet) || stands_in(subnet));
    chosen.map(|subnet| (subnet.id.clone(), subnet.zone.clone())).collect()
}
