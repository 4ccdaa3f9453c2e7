//! Kubernetes versions as of January 2027: support, upgrades and upgrade insights.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::updates::Update;
use super::{ADDON, BAD_REQUEST, CLUSTER, Cloud, INVALID, NODEGROUP, NOT_FOUND, PAGING, Place, addon_catalogue, nodes};
use crate::error::{Answer, Result};
use crate::json::{Fields, now};

pub(in crate::cloud) const SUPPORTED_MINORS: RangeInclusive<u32> = 32..=37;
pub(super) const DEFAULT_VERSION: &str = "1.37";
const FIRST_STANDARD_MINOR: u32 = 35;
const ROLLBACK_SECONDS: f64 = 7.0 * 86_400.0;

/// Minor version, release, end of standard support, end of extended support.
const CALENDAR: [(u32, [&str; 3]); 7] = [
    (37, ["2026-10-01", "2027-11-30", "2028-11-30"]),
    (36, ["2026-06-02", "2027-08-02", "2028-08-02"]),
    (35, ["2026-01-27", "2027-03-27", "2028-03-27"]),
    (34, ["2025-10-02", "2026-12-02", "2027-12-02"]),
    (33, ["2025-05-29", "2026-07-29", "2027-07-29"]),
    (32, ["2025-01-23", "2026-03-23", "2027-03-23"]),
    (31, ["2024-09-26", "2025-11-26", "2026-11-26"]),
];

/// 35 for `1.35`; 0 for anything that is not a version.
pub(super) fn minor(version: &str) -> u32 {
    version.strip_prefix("1.").and_then(|minor| minor.parse().ok()).unwrap_or_default()
}

pub(super) fn check_supported(version: &str, support_type: &Value) -> Result {
    require!(SUPPORTED_MINORS.contains(&minor(version)), INVALID, "unsupported Kubernetes version {version}");
    let is_allowed = support_type != "STANDARD" || minor(version) >= FIRST_STANDARD_MINOR;
    require!(is_allowed, INVALID, "Kubernetes {version} is only available with extended support");
    Ok(())
}

pub(super) fn describe(params: &Value) -> Answer {
    let versions = CALENDAR.into_iter().map(|(minor, dates)| {
        let seconds =
            dates.map(|date| format!("{date}T00:00Z").parse::<jiff::Timestamp>().ok().map(|time| time.as_second()));
        let status = match minor {
            FIRST_STANDARD_MINOR.. => "STANDARD_SUPPORT",
            _ if SUPPORTED_MINORS.contains(&minor) => "EXTENDED_SUPPORT",
            _ => "UNSUPPORTED",
        };
        json!({
            "clusterVersion": format!("1.{minor}"), "clusterType": "eks", "defaultPlatformVersion": "eks.1",
            "defaultVersion": minor == self::minor(DEFAULT_VERSION), "kubernetesPatchVersion": format!("1.{minor}.0"),
            "releaseDate": seconds[0], "endOfStandardSupportDate": seconds[1], "endOfExtendedSupportDate": seconds[2],
            "versionStatus": status, "status": status.to_lowercase().replace('_', "-"),
        })
    });
    let asks_for_all =
        params.is("includeAll") || ["clusterVersions", "status", "versionStatus"].iter().any(|key| params.has(key));
    let is_wanted = |version: &Value| {
        (asks_for_all || version["versionStatus"] != "UNSUPPORTED")
            && (!params.is("defaultOnly") || version.is("defaultVersion"))
            && (!params.has("clusterVersions") || params["clusterVersions"].mentions(version.text("clusterVersion")))
            && ["status", "versionStatus", "clusterType"]
                .iter()
                .all(|key| !params.has(key) || params[key] == version[key])
    };
    PAGING.page(params, "clusterVersions", versions.filter(is_wanted))
}

