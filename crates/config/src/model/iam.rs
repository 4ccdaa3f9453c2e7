//! Roles of the cluster, its nodes and its pods.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The cluster's roles, and the identities of pods.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Iam {
    /// Registers the cluster's issuer with IAM, so that service accounts can take roles. Default: false.
    #[serde(rename = "withOIDC")]
    pub with_oidc: Option<bool>,
    /// An existing role for the control plane. Default: a new one.
    #[serde(rename = "serviceRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub service_role_arn: Option<String>,
    /// The boundary of the new control plane role. Default: none.
    #[schemars(extend("x-format" = "arn"))]
    pub service_role_permissions_boundary: Option<String>,
    /// Lets the control plane manage pods' network interfaces. Default: true.
    pub vpc_resource_controller_policy: Option<bool>,
    /// An existing role for Fargate. Default: a new one.
    #[serde(rename = "fargatePodExecutionRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub fargate_pod_execution_role_arn: Option<String>,
    /// The boundary of the new Fargate role. Default: none.
    #[schemars(extend("x-format" = "arn"))]
    pub fargate_pod_execution_role_permissions_boundary: Option<String>,
    /// Service accounts that take a role through OIDC.
    pub service_accounts: Vec<ServiceAccount>,
    /// Service accounts that take a role through EKS Pod Identity.
    #[schemars(length(max = 5000))]
    pub pod_identity_associations: Vec<PodIdentityAssociation>,
    /// Users with an access key, such as one for CI.
    pub users: Vec<super::User>,
    /// Roles for what runs outside the cluster.
    pub roles: Vec<super::Role>,
    /// Existing IAM groups whose members may call the Kubernetes API.
    pub groups: Vec<super::Group>,
}

/// A service account that takes a role through OIDC.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["metadata"], "x-identity" = ["metadata.namespace", "metadata.name"]))]
pub struct ServiceAccount {
    /// Its name and namespace.
    pub metadata: ServiceAccountMetadata,
    /// Managed policies for its role.
    #[serde(rename = "attachPolicyARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub attach_policy_arns: Vec<String>,
    /// An inline policy for its role.
    #[schemars(with = "Option<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub attach_policy: Option<Value>,
    /// Ready-made policies for its role.
    pub well_known_policies: WellKnownPolicies,
    /// The stores that its role may use.
    pub grants: Vec<super::Grant>,
    /// An existing role. Default: a new one.
    #[serde(rename = "attachRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub attach_role_arn: Option<String>,
    /// The new role's name. Default: generated.
    #[schemars(extend("x-format" = "role-name"))]
    pub role_name: Option<String>,
    /// Makes the role and no Kubernetes object. Default: false.
    pub role_only: Option<bool>,
    /// The new role's boundary. Default: none.
    #[schemars(extend("x-format" = "arn"))]
    pub permissions_boundary: Option<String>,
    /// Trusts every service account whose name matches this pattern. Default: this one alone.
    pub subject_pattern: Option<String>,
    /// Tags of the new role.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// The Kubernetes metadata of a service account.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["name"]))]
pub struct ServiceAccountMetadata {
    /// Its name.
    #[schemars(extend("x-format" = "kubernetes-name"))]
    pub name: String,
    /// Its namespace. Default: `default`.
    #[schemars(extend("x-format" = "namespace"))]
    pub namespace: Option<String>,
    /// Its labels.
    #[schemars(extend("x-format" = "labels"))]
    pub labels: BTreeMap<String, String>,
    /// Its annotations.
    #[schemars(extend("x-format" = "annotations"))]
    pub annotations: BTreeMap<String, String>,
}

/// A service account that takes a role through EKS Pod Identity.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["namespace", "serviceAccountName"], "x-identity" = ["namespace", "serviceAccountName"]))]
pub struct PodIdentityAssociation {
    /// The service account's namespace.
    #[schemars(extend("x-format" = "namespace"))]
    pub namespace: String,
    /// The service account's name.
    #[schemars(extend("x-format" = "kubernetes-name"))]
    pub service_account_name: String,
    /// Makes the Kubernetes object too. Default: false.
    pub create_service_account: Option<bool>,
    /// An existing role. Default: a new one.
    #[serde(rename = "roleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub role_arn: Option<String>,
    /// The new role's name. Default: generated.
    #[schemars(extend("x-format" = "role-name"))]
    pub role_name: Option<String>,
    /// The new role's boundary. Default: none.
    #[serde(rename = "permissionsBoundaryARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub permissions_boundary_arn: Option<String>,
    /// Managed policies for the new role.
    #[serde(rename = "permissionPolicyARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub permission_policy_arns: Vec<String>,
    /// An inline policy for the new role.
    #[schemars(with = "Option<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub permission_policy: Option<Value>,
    /// The inline policy's name. Default: generated.
    #[schemars(extend("x-format" = "policy-name"))]
    pub permission_policy_name: Option<String>,
    /// Ready-made policies for the new role.
    pub well_known_policies: WellKnownPolicies,
    /// The stores that the new role may use.
    pub grants: Vec<super::Grant>,
    /// A second role that the first one takes, often in another account.
    #[serde(rename = "targetRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub target_role_arn: Option<String>,
    /// Leaves out the tags that EKS puts on each session. Default: false.
    pub disable_session_tags: Option<bool>,
    /// A session policy, as JSON text, that narrows the role.
    #[schemars(extend("x-format" = "json-text"))]
    pub policy: Option<String>,
    /// Tags of the association.
    #[schemars(extend("x-format" = "tags"))]
    pub tags: BTreeMap<String, String>,
}

/// Ready-made policies for common controllers. Each defaults to false.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct WellKnownPolicies {
    /// For the Cluster Autoscaler.
    pub auto_scaler: Option<bool>,
    /// For the AWS Load Balancer Controller.
    pub aws_load_balancer_controller: Option<bool>,
    /// For cert-manager's DNS challenges.
    pub cert_manager: Option<bool>,
    /// For the EBS CSI driver.
    #[serde(rename = "ebsCSIController")]
    pub ebs_csi_controller: Option<bool>,
    /// For the EFS CSI driver.
    #[serde(rename = "efsCSIController")]
    pub efs_csi_controller: Option<bool>,
    /// For ExternalDNS.
    #[serde(rename = "externalDNS")]
    pub external_dns: Option<bool>,
    /// For pushing images to ECR.
    pub image_builder: Option<bool>,
}

