//! Fargate profiles.

use serde_json::{Value, json};

use super::{Cloud, IN_USE, INVALID, LIMIT, PROFILE, Place, access, assumable_role, subnets};
use crate::cloud::ec2::routes;
use crate::error::{Answer, Result};
use crate::json::{Fields, uuid};

fn check_none_pending(cloud: &mut Cloud, place: &Place) -> Result {
    if let Some(busy) = cloud.cluster(&place.cluster)?.all(PROFILE).find(|profile| profile["status"] != "ACTIVE") {
        let (name, status) = (busy.text(PROFILE.key_field), busy.text("status"));
        refuse!(
            IN_USE,
            "Cannot change Fargate profile {} because cluster {} currently has Fargate profile {name} in status {status}",
            place.key,
            place.cluster
        );
    }
    Ok(())
}

pub(super) fn create(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(PROFILE, params);
    let cluster = cloud.steady_cluster(&place)?;
    require!(cloud.part(&place).is_err(), IN_USE, "A Fargate Profile already exists with this name in this cluster.");
    check_none_pending(cloud, &place)?;
    require!(
        cloud.parts(&place.cluster, PROFILE)?.len() < 10,
        LIMIT,
        "A cluster can have at most 10 Fargate profiles."
    );
    let selectors = params.list("selectors");
    let is_sound = |selector: &Value| !selector.text("namespace").is_empty() && selector["labels"].strings().len() <= 5;
    require!(
        (1..=5).contains(&selectors.len()) && selectors.iter().all(is_sound),
        INVALID,
        "A profile needs 1 to 5 selectors, each with a namespace and at most 5 labels."
    );
    let role = params.text("podExecutionRoleArn");
    assumable_role(
        cloud,
        role,
        "eks-fargate-pods.amazonaws.com",
        "Misconfigured PodExecutionRole Trust Policy; Please add the eks-fargate-pods.amazonaws.com Service Principal",
    )?;
    let network = &cluster["resourcesVpcConfig"];
    let ids = if params.list("subnets").is_empty() { network.texts("subnetIds") } else { params.texts("subnets") };
    for subnet in subnets(cloud, &ids, network.get_text("vpcId"))? {
        let is_public = routes::way_out(cloud, &subnet)?.is_some_and(|target| target.starts_with("igw-"));
        require!(
            !is_public,
            INVALID,
            "Subnet {} provided in Fargate Profile is not a private subnet",
            subnet.text("SubnetId")
        );
    }
    let mut profile = cloud.new_part(&place, params, &format!("{}/{}", place.key, uuid()));
    profile.merge(&json!({"podExecutionRoleArn": role, "selectors": selectors, "subnets": ids}));
    access::add_automatic_entry(cloud, &place, role, "FARGATE_LINUX", None)?;
    cloud.activate_after("CreateFargateProfile", place.clone());
    cloud.put_part(&place, profile)
}

pub(super) fn delete(cloud: &mut Cloud, params: &Value) -> Answer {
    let place = Place::named(PROFILE, params);
    if cloud.part(&place)?["status"] != "DELETING" {
        check_none_pending(cloud, &place)?;
    }
    cloud.delete_after("DeleteFargateProfile", place, |cloud, place, profile| {
        access::remove_automatic_entry(cloud, place, profile.text("podExecutionRoleArn"))
    })
}
