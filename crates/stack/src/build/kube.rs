//! Objects inside the cluster, for every part that needs one.

use std::collections::BTreeMap;

use eksctl_engine::{Address, Input};

use super::cluster::ControlPlane;
use super::{Built, Context};
use crate::kinds::kube::{IdentityMapping, Object};

/// Of all keys and values together.
const MAX_ANNOTATIONS: usize = 256 * 1024;

#[derive(Default)]
pub struct ServiceAccountWish {
    pub namespace: String,
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, Input>,
}

/// Adds a service account. Its namespace is made if it is missing, and is never deleted.
pub fn service_account(
    cx: &mut Context,
    cluster: &ControlPlane,
    address: Address,
    wish: ServiceAccountWish,
) -> Built<Address> {
    let size: usize = wish.annotations.iter().map(|(key, value)| key.len() + value.known().map_or(0, str::len)).sum();
    if size > MAX_ANNOTATIONS {
        let message = format!("the annotations take {size} bytes, and Kubernetes allows {MAX_ANNOTATIONS}");
        return Err(cx.reject(address.as_str(), message, "shorten them"));
    }
    let spec = Object {
        cluster: cluster.handle.id(),
        version: "v1".to_owned(),
        kind: "ServiceAccount".to_owned(),
        namespace: Some(wish.namespace),
        name: wish.name,
        labels: wish.labels.into_iter().map(|(key, value)| (key, value.into())).collect(),
        annotations: wish.annotations,
        create_namespace: true,
        ..Object::default()
    };
    cx.graph.add(&address, spec);
    Ok(address)
}

pub struct Mapping {
    /// The ARN of a role or a user, or the id of an account, which takes neither a username nor groups.
    pub arn: Input,
    pub username: Option<String>,
    pub groups: Vec<String>,
}

/// Adds one entry of the `aws-auth` ConfigMap. Entries for other principals are left alone.
pub fn identity_mapping(cx: &mut Context, cluster: &ControlPlane, address: Address, mapping: Mapping) -> Address {
    let Mapping { arn: principal, username, groups } = mapping;
    cx.graph.add(&address, IdentityMapping { cluster: cluster.handle.id(), principal, username, groups });
    address
}