pub(super) fn upgrade(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(CLUSTER, params);
    let cluster = cloud.idle_part(&place)?;
    let (old, new) = (cluster.text("version"), params.text("version"));
    check_supported(new, &cluster["upgradePolicy"]["supportType"])?;
    require!(old != new, INVALID, "Cluster is already at the desired configuration with version {new}");
    let is_rollback =
        cluster["previousVersion"] == new && cluster["upgradedAt"].as_f64() > Some(now() - ROLLBACK_SECONDS);
    require!(
        is_rollback || minor(new) == minor(old) + 1,
        INVALID,
        "Unsupported Kubernetes minor version update from {old} to {new}"
    );
    let wanted = if is_rollback { new } else { old };
    for group in cloud.parts(&place.cluster, NODEGROUP)? {
        let (name, version) = (group.text("nodegroupName"), group.text("version"));
        require!(
            version == wanted,
            BAD_REQUEST,
            "Nodegroup {name} must be updated to version {wanted} before updating cluster version: it is at {version}"
        );
    }
    let update = Update {
        kind: if is_rollback { "VersionRollback" } else { "VersionUpdate" },
        wait: "UpdateClusterVersion",
        params: json!({"Version": new, "PlatformVersion": "eks.1"}),
    };
    let previous = if is_rollback { "" } else { old };
    cloud.update_fields(place, update, json!({"version": new, "previousVersion": previous, "upgradedAt": now()}))
}

pub(super) fn insights(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let insights = upgrade_insights(cloud, params.text("clusterName"))?;
    match action {
        "StartInsightsRefresh" => Ok(json!({"status": "IN_PROGRESS"})),
        "DescribeInsightsRefresh" => Ok(json!({"status": "COMPLETED", "startedAt": now(), "endedAt": now()})),
        "DescribeInsight" => match insights.iter().find(|insight| insight["id"] == params["id"]) {
            Some(insight) => Ok(json!({"insight": insight})),
            None => refuse!(NOT_FOUND, "No insight found for ID: {}", params.text("id")),
        },
        _ => {
            let allows = |list: &str, value: &Value| {
                params["filter"].list(list).is_empty() || params["filter"].list(list).contains(value)
            };
            let is_wanted = |insight: &Value| {
                allows("categories", &insight["category"])
                    && allows("kubernetesVersions", &insight["kubernetesVersion"])
                    && allows("statuses", &insight["insightStatus"]["status"])
            };
            PAGING.page(params, "insights", insights.into_iter().filter(is_wanted))
        }
    }
}

/// The checks for the next minor version. A test can fail one with the cluster tag `sandbox/insight-error`.
fn upgrade_insights(cloud: &mut Cloud, name: &str) -> Result<Vec<Value>> {
    let cluster = cloud.part(&Place::of_cluster(name))?.clone();
    let next = minor(cluster.text("version")) + 1;
    if !SUPPORTED_MINORS.contains(&next) {
        return Ok(Vec::new());
    }
    let addons = cloud.parts(name, ADDON)?;
    let old_addon = addons
        .iter()
        .find(|addon| addon_catalogue::check(addon.text("addonName"), addon.text("addonVersion"), next).is_err());
    let old_node = nodes::of_cluster(cloud, name)?.into_iter().find(|node| node.minor + 3 < next);
    let checks = [
        (
            "EKS add-on version compatibility",
            old_addon.map(|addon| format!("{} is not compatible with 1.{next}.", addon.text("addonName"))),
        ),
        ("Kubelet version skew", old_node.map(|node| format!("{} is too old for 1.{next}.", node.name))),
        (
            "Deprecated APIs removed in the next version",
            cluster["tags"].get_text("sandbox/insight-error").map(String::from),
        ),
    ];
    let insight = |(index, (title, problem)): (usize, (&str, Option<String>))| {
        json!({
            "id": format!("00000000-0000-4000-8000-{next:010}{index:02}"), "name": title, "description": title,
            "category": "UPGRADE_READINESS", "kubernetesVersion": format!("1.{next}"),
            "lastRefreshTime": now(), "lastTransitionTime": cluster["createdAt"], "recommendation": "Mend this before upgrading.",
            "insightStatus": {"status": if problem.is_some() { "ERROR" } else { "PASSING" }, "reason": problem.unwrap_or("No issues found.".into())},
        })
    };
    Ok(checks.into_iter().enumerate().map(insight).collect())
}
