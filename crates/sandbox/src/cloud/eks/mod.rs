//! EKS, whole. No emulator takes part, except to hold the roles, networks and keys that a cluster names.

mod access;
mod addon_catalogue;
mod addons;
mod cluster;
mod cluster_updates;
mod control_plane;
mod fargate;
mod nodegroup_updates;
mod nodegroups;
mod nodes;
mod pod_identity;
mod updates;
mod versions;

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub(super) use self::versions::SUPPORTED_MINORS;
use super::Cloud;
use super::page::Paging;
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, Tags, tags_of};

const INVALID: &str = "InvalidParameterException";
const BAD_REQUEST: &str = "InvalidRequestException";
const IN_USE: &str = "ResourceInUseException";
const NOT_FOUND: &str = "ResourceNotFoundException";
const LIMIT: &str = "ResourceLimitExceededException";
const PAGING: Paging = Paging { token: "nextToken", size: "maxResults", default_size: 100, invalid: INVALID };

/// Something that lives in a cluster.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Part {
    /// As in ARNs.
    name: &'static str,
    /// The request field that names one, and the answer field that holds one.
    key_field: &'static str,
    answer_field: &'static str,
    arn_field: &'static str,
}

const fn part(
    name: &'static str,
    key_field: &'static str,
    answer_field: &'static str,
    arn_field: &'static str,
) -> Part {
    Part { name, key_field, answer_field, arn_field }
}

const CLUSTER: Part = part("cluster", "name", "cluster", "arn");
const NODEGROUP: Part = part("nodegroup", "nodegroupName", "nodegroup", "nodegroupArn");
const ADDON: Part = part("addon", "addonName", "addon", "addonArn");
const ENTRY: Part = part("access-entry", "principalArn", "accessEntry", "accessEntryArn");
const ASSOCIATION: Part = part("podidentityassociation", "associationId", "association", "associationArn");
const PROFILE: Part = part("fargateprofile", "fargateProfileName", "fargateProfile", "fargateProfileArn");
const PROVIDER: Part =
    part("identityproviderconfig", "identityProviderConfigName", "oidc", "identityProviderConfigArn");

/// Where a cluster, or a part of one, is kept.
#[derive(Clone, PartialEq)]
struct Place {
    cluster: String,
    part: Part,
    key: String,
}

impl Place {
    fn of_cluster(name: &str) -> Self {
        Self { cluster: name.into(), part: CLUSTER, key: name.into() }
    }

    /// The part of this kind that a request names.
    fn named(part: Part, params: &Value) -> Self {
        Self::of_cluster(params.get_text("clusterName").unwrap_or(params.text("name")))
            .at(part, params.text(part.key_field))
    }

    fn at(&self, part: Part, key: &str) -> Self {
        Self { cluster: self.cluster.clone(), part, key: if part == CLUSTER { &self.cluster } else { key }.into() }
    }
}

/// Values have the API's field names; fields that the API lacks are the sandbox's notes, and are never sent.
pub(super) struct Cluster {
    parts: BTreeMap<(Part, String), Value>,
    updates: Vec<(Place, Value)>,
    _server: crate::kubernetes::Server,
}

impl Cluster {
    fn all(&self, part: Part) -> impl Iterator<Item = &Value> {
        self.parts.iter().filter(move |((kind, _), _)| *kind == part).map(|(_, value)| value)
    }

    pub(super) fn holds(&self, id: &str) -> bool {
        self.all(CLUSTER).any(|cluster| cluster["resourcesVpcConfig"].mentions(id))
            || self.all(PROFILE).any(|profile| profile["subnets"].mentions(id))
    }

    /// Kind, id and tags of the cluster and of everything that was made in it.
    pub(super) fn inventory(&self, name: &str) -> Vec<(String, String, Tags)> {
        let made = self.parts.iter().filter(|(_, value)| !value.is("isAutomatic"));
        made.map(|((part, key), value)| {
            let id = if *part == CLUSTER { name.into() } else { format!("{name}/{key}") };
            (format!("eks:{}", part.name), id, tags_of(&value["tags"]))
        })
        .collect()
    }
}

impl Cloud {
    fn cluster(&mut self, name: &str) -> Result<&mut Cluster> {
        self.here
            .clusters
            .get_mut(name)
            .ok_or_else(|| AwsError::new(NOT_FOUND, format!("No cluster found for name: {name}.")))
    }

