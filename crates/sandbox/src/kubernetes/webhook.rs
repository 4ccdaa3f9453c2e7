//! The API server asks the front who a token is, and what access policies allow: the two webhooks that EKS runs.

use std::sync::Weak;

use serde_json::{Value, json};

use super::ControlPlane;
use super::api::Api;
use crate::error::{Answer, Result, found};
use crate::http::{Request, Response};
use crate::json::{Fields, without_nulls};

const CONFIG_MAPS: &str = "/api/v1/namespaces/kube-system/configmaps";
/// The user's extra field that carries grants from the first webhook to the second, each as `POLICY NAMESPACE`.
const GRANTS: &str = "sandbox/grants";

pub(super) async fn answer(plane: Weak<ControlPlane>, request: Request) -> Option<Response> {
    let mut review: Value = serde_json::from_slice(request.body()).ok().filter(Value::is_object)?;
    review["status"] = match review["spec"].get_text("token").map(String::from) {
        Some(token) => {
            let plane = plane.upgrade()?;
            match tokio::task::spawn_blocking(move || authenticate(&plane, &token)).await.ok()? {
                Ok(user) => json!({"authenticated": true, "user": user}),
                Err(error) => {
                    // The API server tells the client only "Unauthorized".
                    eprintln!("sandbox: Kubernetes refused a token: {}", error.message);
                    json!({"authenticated": false})
                }
            }
        }
        None => {
            json!({"allowed": review["spec"]["extra"].texts(GRANTS).iter().any(|grant| allows(grant, &review["spec"]))})
        }
    };
    hyper::Response::builder()
        .header("content-type", "application/json")
        .body(without_nulls(&review).to_string().into())
        .ok()
}

fn authenticate(plane: &ControlPlane, token: &str) -> Answer {
    let visitor = plane.in_cloud(|cloud, cluster| cloud.visitor(cluster, token))?;
    let mapping = match (visitor.entry, plane.ports.get()) {
        (Some(entry), _) => Some(entry),
        (None, Some(Some((_, api)))) if visitor.may_use_aws_auth => aws_auth_mapping(*api, &visitor.principal_arn)?,
        _ => None,
    };
    let Some(mapping) = mapping else {
        refuse!("Unauthorized", "{} has no working access entry or mapping", visitor.principal_arn)
    };
    let grants = mapping["policies"].as_object().into_iter().flatten().flat_map(|(arn, policy)| {
        let scope = &policy["accessScope"];
        let namespaces = if scope["type"] == "cluster" { vec![""] } else { scope.texts("namespaces") };
        namespaces
            .into_iter()
            .map(move |namespace| format!("{} {namespace}", arn.rsplit('/').next().unwrap_or_default()))
    });
    let username = mapping.get_text("username").unwrap_or(&visitor.principal_arn);
    Ok(json!({
        "username": username.replace("{{SessionName}}", &visitor.session_name).replace("{{SessionNameRaw}}", &visitor.session_name),
        "groups": mapping.or("kubernetesGroups", mapping["groups"].clone()),
        "extra": {GRANTS: grants.collect::<Value>()},
    }))
}

/// `aws-auth` names roles without their path.
fn aws_auth_mapping(api: Api, arn: &str) -> Result<Option<Value>> {
    let map = found(api.get(&format!("{CONFIG_MAPS}/aws-auth")))?.unwrap_or_default();
    let (list, field, arn) = match (arn.split_once(":role/"), arn.rsplit('/').next()) {
        (Some((account, _)), Some(name)) => ("mapRoles", "rolearn", format!("{account}:role/{name}")),
        _ => ("mapUsers", "userarn", arn.into()),
    };
    let mappings: Vec<Value> = serde_saphyr::from_str(map["data"].text(list)).unwrap_or_default();
    Ok(mappings.into_iter().find(|mapping| mapping.text(field).eq_ignore_ascii_case(&arn)))
}

/// EKS writes its node roles into `aws-auth`, where a client has to keep them.
pub(super) fn seed_aws_auth(api: Api, roles: &[String]) -> Result {
    if roles.is_empty() || found(api.get(&format!("{CONFIG_MAPS}/aws-auth")))?.is_some() {
        return Ok(());
    }
    let mapping = |role| {
        format!(
            "- rolearn: {role}\n  groups:\n  - system:bootstrappers\n  - system:nodes\n  username: system:node:{{{{EC2PrivateDNSName}}}}\n"
        )
    };
    api.create(
        CONFIG_MAPS,
        &json!({"metadata": {"name": "aws-auth"}, "data": {"mapRoles": roles.iter().map(mapping).collect::<String>()}}),
    )
}

/// An outline of the common access policies; the others grant nothing here.
fn allows(grant: &str, review: &Value) -> bool {
    let (policy, scope) = grant.split_once(' ').unwrap_or_default();
    let request = &review["resourceAttributes"];
    let (namespace, resource) = (request.text("namespace"), request.text("resource"));
    let is_in_scope = scope.is_empty()
        || scope
            .strip_suffix('*')
            .map_or(scope == namespace, |prefix| !namespace.is_empty() && namespace.starts_with(prefix));
    let is_read = ["get", "list", "watch"].contains(&request.text("verb"));
    let is_rbac = request["group"] == "rbac.authorization.k8s.io";
    let is_workload = !namespace.is_empty() && resource != "namespaces";
    let may_view = is_read && !is_rbac && !["secrets", "nodes"].contains(&resource);
    is_in_scope
        && match policy {
            "AmazonEKSClusterAdminPolicy" => true,
            "AmazonEKSAdminPolicy" => may_view || is_workload,
            "AmazonEKSEditPolicy" => may_view || (is_workload && !is_rbac),
            "AmazonEKSAdminViewPolicy" => is_read,
            "AmazonEKSViewPolicy" => may_view,
            _ => false,
        }
}
