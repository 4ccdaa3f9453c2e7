//! Who is calling: two built-in users, and roles assumed by them.

use serde_json::{Value, json};

use super::Cloud;
use crate::error::{Answer, AwsError};
use crate::json::{Fields, now, random_hex};

/// A built-in IAM user. Any unknown access key is taken as [`Identity::Admin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// `user/sandbox`, who may do everything.
    Admin,
    /// `user/sandbox-reader`, whose changing calls are denied.
    ReadOnly,
}

pub(super) const SECRET_KEY: &str = "sandbox";

impl Identity {
    pub(super) const ALL: [Self; 2] = [Self::Admin, Self::ReadOnly];

    /// The access key id.
    pub fn access_key(self) -> &'static str {
        match self {
            Self::Admin => "SANDBOXADMIN",
            Self::ReadOnly => "SANDBOXREADER",
        }
    }

    /// The secret key.
    pub fn secret_key(self) -> &'static str {
        SECRET_KEY
    }
}

#[derive(Clone)]
pub(super) struct Caller {
    /// As STS reports it.
    pub arn: String,
    /// The IAM user or role behind it, and that one's hidden id.
    pub principal_arn: String,
    pub principal_id: String,
    pub session_name: Option<String>,
    pub is_read_only: bool,
}

impl Caller {
    pub(super) fn user(identity: Identity, partition: &str, account: &str) -> Self {
        let is_read_only = identity == Identity::ReadOnly;
        let arn = format!("arn:{partition}:iam::{account}:user/sandbox{}", if is_read_only { "-reader" } else { "" });
        let principal_id = format!("AIDA{}", identity.access_key());
        Self { principal_arn: arn.clone(), arn, principal_id, session_name: None, is_read_only }
    }

    fn user_id(&self) -> String {
        self.session_name.as_ref().map_or(self.principal_id.clone(), |name| format!("{}:{name}", self.principal_id))
    }
}

impl Cloud {
    pub(super) fn built_in_user(&self, arn: &str) -> Option<Caller> {
        Identity::ALL
            .into_iter()
            .map(|identity| Caller::user(identity, self.partition(), &self.account))
            .find(|user| user.arn == arn)
    }

    pub(super) fn identify(&self, access_key: &str) -> Caller {
        let identity = Identity::ALL.into_iter().find(|identity| identity.access_key() == access_key);
        let user = || Caller::user(identity.unwrap_or(Identity::Admin), self.partition(), &self.account);
        self.sessions.get(access_key).cloned().unwrap_or_else(user)
    }
}

pub(super) fn answer(cloud: &mut Cloud, action: &str, params: &Value) -> Answer {
    match action {
        "GetCallerIdentity" => {
            Ok(json!({"Account": cloud.account, "Arn": cloud.caller.arn, "UserId": cloud.caller.user_id()}))
        }
        "AssumeRole" => assume_role(cloud, params),
        _ => Err(AwsError::not_implemented(format!("sts:{action}"))),
    }
}

fn assume_role(cloud: &mut Cloud, params: &Value) -> Answer {
    let (arn, name) = (params.text("RoleArn"), params.text("RoleSessionName"));
    let Some(role) = cloud.role(arn)? else {
        let message =
            format!("User: {} is not authorized to perform: sts:AssumeRole on resource: {arn}", cloud.caller.arn);
        return Err(AwsError::new("AccessDenied", message).with_status(403));
    };
    let session = Caller {
        arn: cloud.arn("sts", &format!("assumed-role/{}/{name}", role.text("RoleName"))),
        principal_arn: role.text("Arn").into(),
        principal_id: role.text("RoleId").into(),
        session_name: Some(name.into()),
        is_read_only: cloud.caller.is_read_only,
    };
    let access_key = format!("SANDBOXSESSION{}", random_hex(8).to_uppercase());
    let answer = json!({
        "AssumedRoleUser": {"Arn": session.arn, "AssumedRoleId": session.user_id()},
        "Credentials": {
            "AccessKeyId": access_key,
            "SecretAccessKey": SECRET_KEY,
            "SessionToken": random_hex(64),
            "Expiration": now() + params["DurationSeconds"].as_f64().unwrap_or(3600.0),
        },
    });
    cloud.sessions.insert(access_key, session);
    Ok(answer)
}
