//! A group's launch template, with the key pair, security groups and placement group that it names.

use eksctl_config::NodeGroup;
use eksctl_engine::{Address, Input, Node};

use super::group::{Group, MAX_TAGS, template_address};
use super::machines::Machines;
use super::{bootstrap, disks, firewall, image, ssh};
use crate::build::context::text_of;
use crate::build::{Built, Context};
use crate::kinds::nodes_launch::{LaunchTemplate, PlacementGroup};

const MAX_NAME: usize = 128;
const PREFERENCES: [&str; 3] = ["open", "none", "capacity-reservations-only"];

/// A version of a launch template, and what its instances wait for.
pub struct Launch {
    pub id: Input,
    pub version: Input,
    pub needs: Vec<Address>,
}

/// What only some groups put in their template.
#[derive(Default)]
pub struct Extras<'a> {
    pub instance_type: Option<String>,
    pub instance_profile_arn: Option<Input>,
    pub self_managed: Option<&'a NodeGroup>,
}

pub fn build(cx: &mut Context, group: &Group, machines: &Machines, extras: Extras) -> Built<Launch> {
    let config = group.config;
    let (image, efa) = (image::for_template(cx, group, machines), machines.efa_interfaces(cx, group));
    let (key_name, firewall) = (ssh::key(cx, group), firewall::build(cx, group));
    let user_data = bootstrap::user_data(cx, group, extras.self_managed);
    let (image, instance_tags) = (image?, group.instance_tags(cx));
    let disks = disks::build(cx, group, &image.root_device);
    group.check_tags(cx, &instance_tags, MAX_TAGS)?;
    let reservation = config.capacity_reservation.clone().unwrap_or_default();
    if let Some(unknown) = reservation.preference.as_deref().filter(|name| !PREFERENCES.contains(name)) {
        let (message, hint) = (format!("EC2 has no preference {unknown}"), format!("use {}", PREFERENCES.join(", ")));
        return Err(group.reject(cx, "capacityReservation.capacityReservationPreference", message, hint));
    }
    let (target, firewall) = (reservation.target.unwrap_or_default(), firewall?);
    let pods_are_kept_off = config.disable_pod_imds == Some(true);
    let name = group.template.as_ref().map(|template| template.name.clone());
    let spec = LaunchTemplate {
        name: name.unwrap_or_else(|| cx.derived_name(&group.purpose(), MAX_NAME)),
        image_id: image.id,
        image_source: image.source,
        instance_type: extras.instance_type,
        instance_profile_arn: extras.instance_profile_arn,
        key_name: key_name?,
        security_group_ids: firewall.groups,
        efa_interfaces: efa?,
        disks: disks?,
        user_data: user_data?,
        metadata_needs_token: pods_are_kept_off || config.disable_imdsv1 != Some(false),
        metadata_hop_limit: if pods_are_kept_off { 1 } else { 2 },
        metadata_over_ipv6: group.site.cluster.ipv6,
        ebs_optimized: config.ebs_optimized,
        detailed_monitoring: config.enable_detailed_monitoring == Some(true),
        enclave: extras.self_managed.is_some_and(|own| own.enclave_enabled == Some(true)),
        cpu_credits: extras.self_managed.and_then(|own| own.cpu_credits).map(text_of),
        placement_group: placement_group(cx, group),
        reservation_preference: reservation.preference,
        reservation_id: target.id,
        reservation_group_arn: target.resource_group_arn,
        market_type: config.instance_market_options.as_ref().and_then(|market| market.market_type).map(text_of),
        instance_tags,
        tags: cx.tags(&config.tags),
    };
    let template = cx.graph.add(template_address(&group.address), spec);
    // The group needs what the template names, so that an old profile or key goes only after the nodes that have it.
    let named = cx.graph.node(template.address()).map(Node::dependencies).unwrap_or_default();
    let needs = named.into_iter().cloned().chain(firewall.rules).collect();
    Ok(Launch { id: template.id(), version: template.get(LaunchTemplate::VERSION), needs })
}

/// EFA nodes get a group of their own, unless a reservation decides where they are.
fn placement_group(cx: &mut Context, group: &Group) -> Option<Input> {
    let config = group.config;
    if let Some(placement) = &config.placement {
        return Some(placement.group_name.as_str().into());
    }
    let is_reserved = config.capacity_reservation.as_ref().is_some_and(|reservation| reservation.target.is_some());
    (config.efa_enabled == Some(true) && !is_reserved).then(|| {
        let spec = PlacementGroup { name: cx.derived_name(&group.purpose(), MAX_NAME), tags: cx.tags(&config.tags) };
        cx.graph.add(group.address.child("placementGroup"), spec).id()
    })
}
