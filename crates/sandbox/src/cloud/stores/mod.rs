//! RDS, ElastiCache and EFS, whole. Emulators make these at once, ignore most changes, and lack final snapshots.

pub(super) mod cache;
mod cache_changes;
pub(super) mod efs;
pub(super) mod rds;
mod rds_changes;
mod rds_parameters;
mod subnet_groups;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Cloud;
use super::ec2::kinds::{GROUP, SUBNET};
use super::page::Paging;
use crate::error::{Answer, AwsError, Result, found};
use crate::json::{Fields, Tags, tag_list, tags_of};

const INVALID: &str = "InvalidParameterValue";
const COMBINATION: &str = "InvalidParameterCombination";
const PAGING: Paging = Paging { token: "Marker", size: "MaxRecords", default_size: 100, invalid: INVALID };

/// One kind of resource. An item is as the service describes it, with its tags in `Tags`; fields that the model lacks
/// stay out of XML answers.
struct Table {
    /// Its name among the leftovers.
    kind: &'static str,
    id: &'static str,
    arn: &'static str,
    /// What stands before its id in its ARN.
    resource: &'static str,
    status: &'static str,
    list: &'static str,
    not_found: &'static str,
    exists: &'static str,
    /// The code for a call that comes at the wrong time.
    busy: &'static str,
}

#[derive(Default)]
pub(super) struct State(BTreeMap<(&'static str, String), Value>);

impl State {
    /// Whether something has a network interface in this subnet or security group.
    pub(super) fn holds(&self, id: &str) -> bool {
        self.0.values().any(|item| item["Occupies"].mentions(id))
    }

    pub(super) fn inventory(&self, service: &str) -> impl Iterator<Item = (&'static str, &String, Tags)> {
        let own = self.0.iter().filter(move |((kind, _), _)| kind.split(':').next() == Some(service));
        own.map(|((kind, id), item)| (*kind, id, tags_of(&item["Tags"])))
    }
}

impl Table {
    fn all<'a>(&self, cloud: &'a Cloud) -> impl Iterator<Item = &'a Value> + use<'a> {
        let kind = self.kind;
        cloud.here.data_services.0.iter().filter(move |(key, _)| key.0 == kind).map(|(_, item)| item)
    }

    /// By id or ARN.
    fn get<'a>(&self, cloud: &'a mut Cloud, name: &str) -> Result<&'a mut Value> {
        let id = name.rsplit([':', '/']).next().unwrap_or_default().to_lowercase();
        let missing = || AwsError::new(self.not_found, format!("{name} was not found."));
        cloud.here.data_services.0.get_mut(&(self.kind, id)).ok_or_else(missing)
    }

    /// The item that a call names, which must be available.
    fn available(&self, cloud: &mut Cloud, name: &str) -> Answer {
        let item = self.get(cloud, name)?;
        let status = item.get_text(self.status).unwrap_or("available");
        require!(status == "available", self.busy, "{name} is {status}, and must be available.");
        Ok(item.clone())
    }

    fn check_free(&self, cloud: &mut Cloud, id: &str) -> Result {
        require!(found(self.get(cloud, id))?.is_none(), self.exists, "{id} already exists.");
        Ok(())
    }

    fn add(&self, cloud: &mut Cloud, id: &str, mut item: Value) -> Answer {
        self.check_free(cloud, id)?;
        let (id, service) = (id.to_lowercase(), self.kind.split(':').next().unwrap_or_default());
        let service = if service == "efs" { "elasticfilesystem" } else { service };
        item[self.arn] = cloud.arn(service, &format!("{}{id}", self.resource)).into();
        (item[self.id], item["Tags"]) = (id.as_str().into(), tag_list(&tags_of(&item["Tags"])));
        cloud.here.data_services.0.insert((self.kind, id), item.clone());
        Ok(item)
    }

    fn remove(&self, cloud: &mut Cloud, id: &str) {
        cloud.here.data_services.0.remove(&(self.kind, id.to_lowercase()));
    }

    /// Puts an item in a pending state, at whose end `change` is laid over it and it is available.
    fn begin(&'static self, cloud: &mut Cloud, id: &str, status: &'static str, wait: &str, change: Value) -> Answer {
        let (item, id) = (self.get(cloud, id)?, id.to_owned());
        item[self.status] = status.into();
        let answer = item.clone();
        cloud.after(wait, move |cloud| {
            let item = self.get(cloud, &id)?;
            if item[self.status] == status {
                change.as_object().into_iter().flatten().for_each(|(key, value)| item[key] = value.clone());
                item[self.status] = "available".into();
            }
            Ok(())
        });
        Ok(answer)
    }

    fn begin_deletion(&'static self, cloud: &mut Cloud, id: &str, wait: &str) -> Answer {
        let (item, id) = (self.get(cloud, id)?, id.to_owned());
        item[self.status] = "deleting".into();
        let answer = item.clone();
        cloud.after(wait, move |cloud| {
            self.remove(cloud, &id);
            Ok(())
        });
        Ok(answer)
    }

    /// The item that `params` names, or all, as `show` presents them. It leaves out those for which that gives null.
    fn describe(&self, cloud: &mut Cloud, params: &Value, show: impl Fn(&Value) -> Value) -> Answer {
        let items: Vec<Value> = match params.get_text(self.id) {
            Some(name) => vec![show(self.get(cloud, name)?)],
            None => self.all(cloud).map(show).collect(),
        };
        PAGING.page(params, self.list, items.into_iter().filter(|item| !item.is_null()))
    }
}

