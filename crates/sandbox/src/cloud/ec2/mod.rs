//! EC2: AWS's refusals and pending states, and the reads that emulators get wrong.

pub(super) mod blocks;
mod endpoints;
mod filter;
pub(super) mod kinds;
mod nat;
pub(super) mod network;
mod offers;
pub(super) mod routes;
pub(super) mod rules;
mod tags;
pub(super) mod templates;

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};

use self::kinds::{KINDS, Kind, PLACEMENT};
use super::Cloud;
use crate::error::{Answer, AwsError, Result};
use crate::json::{Fields, Tags, random_hex};

const INVALID: &str = "InvalidParameterValue";

#[derive(Default)]
pub(super) struct State {
    cache: HashMap<&'static str, kinds::Cached>,
    /// By id: fields laid over the emulator's, or with the id among them, a whole resource.
    own: BTreeMap<String, Value>,
    tags: BTreeMap<String, Tags>,
}

/// A call from a client.
pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    if params.is("DryRun") {
        return Err(
            AwsError::new("DryRunOperation", "Request would have succeeded, but DryRun flag is set.").with_status(412)
        );
    }
    // A NAT gateway is accepted whatever it names, and a launch template's content is not looked at.
    if action != "CreateNatGateway" {
        let named =
            params.as_object().into_iter().flatten().filter(|(key, _)| key.contains("Id") || *key == "Resources");
        for id in named.flat_map(|(_, value)| value.strings()).filter(|id| cloud.is_unreadable(id)) {
            Kind::of(id).map_or(Ok(()), |kind| Err(kind.missing(id)))?;
        }
    }
    tags::check(action, params)?;
    let answer = perform(cloud, action, params)?;
    if let Some((_, id)) = created(action, &answer) {
        cloud.note_birth(&id);
    }
    Ok(answer)
}

/// A call from a client or from another service.
pub(super) fn perform(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    if let Some(kind) = KINDS.iter().find(|kind| action.strip_prefix("Describe") == Some(kind.plural)) {
        return filter::describe(cloud, kind, action, params);
    }
    if crate::call::changes(action) || action == "DescribeVpcAttribute" {
        check_ids(cloud, action, params)?;
    }
    let mut answer = match action {
        "CreateTags" | "DeleteTags" => tags::change(cloud, action, params),
        "DescribeTags" => tags::describe(cloud, params),
        "DescribeImages" => describe_images(cloud, params),
        "DescribeInstances" => describe_instances(cloud, params),
        "DescribeAvailabilityZones"
        | "DescribeInstanceTypes"
        | "DescribeInstanceTypeOfferings"
        | "GetInstanceTypesFromInstanceRequirements" => offers::answer(cloud, action, params),
        "CreateNatGateway" => nat::create(cloud, params),
        "DeleteNatGateway" => nat::delete(cloud, params),
        "CreatePlacementGroup" | "DeletePlacementGroup" => change_placement_group(cloud, action, params),
        "CreateVpc" | "CreateSubnet" => blocks::answer(cloud, action, params),
        _ if action.ends_with("VpcCidrBlock") || action.ends_with("SubnetCidrBlock") => {
            blocks::answer(cloud, action, params)
        }
        _ if action.contains("LaunchTemplate") => templates::answer(cloud, action, params),
        _ if action.contains("VpcEndpoint") => endpoints::answer(cloud, action, params),
        _ if action.contains("SecurityGroup") => rules::answer(cloud, action, params),
        _ if action.contains("Route") => routes::answer(cloud, action, params),
        _ => network::answer(cloud, action, params),
    }?;
    if let Some((kind, id)) = created(action, &answer) {
        let tags = tags::assign(cloud, &id, params);
        let item = if answer.has(kind.noun) { &mut answer[kind.noun] } else { &mut answer };
        item[kind.tags_field()] = tags;
    }
    if let Some(kind) = KINDS.iter().find(|kind| is_verb_on(action, &["Delete", "Release"], kind)) {
        let id = params.text(kind.id_field);
        match kind.noun {
            "NatGateway" => {}
            // Routes to it must still read as black holes.
            "InternetGateway" => drop(cloud.here.ec2.tags.remove(id)),
            _ => cloud.forget(id),
        }
    }
    Ok(answer)
}

fn is_verb_on(action: &str, verbs: &[&str], kind: &Kind) -> bool {
    action.strip_suffix(kind.noun).is_some_and(|verb| verbs.contains(&verb))
}

fn created(action: &str, answer: &Value) -> Option<(&'static Kind, String)> {
    let kind = KINDS.iter().find(|kind| is_verb_on(action, &["Create", "Allocate", "Import"], kind))?;
    Some((kind, answer[kind.noun].get_text(kind.id_field).or(answer.get_text(kind.id_field))?.into()))
}

