//! The control plane's settings.

use super::{Check, each, on};
use crate::AuthenticationMode;
use crate::path::Path;
use crate::problem::quote;

const RETENTION_DAYS: [u32; 22] =
    [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653];

pub fn check(check: &mut Check) {
    check.tags(&Path::new("metadata"), &check.config.metadata.tags);
    logging(check);
    encryption(check);
    auto_mode(check);
    components(check);
    renames(check);
}

fn logging(check: &mut Check) {
    let (at, logging) = (Path::new("cloudWatch.clusterLogging"), &check.config.cloud_watch.cluster_logging);
    let Some(days) = logging.log_retention_in_days else { return };
    if !RETENTION_DAYS.contains(&days) {
        let hint = format!("use one of {}", RETENTION_DAYS.map(|days| days.to_string()).join(", "));
        check.fail(&at.key("logRetentionInDays"), format!("CloudWatch cannot keep logs for {days} days"), hint);
    }
    check.at_least_one(&at, &[("enableTypes", !logging.enable_types.is_empty())]);
}

fn encryption(check: &mut Check) {
    let Some(encryption) = &check.config.secrets_encryption else { return };
    let (at, region) = (Path::new("secretsEncryption"), &check.config.metadata.region);
    // A key can never be taken off a cluster, so an empty section, or an ARN that came out empty, must not make one.
    if encryption.key_arn.is_none() && !on(encryption.create) {
        if !check.is_broken(&at.key("keyARN")) && !check.is_broken(&at.key("create")) {
            check.fail(&at, "no key is named", "give `keyARN`, or `create: true` for a new key, or remove the section");
        }
        return;
    }
    check.at_most_one(&at, &[("keyARN", encryption.key_arn.is_some()), ("create", on(encryption.create))]);
    if let Some(key_region) = encryption.key_arn.as_ref().and_then(|arn| arn.split(':').nth(3))
        && key_region != region
        && check.has_region()
    {
        check.fail(&at.key("keyARN"), format!("the key is in {}", quote(key_region)), format!("use a key in {region}"));
    }
}

fn auto_mode(check: &mut Check) {
    let (at, auto) = (Path::new("autoModeConfig"), &check.config.auto_mode_config);
    let role = [
        ("nodeRoleARN", auto.node_role_arn.is_some()),
        ("permissionsBoundaryARN", auto.permissions_boundary_arn.is_some()),
    ];
    let pools = auto.node_pools.as_deref();
    if !on(auto.enabled) {
        let has_pools = pools.is_some_and(|pools| !pools.is_empty());
        return check.forbid(&at, &[("nodePools", has_pools), role[0], role[1]], "without `enabled: true`");
    }
    check.at_most_one(&at, &role);
    if pools == Some(&[]) {
        check.forbid(&at, &role, "without node pools");
    }
    check.unique("node pool", each(&at.key("nodePools"), pools.unwrap_or_default()));
    let config_map_only = check.config.access_config.authentication_mode == Some(AuthenticationMode::ConfigMap);
    check.forbid(&at, &[("enabled", config_map_only)], "with `authenticationMode: CONFIG_MAP`");
}

fn components(check: &mut Check) {
    if let Some(range) = &check.config.kube_api_server_config.service_node_port_range
        && let (Some(min), Some(max)) = (range.min_port, range.max_port)
        && min > max
    {
        let at = Path::new("kubeAPIServerConfig.serviceNodePortRange.minPort");
        check.fail(&at, format!("`minPort` {min} is above `maxPort` {max}"), "swap them");
    }
    if let Some(strategy) = &check.config.kube_scheduler_config.node_resources_fit.scoring_strategy {
        let at = Path::new("kubeSchedulerConfig.nodeResourcesFit.scoringStrategy.resources");
        check.unique("resource", each(&at, &strategy.resources).map(|(at, resource)| (at.key("name"), &resource.name)));
    }
}

fn renames(check: &mut Check) {
    let renames = || each(&Path::new("renamed"), &check.config.renamed);
    let (sources, targets, all) = (renames(), renames(), renames());
    check.unique("old address", sources.map(|(at, rename)| (at.key("from"), &rename.from)));
    check.unique("new address", targets.map(|(at, rename)| (at.key("to"), &rename.to)));
    for (at, _) in all.filter(|(_, rename)| rename.from == rename.to) {
        check.fail(&at.key("to"), "`from` and `to` are the same", "give the new address, or remove the item");
    }
}