    fn part(&mut self, place: &Place) -> Result<&mut Value> {
        let missing = || AwsError::new(NOT_FOUND, format!("No {} found for name: {}.", place.part.name, place.key));
        self.cluster(&place.cluster)?.parts.get_mut(&(place.part, place.key.clone())).ok_or_else(missing)
    }

    fn parts(&mut self, cluster: &str, part: Part) -> Result<Vec<Value>> {
        Ok(self.cluster(cluster)?.all(part).cloned().collect())
    }

    fn put_part(&mut self, place: &Place, value: Value) -> Answer {
        self.cluster(&place.cluster)?.parts.insert((place.part, place.key.clone()), value.clone());
        Ok(json!({place.part.answer_field: value}))
    }

    fn remove_part(&mut self, place: &Place) -> Answer {
        let value = self.part(place)?.take();
        self.cluster(&place.cluster)?.parts.remove(&(place.part, place.key.clone()));
        self.cluster(&place.cluster)?.updates.retain(|(owner, _)| owner != place);
        Ok(value)
    }

    /// The cluster of a place, which must be up before anything in it can be made or changed.
    fn running_cluster(&mut self, place: &Place) -> Answer {
        let cluster = self.part(&Place::of_cluster(&place.cluster))?.clone();
        let (name, status) = (&place.cluster, cluster.text("status"));
        require!(
            ["ACTIVE", "UPDATING"].contains(&status),
            BAD_REQUEST,
            "Cluster '{name}' is not in ACTIVE status: it is {status}"
        );
        Ok(cluster)
    }

    /// The fields that every new part has.
    fn new_part(&mut self, place: &Place, params: &Value, arn_tail: &str) -> Value {
        let now = crate::json::now();
        json!({
            place.part.key_field: place.key,
            place.part.arn_field: self.arn("eks", &format!("{}/{}/{arn_tail}", place.part.name, place.cluster)),
            "clusterName": place.cluster, "createdAt": now, "modifiedAt": now, "status": "CREATING",
            "tags": params.or("tags", json!({})), "health": {"issues": []},
        })
    }

    fn set_status(&mut self, place: &Place, status: &str) -> Answer {
        let value = self.part(place)?;
        value["status"] = status.into();
        Ok(json!({place.part.answer_field: value}))
    }

    /// Makes a new part `ACTIVE` after the named wait, unless it has been deleted by then.
    fn activate_after(&mut self, wait: &str, place: Place) {
        self.after(wait, move |cloud| {
            if cloud.part(&place)?["status"] == "CREATING" {
                cloud.set_status(&place, "ACTIVE")?;
            }
            Ok(())
        });
    }

    /// Marks a part `DELETING`, and removes it after the named wait.
    fn delete_after(&mut self, wait: &str, place: Place, clean_up: fn(&mut Self, &Place, &Value) -> Result) -> Answer {
        let is_deleting = self.part(&place)?["status"] == "DELETING";
        let answer = self.set_status(&place, "DELETING");
        if !is_deleting {
            self.after(wait, move |cloud| {
                let value = cloud.remove_part(&place)?;
                clean_up(cloud, &place, &value)
            });
        }
        answer
    }
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let is_reserved = |key: &String| key.starts_with("aws:");
    require!(!tags_of(&params["tags"]).keys().any(is_reserved), INVALID, "Tag keys starting with 'aws:' are reserved.");
    match action {
        "DescribeCluster" => describe(cloud, CLUSTER, params),
        "DescribeAccessEntry" => describe(cloud, ENTRY, params),
        "DescribeFargateProfile" => describe(cloud, PROFILE, params),
        "DescribePodIdentityAssociation" => describe(cloud, ASSOCIATION, params),
        "ListClusters" => PAGING.page(params, "clusters", cloud.here.clusters.keys().map(|name| json!(name))),
        "ListNodegroups" => list(cloud, NODEGROUP, params, "nodegroups"),
        "ListAddons" => list(cloud, ADDON, params, "addons"),
        "ListFargateProfiles" => list(cloud, PROFILE, params, "fargateProfileNames"),
        "TagResource" | "UntagResource" | "ListTagsForResource" => tags(cloud, params),
        "CreateCluster" => cluster::create(cloud, params),
        "DeleteCluster" => cluster::delete(cloud, params),
        "UpdateClusterConfig" => cluster_updates::configure(cloud, params),
        "AssociateEncryptionConfig" => cluster_updates::encrypt(cloud, params),
        "UpdateClusterVersion" => versions::upgrade(cloud, params),
        "DescribeClusterVersions" => versions::describe(params),
        "DescribeUpdate" | "ListUpdates" => updates::read(cloud, params),
        "CreateNodegroup" => nodegroups::create(cloud, params),
        "DescribeNodegroup" => nodegroups::describe(cloud, params),
        "DeleteNodegroup" => nodegroups::delete(cloud, params),
        "UpdateNodegroupConfig" => nodegroup_updates::configure(cloud, params),
        "UpdateNodegroupVersion" => nodegroup_updates::replace_nodes(cloud, params),
        "CreateFargateProfile" => fargate::create(cloud, params),
        "DeleteFargateProfile" => fargate::delete(cloud, params),
        "DescribeAddonVersions" => addon_catalogue::describe_versions(params),
        "DescribeAddonConfiguration" => addon_catalogue::describe_configuration(cloud, params),
        _ if action.contains("Addon") => addons::answer(cloud, action, params),
        _ if action.contains("Insight") => versions::insights(cloud, action, params),
        _ if action.contains("Access") => access::answer(cloud, action, params),
        _ if action.contains("PodIdentity") => pod_identity::answer(cloud, action, params),
        _ if action.contains("IdentityProvider") => cluster_updates::identity_provider(cloud, action, params),
        _ => Err(AwsError::not_implemented(format!("eks:{action}"))),
    }
}

