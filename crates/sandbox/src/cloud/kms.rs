//! KMS: key states, aliases and policies.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{Answer, found};
use crate::json::Fields;

const NEED_A_LIVE_KEY: [&str; 10] = [
    "ScheduleKeyDeletion",
    "EnableKey",
    "DisableKey",
    "EnableKeyRotation",
    "DisableKeyRotation",
    "UpdateKeyDescription",
    "TagResource",
    "UntagResource",
    "CreateAlias",
    "UpdateAlias",
];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let key_id = params.get_text("TargetKeyId").unwrap_or(params.text("KeyId"));
    let bare_id = key_id.rsplit('/').next().unwrap_or_default();
    require!(!cloud.is_unreadable(bare_id), "NotFoundException", "Key '{key_id}' does not exist");
    if NEED_A_LIVE_KEY.contains(&action) {
        let key = describe(cloud, key_id)?;
        let arn = key.text("Arn");
        require!(key["KeyState"] != "PendingDeletion", "KMSInvalidStateException", "{arn} is pending deletion.");
        require!(
            !action.ends_with("Rotation") || key["KeyState"] != "Disabled",
            "DisabledException",
            "{arn} is disabled."
        );
    }
    if let Some(text) = params.get_text("Policy") {
        let document: Value = serde_json::from_str(text).unwrap_or_default();
        let code = "MalformedPolicyDocumentException";
        require!(document.has("Statement"), code, "The policy is not valid.");
        require!(
            cloud.unknown_principal(&document)?.is_none(),
            code,
            "Policy contains a statement with one or more invalid principals."
        );
        let keeps_control =
            ["kms:*", "*", "kms:Put*", "kms:PutKeyPolicy"].iter().any(|action| document.mentions(action));
        require!(
            keeps_control || params.is("BypassPolicyLockoutSafetyCheck"),
            code,
            "The new key policy will not allow you to update the key policy in the future."
        );
    }
    let alias = params.text("AliasName");
    match action {
        "CreateAlias" => {
            require!(
                found(describe(cloud, alias))?.is_none(),
                "AlreadyExistsException",
                "An alias with the name {alias} already exists"
            );
        }
        "DeleteAlias" => drop(describe(cloud, alias)?),
        "ScheduleKeyDeletion" => {
            let days = params["PendingWindowInDays"].as_u64().unwrap_or(30);
            require!((7..=30).contains(&days), "ValidationException", "PendingWindowInDays must be between 7 and 30");
        }
        _ => {}
    }
    let answer = cloud.ask("kms", action, params)?;
    if action == "CreateKey" {
        cloud.note_birth(answer["KeyMetadata"].text("KeyId"));
    }
    Ok(answer)
}

pub(super) fn describe(cloud: &mut Cloud, key: &str) -> Answer {
    Ok(cloud.ask("kms", "DescribeKey", &json!({"KeyId": key}))?["KeyMetadata"].take())
}
