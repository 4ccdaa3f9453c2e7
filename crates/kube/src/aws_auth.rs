//! Entries of the `aws-auth` ConfigMap, which EKS and other people write to as well.

use std::collections::BTreeMap;
use std::sync::Arc;

use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Target, Update};
use eksctl_stack::kinds::kube::IdentityMapping;
use futures::future::try_join_all;
use http::Method;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Clusters;
use crate::api::{Api, if_found};

const CONFIG_MAPS: &str = "/api/v1/namespaces/kube-system/configmaps";
const PATH: &str = "/api/v1/namespaces/kube-system/configmaps/aws-auth";
const ROLES: &str = "mapRoles";
const USERS: &str = "mapUsers";
const ACCOUNTS: &str = "mapAccounts";

pub(crate) struct Mappings(pub Clusters);

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Add,
    Alter,
    Remove,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")]
    rolearn: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    userarn: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    username: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<Vec<String>>,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

impl Entry {
    fn is_for(&self, arn: &str) -> bool {
        self.rolearn.iter().chain(&self.userarn).any(|own| own.eq_ignore_ascii_case(arn))
    }
}

/// The list that holds a principal, and its name there. A role is only recognised without its path.
fn place(principal: &str) -> (&'static str, String) {
    match (principal.split_once(":role/"), principal.starts_with("arn:")) {
        (Some((start, path)), _) => (ROLES, format!("{start}:role/{}", path.rsplit('/').next().unwrap_or(path))),
        (None, true) => (USERS, principal.to_owned()),
        (None, false) => (ACCOUNTS, principal.to_owned()),
    }
}

fn list<T: DeserializeOwned>(config_map: &Value, key: &str) -> Result<Vec<T>, Fault> {
    let text = config_map["data"][key].as_str().unwrap_or_default();
    serde_saphyr::from_str(text).map(Option::unwrap_or_default).map_err(|error| {
        let line = error.location().map(|at| format!(", at its line {}", at.line())).unwrap_or_default();
        Fault::new(Class::Unreachable, format!("{key} of the ConfigMap kube-system/aws-auth cannot be read{line}"))
            .hint("it was left as it is; mend it with `kubectl edit -n kube-system configmap aws-auth`")
    })
}

fn lookup(config_map: &Value, wanted: &IdentityMapping) -> Result<Option<IdentityMapping>, Fault> {
    let (key, name) = place(&wanted.principal);
    let entry = match key {
        ACCOUNTS => list::<String>(config_map, key)?.contains(&name).then(Entry::default),
        // Of two entries for one principal, the last counts.
        _ => list::<Entry>(config_map, key)?.into_iter().rfind(|entry| entry.is_for(&name)),
    };
    Ok(entry.map(|entry| IdentityMapping {
        username: entry.username,
        groups: entry.groups.unwrap_or_default(),
        ..wanted.clone()
    }))
}

/// Puts `mapping` in, or with `present` unset takes it out.
fn edit(config_map: &mut Value, mapping: &IdentityMapping, present: bool) -> Result<(), Fault> {
    let (key, name) = place(&mapping.principal);
    let text = if key == ACCOUNTS {
        let mut accounts = list::<String>(config_map, key)?;
        accounts.retain(|account| *account != name);
        accounts.extend(present.then_some(name));
        serde_saphyr::to_string(&accounts)
    } else {
        let mut entries = list::<Entry>(config_map, key)?;
        entries.retain(|entry| !entry.is_for(&name));
        entries.extend(present.then(|| Entry {
            rolearn: (key == ROLES).then(|| name.clone()),
            userarn: (key == USERS).then(|| name.clone()),
            username: mapping.username.clone(),
            groups: Some(mapping.groups.clone()).filter(|groups| !groups.is_empty()),
            ..Entry::default()
        }));
        serde_saphyr::to_string(&entries)
    };
    config_map["data"][key] = text.map_err(|error| Fault::refused(error.to_string()))?.into();
    Ok(())
}

/// The write carries the version that was read, so it fails, to be tried again, if anyone has written since.
async fn write(api: Arc<Api>, mapping: &IdentityMapping, change: Change) -> Result<(), Fault> {
    let present = change != Change::Remove;
    let (method, path, mut config_map) = match if_found(api.get(PATH).await)? {
        Some(existing) => (Method::PUT, PATH, existing),
        None if !present => return Ok(()),
        None => {
            let empty = json!({ "apiVersion": "v1", "kind": "ConfigMap", "metadata": { "name": "aws-auth" } });
            (Method::POST, CONFIG_MAPS, empty)
        }
    };
    let free = if change == Change::Add { check_free(&config_map, mapping) } else { Ok(()) };
    free.and_then(|()| edit(&mut config_map, mapping, present)).map_err(|fault| fault.class(Class::Refused))?;
    api.send(method, path, &config_map).await
}

