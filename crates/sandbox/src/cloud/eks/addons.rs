//! Installed add-ons.

use serde_json::{Value, json};

use super::updates::Update;
use super::versions::minor;
use super::{ADDON, ASSOCIATION, CLUSTER, Cloud, IN_USE, INVALID, PROFILE, Place};
use super::{addon_catalogue, nodes, pod_identity};
use crate::error::{Answer, Result};
use crate::json::{Fields, uuid};

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let place = Place::named(ADDON, params);
    match action {
        "CreateAddon" => create(cloud, place, params),
        "UpdateAddon" => update(cloud, place, params),
        "DescribeAddon" => describe(cloud, &place),
        _ => {
            require!(
                cloud.update_in_progress(&place)?.is_none(),
                IN_USE,
                "Addon {} has an update in progress",
                place.key
            );
            cloud.part(&place)?["isPreserved"] = params.is("preserve").into();
            cloud.delete_after("DeleteAddon", place, |cloud, place, addon| {
                if place.key == "vpc-cni" {
                    cloud.part(&place.at(CLUSTER, ""))?["bootstrapSelfManagedAddons"] = addon.is("isPreserved").into();
                }
                set_associations(cloud, place, addon, &[]).map(drop)
            })
        }
    }
}

fn create(cloud: &mut Cloud, place: Place, params: &Value) -> Answer {
    let cluster = cloud.steady_cluster(&place)?;
    let offer = addon_catalogue::find(&place.key)?;
    require!(cloud.part(&place).is_err(), IN_USE, "Addon already exists.");
    let mut addon = cloud.new_part(&place, params, &format!("{}/{}", place.key, uuid()));
    addon["addonVersion"] = offer.default_version(minor(cluster.text("version"))).into();
    addon["namespaceConfig"] = json!({"namespace": params["namespaceConfig"].or("namespace", offer.namespace)});
    addon.copy(params, &["addonVersion", "serviceAccountRoleArn", "configurationValues"]);
    check(cloud, &cluster, &addon, params)?;
    addon["podIdentityAssociations"] = set_associations(cloud, &place, &addon, params.list("podIdentityAssociations"))?;
    cloud.activate_after("CreateAddon", place.clone());
    cloud.put_part(&place, addon)
}

fn update(cloud: &mut Cloud, place: Place, params: &Value) -> Answer {
    let cluster = cloud.steady_cluster(&place)?;
    let mut addon = cloud.idle_part(&place)?;
    addon.copy(params, &["addonVersion", "configurationValues"]);
    // A role that is not sent again is dropped.
    addon["serviceAccountRoleArn"] = params["serviceAccountRoleArn"].clone();
    check(cloud, &cluster, &addon, params)?;
    let summary = json!({
        "AddonVersion": params["addonVersion"], "ServiceAccountRoleArn": params["serviceAccountRoleArn"],
        "ResolveConflicts": params["resolveConflicts"], "ConfigurationValues": params["configurationValues"],
    });
    if let Some(wanted) = params["podIdentityAssociations"].as_array() {
        cloud.part(&place)?["podIdentityAssociations"] = set_associations(cloud, &place, &addon, wanted)?;
    }
    cloud.start_update(
        place,
        Update { kind: "AddonUpdate", wait: "UpdateAddon", params: summary },
        move |cloud, place| {
            for field in ["addonVersion", "configurationValues", "serviceAccountRoleArn"] {
                cloud.part(place)?[field] = addon.get_text(field).filter(|text| !text.is_empty()).into();
            }
            Ok(())
        },
    )
}

fn check(cloud: &mut Cloud, cluster: &Value, addon: &Value, params: &Value) -> Result {
    let name = addon.text("addonName");
    addon_catalogue::check(name, addon.text("addonVersion"), minor(cluster.text("version")))?;
    let values = addon.text("configurationValues").trim();
    let is_mapping = if values.starts_with('{') {
        serde_json::from_str::<Value>(values).is_ok()
    } else {
        values.is_empty() || values.contains(':')
    };
    require!(
        is_mapping,
        INVALID,
        "ConfigurationValue provided in request is not supported: it is neither a JSON nor a YAML mapping"
    );
    if let Some(arn) = params.get_text("serviceAccountRoleArn") {
        require!(cloud.role(arn)?.is_some(), INVALID, "The role {arn} does not exist.");
    }
    let account = addon_catalogue::find(name)?.identity.map(|identity| identity.0);
    for wanted in params.list("podIdentityAssociations") {
        require!(account.is_some(), INVALID, "Pod Identity feature is not supported for addon {name}");
        require!(
            account == wanted.get_text("serviceAccount"),
            INVALID,
            "Service account {} in pod identity configuration is not supported for addon {name}",
            wanted.text("serviceAccount")
        );
        pod_identity::check_role(cloud, wanted.text("roleArn"))?;
        pod_identity::check_free(
            cloud,
            cluster.text("name"),
            &association_request(addon, wanted),
            addon.get_text("addonArn"),
        )?;
    }
    Ok(())
}

fn association_request(addon: &Value, wanted: &Value) -> Value {
    let mut request =
        json!({"namespace": addon["namespaceConfig"]["namespace"], "ownerArn": addon["addonArn"], "isAutomatic": true});
    request.merge(wanted);
    request
}

/// Replaces the associations that an add-on owns, and returns their ARNs.
fn set_associations(cloud: &mut Cloud, place: &Place, addon: &Value, wanted: &[Value]) -> Answer {
    cloud
        .cluster(&place.cluster)?
        .parts
        .retain(|(part, _), value| *part != ASSOCIATION || value["ownerArn"] != addon["addonArn"]);
    let create = |wanted| {
        Ok(pod_identity::create(cloud, place, &association_request(addon, wanted))?["association"]["associationArn"]
            .take())
    };
    wanted.iter().map(create).collect()
}

fn describe(cloud: &mut Cloud, place: &Place) -> Answer {
    let mut addon = cloud.part(place)?.clone();
    if addon["status"] == "ACTIVE" && addon_catalogue::find(&place.key)?.needs_nodes && !can_run(cloud, place, &addon)?
    {
        let message = "The add-on is unhealthy because all deployments have all pods unscheduled: no nodes available to schedule pods";
        addon.merge(&json!({"status": "DEGRADED", "health": {"issues": [{"code": "InsufficientNumberOfReplicas", "message": message}]}}));
    }
    Ok(json!({"addon": addon}))
}

fn can_run(cloud: &mut Cloud, place: &Place, addon: &Value) -> Result<bool> {
    let namespace = addon["namespaceConfig"].text("namespace");
    let selects = |selector: &Value| {
        let pattern = selector.text("namespace");
        pattern.strip_suffix('*').map_or(pattern == namespace, |prefix| namespace.starts_with(prefix))
    };
    let profiles = cloud.parts(&place.cluster, PROFILE)?;
    let has_profile =
        profiles.iter().any(|profile| profile["status"] == "ACTIVE" && profile.list("selectors").iter().any(selects));
    Ok(has_profile
        || nodes::of_cluster(cloud, &place.cluster)?.iter().any(|node| node.labels["kubernetes.io/os"] == "linux"))
}
