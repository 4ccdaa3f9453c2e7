//! ECR: keys and policies.

use serde_json::{Value, json};

use super::Cloud;
use crate::emulator::EmulatorKind;
use crate::error::{Result, found};
use crate::http::Response;
use crate::json::Fields;
use crate::wire::{self, Invocation};

const INVALID: &str = "InvalidParameterException";

pub(super) fn answer(cloud: &mut Cloud, invocation: &Invocation) -> Result<Response> {
    let (action, mut params) = (invocation.action(), invocation.params.clone());
    // LocalStack has no ECR, so no repository can exist there. Every other call fails as unimplemented.
    let lists_all = action == "DescribeRepositories" && !params.has("repositoryNames");
    if lists_all && cloud.emulator.kind() == EmulatorKind::LocalStack {
        return Ok(invocation.encode_answer(&json!({"repositories": []})));
    }
    check(cloud, &params)?;
    if !params.has("imageScanningConfiguration") {
        return cloud.forward(invocation);
    }
    // The model's default, which clients leave out.
    params["imageScanningConfiguration"]["scanOnPush"] = params["imageScanningConfiguration"].is("scanOnPush").into();
    cloud.send(invocation.model, action, wire::encode_request(invocation.model, action, &params)?)
}

fn check(cloud: &mut Cloud, params: &Value) -> Result {
    if let Some(key) = params["encryptionConfiguration"].get_text("kmsKey") {
        let state = found(super::kms::describe(cloud, key))?.unwrap_or_default();
        require!(state["KeyState"] == "Enabled", "KmsException", "The key {key} does not exist or is not enabled.");
    }
    if let Some(text) = params.get_text("policyText") {
        let policy: Value = serde_json::from_str(text).unwrap_or_default();
        let names_resource = super::iam::statements(&policy).iter().any(|statement| statement.has("Resource"));
        require!(
            policy.has("Statement") && !names_resource && cloud.unknown_principal(&policy)?.is_none(),
            INVALID,
            "Invalid parameter at 'PolicyText' failed to satisfy constraint: 'Invalid repository policy provided'"
        );
    }
    if let Some(text) = params.get_text("lifecyclePolicyText") {
        let policy: Value = serde_json::from_str(text).unwrap_or_default();
        let priority = |rule: &Value| rule["rulePriority"].as_u64();
        let last = policy.list("rules").iter().map(priority).max();
        let mut for_any = policy.list("rules").iter().filter(|rule| rule["selection"]["tagStatus"] == "any");
        require!(
            for_any.all(|rule| Some(priority(rule)) == last),
            INVALID,
            "Lifecycle policy validation failure: a rule for any tag status must have the highest rulePriority"
        );
    }
    Ok(())
}