/// Refuses an entry that the plan could not see, or that was made since.
fn check_free(config_map: &Value, mapping: &IdentityMapping) -> Result<(), Fault> {
    let differs = |there: IdentityMapping| there.username != mapping.username || there.groups != mapping.groups;
    if lookup(config_map, mapping)?.is_some_and(differs) {
        let message = format!("aws-auth has an entry for {} that does not belong to this stack", mapping.principal);
        return Err(Fault::refused(message).hint("take the mapping out of the file, or that entry out of aws-auth"));
    }
    Ok(())
}

fn id(mapping: &IdentityMapping) -> String {
    format!("{}|{}", mapping.cluster, place(&mapping.principal).1)
}

impl Mappings {
    async fn read_cluster(&self, targets: &[Target<IdentityMapping>]) -> Result<Vec<Live<IdentityMapping>>, Fault> {
        let Some(first) = targets.first() else { return Ok(Vec::new()) };
        let Some(api) = self.0.find(&first.spec.cluster).await? else { return Ok(Vec::new()) };
        let config_map: Value = if_found(api.get(PATH).await)?.unwrap_or_default();
        let live = |target: &Target<_>| Ok(lookup(&config_map, &target.spec)?.map(|spec| Live::new(&target.id, spec)));
        targets.iter().filter_map(|target| live(target).transpose()).collect()
    }
}

impl Driver for Mappings {
    type Kind = IdentityMapping;

    const BATCH: usize = 1000;

    async fn read(&self, targets: &[Target<IdentityMapping>]) -> Result<Vec<Live<IdentityMapping>>, Fault> {
        let by_cluster = targets.chunk_by(|a, b| a.spec.cluster == b.spec.cluster);
        let reads: Vec<_> = by_cluster.map(|targets| self.read_cluster(targets)).collect();
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn find(&self, spec: &IdentityMapping, search: &Search) -> Result<Vec<String>, Fault> {
        Ok(if search.whole_stack { Vec::new() } else { vec![id(spec)] })
    }

    async fn create(&self, spec: &IdentityMapping, _: &str) -> Result<String, Fault> {
        self.0.change(&spec.cluster, |api| write(api, spec, Change::Add)).await.map(|()| id(spec))
    }

    async fn update(&self, update: &Update<IdentityMapping>) -> Result<(), Fault> {
        self.0.change(&update.want.cluster, |api| write(api, &update.want, Change::Alter)).await
    }

    async fn delete(&self, target: &Target<IdentityMapping>, _: &Deletion) -> Result<(), Fault> {
        self.0.change(&target.spec.cluster, |api| write(api, &target.spec, Change::Remove)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mapping(principal: &str) -> IdentityMapping {
        IdentityMapping { principal: principal.to_owned(), ..IdentityMapping::default() }
    }

    #[test]
    fn an_account_with_a_leading_zero_survives_an_edit() {
        let mut config_map = json!({ "data": { ACCOUNTS: "- 012345670123\n" } });
        edit(&mut config_map, &mapping("000000000019"), true).unwrap();
        assert_eq!(config_map["data"][ACCOUNTS], "- \"012345670123\"\n- \"000000000019\"\n");
    }

    #[test]
    fn a_role_goes_in_without_its_path_and_its_text_stays_text() {
        let theirs =
            "- rolearn: arn:aws:iam::1:role/nodes\n  username: system:node:{{EC2PrivateDNSName}}\n  note: kept\n";
        let mut config_map = json!({ "data": { ROLES: theirs } });
        let username = Some("a\n- rolearn: b".to_owned());
        let ours = IdentityMapping { username, groups: vec!["no".into()], ..mapping("arn:aws:iam::1:role/sso/dev") };
        edit(&mut config_map, &ours, true).unwrap();
        let written: Vec<Value> = list(&config_map, ROLES).unwrap();
        assert_eq!(
            written[1],
            json!({ "rolearn": "arn:aws:iam::1:role/dev", "username": ours.username, "groups": ["no"] })
        );
        edit(&mut config_map, &ours, false).unwrap();
        assert_eq!(list::<Value>(&config_map, ROLES).unwrap(), serde_saphyr::from_str::<Vec<Value>>(theirs).unwrap());
    }

    #[test]
    fn a_list_that_cannot_be_read_is_not_written() {
        let mut config_map = json!({ "data": { USERS: "userarn: [" } });
        assert!(edit(&mut config_map, &mapping("arn:aws:iam::1:user/me"), true).is_err());
        assert_eq!(config_map["data"][USERS], "userarn: [");
    }
}
