//! Any object, kept by server-side apply.

use std::collections::BTreeMap;
use std::sync::Arc;

use eksctl_engine::{Class, Deletion, Driver, Fault, Live, Search, Status, Target, Update};
use eksctl_stack::kinds::kube::Object;
use futures::future::try_join_all;
use http::Method;
use serde_json::{Value, json};

use crate::Clusters;
use crate::api::{Api, escaped, if_found};
use crate::projection::{fingerprint, project};

/// On an object that we made. No other is ever deleted.
const CREATED: &str = "eksctl-rs/created";
/// On every object in which we have set fields: the fingerprint of those.
const FIELDS: &str = "eksctl-rs/fields";

pub(crate) struct Objects(pub Clusters);

fn id(object: &Object) -> String {
    let Object { cluster, group, kind, namespace, name, .. } = object;
    let group = if group.is_empty() { String::new() } else { format!(".{group}") };
    format!("{cluster}|{kind}{group}|{}|{name}", namespace.as_deref().unwrap_or_default())
}

fn api_version(object: &Object) -> String {
    format!("{}/{}", object.group, object.version).trim_start_matches('/').to_owned()
}

/// `None` while the cluster does not serve the kind, and so holds none of it.
async fn path(api: &Api, object: &Object) -> Result<Option<String>, Fault> {
    let base = match object.group.as_str() {
        "" => format!("/api/{}", escaped(&object.version)),
        group => format!("/apis/{}/{}", escaped(group), escaped(&object.version)),
    };
    let Some((plural, namespaced)) = api.resource(&base, &object.kind).await? else { return Ok(None) };
    let scope = match (&object.namespace, namespaced) {
        (Some(namespace), true) => format!("/namespaces/{}", escaped(namespace)),
        (None, false) => String::new(),
        (None, true) => return Err(Fault::refused(format!("a {} needs a namespace", object.kind))),
        (Some(_), false) => return Err(Fault::refused(format!("a {} has no namespace", object.kind))),
    };
    Ok(Some(format!("{base}{scope}/{plural}/{}", escaped(&object.name))))
}

async fn fetch(api: &Api, object: &Object) -> Result<Option<(String, Value)>, Fault> {
    let Some(path) = path(api, object).await? else { return Ok(None) };
    Ok(if_found(api.get(&path).await)?.map(|live| (path, live)))
}

fn mark<'a>(live: &'a Value, name: &str) -> Option<&'a str> {
    live["metadata"]["annotations"][name].as_str()
}

fn fields(object: &Object) -> String {
    fingerprint(&json!([object.labels, object.annotations, object.content]))
}

/// The object with nothing set.
fn bare(object: &Object) -> Value {
    let metadata = json!({ "name": object.name, "namespace": object.namespace });
    json!({ "apiVersion": api_version(object), "kind": object.kind, "metadata": metadata })
}

fn manifest(object: &Object, created: bool) -> Value {
    let mut annotations = object.annotations.clone();
    annotations.insert(FIELDS.to_owned(), fields(object));
    annotations.extend(created.then(|| (CREATED.to_owned(), "true".to_owned())));
    let mut manifest = bare(object);
    manifest["metadata"]["annotations"] = json!(annotations);
    if !object.labels.is_empty() {
        manifest["metadata"]["labels"] = json!(object.labels);
    }
    object.content.iter().for_each(|(key, value)| manifest[key] = value.clone());
    manifest
}

/// The live object in the shape of `wanted`.
fn view(live: &Value, wanted: &Object) -> Object {
    // Other fields were applied than are wanted now. Those that must go can only show if nothing is left out.
    let whole = mark(live, FIELDS).is_some_and(|applied| applied != fields(wanted));
    let texts = |name: &str, ours: &BTreeMap<String, String>| {
        let entries = live["metadata"][name].as_object().into_iter().flatten();
        let entries = entries.filter(|(key, _)| whole || ours.contains_key(*key));
        entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned()))).collect()
    };
    let content = if whole { live.clone() } else { project(live, &json!(wanted.content)) };
    let content = content.as_object().into_iter().flatten();
    let content = content.filter(|(key, _)| !["apiVersion", "kind", "metadata", "status"].contains(&key.as_str()));
    Object {
        labels: texts("labels", &wanted.labels),
        annotations: texts("annotations", &wanted.annotations),
        content: content.map(|(key, value)| (key.clone(), value.clone())).collect(),
        ..wanted.clone()
    }
}

