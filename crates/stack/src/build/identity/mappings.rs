//! `iamIdentityMappings`: entries of the `aws-auth` ConfigMap.

use std::collections::{BTreeMap, HashSet};

use eksctl_config::{AuthenticationMode, IamIdentityMapping};
use eksctl_engine::Address;
use serde_json::{Value, json};

use super::principal::Principal;
use crate::build::cluster::ControlPlane;
use crate::build::kube::{self, Mapping};
use crate::build::{Built, Context};
use crate::kinds::kube::Object;

const SECTION: &str = "iamIdentityMappings";
const EMR: &str = "emr-containers";
const RBAC: &str = "rbac.authorization.k8s.io";

pub fn build(cx: &mut Context, cluster: &ControlPlane) -> Built {
    let (listed, mut seen) = (&cx.config.iam_identity_mappings, HashSet::new());
    if !listed.is_empty() && cluster.authentication_mode == AuthenticationMode::Api {
        let message = "the cluster's authentication mode is API, in which EKS does not read aws-auth";
        return Err(cx.reject(SECTION, message, "use `accessConfig.accessEntries`"));
    }
    let built = cx.each(listed.iter().enumerate(), |cx, (index, listed)| {
        let (key, field) = (key(cx, listed), format!("{SECTION}[{index}]"));
        if !seen.insert(key.to_lowercase()) {
            return Err(cx.reject(
                &field,
                format!("{key} is mapped twice, and one would hide the other"),
                "merge them",
            ));
        }
        let at = Address::from(SECTION).child(key);
        if let Some(service) = &listed.service_name {
            if service != EMR {
                return Err(cx.reject(&field, format!("{service} is not a known service"), format!("write {EMR}")));
            }
            emr(cx, cluster, &at, listed.namespace.as_ref());
            return Ok(());
        }
        // The authenticator knows a role by what STS says of it, which has no path.
        let arn = listed.arn.as_ref().map(|arn| match Principal::of(arn) {
            role if arn.contains(":role/") => role.to_string(),
            _ => arn.clone(),
        });
        let arn = arn.or(listed.account.clone()).unwrap_or_default().into();
        let mapping = Mapping { arn, username: listed.username.clone(), groups: listed.groups.clone() };
        kube::identity_mapping(cx, cluster, at, mapping);
        Ok(())
    });
    built.map(drop)
}

fn key(cx: &Context, listed: &IamIdentityMapping) -> String {
    match (&listed.arn, &listed.service_name, &listed.namespace) {
        (Some(arn), ..) => Principal::of(arn).key(&cx.account.id),
        (_, Some(service), Some(namespace)) => format!("{service}/{namespace}"),
        _ => listed.account.clone().unwrap_or_default(),
    }
}

/// Lets EMR on EKS run jobs in one namespace. All namespaces share one mapping.
fn emr(cx: &mut Context, cluster: &ControlPlane, at: &Address, namespace: Option<&String>) {
    let shared = Address::from(SECTION).child(EMR);
    if cx.graph.node(&shared).is_none() {
        let arn = cx.account.iam_arn("role/AWSServiceRoleForAmazonEMRContainers").into();
        kube::identity_mapping(
            cx,
            cluster,
            shared,
            Mapping { arn, username: Some(EMR.to_owned()), groups: Vec::new() },
        );
    }
    let object = |kind: &str, content: BTreeMap<&str, Value>| Object {
        cluster: cluster.handle.id(),
        group: RBAC.to_owned(),
        version: "v1".to_owned(),
        kind: kind.to_owned(),
        namespace: namespace.cloned(),
        name: EMR.to_owned(),
        content: content.into_iter().map(|(key, value)| (key.to_owned(), value)).collect(),
        create_namespace: true,
        ..Object::default()
    };
    let role = cx.graph.add(at.child("role"), object("Role", [("rules", emr_rules())].into()));
    let named = |kind: &str| json!({"apiGroup": RBAC, "kind": kind, "name": EMR});
    let content = [("roleRef", named("Role")), ("subjects", json!([named("User")]))];
    let binding = cx.graph.add(at.child("roleBinding"), object("RoleBinding", content.into()));
    cx.graph.after(binding, [role]);
}

fn emr_rules() -> Value {
    let manage = ["get", "list", "watch", "create", "patch", "delete"];
    let clear = [&manage[..], &["deletecollection"]].concat();
    let rules: [(&str, &[&str], &[&str]); 9] = [
        ("", &["namespaces"], &["get"]),
        ("", &["configmaps", "events", "pods", "pods/log", "serviceaccounts", "services"], &clear),
        ("", &["persistentvolumeclaims"], &clear),
        ("", &["secrets"], &["watch", "create", "patch", "delete"]),
        ("apps", &["deployments", "statefulsets"], &manage),
        ("batch", &["jobs"], &manage),
        ("networking.k8s.io", &["ingresses"], &manage),
        (RBAC, &["rolebindings", "roles"], &clear),
        ("scheduling.volcano.sh", &["podgroups"], &["get", "list", "watch", "create", "update", "delete"]),
    ];
    rules.map(|(group, resources, verbs)| json!({"apiGroups": [group], "resources": resources, "verbs": verbs})).into()
}