fn describe(cloud: &mut Cloud, part: Part, params: &Value) -> Answer {
    Ok(json!({part.answer_field: cloud.part(&Place::named(part, params))?}))
}

fn list(cloud: &mut Cloud, part: Part, params: &Value, field: &str) -> Answer {
    PAGING.page(
        params,
        field,
        cloud.cluster(params.text("clusterName"))?.all(part).map(|value| value[part.key_field].clone()),
    )
}

fn tags(cloud: &mut Cloud, params: &Value) -> Answer {
    let arn = params.text("resourceArn");
    let mut parts = cloud.here.clusters.values_mut().flat_map(|cluster| &mut cluster.parts);
    let Some((_, value)) = parts.find(|((part, _), value)| value[part.arn_field] == arn) else {
        refuse!("NotFoundException", "Resource was not found: {arn}");
    };
    let mut tags = tags_of(&value["tags"]);
    tags.extend(tags_of(&params["tags"]));
    tags.retain(|key, _| !params["tagKeys"].mentions(key));
    require!(tags.len() <= 50, "BadRequestException", "A resource can have at most 50 tags.");
    value["tags"] = json!(tags);
    Ok(json!({"tags": tags}))
}

/// A role that a service must be able to assume. `refusal` is the message when it cannot.
fn assumable_role(cloud: &mut Cloud, arn: &str, service: &str, refusal: &str) -> Answer {
    match cloud.role(arn)? {
        Some(role) if super::iam::trusts(&role, service, "sts:AssumeRole") => Ok(role),
        _ => refuse!(INVALID, "{refusal}"),
    }
}

/// Subnets as EKS sees them. If `vpc` is given, they must be in it.
fn subnets(cloud: &mut Cloud, ids: &[&str], vpc: Option<&str>) -> Result<Vec<Value>> {
    let subnets = ids.iter().map(|id| existing(cloud, super::ec2::kinds::SUBNET, id)).collect::<Result<Vec<_>>>()?;
    let vpc = vpc.or(subnets.first().map(|subnet| subnet.text("VpcId"))).unwrap_or_default();
    require!(
        subnets.iter().all(|subnet| subnet["VpcId"] == vpc),
        INVALID,
        "Subnets specified must belong to the VPC: {vpc}"
    );
    Ok(subnets)
}

fn existing(cloud: &mut Cloud, kind: &super::ec2::kinds::Kind, id: &str) -> Answer {
    match crate::error::found(cloud.one(kind, id))? {
        Some(item) if !cloud.is_unreadable(id) => Ok(item),
        _ => refuse!(
            INVALID,
            "The {} ID '{id}' does not exist (Service: AmazonEC2; Error Code: {})",
            kind.resource_type,
            kind.not_found
        ),
    }
}
