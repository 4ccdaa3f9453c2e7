//! Changes to a managed node group.

use serde_json::{Value, json};

use super::updates::Update;
use super::{BAD_REQUEST, Cloud, INVALID, NODEGROUP, Place, nodegroups, nodes};
use crate::error::{Answer, Result};
use crate::json::{Fields, tags_of};

const SETTINGS: [&str; 6] = ["scalingConfig", "labels", "taints", "updateConfig", "nodeRepairConfig", "warmPoolConfig"];
const IMAGE: [&str; 5] = ["version", "releaseVersion", "imageId", "launchTemplate", "data"];

fn active_group(cloud: &mut Cloud, place: &Place) -> Answer {
    let status = cloud.idle_part(place)?["status"].take();
    require!(
        status == "ACTIVE",
        BAD_REQUEST,
        "Nodegroup {} cannot be updated as it is not in the Active state: it is {status}",
        place.key
    );
    nodegroups::current(cloud, place)
}

pub(super) fn configure(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(NODEGROUP, params);
    let old = active_group(cloud, &place)?;
    let mut new = old.clone();
    change_labels(&mut new, &params["labels"])?;
    change_taints(&mut new, &params["taints"])?;
    new["scalingConfig"].merge(&params["scalingConfig"]);
    new.copy(params, &SETTINGS[3..]);
    nodegroups::check_settings(&new)?;
    require!(new != old, INVALID, "No changes needed: the nodegroup is already at the desired configuration");
    let (sizes, labels, taints) = (params["scalingConfig"].clone(), &params["labels"], &params["taints"]);
    let summary = json!({
        "MinSize": sizes["minSize"], "MaxSize": sizes["maxSize"], "DesiredSize": sizes["desiredSize"],
        "LabelsToAdd": labels["addOrUpdateLabels"], "LabelsToRemove": labels["removeLabels"],
        "TaintsToAdd": taints["addOrUpdateTaints"], "TaintsToRemove": taints["removeTaints"],
        "MaxUnavailable": params["updateConfig"]["maxUnavailable"], "NodeRepairConfig": params["nodeRepairConfig"],
    });
    let update = Update { kind: "ConfigUpdate", wait: "UpdateNodegroupConfig", params: summary };
    cloud.start_update(place, update, move |cloud, place| {
        nodegroups::current(cloud, place)?;
        let group = cloud.part(place)?;
        group["scalingConfig"].merge(&sizes);
        group.copy(&new, &SETTINGS[1..]);
        nodegroups::sync_instances(cloud, place, false)
    })
}

fn change_labels(group: &mut Value, change: &Value) -> Result {
    let (mut labels, added) = (tags_of(&group["labels"]), tags_of(&change["addOrUpdateLabels"]));
    for key in change.texts("removeLabels") {
        require!(!added.contains_key(key), INVALID, "The label {key} cannot be both added and removed.");
        labels.remove(key);
    }
    labels.extend(added);
    group["labels"] = json!(labels);
    Ok(())
}

fn change_taints(group: &mut Value, change: &Value) -> Result {
    let (added, removed) = (change.list("addOrUpdateTaints"), change.list("removeTaints"));
    let is_among = |taint: &Value, others: &[Value]| {
        others.iter().any(|other| other["key"] == taint["key"] && other["effect"] == taint["effect"])
    };
    require!(!added.iter().any(|taint| is_among(taint, removed)), INVALID, "A taint cannot be both added and removed.");
    if !added.is_empty() || !removed.is_empty() {
        let kept = group.list("taints").iter().filter(|taint| !is_among(taint, added) && !is_among(taint, removed));
        group["taints"] = kept.chain(added).cloned().collect();
    }
    Ok(())
}

pub(super) fn replace_nodes(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(NODEGROUP, params);
    let cluster = cloud.steady_cluster(&place)?;
    let old = active_group(cloud, &place)?;
    let mut new = old.clone();
    if params.has("launchTemplate") {
        nodegroups::use_template(cloud, &mut new, &params["launchTemplate"])?;
        let is_same = new["launchTemplate"]["id"] == old["launchTemplate"]["id"];
        require!(is_same, INVALID, "The launch template must be the one that the nodegroup was created with.");
    }
    nodegroups::choose_image(cloud, &cluster, &mut new, params)?;
    let is_older = new["amiType"] != "CUSTOM"
        && new["version"] == old["version"]
        && new.text("releaseVersion") < old.text("releaseVersion");
    require!(
        !is_older,
        INVALID,
        "Requested release version {} is older than the nodegroup's",
        new.text("releaseVersion")
    );
    let summary = json!({
        "Version": new["version"], "ReleaseVersion": new["releaseVersion"],
        "LaunchTemplateName": new["launchTemplate"]["name"], "LaunchTemplateVersion": new["launchTemplate"]["version"],
    });
    let update = Update { kind: "VersionUpdate", wait: "UpdateNodegroupVersion", params: summary };
    cloud.start_update(place, update, move |cloud, place| {
        nodes::managed_problem(cloud, &new)?.map_or(Ok(()), Err)?;
        nodegroups::current(cloud, place)?;
        cloud.part(place)?.copy(&new, &IMAGE);
        nodegroups::sync_instances(cloud, place, new != old)
    })
}
