//! What holds for every node group, and Fargate profiles.

use super::{Check, each, iam, node_kinds, subnets};
use crate::path::Path;
use crate::problem::quote;
use crate::{NodeGroupCommon, Ssh, Volume};

const DEFAULT_NODES: u32 = 2;

pub fn check(check: &mut Check) {
    let config = check.config;
    let managed = || each(&Path::new("managedNodeGroups"), &config.managed_node_groups);
    let self_managed = || each(&Path::new("nodeGroups"), &config.node_groups);
    let all = || {
        managed().map(|(at, group)| (at, &group.common)).chain(self_managed().map(|(at, group)| (at, &group.common)))
    };
    check.unique("node group name", all().map(|(at, group)| (at.key("name"), &group.name)));
    all().for_each(|(at, group)| common(check, &at, group));
    managed().for_each(|(at, group)| node_kinds::managed(check, &at, group));
    self_managed().for_each(|(at, group)| node_kinds::self_managed(check, &at, group));
    fargate(check);
}

fn common(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    sizes(check, at, group);
    subnets::placement(check, at, group);
    disks(check, at, group);
    image(check, at, group);
    ssh(check, &at.key("ssh"), &group.ssh);
    purchase(check, at, group);
    iam::node_role(check, at, group);
    check.tags(at, &group.tags);
    let taints = each(&at.key("taints"), &group.taints)
        .filter(|(at, _)| !check.is_broken(&at.key("effect")))
        .map(|(at, taint)| (at.key("key"), format!("{}:{:?}", taint.key, taint.effect)));
    check.unique("taint", taints.collect::<Vec<_>>());
}

fn sizes(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    let (min, desired, max) =
        (("minSize", group.min_size), ("desiredCapacity", group.desired_capacity), ("maxSize", group.max_size));
    let inverted = [(min, max), (min, desired), (desired, max)].into_iter().find_map(|((low, a), (high, b))| {
        a.zip(b).filter(|(a, b)| a > b).map(|(a, b)| (low, format!("`{low}` {a} is above `{high}` {b}")))
    });
    if let Some((field, message)) = inverted {
        check.fail(&at.key(field), message, "keep minSize <= desiredCapacity <= maxSize");
    }
    let is_unset = |(name, size): (&str, Option<u32>)| size.is_none() && !check.is_broken(&at.key(name));
    if let Some(max) = group.max_size.filter(|&max| max < DEFAULT_NODES && is_unset(min) && is_unset(desired)) {
        let message = format!("`maxSize` {max} is below the default of {DEFAULT_NODES} nodes");
        check.fail(&at.key("maxSize"), message, "set `desiredCapacity` or `minSize` too");
    }
    let Some(update) = &group.update_config else { return };
    let at = at.key("updateConfig");
    let (count, share) = (update.max_unavailable, update.max_unavailable_percentage);
    check.at_most_one(&at, &[("maxUnavailable", count.is_some()), ("maxUnavailablePercentage", share.is_some())]);
    if let Some((count, max)) = count.zip(group.max_size).filter(|(count, max)| count > max) {
        check.fail(&at.key("maxUnavailable"), format!("`maxUnavailable` {count} is above `maxSize` {max}"), "lower it");
    }
}

fn disks(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    let additional = each(&at.key("additionalVolumes"), &group.additional_volumes).map(|(at, disk)| (at, &disk.volume));
    let disks: Vec<_> = std::iter::once((at.clone(), &group.volume)).chain(additional).collect();
    check.unique("device", disks.iter().filter_map(|(at, disk)| Some((at.key("volumeName"), disk.name.as_ref()?))));
    disks.iter().for_each(|(at, volume)| disk(check, at, volume));
}