/// The role of a group's nodes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeGroupIam {
    /// An existing role. Default: a new one.
    #[serde(rename = "instanceRoleARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub instance_role_arn: Option<String>,
    /// An existing instance profile, for a self-managed group. Default: a new one.
    #[serde(rename = "instanceProfileARN")]
    #[schemars(extend("x-format" = "arn"))]
    pub instance_profile_arn: Option<String>,
    /// The new role's name. Default: generated.
    #[schemars(extend("x-format" = "role-name"))]
    pub instance_role_name: Option<String>,
    /// The new role's boundary. Default: none.
    #[schemars(extend("x-format" = "arn"))]
    pub instance_role_permissions_boundary: Option<String>,
    /// Managed policies, in place of the default ones.
    #[serde(rename = "attachPolicyARNs")]
    #[schemars(extend("x-format" = "arn"))]
    pub attach_policy_arns: Vec<String>,
    /// An inline policy.
    #[schemars(with = "Option<BTreeMap<String, Value>>", extend("x-references" = true))]
    pub attach_policy: Option<Value>,
    /// Ready-made policies, which every pod that reaches the node's role shares.
    pub with_addon_policies: AddonPolicies,
}

/// Ready-made policies for a node role. Each defaults to false.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct AddonPolicies {
    /// The former name of `awsLoadBalancerController`.
    pub alb_ingress: Option<bool>,
    /// For App Mesh.
    pub app_mesh: Option<bool>,
    /// For App Mesh's preview channel.
    pub app_mesh_preview: Option<bool>,
    /// For the Cluster Autoscaler.
    pub auto_scaler: Option<bool>,
    /// For the AWS Load Balancer Controller.
    pub aws_load_balancer_controller: Option<bool>,
    /// For cert-manager's DNS challenges.
    pub cert_manager: Option<bool>,
    /// For the CloudWatch agent.
    pub cloud_watch: Option<bool>,
    /// For the EBS CSI driver.
    pub ebs: Option<bool>,
    /// For the EFS CSI driver.
    pub efs: Option<bool>,
    /// For ExternalDNS.
    #[serde(rename = "externalDNS")]
    pub external_dns: Option<bool>,
    /// For the FSx CSI driver.
    pub fsx: Option<bool>,
    /// For pushing images to ECR.
    pub image_builder: Option<bool>,
    /// For the X-Ray daemon.
    pub x_ray: Option<bool>,
}
