//! Questions about the account's IAM.

use serde::{Deserialize, Serialize};

use crate::Query;

/// The ARNs of the users in the group of this name, if there is one.
#[derive(Serialize, Deserialize)]
pub struct GroupMembers(pub String);

impl Query for GroupMembers {
    type Answer = Option<Vec<String>>;
}

/// The audiences of the OIDC provider with this ARN, if there is one.
#[derive(Serialize, Deserialize)]
pub struct ProviderAudiences(pub String);

impl Query for ProviderAudiences {
    type Answer = Option<Vec<String>>;
}
