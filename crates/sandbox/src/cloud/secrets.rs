//! Secrets Manager: what a secret that awaits deletion refuses, and reads that lag.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{Answer, found};
use crate::json::Fields;

const REFUSED: &str = "InvalidRequestException";

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let id = params.get_text("SecretId").unwrap_or(params.text("Name"));
    require!(!cloud.is_unreadable(id), "ResourceNotFoundException", "Secrets Manager can't find the specified secret.");
    let is_forced = params.is("ForceDeleteWithoutRecovery");
    if !id.is_empty() && !["DescribeSecret", "RestoreSecret"].contains(&action) && !is_forced {
        let secret = found(cloud.ask("secretsmanager", "DescribeSecret", &json!({"SecretId": id})))?;
        match (secret.is_some_and(|secret| secret.has("DeletedDate")), action) {
            (true, "CreateSecret") => refuse!(REFUSED, "A secret with this name is already scheduled for deletion."),
            (true, _) => {
                refuse!(REFUSED, "You can't perform this operation on the secret because it was marked for deletion.")
            }
            (false, _) => {}
        }
    }
    let mut answer = cloud.ask("secretsmanager", action, params)?;
    if action == "CreateSecret" {
        cloud.note_birth(answer.text("ARN"));
    }
    // An empty text clears these. Emulators take it for no change.
    for field in ["Description", "KmsKeyId"] {
        let (key, cleared) = ((answer.text("ARN").to_owned(), field), &mut cloud.here.cleared_secret_fields);
        match (action, params.get_text(field)) {
            ("UpdateSecret", Some("")) => drop(cleared.insert(key)),
            ("UpdateSecret", Some(_)) => drop(cleared.remove(&key)),
            ("DescribeSecret", _) if cleared.contains(&key) => answer[field] = Value::Null,
            _ => {}
        }
    }
    Ok(answer)
}
