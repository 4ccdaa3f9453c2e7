//! Pod identity associations.

use serde_json::{Value, json};

use super::{ASSOCIATION, Cloud, IN_USE, INVALID, PAGING, Place};
use crate::cloud::iam;
use crate::error::{Answer, Result};
use crate::json::{Fields, now, random_hex};

const SETTINGS: [&str; 5] = ["roleArn", "disableSessionTags", "targetRoleArn", "policy", "workloadIdentityConfig"];
const SUBJECT: [&str; 2] = ["namespace", "serviceAccount"];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let place = Place::named(ASSOCIATION, params);
    if action == "ListPodIdentityAssociations" {
        let is_wanted =
            |association: &Value| SUBJECT.iter().all(|key| !params.has(key) || params[key] == association[key]);
        return PAGING.page(
            params,
            "associations",
            cloud.parts(&place.cluster, ASSOCIATION)?.into_iter().filter(is_wanted),
        );
    }
    cloud.running_cluster(&place)?;
    match action {
        "CreatePodIdentityAssociation" => create(cloud, &place, params),
        "DeletePodIdentityAssociation" => Ok(json!({"association": cloud.remove_part(&place)?})),
        _ => {
            let association = cloud.part(&place)?.clone();
            store(cloud, &place, association, params)
        }
    }
}

pub(super) fn check_role(cloud: &mut Cloud, arn: &str) -> Result {
    let Some(role) = cloud.role(arn)? else { refuse!(INVALID, "Role provided in the request does not exist.") };
    let is_trusted =
        ["sts:AssumeRole", "sts:TagSession"].iter().all(|call| iam::trusts(&role, "pods.eks.amazonaws.com", call));
    require!(is_trusted, INVALID, "Trust policy of the role provided is invalid.");
    Ok(())
}

/// Refuses a service account that has an association, unless that belongs to `owner`.
pub(super) fn check_free(cloud: &mut Cloud, cluster: &str, subject: &Value, owner: Option<&str>) -> Result {
    let mut associations = cloud.cluster(cluster)?.all(ASSOCIATION);
    let rival = associations.find(|other| SUBJECT.iter().all(|key| other[key] == subject[key]));
    match rival.filter(|rival| owner.is_none() || rival.get_text("ownerArn") != owner) {
        Some(rival) => refuse!(IN_USE, "Association already exists: {}", rival.text("associationId")),
        None => Ok(()),
    }
}

pub(super) fn create(cloud: &mut Cloud, cluster: &Place, params: &Value) -> Answer {
    check_free(cloud, &cluster.cluster, params, None)?;
    let place = cluster.at(ASSOCIATION, &format!("a-{}", random_hex(17)));
    let mut association = cloud.new_part(&place, params, &place.key);
    association["disableSessionTags"] = false.into();
    association.copy(params, &["namespace", "serviceAccount", "ownerArn", "isAutomatic"]);
    store(cloud, &place, association, params)
}

fn store(cloud: &mut Cloud, place: &Place, mut association: Value, params: &Value) -> Answer {
    params.get_text("roleArn").map_or(Ok(()), |role| check_role(cloud, role))?;
    association.copy(params, &SETTINGS);
    // An empty text clears a setting.
    association.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| value != ""));
    let is_sound = !association.has("policy") || association.is("disableSessionTags");
    require!(is_sound, INVALID, "When policy is specified, disableSessionTags must be set to true.");
    let [namespace, account] = SUBJECT.map(|key| association.text(key));
    let external_id = format!("{}/{}/{}/{namespace}/{account}", cloud.region, cloud.account, place.cluster);
    association["externalId"] = association.has("targetRoleArn").then_some(external_id).into();
    association["modifiedAt"] = now().into();
    cloud.put_part(place, association)
}