/// The upper bounds, and types that are not named here, are AWS's to change and so are left to `plan`.
fn disk(check: &mut Check, at: &Path, volume: &Volume) {
    let (iops, throughput) = (("volumeIOPS", volume.iops.is_some()), ("volumeThroughput", volume.throughput.is_some()));
    let volume_type = volume.volume_type.as_deref().unwrap_or("gp3");
    let (unusable, least_iops) = match volume_type {
        "gp3" => (&[][..], 3000),
        "io1" | "io2" => (&[throughput][..], 100),
        "gp2" | "sc1" | "st1" | "standard" => (&[iops, throughput][..], 0),
        _ => (&[][..], 0),
    };
    check.forbid(at, unusable, &format!("with a `{volume_type}` volume"));
    if volume.iops.is_some_and(|iops| iops < least_iops) {
        check.fail(&at.key(iops.0), format!("a `{volume_type}` volume has at least {least_iops} IOPS"), "raise it");
    }
    if volume.encrypted == Some(false) {
        check.forbid(at, &[("volumeKmsKeyID", volume.kms_key_id.is_some())], "with `volumeEncrypted: false`");
    }
}

fn image(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    if check.is_broken(&at.key("amiFamily")) {
        return;
    }
    if node_kinds::has_custom_image(group) && group.ami_family.is_none() {
        check.fail(&at.key("ami"), "a custom image needs `amiFamily`", "name the family that the image is built from");
    }
    if !node_kinds::is_family(group, "Bottlerocket") {
        return check.forbid(
            at,
            &[("bottlerocket", group.bottlerocket.is_some())],
            "without a Bottlerocket `amiFamily`",
        );
    }
    let commands = [
        ("preBootstrapCommands", !group.pre_bootstrap_commands.is_empty()),
        ("overrideBootstrapCommand", group.override_bootstrap_command.is_some()),
    ];
    check.forbid(at, &commands, "on Bottlerocket, which has no shell");
    let Some(settings) = group.bottlerocket.as_ref().and_then(|bottlerocket| bottlerocket.settings.as_ref()) else {
        return;
    };
    for (setting, field) in [("node-labels", "labels"), ("node-taints", "taints"), ("max-pods", "maxPodsPerNode")] {
        if settings["kubernetes"].get(setting).is_some() {
            let at = at.key("bottlerocket.settings.kubernetes").key(setting);
            check.fail(
                &at,
                format!("{} is set from the node group", quote(setting)),
                format!("use the group's `{field}`"),
            );
        }
    }
}

fn ssh(check: &mut Check, at: &Path, ssh: &Ssh) {
    let keys = [
        ("publicKeyName", ssh.public_key_name.is_some()),
        ("publicKeyPath", ssh.public_key_path.is_some()),
        ("publicKey", ssh.public_key.is_some()),
    ];
    check.at_most_one(at, &keys);
    if !ssh.allow.unwrap_or(keys.iter().any(|(_, given)| *given)) {
        let sources = [
            ("sourceSecurityGroupIds", !ssh.source_security_group_ids.is_empty()),
            ("sourceCIDRs", !ssh.source_cidrs.is_empty()),
        ];
        check.forbid(at, &sources, "without `allow: true`");
    }
    if ssh.enable_ssm == Some(false) {
        check.fail(
            &at.key("enableSsm"),
            "the SSM agent is part of EKS's images and cannot be turned off",
            "remove the field",
        );
    }
}

fn purchase(check: &mut Check, at: &Path, group: &NodeGroupCommon) {
    let Some(reservation) = &group.capacity_reservation else {
        let market = group.instance_market_options.as_ref().is_some_and(|options| options.market_type.is_some());
        return check.forbid(at, &[("instanceMarketOptions", market)], "without `capacityReservation`");
    };
    let at = at.key("capacityReservation");
    let (preference, target) = (reservation.preference.is_some(), reservation.target.as_ref());
    check.at_most_one(
        &at,
        &[("capacityReservationPreference", preference), ("capacityReservationTarget", target.is_some())],
    );
    if let Some(target) = target {
        let (id, group) = (target.id.is_some(), target.resource_group_arn.is_some());
        let choices = [("capacityReservationID", id), ("capacityReservationResourceGroupARN", group)];
        check.exactly_one(&at.key("capacityReservationTarget"), &choices);
    }
}

fn fargate(check: &mut Check) {
    let (at, profiles) = (Path::new("fargateProfiles"), &check.config.fargate_profiles);
    check.unique("Fargate profile", each(&at, profiles).map(|(at, profile)| (at.key("name"), &profile.name)));
    for (at, profile) in each(&at, profiles) {
        if profile.name.starts_with("eks-") {
            check.fail(&at.key("name"), "names that start with `eks-` are reserved", "choose another name");
        }
        check.tags(&at, &profile.tags);
    }
}