/// Everything that a changing call names by id must exist.
fn check_ids(cloud: &mut Cloud, action: &str, params: &Value) -> Result {
    if ["CreateNatGateway", "DeleteVpcEndpoints"].contains(&action) {
        return Ok(());
    }
    let named = params.as_object().into_iter().flatten().filter(|(key, _)| key.contains("Id") || *key == "Resources");
    for id in named.flat_map(|(_, value)| value.strings()) {
        let Some(kind) = Kind::of(id) else { continue };
        match (cloud.one(kind, id), kind.noun) {
            (Err(error), "NatGateway") if action.ends_with("Route") => {
                refuse!("InvalidNatGatewayID.NotFound", "{}", error.message)
            }
            (Err(error), "InternetGateway") if action.ends_with("Route") => {
                refuse!("InvalidGatewayID.NotFound", "{}", error.message)
            }
            (result, _) => result?,
        };
    }
    Ok(())
}

fn new_id(kind: &Kind) -> String {
    format!("{}0{}", kind.prefix, random_hex(16))
}

fn describe_images(cloud: &mut Cloud, params: &Value) -> Answer {
    let (ids, owners) = (params.texts("ImageIds"), params.texts("Owners"));
    let mut images = cloud.described_images(&ids);
    let others: Vec<&str> =
        ids.iter().copied().filter(|id| !images.iter().any(|image| image["ImageId"] == *id)).collect();
    if !others.is_empty() || ids.is_empty() {
        images.extend_from_slice(cloud.ask("ec2", "DescribeImages", &json!({"ImageIds": others}))?.list("Images"));
    }
    if let Some(id) = ids.iter().find(|id| !images.iter().any(|image| image["ImageId"] == **id)) {
        refuse!("InvalidAMIID.NotFound", "The image id '[{id}]' does not exist");
    }
    let owners: Vec<&str> =
        owners.into_iter().map(|owner| if owner == "self" { &cloud.account } else { owner }).collect();
    images.retain(|image| {
        owners.is_empty() || ["OwnerId", "ImageOwnerAlias"].iter().any(|key| owners.contains(&image.text(key)))
    });
    filter::select("DescribeImages", params, "Images", images)
}

/// The emulator's instances and those of Auto Scaling groups, each in a reservation of its own.
fn describe_instances(cloud: &mut Cloud, params: &Value) -> Answer {
    let emulated = cloud.ask("ec2", "DescribeInstances", &json!({}))?;
    let mut all: Vec<Value> =
        emulated.list("Reservations").iter().flat_map(|reservation| reservation.list("Instances")).cloned().collect();
    all.extend(cloud.instances().cloned());
    let ids = params.texts("InstanceIds");
    if let Some(id) = ids.iter().find(|id| !all.iter().any(|instance| instance["InstanceId"] == **id)) {
        refuse!("InvalidInstanceID.NotFound", "The instance ID '{id}' does not exist");
    }
    all.retain(|instance| ids.is_empty() || ids.contains(&instance.text("InstanceId")));
    let mut answer = filter::select("DescribeInstances", params, "Reservations", all)?;
    answer["Reservations"] = answer
        .list("Reservations")
        .iter()
        .map(|instance| json!({"OwnerId": cloud.account, "Instances": [instance]}))
        .collect();
    Ok(answer)
}

fn change_placement_group(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let name = params.text("GroupName");
    let existing =
        cloud.own(PLACEMENT).find(|group| group["GroupName"] == name).map(|group| group.text("GroupId").to_owned());
    match (action, existing) {
        ("CreatePlacementGroup", Some(_)) => {
            refuse!("InvalidPlacementGroup.Duplicate", "The placement group '{name}' already exists.")
        }
        ("CreatePlacementGroup", None) => {
            require!(
                params.has("GroupName") && params.has("Strategy"),
                "MissingParameter",
                "A name and a strategy are required."
            );
            let (id, arn) = (new_id(PLACEMENT), cloud.arn("ec2", &format!("placement-group/{name}")));
            let mut group = json!({"GroupId": id, "GroupArn": arn, "State": "available"});
            group.copy(params, &["GroupName", "Strategy", "PartitionCount", "SpreadLevel"]);
            *cloud.own_mut(&id) = group.clone();
            Ok(json!({"PlacementGroup": group}))
        }
        (_, None) => refuse!(PLACEMENT.not_found, "The placement group '{name}' is unknown."),
        (_, Some(id)) => {
            let is_used = cloud.instances().any(|instance| instance.mentions(name) || instance.mentions(&id));
            require!(
                !is_used,
                "InvalidPlacementGroup.InUse",
                "The placement group '{name}' is in use and may not be deleted."
            );
            cloud.forget(&id);
            Ok(json!({}))
        }
    }
}