async fn put(api: Arc<Api>, object: &Object) -> Result<(), Fault> {
    let unserved = format!("the cluster does not serve {} of {}", object.kind, api_version(object));
    let path = path(&api, object).await?.ok_or_else(|| Fault::new(Class::NotFound, unserved))?;
    if let Some(live) = if_found(api.get::<Value>(&path).await)? {
        return api.apply(&path, &manifest(object, mark(&live, CREATED).is_some())).await.map(drop);
    }
    if let Some(namespace) = object.namespace.as_deref().filter(|_| object.create_namespace) {
        ensure_namespace(&api, namespace).await?;
    }
    // A controller may have made it meanwhile, and then it is not ours.
    if !api.apply(&path, &manifest(object, true)).await? {
        api.apply(&path, &manifest(object, false)).await?;
    }
    Ok(())
}

async fn ensure_namespace(api: &Api, name: &str) -> Result<(), Fault> {
    if if_found(api.get::<Value>(&format!("/api/v1/namespaces/{}", escaped(name))).await)?.is_some() {
        return Ok(());
    }
    let namespace = json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name } });
    match api.send(Method::POST, "/api/v1/namespaces", &namespace).await {
        Err(fault) if fault.is("AlreadyExists") => Ok(()),
        other => other,
    }
}

async fn remove(api: Arc<Api>, object: &Object) -> Result<(), Fault> {
    let Some((path, live)) = fetch(&api, object).await? else { return Ok(()) };
    let uid = &live["metadata"]["uid"];
    if mark(&live, CREATED).is_some() {
        let options = json!({ "preconditions": { "uid": uid }, "propagationPolicy": "Background" });
        return api.send(Method::DELETE, &path, &options).await;
    }
    // Applying nothing takes our fields off. With its uid, that cannot bring back an object that has just gone.
    let mut nothing = bare(object);
    nothing["metadata"]["uid"] = uid.clone();
    api.apply(&path, &nothing).await.map(drop)
}

impl Objects {
    async fn read_one(&self, target: &Target<Object>) -> Result<Option<Live<Object>>, Fault> {
        let Some(api) = self.0.find(&target.spec.cluster).await? else { return Ok(None) };
        let Some((_, live)) = fetch(&api, &target.spec).await? else { return Ok(None) };
        if target.deleting && mark(&live, FIELDS).or(mark(&live, CREATED)).is_none() {
            return Ok(None);
        }
        let status = if live["metadata"]["deletionTimestamp"].is_null() { Status::Ready } else { Status::Deleting };
        Ok(Some(Live::new(&target.id, view(&live, &target.spec)).status(status)))
    }
}

impl Driver for Objects {
    type Kind = Object;

    async fn read(&self, targets: &[Target<Object>]) -> Result<Vec<Live<Object>>, Fault> {
        let reads: Vec<_> = targets.iter().map(|target| self.read_one(target)).collect();
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn find(&self, spec: &Object, search: &Search) -> Result<Vec<String>, Fault> {
        Ok(if search.whole_stack { Vec::new() } else { vec![id(spec)] })
    }

    async fn create(&self, spec: &Object, _: &str) -> Result<String, Fault> {
        self.0.change(&spec.cluster, |api| put(api, spec)).await.map(|()| id(spec))
    }

    async fn update(&self, update: &Update<Object>) -> Result<(), Fault> {
        self.0.change(&update.want.cluster, |api| put(api, &update.want)).await
    }

    async fn delete(&self, target: &Target<Object>, _: &Deletion) -> Result<(), Fault> {
        self.0.change(&target.spec.cluster, |api| remove(api, &target.spec)).await
    }
}
