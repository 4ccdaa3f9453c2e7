//! Users: boundaries, which emulators do not keep, and what stops a deletion.

use serde_json::{Value, json};

use crate::cloud::Cloud;
use crate::error::Answer;
use crate::json::Fields;

pub(super) const ACTIONS: [&str; 5] =
    ["CreateUser", "GetUser", "DeleteUser", "PutUserPermissionsBoundary", "DeleteUserPermissionsBoundary"];

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    let name = params.text("UserName");
    let named = json!({"UserName": params["UserName"]});
    let mut answer = match action {
        "CreateUser" | "GetUser" => cloud.ask("iam", action, params)?,
        "DeleteUser" => {
            let groups = cloud.ask("iam", "ListGroupsForUser", &named)?;
            let message = "Cannot delete entity, must remove users from group first.";
            require!(groups.list("Groups").is_empty(), "DeleteConflict", "{message}");
            cloud.ask("iam", action, params)?
        }
        _ => cloud.ask("iam", "GetUser", &named).map(|_| json!({}))?,
    };
    let boundaries = &mut cloud.iam.user_boundaries;
    match (action, params.get_text("PermissionsBoundary")) {
        ("GetUser", _) => {}
        (_, Some(arn)) => drop(boundaries.insert(name.into(), arn.into())),
        (_, None) => drop(boundaries.remove(name)),
    }
    // An emulator may remember the boundary that a user was created with.
    if let Some(user) = answer.get_mut("User").and_then(Value::as_object_mut) {
        user.remove("PermissionsBoundary");
    }
    if let Some(arn) = boundaries.get(name).filter(|_| answer.has("User")) {
        answer["User"]["PermissionsBoundary"] =
            json!({"PermissionsBoundaryType": "Policy", "PermissionsBoundaryArn": arn});
    }
    Ok(answer)
}
