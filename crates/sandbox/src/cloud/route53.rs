//! Route 53: caller references, VPCs, and what a zone's records allow.

use serde_json::{Value, json};

use super::Cloud;
use super::ec2::kinds::VPC;
use crate::error::{AwsError, Result};
use crate::http::{Request, Response};
use crate::json::{Fields, Tags, tags_of};
use crate::wire::Invocation;

const INVALID_BATCH: &str = "InvalidChangeBatch";

pub(super) fn answer(cloud: &mut Cloud, invocation: &Invocation) -> Result<Response> {
    let (action, params, body) = (invocation.action(), &invocation.params, invocation.xml_body(None)?);
    let zone = params.get_text("HostedZoneId").unwrap_or(params.text("Id"));
    let reference = format!("caller reference {}", body.text("CallerReference"));
    match action {
        "CreateHostedZone" => {
            // It stays used after its zone is deleted.
            require!(
                !cloud.births.contains_key(&reference),
                "HostedZoneAlreadyExists",
                "A hosted zone has already been created with the specified caller reference."
            );
            require!(
                body["HostedZoneConfig"].is("PrivateZone") <= body.has("VPC"),
                "InvalidInput",
                "A VPC is required."
            );
            check_vpc(cloud, &body["VPC"])?;
        }
        "AssociateVPCWithHostedZone" => check_vpc(cloud, &body["VPC"])?,
        "ChangeTagsForResource" => {
            let most = body.list("AddTags").len().max(body.list("RemoveTagKeys").len());
            require!(most <= 10, "InvalidInput", "One request can add and remove up to 10 tags.");
        }
        "ChangeResourceRecordSets" => check_changes(cloud, zone, body["ChangeBatch"].list("Changes"))?,
        "DeleteHostedZone" => require!(
            added_records(cloud, zone)?.is_empty(),
            "HostedZoneNotEmpty",
            "The specified hosted zone contains non-required resource record sets and so cannot be deleted."
        ),
        _ => {}
    }
    let response = cloud.send(invocation.model, action, with_escaped_wildcards(&invocation.request)?)?;
    if action == "CreateHostedZone" && response.status().is_success() {
        cloud.note_birth(&reference);
    }
    Ok(response)
}

/// Route 53 takes a wildcard in either spelling, and keeps it as an octal escape.
fn with_escaped_wildcards(request: &Request) -> Result<Request> {
    let mut escaped = request.clone();
    *escaped.uri_mut() =
        request.uri().to_string().replace("name=%2A", "name=%5C052").parse().map_err(AwsError::broken)?;
    *escaped.body_mut() = String::from_utf8_lossy(request.body()).replace("<Name>*", r"<Name>\052").into();
    escaped.headers_mut().remove("content-length");
    Ok(escaped)
}

fn check_vpc(cloud: &mut Cloud, vpc: &Value) -> Result {
    let Some(id) = vpc.get_text("VPCId").filter(|_| vpc["VPCRegion"] == cloud.region) else { return Ok(()) };
    let exists = !cloud.is_unreadable(id) && cloud.all(VPC)?.iter().any(|vpc| vpc["VpcId"] == id);
    require!(exists, "InvalidVPCId", "The VPC: {id} that you provided is not authorized to make the association.");
    Ok(())
}

fn name(set: &Value) -> String {
    set.text("Name").trim_end_matches('.').replace(r"\052", "*").to_lowercase()
}

/// The first page of a zone's records, and its domain.
fn records(cloud: &mut Cloud, zone: &str) -> Result<(Vec<Value>, String)> {
    let sets =
        cloud.ask("route53", "ListResourceRecordSets", &json!({"Id": zone}))?.list("ResourceRecordSets").to_vec();
    let domain = sets.iter().find(|set| set["Type"] == "SOA").map(name);
    Ok((sets, domain.ok_or_else(|| AwsError::broken("a zone has no SOA record"))?))
}

fn added_records(cloud: &mut Cloud, zone: &str) -> Result<Vec<Value>> {
    let (mut sets, domain) = records(cloud, zone)?;
    sets.retain(|set| name(set) != domain || !["NS", "SOA"].contains(&set.text("Type")));
    Ok(sets)
}

fn check_changes(cloud: &mut Cloud, zone: &str, changes: &[Value]) -> Result {
    let values: usize = changes.iter().map(|change| change["ResourceRecordSet"].list("ResourceRecords").len()).sum();
    require!(values <= 1000, INVALID_BATCH, "Number of records limit of 1000 exceeded.");
    let (mut sets, domain) = records(cloud, zone)?;
    for change in changes {
        let set = &change["ResourceRecordSet"];
        let (own_name, own_type) = (name(set), set.text("Type"));
        let subject = format!("resource record set [name='{own_name}.', type='{own_type}']");
        let is_same = |other: &Value| {
            name(other) == own_name && other["Type"] == own_type && other["SetIdentifier"] == set["SetIdentifier"]
        };
        let before = sets.iter().position(is_same).map(|position| sets.remove(position));
        if change["Action"] == "DELETE" {
            let matches = |before: Value| before.list("ResourceRecords") == set.list("ResourceRecords");
            require!(
                before.is_none_or(matches),
                INVALID_BATCH,
                "Tried to delete {subject} but the values do not match"
            );
            continue;
        }
        let is_new = before.is_none() || change["Action"] == "UPSERT";
        require!(is_new, INVALID_BATCH, "[Tried to create {subject} but it already exists]");
        let clashes = |other: &Value| name(other) == own_name && (other["Type"] == "CNAME") != (own_type == "CNAME");
        require!(!sets.iter().any(clashes), INVALID_BATCH, "{subject} conflicts with a CNAME or the like in {domain}.");
        let is_quoted = |record: &Value| record.text("Value").starts_with('"') && record.text("Value").ends_with('"');
        require!(
            own_type != "TXT" || set.list("ResourceRecords").iter().all(is_quoted),
            INVALID_BATCH,
            "Invalid Resource Record: Value should be enclosed in quotation marks"
        );
        sets.push(set.clone());
    }
    Ok(())
}

/// The kind, id and tags of each zone, and of each record that was added to one.
pub(super) fn inventory(cloud: &mut Cloud) -> Result<Vec<(&'static str, String, Tags)>> {
    let mut all = Vec::new();
    for zone in cloud.ask("route53", "ListHostedZones", &json!({}))?.list("HostedZones") {
        let id = zone.text("Id").trim_start_matches("/hostedzone/");
        let tags =
            cloud.ask("route53", "ListTagsForResource", &json!({"ResourceType": "hostedzone", "ResourceId": id}))?;
        all.push(("route53:zone", id.to_owned(), tags_of(&tags["ResourceTagSet"]["Tags"])));
        let record = |set: &Value| ("route53:record", format!("{id} {} {}", name(set), set.text("Type")), Tags::new());
        all.extend(added_records(cloud, id)?.iter().map(record));
    }
    Ok(all)
}