/// The tagging calls of RDS and ElastiCache, on an item of one of `tables`.
fn tagging(cloud: &mut Cloud, tables: &[&Table], params: &Value, needs_available: bool) -> Answer {
    let arn = params.text("ResourceName");
    let Some(table) = tables.iter().find(|table| arn.contains(&format!(":{}", table.resource))) else {
        refuse!(INVALID, "{arn} is not the ARN of a resource that takes tags.");
    };
    if needs_available {
        table.available(cloud, arn)?;
    }
    Ok(json!({"TagList": retag(table.get(cloud, arn)?, params)}))
}

fn retag(item: &mut Value, params: &Value) -> Value {
    let mut tags = tags_of(&item["Tags"]);
    tags.extend(tags_of(&params["Tags"]));
    tags.retain(|key, _| !params["TagKeys"].mentions(key));
    item["Tags"] = tag_list(&tags);
    item["Tags"].clone()
}

fn check_identifier(id: &str, longest: usize) -> Result {
    let is_valid = id.len() <= longest
        && id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        && !id.contains("--")
        && !id.ends_with('-');
    require!(
        is_valid,
        INVALID,
        "{id} is not a valid identifier of at most {longest} letters, digits and single hyphens."
    );
    Ok(())
}

/// A subnet as other services see it, which can be later than EC2 does.
fn subnet(cloud: &mut Cloud, id: &str, code: &str) -> Answer {
    let subnet = found(cloud.one(SUBNET, id))?.filter(|_| !cloud.is_unreadable(id));
    subnet.ok_or_else(|| AwsError::new(code, format!("The subnet {id} was not found.")))
}

fn check_groups(cloud: &mut Cloud, ids: &Value, vpc: &Value, code: &str) -> Result {
    for id in ids.strings() {
        let group = found(cloud.one(GROUP, id))?.filter(|_| !cloud.is_unreadable(id));
        require!(group.is_some_and(|group| group["VpcId"] == *vpc), code, "The security group {id} is not in {vpc}.");
    }
    Ok(())
}

/// The ARN of the key that a call names, which must be enabled.
fn key_arn(cloud: &mut Cloud, params: &Value, code: &str) -> Result<Option<Value>> {
    let Some(id) = params.get_text("KmsKeyId") else { return Ok(None) };
    let key = found(super::kms::describe(cloud, id))?.unwrap_or_default();
    require!(key["KeyState"] == "Enabled", code, "The key {id} does not exist or is not enabled.");
    Ok(Some(key["Arn"].clone()))
}

/// Stands for the key that AWS manages for a service, which no emulator makes on demand.
fn managed_key(cloud: &Cloud) -> Value {
    cloud.arn("kms", "key/00000000-0000-4000-8000-000000000000").into()
}

fn numbers(version: &str) -> Vec<u32> {
    version.split('.').flat_map(str::parse).collect()
}
